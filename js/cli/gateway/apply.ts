import { existsSync } from "node:fs";
import type { Stats } from "../../gateway-api.ts";
import { CliError, defineCommand, EXIT, type Options, type Values } from "../command.ts";
import { counted } from "../output.ts";
import { readDotenv, readVariables } from "../secrets.ts";
import { headingOf, readEntries } from "./apply-file.ts";
import { plan, routeOf, type Step } from "./apply-plan.ts";
import { type Answer, describeOutcome, isWrite, outcomeOf } from "./apply-report.ts";
import { connect, CONNECTION_OPTIONS, DEV_VARS, type Gateway, TOKEN_HELP, UnconfirmedWrite, warn } from "./client.ts";
import { confirm, CONFIRM_OPTIONS } from "./confirm.ts";

const OPTIONS = {
  "dry-run": { type: "boolean", help: "Only say what would change" },
  prune: { type: "boolean", help: "Also remove the sources and endpoints that are not in the file" },
  yes: { ...CONFIRM_OPTIONS.yes, help: "Prune without asking, even where that cancels a backlog" },
  ...CONNECTION_OPTIONS,
} as const satisfies Options;

export const apply = defineCommand({
  summary: "Make a gateway's sources and endpoints match a file",
  usage: "<file> [options]",
  details: `The file has [sources.<name>] and [endpoints.<name>] tables in TOML, and gives each secret as a variable's name.
It is checked whole before anything changes. An endpoint that is off stays off.
${TOKEN_HELP}

  hooksieve apply gateway.toml --dry-run --dotenv .env`,
  options: OPTIONS,
  maxPositionals: 1,
  async run({ values, positionals: [file], print }) {
    if (!file) throw new CliError("Name the file, as in `hooksieve apply gateway.toml`.");
    const gateway = await connect(values);
    const entries = await readEntries(file, await variablesFor(gateway, values.dotenv));
    const steps = await plan(gateway, entries, values.prune === true);
    const isDryRun = values["dry-run"] === true;
    await agreeToRemove(gateway, steps, values);

    // Each is printed as it is made, so that a later failure cannot lose a secret that is shown only once.
    for (const step of steps) {
      const answer = isDryRun || !isWrite(step) ? undefined : await take(gateway, step).catch(explainHalt(step));
      const outcome = outcomeOf(step, answer, isDryRun);
      print(outcome, describeOutcome(outcome));
      warn({ warnings: outcome.warnings.map((warning) => `${headingOf(step)} ${warning}`) });
    }
    const total = counted(steps.filter(isWrite).length, "change");
    console.error(isDryRun ? `${total} to make at ${gateway.origin}.` : `Made ${total} at ${gateway.origin}.`);
    return EXIT.ok;
  },
});

/** .dev.vars serves only the gateway whose token it holds: its made-up secrets must never replace live ones. */
async function variablesFor({ token }: Gateway, dotenv: string | undefined) {
  const local = dotenv === undefined && existsSync(DEV_VARS) ? await readDotenv(DEV_VARS) : {};
  return { ...(local.ADMIN_TOKEN === token && local), ...(await readVariables(dotenv)) };
}

/** A terminal is always asked. Elsewhere --prune is consent enough, unless deliveries would be cancelled. */
async function agreeToRemove(gateway: Gateway, steps: Step[], values: Values<typeof OPTIONS>): Promise<void> {
  const removals = steps.filter(({ action }) => action === "remove");
  if (removals.length === 0) return;
  const endpoints = removals.filter(({ kind }) => kind === "endpoint");
  const stats = endpoints.length > 0 ? (await gateway.call<Stats>("GET", "/stats?range=1h")).endpoints : [];
  const losses = stats
    .filter(({ name, pending, parked }) => pending + parked > 0 && endpoints.some((step) => step.name === name))
    .map(({ name, pending, parked }) => `${counted(pending + parked, "delivery", "deliveries")} to ${name}`);

  const names = removals.map(({ kind, name }) => `${kind} ${name}`).join(", ");
  const summary = `Pruning removes ${names}${losses.length > 0 ? `, and cancels ${losses.join(" and ")}` : ""}.`;
  if (values["dry-run"]) console.error(summary);
  else if (losses.length > 0 || process.stdin.isTTY) await confirm(values, summary, "go on");
}

async function take(gateway: Gateway, step: Step): Promise<Answer | undefined> {
  const { kind, action, body } = step;
  // One that someone made meanwhile is not overwritten, and so not switched on either.
  if (action === "add") return gateway.write("PUT", routeOf(step), body, { "if-none-match": "*" });
  if (action === "change") return gateway.write(kind === "source" ? "PUT" : "PATCH", routeOf(step), body);
  return gateway.write<Answer | undefined>("DELETE", routeOf(step)).catch((error: CliError) => {
    if (error.code !== "not_found") throw error;
    return undefined;
  });
}

/** A second run has other writes to make, so it needs no idempotency key, and could not use this one's. */
function explainHalt(step: Step): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof CliError)) throw error;
    const isUnsure = error instanceof UnconfirmedWrite;
    const mayHaveSecret = isUnsure && step.kind === "endpoint" && step.action === "add" && !step.body?.secret;
    const lines = [
      `${headingOf(step)} ${isUnsure ? `${error.failure.message} It may have gone through.` : error.message}`,
      mayHaveSecret &&
        `If it did, its secret was not shown: get another with \`hooksieve endpoints rotate ${step.name}\`.`,
      "What is listed above is done. Running the command again is safe, and does the rest.",
    ];
    throw new CliError(lines.filter(Boolean).join("\n"), error.exitCode, error.code);
  };
}
