import { createHmac } from "node:crypto";
import { sign } from "hooksieve";
import type { EventDetail } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { CliError, defineCommand } from "../command.ts";
import { printable, table } from "../output.ts";
import { readSecrets, SECRET_OPTIONS } from "../secrets.ts";
import { parseDuration, parseHttpUrl } from "../values.ts";
import { connect, TOKEN_HELP } from "./client.ts";
import { describeAttempt } from "./describe.ts";
import { follow, FOLLOW_OPTIONS } from "./follow.ts";
import { forward, forwardedHeaders } from "./forward.ts";

const FORMATS = ["standard-webhooks", "timestamped-hmac"];

export const listen = defineCommand({
  summary: "Forward a gateway's events to a server on this machine",
  usage: "<port or url> [options]",
  details: `Each event is sent once, in order, with the bytes and headers that an endpoint gets. While your server is down,
events wait. With no secret given, it prints one that stays the same from run to run.
${TOKEN_HELP}

  hooksieve listen 3000/webhooks --gateway https://hooks.example.com`,
  options: {
    ...FOLLOW_OPTIONS,
    ...SECRET_OPTIONS,
    format: { type: "string", value: "<format>", help: `How to sign: ${FORMATS.join(" (the default) or ")}` },
    timeout: { type: "string", value: "<duration>", help: "How long to wait for each answer; 30s by default" },
  },
  maxPositionals: 1,
  async run({ values, positionals: [target = ""], print }) {
    const url = parseTarget(target.trim());
    const provider = values.format ?? "standard-webhooks";
    if (!FORMATS.includes(provider)) throw new CliError(`--format takes ${FORMATS.join(" or ")}.`);
    const timeout = parseDuration("--timeout", values.timeout ?? "30");
    if (timeout <= 0 || timeout > 86_400) throw new CliError("--timeout must be above 0 and at most 1d.");

    const gateway = await connect(values);
    const given = await readSecrets(values, { optional: true });
    const secret = given.length > 0 ? given : [standInSecret(gateway.token)];
    // A secret that cannot sign is better reported now than when the first event comes.
    sign({ provider, secret, body: "" });

    const secretNote = given.length > 0 ? "" : `\nVerify them with the secret ${secret[0]}`;
    return follow(gateway, values, {
      greeting: `Forwarding events from ${gateway.origin} to ${url.href}. Ctrl-C stops.${secretNote}`,
      // So that the position is exact whenever this stops.
      pageSize: 1,
      async handle({ id }, persist) {
        const event = await persist(() => gateway.call<EventDetail>("GET", path`/events/${id}`));
        // Its body is what tells, since an event can be erased after it was listed.
        const body = await persist(() => gateway.bytes(path`/events/${id}/body`)).catch((error: CliError) => {
          if (error.code !== "erased") throw error;
        });
        if (!body) return console.error(printable(`Skipped ${id}, which is erased.`));
        const attempt = await persist(() => {
          const signature = sign({ provider, secret, body, id }).headers;
          return forward(url, { ...forwardedHeaders(event), ...signature }, body, timeout);
        });
        const { source, type } = event;
        print({ id, source, type, ...attempt }, table([[id, source, type ?? "-", describeAttempt(attempt)]]));
      },
    });
  },
});

/** From `3000`, `3000/webhooks`, `localhost:3000/webhooks` or a whole URL. */
function parseTarget(target: string): URL {
  if (target === "") throw new CliError("Say where to forward to, as in `hooksieve listen 3000/webhooks`.");
  const withHost = target.replace(/^:?(?=\d+(\/|$))/, "localhost:");
  const url = parseHttpUrl("Where to forward to", /^[^/]+:\d+(\/|$)/.test(withHost) ? `http://${withHost}` : withHost);
  if (url.username || url.password) throw new CliError("Leave credentials out of the URL.");
  return url;
}

/** The same for one gateway every time, so that it can sit in a .env file. */
function standInSecret(token: string): string {
  return `whsec_${createHmac("sha256", token).update("hooksieve listen").digest("base64")}`;
}
