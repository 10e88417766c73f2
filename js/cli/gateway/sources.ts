import type { Source, SourceList } from "../../gateway-api.ts";
import { path, splitList, type Warned } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT, type Invocation, type Options } from "../command.ts";
import { printable, table } from "../output.ts";
import { readSecrets, SECRET_OPTIONS } from "../secrets.ts";
import { parseDuration, refuseBlanks } from "../values.ts";
import { type Action, chooseAction, describeActions } from "./actions.ts";
import { connect, type Gateway, TOKEN_HELP, warn, WRITE_OPTIONS } from "./client.ts";
import { describeSource } from "./describe.ts";
import { explainAge } from "./older.ts";
import { editedKeys, readKeys, SOURCE_OPTIONS } from "./source-input.ts";
import { needsNoSecret } from "./source-keys.ts";

const OPTIONS = {
  ...SOURCE_OPTIONS,
  unset: { type: "string", multiple: true, value: "<key>", help: "edit: put this key back to its default" },
  ...SECRET_OPTIONS,
  overlap: { type: "string", value: "<duration>", help: "rotate: how long the old secret verifies too; 1d by default" },
  ...WRITE_OPTIONS,
} as const satisfies Options;

interface Context extends Invocation<typeof OPTIONS> {
  gateway: Gateway;
  name: string;
  route: string;
}

const SECRET_FLAGS = ["secret-env", "secret-file"];
const ADD_FLAGS = [...Object.keys(SOURCE_OPTIONS), ...SECRET_FLAGS];
const EDIT_FLAGS = [...ADD_FLAGS, "unset"];

const ACTIONS: Record<string, Action<Context>> = {
  list: { help: "List the sources; the default", run: list },
  show: { help: "Show a source's URL, status and settings", run: show },
  add: { help: "Add a source, and show the URL to give the sender", takes: ADD_FLAGS, run: add },
  edit: { help: "Change the settings given, and keep the rest", takes: EDIT_FLAGS, run: edit },
  rotate: { help: "Replace its secret, with an overlap", takes: ["overlap", ...SECRET_FLAGS], run: rotate },
  remove: { help: "Delete it and its secrets; its events stay", run: remove },
};

export const sources = defineCommand({
  summary: "Manage the senders that a gateway accepts",
  usage: "[<action> <name>] [options]",
  details: `${describeActions(ACTIONS)}

A source in wrangler.toml can be changed only there.
${TOKEN_HELP}

  hooksieve sources add billing --provider stripe --secret-env STRIPE_SECRET`,
  options: OPTIONS,
  maxPositionals: 2,
  async run(invocation) {
    const [verb = "list", name = ""] = invocation.positionals.map((word) => word.trim());
    const action = chooseAction("sources", ACTIONS, verb, invocation.values);
    if (verb !== "list" && !name) throw new CliError(`Name the source: hooksieve sources ${verb} <name>`);

    const context = { ...invocation, gateway: await connect(invocation.values), name, route: path`/sources/${name}` };
    return (await action.run(context).catch(explainAge("sources that change while it runs"))) ?? EXIT.ok;
  },
});

async function list({ gateway, print }: Context) {
  const answer = await gateway.call<SourceList>("GET", "/sources");
  const rows = answer.data.map(({ name, status, provider, url, settings }) => {
    return [name, status, provider ?? "-", url, settings ? "" : "in wrangler.toml"];
  });
  const titles = ["NAME", "STATUS", "PROVIDER", "URL", rows.some((row) => row.at(-1)) ? "NOTE" : ""];
  const none = "No sources yet. Add one with `hooksieve sources add <name> --provider <provider>`.";
  print(answer, rows.length > 0 ? table([titles, ...rows]) : none);
}

async function show(context: Context) {
  report(context, await find(context));
}

async function add(context: Context) {
  const { values, name } = context;
  const keys = await readKeys(values);
  if (!keys.provider) throw new CliError(`Name the sender: hooksieve sources add ${name} --provider <provider>`);
  const secret = namesSecret(context) || !needsNoSecret(keys) ? await readSecrets(values) : undefined;
  await change(context, "PUT", { ...keys, secret }, { "if-none-match": "*" }).catch((error: CliError) => {
    if (error.code !== "already_exists") throw error;
    throw new CliError(
      `There is a source "${name}" already. Change it with \`sources edit\`.`,
      EXIT.refused,
      error.code,
    );
  });
}

async function edit(context: Context) {
  const { values, name } = context;
  if (!EDIT_FLAGS.some((flag) => flag in values)) throw new CliError("Give a setting to change, such as --shards.");
  refuseBlanks(values, ["unset"]);
  const given = { ...(await readKeys(values)), ...(namesSecret(context) && { secret: await readSecrets(values) }) };
  const source = await find(context);
  if (!source.settings) {
    throw new CliError(`${name} is in wrangler.toml, and can be changed only there.`, EXIT.refused, "conflict");
  }
  const keys = editedKeys(source, given, (values.unset ?? []).flatMap(splitList));
  await change(context, "PUT", { ...keys, expect: { updatedAt: source.updatedAt } });
}

async function rotate(context: Context) {
  const { values, route } = context;
  const overlap = values.overlap === undefined ? undefined : parseDuration("--overlap", values.overlap);
  const [secret, another] = await readSecrets(values);
  if (another !== undefined) throw new CliError("Give only the new secret. `edit` sets several.");
  await change({ ...context, route: `${route}/rotate` }, "POST", { secret, overlap });
}

async function remove({ gateway, route, name, print }: Context) {
  const answer = await gateway.write<Warned | undefined>("DELETE", route);
  print({ removed: name, ...answer }, printable(`Removed ${name}. Its events stay.`));
  warn(answer);
}

function namesSecret({ values }: Context): boolean {
  return SECRET_FLAGS.some((flag) => flag in values);
}

/** From the list, which an older gateway has too. */
async function find({ gateway, name }: Context): Promise<Source> {
  const { data } = await gateway.call<SourceList>("GET", "/sources");
  const source = data.find((source) => source.name === name);
  if (!source) throw new CliError("There is no such source.", EXIT.refused, "not_found");
  return source;
}

async function change(context: Context, method: string, body: object, headers = {}) {
  report(context, await context.gateway.write<Source>(method, context.route, body, headers));
}

function report({ print }: Context, source: Source) {
  print(source, describeSource(source));
  warn(source);
}
