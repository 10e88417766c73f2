// A source's keys, from the command line.
import type { Source } from "../../gateway-api.ts";
import { CliError, type Options, type Values } from "../command.ts";
import { readParameters } from "../parameters.ts";
import { findProvider, PROVIDER_OPTIONS } from "../provider.ts";
import { fitsJson, parseToml, type Table } from "../toml.ts";
import { parseCount, parseDuration, refuseBlanks } from "../values.ts";
import { isSameKey, isSecretKey } from "./source-keys.ts";

const MAX_SHARDS = 32;

export const SOURCE_OPTIONS = {
  ...PROVIDER_OPTIONS,
  mode: { type: "string", value: "<mode>", help: "store, or proxy to answer with your server's own answer" },
  shards: { type: "string", value: "<number>", help: `How many objects hold its events, up to ${MAX_SHARDS}` },
  tolerance: { type: "string", value: "<duration>", help: "How far a request's signed time may be from now" },
  "public-url": { type: "string", value: "<url>", help: "The URL that the sender signs, if a proxy changes it" },
  set: { type: "string", multiple: true, value: "<key=value>", help: "Any other key, with its value as in TOML" },
} as const satisfies Options;

/** Only the keys that were given. */
export async function readKeys(values: Values<typeof SOURCE_OPTIONS> & { dotenv?: string }): Promise<Table> {
  refuseBlanks(values, Object.keys(SOURCE_OPTIONS));
  const { provider, legacy, mode, shards, tolerance } = values;
  const flags = {
    provider: provider && findProvider(provider).name,
    legacy,
    mode,
    shards: shards && parseCount("--shards", shards.trim(), MAX_SHARDS),
    tolerance: tolerance && parseDuration("--tolerance", tolerance),
    publicUrl: values["public-url"],
    ...(await readParameters(values)),
  };
  const entries = [...Object.entries(flags), ...(values.set ?? []).map(parseAssignment)];
  const given = entries.filter(([, value]) => value !== undefined);
  const repeated = given.find(([key], index) => given.findIndex(([other]) => isSameKey(key, other)) < index);
  if (repeated) throw new CliError(`\`${repeated[0]}\` is given twice.`);
  return Object.fromEntries(given);
}

/** A PUT's body that changes only these keys. The gateway keeps the secrets that it leaves out. */
export function editedKeys({ name, settings, secrets }: Source, given: Table, unset: string[]): Table {
  const present = [...Object.keys(settings ?? {}), ...secrets.map((secret) => secret.name)];
  const absent = unset.find((key) => !present.some((other) => isSameKey(key, other)));
  if (absent !== undefined) throw new CliError(`${name} has no \`${absent}\` to unset.`);
  const replaced = [...Object.keys(given), ...unset];
  const kept = Object.entries(settings ?? {}).filter(([key]) => !replaced.some((other) => isSameKey(key, other)));
  return { ...Object.fromEntries([...kept, ...unset.filter(isSecretKey).map((key) => [key, null])]), ...given };
}

function parseAssignment(text: string): [string, unknown] {
  const [, key, value] = /^\s*(\w+)\s*=\s*(\S.*)$/s.exec(text) ?? [];
  if (!key || !value) throw new CliError("--set takes key=value, as in --set diagnose=true.");
  if (isSecretKey(key)) {
    throw new CliError(
      `\`${key}\` is a secret, and would stay in your shell's history. Use its flag that ends in -env.`,
    );
  }
  // A shell takes the quotes off a word.
  const isToml = /^([[{"']|(true|false|[\d.]+)\s*$)/.test(value);
  const parsed = isToml ? parseToml(`${key}=${value}`, "--set")[key] : value.trim();
  if (!fitsJson(parsed)) throw new CliError(`\`${key}\` must hold only finite numbers.`);
  return [key, parsed];
}
