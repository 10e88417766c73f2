import type { Alert, QuarantinedRequest, QuarantinePage } from "../../gateway-api.ts";
import { type EventFilter, type List, queryString } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT, type Invocation, type Options } from "../command.ts";
import { counted, printable, table } from "../output.ts";
import { parseCount } from "../values.ts";
import { type Action, chooseAction, describeActions } from "./actions.ts";
import { connect, type Gateway, TOKEN_HELP, warn, WRITE_OPTIONS } from "./client.ts";
import { confirm, CONFIRM_OPTIONS } from "./confirm.ts";
import { FILTER_OPTIONS, readFilter } from "./filter.ts";
import { MAX_LISTED, readPages } from "./pages.ts";
import { describeRetried, retryAll } from "./quarantine-retry.ts";

const OPTIONS = {
  source: FILTER_OPTIONS.source,
  from: FILTER_OPTIONS.from,
  to: FILTER_OPTIONS.to,
  limit: { type: "string", short: "n", value: "<count>", help: "list: how many; 20 by default" },
  ...CONFIRM_OPTIONS,
  ...WRITE_OPTIONS,
} as const satisfies Options;

interface Context extends Invocation<typeof OPTIONS> {
  gateway: Gateway;
  filter: EventFilter;
}

const CONFIRM_FLAGS = Object.keys(CONFIRM_OPTIONS);

const ACTIONS: Record<string, Action<Context>> = {
  list: { help: "List them, oldest first, with each source's totals; the default", takes: ["limit"], run: list },
  retry: {
    help: "Verify a source's again with today's secrets; exits with 1 if any is still refused",
    takes: CONFIRM_FLAGS,
    run: retry,
  },
  discard: { help: "Delete a source's, to make room", takes: [...CONFIRM_FLAGS, "idempotency-key"], run: discard },
};

export const quarantine = defineCommand({
  summary: "List the refused requests that a gateway has kept, or verify them again",
  usage: "[<action>] [options]",
  details: `${describeActions(ACTIONS)}

${TOKEN_HELP}

  hooksieve quarantine retry --source billing --from 2h`,
  options: OPTIONS,
  maxPositionals: 1,
  refusesRepeats: true,
  async run(invocation) {
    const { values, positionals } = invocation;
    const [verb = "list"] = positionals;
    const action = chooseAction("quarantine", ACTIONS, verb, values);
    const filter = readFilter(values);
    if (verb !== "list" && !filter.source) {
      throw new CliError(`Name the source: hooksieve quarantine ${verb} --source <name>`);
    }
    return (await action.run({ ...invocation, filter, gateway: await connect(values) })) ?? EXIT.ok;
  },
});

async function list({ gateway, filter, values, print }: Context) {
  const limit = parseCount("--limit", values.limit ?? "20", MAX_LISTED);
  const found = await readPages<QuarantinedRequest, QuarantinePage>(gateway, "/quarantine", filter, limit);
  const { data, total } = found;
  const { sources } = found.lastPage;
  const requests = data.map(({ receivedAt, source, code, size }) => [receivedAt, source, code, `${size}`]);
  const totals = sources.map(({ name, requests, bytes, full }) => {
    return [name, `${requests}`, `${bytes}`, full ? "full; further requests may not be kept" : "has room"];
  });
  const parts = [
    total ? `${table([["RECEIVED", "SOURCE", "REFUSED AS", "BYTES"], ...requests])}\n${total} in all.` : "No requests.",
    ...(totals.length > 0 ? [table([["SOURCE", "REQUESTS", "BYTES", "STATE"], ...totals])] : []),
  ];
  print({ data, total, sources }, parts.join("\n\n"));
  if (!("json" in values)) await showRefusingSources(gateway, filter.source);
}

async function showRefusingSources(gateway: Gateway, source: string | undefined) {
  const { data } = await gateway.call<List<Alert>>("GET", "/alerts");
  for (const { kind, subject, message, resolvedAt } of data) {
    const isShown = kind === "source_refusing" && !resolvedAt && subject === (source ?? subject);
    if (isShown) console.error(`Alert: ${printable(message)}`);
  }
}

async function retry(context: Context) {
  const total = await agreedTotal(context, "retry");
  if (!total) return EXIT.ok;
  const tally = await retryAll(context.gateway, context.filter, total);
  const advice = tally.stopped ? " Run the command again for the rest." : "";
  context.print(tally, `${tally.stopped ? "Stopped" : "Done"}: ${describeRetried(tally)}${advice}`);
  return tally.stopped || tally.refused > 0 ? EXIT.refused : EXIT.ok;
}

async function discard(context: Context) {
  if (!(await agreedTotal(context, "discard", " Discarding cannot be undone."))) return;
  const answer = await context.gateway.write<{ discarded: number }>("POST", "/quarantine/discard", context.filter);
  context.print(answer, `Discarded ${counted(answer.discarded, "request")}.`);
}

/** How many requests match, once the user has agreed. It is 0 if nothing is to be done. */
async function agreedTotal({ gateway, filter, values, print }: Context, verb: string, caution = ""): Promise<number> {
  const page = await gateway.call<QuarantinePage>("GET", `/quarantine${queryString({ ...filter, limit: 1 })}`);
  warn(page);
  const { total } = page;
  const summary = `${counted(total, "quarantined request matches", "quarantined requests match")}.`;
  if (total === 0 || values["dry-run"]) {
    print({ total }, summary);
    return 0;
  }
  await confirm(values, summary + caution, verb);
  return total;
}
