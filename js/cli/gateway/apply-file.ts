// The file that `apply` reads, with each secret's value in place of its name.
import { CliError } from "../command.ts";
import { readText } from "../files.ts";
import { printable } from "../output.ts";
import { looksLikeVariable } from "../secrets.ts";
import { fitsJson, isTable, parseToml, type Table } from "../toml.ts";
import { snakeCase } from "./project-files.ts";
import { isSameKey, isSecretKey, presetOf } from "./source-keys.ts";

/** The keys of an endpoint that null puts back to their defaults. */
export const ENDPOINT_SETTINGS = [
  "url",
  "service",
  "queue",
  "sources",
  "types",
  "filter",
  "transform",
  "format",
  "retry",
  "timeout",
  "ordered",
  "rateLimit",
  "concurrency",
];
const ENDPOINT_KEYS = [...ENDPOINT_SETTINGS, "enabled", "secret", "headers"];
const NAME = /^[a-z\d][\w.-]{0,63}$/i;

export type Kind = "source" | "endpoint";

export interface Entry {
  kind: Kind;
  name: string;
  /** As a PUT takes them. They hold secrets. */
  keys: Table;
}

interface Reader {
  variables: NodeJS.Dict<string>;
  complain(mistake: string): void;
}

/** Sources first. Throws with every mistake that can be seen without the gateway. */
export async function readEntries(path: string, variables: NodeJS.Dict<string>): Promise<Entry[]> {
  const file = path === "-" ? "Standard input" : path;
  const { sources = {}, endpoints = {}, ...others } = parseToml(await readText(path), file);
  const shape = "Its tables are [sources.<name>] and [endpoints.<name>].";
  const mistakes = Object.keys(others).map((key) => `\`${key}\` is not known in ${file}. ${shape}`);

  const entries: Entry[] = [];
  for (const [kind, tables] of [
    ["source", sources],
    ["endpoint", endpoints],
  ] as const) {
    if (!isTable(tables)) mistakes.push(`Each ${kind} is a table of its own, written [${kind}s.<name>].`);
    for (const [name, table] of Object.entries(isTable(tables) ? tables : {})) {
      const complain = (mistake: string) => mistakes.push(`${headingOf({ kind, name })} ${mistake}`);
      if (!NAME.test(name)) complain("A name is up to 64 letters, digits, -, _ and ., the first a letter or digit.");
      if (isTable(table)) entries.push({ kind, name, keys: readKeys(kind, table, { variables, complain }) });
      else complain(`This must be a table, and \`${name}\` stands outside one.`);
    }
  }
  // More likely a wrong path or a failed step before this one than a wish to have nothing.
  if (mistakes.length + entries.length === 0) mistakes.push(`${file} has no source and no endpoint. ${shape}`);
  refuse(mistakes);
  return entries;
}

export function headingOf({ kind, name }: Omit<Entry, "keys">): string {
  return `[${kind}s.${name}]`;
}

export function refuse(mistakes: string[]): void {
  if (mistakes.length > 0) throw new CliError(["Nothing was changed.", ...mistakes.map(printable)].join("\n"));
}

function readKeys(kind: Kind, table: Table, reader: Reader): Table {
  const keys = Object.keys(table);
  for (const [index, key] of keys.entries()) {
    const earlier = keys.slice(0, index).find((other) => isSameKey(key, other));
    if (earlier !== undefined) reader.complain(`\`${earlier}\` and \`${key}\` are the same key.`);
    if (!fitsJson(table[key])) reader.complain(`\`${key}\` must hold only finite numbers.`);
  }
  const read = kind === "source" ? sourceKey : endpointKey;
  return Object.fromEntries(keys.map((key) => read(key, table[key], reader)));
}

function sourceKey(key: string, value: unknown, reader: Reader): [string, unknown] {
  if (key === "expect") reader.complain("`expect` is not known here.");
  if (key === "provider") return [key, presetOf({ provider: value })?.name ?? value];
  if (!isSecretKey(key)) return [key, value];
  return [key, Array.isArray(value) ? value.map((name) => resolve(key, name, reader)) : resolve(key, value, reader)];
}

function endpointKey(written: string, value: unknown, reader: Reader): [string, unknown] {
  const key = ENDPOINT_KEYS.find((key) => written === key || written === snakeCase(key));
  if (!key)
    reader.complain(`\`${written}\` is not known here. The keys are ${ENDPOINT_KEYS.map(snakeCase).join(", ")}.`);
  if (key === "enabled" && typeof value !== "boolean") reader.complain("`enabled` must be true or false.");
  // The gateway would take it for none, and send what the program was there to hold back.
  if ((key === "filter" || key === "transform") && typeof value === "string" && !value.trim()) {
    reader.complain(`\`${key}\` is empty. To have none, leave it out.`);
  }
  if (key === "secret") return [key, resolve(key, value, reader)];
  if (key !== "headers") return [key ?? written, value];
  if (!isTable(value)) reader.complain("`headers` must be a table of headers' names and variables' names.");
  const headers = Object.entries(isTable(value) ? value : {});
  return [
    key,
    Object.fromEntries(headers.map(([name, variable]) => [name, resolve(`headers.${name}`, variable, reader)])),
  ];
}

function resolve(key: string, name: unknown, { variables, complain }: Reader): string | undefined {
  if (typeof name !== "string") return void complain(`\`${key}\` must be the name of a variable, in quotes.`);
  const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
  if (value?.trim()) return value;
  complain(
    looksLikeVariable(name)
      ? `The variable ${name}, which \`${key}\` names, is not set.`
      : `\`${key}\` must be the name of a variable that is set, such as MY_SECRET, with no $ before it. ` +
          "What it holds is not shown, since it may be the secret itself.",
  );
  return undefined;
}
