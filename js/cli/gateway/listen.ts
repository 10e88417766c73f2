import { createHmac } from "node:crypto";
import { type ProviderInfo, sign } from "hooksieve";
import type { SourceList, StoredEvent } from "../../gateway-api.ts";
import { type Page, path } from "../../gateway-helpers.ts";
import { findPreset } from "../../samples/preset.ts";
import { CliError, defineCommand } from "../command.ts";
import { isKeyPair, sharedSecret } from "../keys.ts";
import { printable, table } from "../output.ts";
import { readSecrets, SECRET_OPTIONS } from "../secrets.ts";
import { parseDuration, parseHttpUrl } from "../values.ts";
import { connect, type Gateway, TOKEN_HELP, warn } from "./client.ts";
import { describeAttempt } from "./describe.ts";
import { follow, FOLLOW_OPTIONS } from "./follow.ts";
import { forward } from "./forward.ts";
import { explainAge } from "./older.ts";
import { PROGRAM_OPTIONS, readPrograms } from "./programs.ts";
import { signingFault } from "./signability.ts";
import { GATEWAY_ONLY, needsGateway, signEvent, type Target } from "./signed-event.ts";

const FORMATS = ["standard-webhooks", "timestamped-hmac", "source"];

export const listen = defineCommand({
  summary: "Forward a gateway's events to a server on this machine",
  usage: "<port or url> [options]",
  details: `Each event is sent once, in order, with the bytes and headers that an endpoint gets. While your server is down,
events wait. With no secret given, it prints one that stays the same from run to run.
${TOKEN_HELP}

  hooksieve listen 3000/webhooks --gateway https://hooks.example.com
  hooksieve listen 4242/webhook --source billing --format source --secret-env STRIPE_WEBHOOK_SECRET`,
  options: {
    ...FOLLOW_OPTIONS,
    ...SECRET_OPTIONS,
    format: {
      type: "string",
      value: "<format>",
      help: "How to sign: standard-webhooks (the default), timestamped-hmac, or source, as the sender does",
    },
    ...PROGRAM_OPTIONS,
    timeout: { type: "string", value: "<duration>", help: "How long to wait for each answer; 30s by default" },
  },
  maxPositionals: 1,
  async run({ values, positionals: [address = ""], print }) {
    const url = parseTarget(address.trim());
    const format = values.format ?? "standard-webhooks";
    if (!FORMATS.includes(format)) throw new CliError(`--format takes one of ${FORMATS.join(", ")}.`);
    const timeout = parseDuration("--timeout", values.timeout ?? "30");
    if (timeout <= 0 || timeout > 86_400) throw new CliError("--timeout must be above 0 and at most 1d.");

    const gateway = await connect(values);
    const given = await readSecrets(values, { optional: true });
    const sender = format === "source" ? await findSender(gateway, values.source?.trim()) : undefined;
    const secrets = given.length > 0 ? given : [standInSecret(gateway.token, sender)];
    const target = { url, format, secrets, ...(await readPrograms(values)) };
    await checkTarget(gateway, target, sender);

    async function deliver(id: string) {
      const { request, ...verdict } = await signEvent(gateway, id, target);
      const unsent = { status: null, error: verdict.error, durationMs: 0, response: "" };
      return { ...verdict, attempt: request ? await forward(request, timeout) : unsent };
    }

    const secretNote = given.length > 0 ? "" : `\nVerify them with the secret ${secrets[0]}`;
    return follow(gateway, values, {
      greeting: `Forwarding events from ${gateway.origin} to ${url.href}. Ctrl-C stops.${secretNote}`,
      // So that the position is exact whenever this stops.
      pageSize: 1,
      async handle({ id, source, type }, persist) {
        // The listing cannot tell, since an event can be erased after it was listed.
        const result = await persist(() => deliver(id)).catch((error: CliError) => {
          if (error.code !== "erased") throw error;
        });
        if (!result) return console.error(printable(`Skipped ${id}, which is erased.`));
        const { passes, filterError, error, attempt } = result;
        if (!passes) return console.error(printable(`Skipped ${id}, which is filtered out.`));
        if (filterError) warn({ warnings: [`The filter failed on ${id}, and so let it through: ${filterError}`] });
        const outcome = error ? `Not sent: ${error}` : describeAttempt(attempt);
        print({ id, source, type, ...attempt }, table([[id, source, type ?? "-", outcome]]));
      },
    });
  },
});

async function findSender(gateway: Gateway, source: string | undefined): Promise<ProviderInfo | undefined> {
  if (!source) return undefined;
  const { data } = await gateway.call<SourceList>("GET", "/sources");
  return findPreset(data.find(({ name }) => name === source)?.provider ?? "");
}

/** A mistake is better reported now than when the first event comes. */
async function checkTarget(gateway: Gateway, target: Target, sender: ProviderInfo | undefined): Promise<void> {
  const { format, secrets, filter, transform } = target;
  if (format !== "source") sign({ provider: format, secret: secrets, body: "" });
  const fault = sender && signingFault(sender, secrets[0]);
  if (fault) throw new CliError(`It cannot sign as ${sender.name}. ${fault}`);
  if (!needsGateway(target)) return;
  if (secrets.length > 1) throw new CliError(`${GATEWAY_ONLY} take only one secret.`);
  const { data } = await gateway.call<Page<StoredEvent>>("GET", "/events?order=desc&limit=1");
  await gateway
    .call("POST", path`/events/${data[0]?.id ?? "none"}/preview`, { filter, transform })
    .catch(explainAge(GATEWAY_ONLY))
    .catch((error: CliError) => {
      if (error.code !== "not_found" && error.code !== "erased") throw error;
    });
}

/** From `3000`, `3000/webhooks`, `localhost:3000/webhooks` or a whole URL. */
function parseTarget(target: string): URL {
  if (target === "") throw new CliError("Say where to forward to, as in `hooksieve listen 3000/webhooks`.");
  const withHost = target.replace(/^:?(?=\d+(\/|$))/, "localhost:");
  const url = parseHttpUrl("Where to forward to", /^[^/]+:\d+(\/|$)/.test(withHost) ? `http://${withHost}` : withHost);
  if (url.username || url.password) throw new CliError("Leave credentials out of the URL.");
  return url;
}

/** The same for one gateway every time, so that it can sit in a .env file. */
function standInSecret(token: string, sender: ProviderInfo | undefined): string {
  // The usual kind is good text too, so most senders share one secret.
  const kind = !sender || sender.key === "text" || isKeyPair(sender.key) ? "whsec" : sender.key;
  return sharedSecret(kind, createHmac("sha256", token).update("hooksieve listen").digest());
}
