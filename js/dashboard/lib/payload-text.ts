// A payload laid out for reading. Tokens are copied, never parsed and printed, which would round long numbers.

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|[[{]\s*[\]}]|[[\]{},:]|[^\s[\]{},:"]+/g;
const MAX_INDENT = 24;
const HEX_ROW_BYTES = 16;

export interface Token {
  text: string;
  kind?: "key" | "string" | "literal";
}

/** Undefined unless the text is JSON. */
export function layOutJson(text: string): Token[] | undefined {
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  const parts = text.match(JSON_TOKEN) ?? [];
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  return parts.map((part, index): Token => {
    if (part === "{" || part === "[") {
      depth++;
      return { text: part + newLine() };
    }
    if (part === "}" || part === "]") {
      depth--;
      return { text: newLine() + part };
    }
    if (part === ",") return { text: part + newLine() };
    if (part === ":") return { text: ": " };
    if (part.startsWith('"')) return { text: part, kind: parts[index + 1] === ":" ? "key" : "string" };
    return /^[[{]/.test(part) ? { text: part.replace(/\s+/, "") } : { text: part, kind: "literal" };
  });
}

/** The value of one member of a JSON object, as it is written there. */
export function memberText(json: string, name: string): string | undefined {
  const key = JSON.stringify(name);
  let [depth, previous] = [0, ""];
  let start: number | undefined;
  for (const { 0: part, index } of json.matchAll(JSON_TOKEN)) {
    if (depth === 1 && start !== undefined && (part === "," || part === "}")) return json.slice(start, index).trim();
    if (depth === 1 && part === ":" && previous === key) start = index + 1;
    if (part === "{" || part === "[") depth++;
    if (part === "}" || part === "]") depth--;
    previous = part;
  }
  return undefined;
}

export function layOutForm(text: string): Token[] {
  return [...new URLSearchParams(text)].flatMap(([name, value]): Token[] => [
    { text: name, kind: "key" },
    { text: " = " },
    { text: `${value}\n`, kind: "string" },
  ]);
}

export function hexDump(bytes: Uint8Array): string {
  const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");
  return Array.from({ length: Math.ceil(bytes.length / HEX_ROW_BYTES) }, (_, row) => {
    const values = [...bytes.subarray(row * HEX_ROW_BYTES, (row + 1) * HEX_ROW_BYTES)];
    const digits = values.map((value) => hex(value, 2)).join(" ");
    const letters = String.fromCharCode(...values).replace(/[^ -~]/g, ".");
    return `${hex(row * HEX_ROW_BYTES, 4)}  ${digits.padEnd(HEX_ROW_BYTES * 3)} ${letters}`;
  }).join("\n");
}

/** Characters that would reorder what is around them, written as escapes. */
export function withoutReordering(text: string): string {
  return text.replace(/\p{Bidi_Control}/gu, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
