import type { Added, Imported, Removed, Suppression } from "../../gateway-api.ts";
import { describeAdded, type List, queryString, splitAddresses } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT, type ExitCode, type Invocation, type Options } from "../command.ts";
import { readInput } from "../files.ts";
import { printable, table } from "../output.ts";
import { parseCount } from "../values.ts";
import { type Action, chooseAction, describeActions } from "./actions.ts";
import { connect, type Gateway, TOKEN_HELP, warn, WRITE_OPTIONS } from "./client.ts";
import { MAX_LISTED, readPages } from "./pages.ts";

const OPTIONS = {
  prefix: { type: "string", value: "<text>", help: "list: only addresses that start with this" },
  domain: { type: "string", value: "<domain>", help: "list: only addresses at this domain" },
  limit: { type: "string", short: "n", value: "<count>", help: "list: how many; 100 by default" },
  note: { type: "string", value: "<text>", help: "add, import: a note for each address that has none" },
  column: { type: "string", value: "<heading>", help: "import: the column of addresses, if there are several" },
  "dry-run": { type: "boolean", help: "import: only read the file" },
  ...WRITE_OPTIONS,
} as const satisfies Options;

interface Context extends Invocation<typeof OPTIONS> {
  gateway: Gateway;
  /** What follows the action. */
  operands: string[];
}

const ACTIONS: Record<string, Action<Context>> = {
  list: { help: "List the addresses; the default", takes: ["prefix", "domain", "limit"], run: list },
  check: { help: "Show which of these addresses are on it; exits with 1 if any is", run: check },
  add: { help: "Add addresses; if one is mistyped, none is added", takes: ["note"], run: add },
  remove: { help: "Remove addresses", run: remove },
  import: {
    help: "Add those in a CSV file; exits with 1 if a row is left out",
    takes: ["note", "column", "dry-run"],
    run: importFile,
  },
  export: { help: "Print the whole list as CSV", run: exportFile },
};

export const suppressions = defineCommand({
  summary: "Manage the addresses that should get no more mail",
  usage: "[<action> [<address>... | <file>]] [options]",
  details: `${describeActions(ACTIONS)}

${TOKEN_HELP}

  hooksieve suppressions list --domain example.com
  hooksieve suppressions import bounces.csv --dry-run`,
  options: OPTIONS,
  async run(invocation) {
    const [verb = "list", ...operands] = invocation.positionals;
    const action = chooseAction("suppressions", ACTIONS, verb, invocation.values);
    const most = { list: 0, export: 0, import: 1 }[verb] ?? Infinity;
    if (operands.length > most)
      throw new CliError(`\`suppressions ${verb}\` does not take "${printable(operands[most]!)}".`);
    return (await action.run({ ...invocation, operands, gateway: await connect(invocation.values) })) ?? EXIT.ok;
  },
});

async function list({ gateway, values: { prefix, domain, limit = "100" }, print }: Context) {
  const most = parseCount("--limit", limit, MAX_LISTED);
  const { data, total } = await readPages<Suppression>(gateway, "/suppressions", { prefix, domain }, most);
  print({ data, total }, data.length > 0 ? `${describe(data)}\n${total ?? data.length} in all.` : "No addresses.");
}

async function check(context: Context): Promise<ExitCode> {
  const found = await lookUp(context);
  context.print(found, found.data.length > 0 ? describe(found.data) : "Not suppressed.");
  return found.data.length > 0 ? EXIT.refused : EXIT.ok;
}

async function add({ gateway, operands, values: { note }, print }: Context) {
  const answer = await gateway.write<Added>("POST", "/suppressions", { addresses: addressesIn(operands), note });
  print(answer, describeAdded(answer));
}

async function remove(context: Context) {
  const { gateway, operands, print } = context;
  const complainers = (await lookUp(context)).data.filter((one) => reasonsOf(one).includes("complained"));
  const answer = await gateway.write<Removed>("POST", "/suppressions/remove", { addresses: addressesIn(operands) });
  print(answer, `Removed ${answer.removed}${answer.notListed > 0 ? `; ${answer.notListed} not on the list` : ""}.`);
  warn({ warnings: complainers.map(({ address }) => `${address} had reported spam.`) });
}

async function importFile({ gateway, operands: [name], values, print }: Context): Promise<ExitCode> {
  const file = new Blob([new Uint8Array(await readInput(name, "Name the CSV file, or pipe it in."))]);
  const dryRun = values["dry-run"] ? "true" : undefined;
  const route = `/suppressions/import${queryString({ column: values.column, note: values.note, dryRun })}`;
  const answer = await (dryRun ? gateway.call : gateway.write)<Imported & Added>("POST", route, file);
  const { found, column, sample, skipped, skippedRows } = answer;
  const preview = `${found} in the column "${column}", such as ${sample.join(", ")}. Nothing was added.`;
  print(answer, printable(dryRun ? preview : describeAdded(answer)));
  const rest = skipped > skippedRows.length ? [`${skipped - skippedRows.length} more rows are left out.`] : [];
  warn({ warnings: [...skippedRows.map(({ line, message }) => `Line ${line} is left out. ${message}`), ...rest] });
  return skipped > 0 ? EXIT.refused : EXIT.ok;
}

async function exportFile({ gateway, print }: Context) {
  const csv = await gateway.bytes("/suppressions.csv");
  const shown = process.stdout.isTTY ? csv.toString().split("\r\n").map(printable).join("\n") : csv;
  print({ csv: csv.toString() }, shown);
}

function lookUp({ gateway, operands }: Context): Promise<List<Suppression>> {
  return gateway.call("POST", "/suppressions/check", { addresses: addressesIn(operands) });
}

function addressesIn(operands: string[]): string[] {
  const addresses = operands.flatMap(splitAddresses);
  if (addresses.length === 0) throw new CliError("Give at least one address.");
  return addresses;
}

function reasonsOf({ reason, later = [] }: Suppression): string[] {
  return [reason, ...later.map((ground) => ground.reason)];
}

function describe(list: Suppression[]): string {
  const rows = list.map((one) => [
    one.address,
    reasonsOf(one).join(","),
    one.createdAt,
    one.cause ?? "-",
    one.note ?? "",
  ]);
  return table([["ADDRESS", "REASON", "ADDED", "CAUSE", "NOTE"], ...rows]);
}
