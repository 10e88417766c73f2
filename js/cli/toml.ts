import { parse, TomlError } from "smol-toml";
import { CliError } from "./command.ts";

export type Table = Record<string, unknown>;

/** What editors and chat programs put in, and which the parser calls only invalid. */
const LOOK_ALIKES: [RegExp, string][] = [
  [/[“”„‘’]/, "a curly quote; type a straight one"],
  [/(?! )[\p{Zs}\p{Cf}]/u, "a no-break space or another invisible character; delete it, or type a plain space"],
  [/[‐-―−]/, "a typographic dash; type a plain one"],
  [/`/, "a backtick; leave out Markdown's fences, and put text in straight quotes"],
  [/\r/, "a carriage return with no line feed; save the file with LF or CRLF line ends"],
];

export function parseToml(text: string, name: string): Table {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const { line, column, message } = error;
    // The rest of the parser's message quotes the lines around the mistake, which may hold a secret.
    const own = message.replace(/^Invalid TOML document: |\n.*/gs, "");
    const character = text.split(/\r?\n/)[line - 1]?.charAt(column - 1) ?? "";
    const cause = LOOK_ALIKES.find(([pattern]) => pattern.test(character))?.[1] ?? reworded(own, character);
    throw new CliError(`${name} has a mistake at line ${line}, column ${column}: ${cause}.`);
  }
}

/** `character` is empty at the end of a line. */
function reworded(message: string, character: string): string {
  if (message.includes("in strings") && !character) return "the text does not end in a straight quote";
  return message.includes("escape") ? `${message}; single quotes leave a backslash alone` : message;
}

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/** JSON would make null of TOML's `inf` and `nan`, and null means the default. */
export function fitsJson(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  return typeof value !== "object" || value === null || Object.values(value).every(fitsJson);
}
