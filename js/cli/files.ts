import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { CliError } from "./command.ts";

// Room for the largest default body as base64, with its headers.
const MAX_FILE_BYTES = 64 * 1024 * 1024;

/** A file's bytes, or standard input's for `-`. */
export async function readBytes(path: string, name = path === "-" ? "standard input" : path): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      length += chunk.length;
      if (length > MAX_FILE_BYTES) throw new Error("it is larger than 64 MiB");
      chunks.push(chunk);
    }
  } catch (error) {
    throw new CliError(`Could not read ${name}: ${reasonOf(error)}.`);
  }
  return Buffer.concat(chunks);
}

/** Writes each part as it comes. A new file is for its owner alone. */
export async function writePrivately(path: string, parts: AsyncIterable<Uint8Array>): Promise<void> {
  await writeFile(path, parts, { mode: 0o600 }).catch((error: Error) => {
    throw "syscall" in error ? new CliError(`Could not write ${path}: ${reasonOf(error)}.`) : error;
  });
}

/** Node ends its message with the call and the path. */
function reasonOf(error: unknown): string {
  return (error as Error).message.replace(/, (open|read|write).*/s, "");
}

/** UTF-8 text without its byte order mark. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\0")) throw new CliError(`${name} is not UTF-8 text; it may be UTF-16. Save it as UTF-8.`);
  return text;
}

/** A file that someone wrote by hand, with LF line ends. Another encoding is refused, or its letters would change. */
export async function readText(path: string): Promise<string> {
  const name = path === "-" ? "Standard input" : path;
  const bytes = await readBytes(path);
  const text = decodeText(bytes, name).replaceAll("\r\n", "\n");
  if (isUtf8(bytes)) return text;
  const lines = text.slice(0, text.indexOf("\uFFFD")).split("\n");
  const place = `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
  throw new CliError(`${name} is not UTF-8 text at ${place}. Save it as UTF-8.`);
}

/** The file that a command was given, or standard input unless that is a terminal, where it would only hang. */
export function readInput(path: string | undefined, whenMissing: string): Promise<Buffer> {
  if (path === undefined && process.stdin.isTTY) throw new CliError(whenMissing);
  return readBytes(path ?? "-");
}
