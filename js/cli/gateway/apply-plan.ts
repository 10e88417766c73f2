// What `apply` would do. Working it out changes nothing.
import type { Check, Endpoint, Source, SourceList } from "../../gateway-api.ts";
import { type List, path } from "../../gateway-helpers.ts";
import { CliError, EXIT } from "../command.ts";
import { generateKeys } from "../keys.ts";
import type { Table } from "../toml.ts";
import { ENDPOINT_SETTINGS, type Entry, headingOf, type Kind, refuse } from "./apply-file.ts";
import type { Gateway } from "./client.ts";
import { explainAge } from "./older.ts";
import { signingFault } from "./signability.ts";
import { isSameKey, needsNoSecret, presetOf } from "./source-keys.ts";

export interface Step {
  kind: Kind;
  name: string;
  /** `keep` is for what the file lacks, without --prune. */
  action: "add" | "change" | "none" | "remove" | "keep";
  /** The keys that differ. */
  changes: string[];
  warnings: string[];
  /** What to write. It holds secrets. */
  body?: Table;
  /** The endpoint as it is now. */
  current?: Endpoint | undefined;
}

/** What a check is answered if the token or the address is wrong, and so the same for every entry. */
const GENERAL_CODES = ["unauthorized", "forbidden", "gateway_too_old", "usage", "refused"];

/** In the order in which to take them: nothing is removed before all that may replace it is there. */
export async function plan(gateway: Gateway, entries: Entry[], prunes: boolean): Promise<Step[]> {
  const sources = (await gateway.call<SourceList>("GET", "/sources")).data;
  const endpoints = (await gateway.call<List<Endpoint>>("GET", "/endpoints")).data;

  const [steps, mistakes]: [Step[], string[]] = [[], []];
  for (const entry of entries) {
    const isIt = ({ name }: { name: string }) => name === entry.name;
    try {
      steps.push(
        entry.kind === "source"
          ? await planSource(gateway, entry, sources.find(isIt))
          : await planEndpoint(gateway, entry, endpoints.find(isIt), steps),
      );
    } catch (error) {
      if (!(error instanceof CliError)) throw error;
      if (error.exitCode === EXIT.unreachable || GENERAL_CODES.includes(error.code)) throw error;
      mistakes.push(`${headingOf(entry)} ${error.message}`);
    }
  }
  refuse(mistakes);

  const lacking = (kind: Kind, all: (Source | Endpoint)[]) =>
    all
      .filter(({ name }) => !entries.some((entry) => entry.kind === kind && entry.name === name))
      .map(({ name }): Step => ({ kind, name, action: prunes ? "remove" : "keep", changes: [], warnings: [] }));
  const changeable = sources.filter(({ readOnly }) => !readOnly);
  return [...steps, ...lacking("endpoint", endpoints), ...lacking("source", changeable)];
}

export function routeOf({ kind, name }: Omit<Entry, "keys">): string {
  return path`/${kind}s/${name}`;
}

async function planSource(gateway: Gateway, entry: Entry, current: Source | undefined): Promise<Step> {
  const { kind, name, keys } = entry;
  if (current?.readOnly) {
    const message = "This source is in wrangler.toml, and can be changed only there. Take it out of one of the files.";
    throw new CliError(message, EXIT.usage, "conflict");
  }
  // The gateway keeps a secret that is left out. That suits only one that the source cannot do without.
  const dropped = (current?.secrets ?? [])
    .map((secret) => secret.name)
    .filter((held) => !Object.keys(keys).some((key) => isSameKey(key, held)))
    .filter((held) => held !== "secret" || needsNoSecret(keys));
  const body = { ...keys, ...nulls(dropped) };
  const { exists, changes, warnings } = await check(gateway, entry, body);
  return { kind, name, action: actionFor(exists, changes), changes, warnings, body };
}

async function planEndpoint(
  gateway: Gateway,
  entry: Entry,
  current: Endpoint | undefined,
  earlier: Step[],
): Promise<Step> {
  const { kind, name } = entry;
  const { enabled, ...settings } = entry.keys;
  // The file can switch an endpoint off, and never on. So no write can undo a pause, whenever that comes.
  const keys = { headers: {}, ...settings, ...(enabled === false && { enabled }) };
  const coming = earlier.filter((step) => step.kind === "source" && step.action !== "none");
  refuseUnsignable(current ? keys : { secret: generateKeys("whsec").secret, ...keys }, coming);

  const checked = await check(gateway, entry, { enabled: current?.enabled, ...keys });
  const changes = checked.changes.filter((key) => key !== "enabled" || enabled === false);
  // The gateway has yet to hear of the sources that the file adds.
  const isPremature = (warning: string) =>
    coming.some(({ name }) => warning.startsWith(`No source is named "${name}"`));
  const warnings = checked.warnings.filter((warning) => !isPremature(warning));
  const body = checked.exists ? { ...nulls(ENDPOINT_SETTINGS), ...keys } : keys;
  return { kind, name, action: actionFor(checked.exists, changes), changes, warnings, body, current };
}

/** The gateway would refuse this only once the source is written, and so halfway through. */
function refuseUnsignable({ format, sources, secret }: Table, coming: Step[]): void {
  if (format !== "source" || !Array.isArray(sources)) return;
  for (const { name, body = {} } of coming) {
    const preset = presetOf(body);
    const fault = preset && sources.includes(name) && signingFault(preset, secret as string | undefined);
    if (fault) throw new CliError(`It cannot sign as the source ${name}. ${fault}`, EXIT.usage, "invalid_request");
  }
}

function check(gateway: Gateway, entry: Entry, body: Table): Promise<Check> {
  return gateway.call<Check>("POST", `${routeOf(entry)}/check`, body).catch(explainAge("`apply`"));
}

function actionFor(exists: boolean, changes: string[]): Step["action"] {
  return !exists ? "add" : changes.length > 0 ? "change" : "none";
}

function nulls(keys: string[]): Table {
  return Object.fromEntries(keys.map((key) => [key, null]));
}
