// The source form's texts, and the settings and secrets that they make.
import type { Source } from "../../gateway-api.ts";
import { splitList } from "../../gateway-helpers.ts";
import { formText } from "../ui/fields.tsx";
import { CUSTOM, isSameName, type Preset } from "./preset.ts";

export type Settings = NonNullable<Source["settings"]>;

/** A key that has a field of its own. An empty field leaves the key out. */
interface Key {
  name: string;
  read?(text: string): unknown;
}

const COMMON_KEYS: Key[] = [
  { name: "mode" },
  { name: "publicUrl" },
  { name: "shards", read: parseShards },
  { name: "diagnose", read: () => true },
];

/** What a key's field holds when the form opens. */
export function textOf(settings: Settings, name: string): string {
  const value = settings[spelling(settings, name)];
  if (name === "mode" && value === "store") return "";
  return value === true ? "on" : [value || []].flat().join(", ");
}

/** The keys that have no field, which the form shows as JSON. */
export function otherSettings(settings: Settings, preset: Preset): Settings {
  const known = ["provider", ...keysOf(preset).map(({ name }) => name)];
  return Object.fromEntries(Object.entries(settings).filter(([key]) => !known.some((name) => isSameName(name, key))));
}

/** A key whose field was left alone keeps its spelling and its value. */
export function readSettings(form: FormData, preset: Preset, before: Settings): Settings {
  const others = parseObject("Other settings", formText(form, "others") || "{}");
  const misplaced = Object.keys(others).find((key) => !Object.hasOwn(otherSettings(others, preset), key));
  if (misplaced) throw new Error(`“Other settings” cannot have ${misplaced}, which has a field of its own.`);
  const fields = keysOf(preset).flatMap(({ name, read = String }) => {
    const [key, text] = [spelling(before, name), formText(form, fieldName(name))];
    if (text === textOf(before, name)) return key in before ? [[key, before[key]]] : [];
    return text === "" ? [] : [[key, read(text)]];
  });
  const provider = preset === CUSTOM ? parseObject("Scheme", formText(form, "scheme")) : preset.name;
  return { provider, ...Object.fromEntries(fields), ...others };
}

/** Only those that were typed or removed: the gateway keeps the rest. */
export function readSecrets(form: FormData, { parameters }: Preset): Settings {
  const removed = form.getAll("removeSecret").map((name) => [name, null]);
  const typed = parameters.filter(({ secret }) => secret).map(({ name }) => [name, formText(form, fieldName(name))]);
  const secrets = splitSecrets(formText(form, "secret"));
  return {
    ...Object.fromEntries([...removed, ...typed.filter(([, value]) => value !== "")]),
    ...(secrets.length > 0 && { secret: secrets.length === 1 ? secrets[0] : secrets }),
  };
}

/** The keys that differ. */
export function changedKeys(before: Settings, after: Settings): string[] {
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
}

/** What the user made of `before`, applied to the settings as they are now. */
export function withChanges(now: Settings, before: Settings, after: Settings): Settings {
  const changed = changedKeys(before, after);
  const isChanged = ([key]: [string, unknown]) => changed.some((name) => isSameName(name, key));
  const kept = Object.entries(now).filter((entry) => !isChanged(entry));
  return Object.fromEntries([...kept, ...Object.entries(after).filter(isChanged)]);
}

/** Apart from the form's own fields, such as `name`, whatever a preset calls its parameters. */
export function fieldName(key: string): string {
  return `key.${key}`;
}

function keysOf({ parameters }: Preset): Key[] {
  const open = parameters.filter(({ secret }) => !secret);
  return [...COMMON_KEYS, ...open.map(({ name, list }) => ({ name, read: list ? splitList : String }))];
}

function spelling(settings: Settings, name: string): string {
  return Object.keys(settings).find((key) => isSameName(key, name)) ?? name;
}

/** One to a line, but for a key in PEM or JSON. */
function splitSecrets(text: string): string[] {
  const secrets = text.startsWith("{") ? [text] : text.split(text.includes("-----BEGIN") ? /(?=-----BEGIN)/ : "\n");
  return secrets.map((secret) => secret.trim()).filter(Boolean);
}

function parseShards(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new Error(`“Shards” must be a whole number, not "${text}".`);
}

function parseObject(label: string, text: string): Settings {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`“${label}” is not JSON. ${(error as Error).message}`, { cause: error });
  }
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value as Settings;
  throw new Error(`“${label}” must be a JSON object, in braces.`);
}
