// Checks what `forget` was given. Whatever is in doubt is refused, since a filter that is passed over widens the call.
import { WebhookError } from "hooksieve";
import { storableKey } from "./keys.ts";
import type { ForgetFilter } from "./store.ts";

type Name = keyof ForgetFilter;

const NAMES: readonly Name[] = ["dedupKey", "namespace", "type", "subject", "from", "to"];
const HASHED = /^~[0-9a-f]{64}$/;
// `Number("")`, `new Date(null)` and a time in seconds all land in 1970, where `from` would match everything.
const EARLIEST = Date.UTC(2000, 0);
const LATEST = Date.UTC(9999, 11, 31, 23, 59, 59, 999);

/** `keys` and `subject` are in their stored form, and times are milliseconds. */
export interface Selection {
  namespace: string;
  keys: string[] | undefined;
  type: string | undefined;
  subject: string | undefined;
  from: number | undefined;
  to: number | undefined;
}

/** `args` are all the arguments of `forget`, and `recorded` the filters that this store can apply. */
export async function toSelection(args: unknown[], recorded = NAMES): Promise<Selection> {
  const filter = soleFilter(args, recorded);
  const read = <T>(name: Name, check: (name: Name, value: unknown) => T) =>
    name in filter ? check(name, filter[name]) : undefined;

  const [from, to] = [read("from", time), read("to", time)];
  if (from !== undefined && to !== undefined && from > to) refuse("`from` is after `to`.");
  const [keys, subject] = [read("dedupKey", keyList), read("subject", text)];
  return {
    namespace: read("namespace", text) ?? "",
    type: read("type", exactType),
    keys: keys && (await storedKeys(keys)),
    subject: subject && (await storableKey(subject)),
    from,
    to,
  };
}

function soleFilter([given, ...rest]: unknown[], recorded: readonly Name[]): Partial<Record<Name, unknown>> {
  // `once` takes its namespace after the event, so a caller may well try that here.
  if (rest.length > 0) refuse("It takes one argument, as in `forget({ dedupKey, namespace })`.");
  const filter = typeof given === "string" || Array.isArray(given) ? { dedupKey: given } : Object(given);
  const choices = `This store's filters are ${recorded.map((name) => `\`${name}\``).join(", ")}.`;
  for (const name in filter) if (!NAMES.includes(name as Name)) refuse(`\`${name}\` is not a filter. ${choices}`);
  const names = NAMES.filter((name) => name in filter);
  if (names.length === 0) refuse(`Give a dedup key or a filter. ${choices}`);
  const missing = names.find((name) => !recorded.includes(name));
  if (missing) refuse(`This store does not record what \`${missing}\` needs. ${choices}`);
  return filter;
}

function text(name: Name, value: unknown): string {
  if (typeof value === "string" && value !== "") return value;
  const hint = name === "namespace" ? " Leave it out for the default namespace." : "";
  return refuse(`\`${name}\` must be a string that is not empty.${hint}`);
}

function exactType(name: Name, value: unknown): string {
  const type = text(name, value);
  return type.endsWith("*") ? refuse("`type` must be one exact type, not a pattern.") : type;
}

function keyList(name: Name, value: unknown): string[] {
  if (!Array.isArray(value)) return [text(name, value)];
  if (value.length === 0) refuse("The list of dedup keys is empty.");
  return Array.from(value, (key) => text(name, key));
}

function time(name: Name, value: unknown): number {
  const milliseconds = value instanceof Date ? value.getTime() : value;
  if (typeof milliseconds === "number" && milliseconds >= EARLIEST && milliseconds <= LATEST) {
    return Math.floor(milliseconds);
  }
  return refuse(`\`${name}\` must be a valid Date or Unix milliseconds, in the years 2000 to 9999.`);
}

async function storedKeys(keys: string[]): Promise<string[]> {
  const stored = new Set<string>();
  for (const key of keys) {
    stored.add(await storableKey(key));
    // `list` gives a long key as it is stored.
    if (HASHED.test(key)) stored.add(key);
  }
  return [...stored];
}

export function refuse(reason: string): never {
  throw new WebhookError("invalid_config", `\`forget\` forgot nothing. ${reason}`);
}
