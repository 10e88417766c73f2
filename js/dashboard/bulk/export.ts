// Reads the events that match a filter, with their bodies, as the lines of JSON that the gateway writes.
import { type EventFilter, queryString } from "../../gateway-helpers.ts";
import { request } from "../lib/api.ts";

/** The file is put together in the tab. */
export const MAX_EXPORT_BYTES = 100_000_000;

const NEWLINE = 0x0a;
/** How an answer's last line starts if the gateway could not finish in one request. No event's line starts so. */
const TRAILER = new TextEncoder().encode('{"more":');

type Bytes = Uint8Array<ArrayBuffer>;

export interface Exported {
  /** Whole lines, never decoded. */
  lines: Bytes[];
  bytes: number;
  ending?: "complete" | "too_large" | "stopped";
}

/** Once `signal` is aborted, it gives what it has. */
export async function exportEvents(
  filter: EventFilter,
  signal: AbortSignal,
  onProgress: (soFar: Exported) => void,
): Promise<Exported> {
  const file: Exported = { lines: [], bytes: 0 };
  try {
    for await (const line of eventLines(filter, signal)) {
      if (file.bytes + line.length > MAX_EXPORT_BYTES) return { ...file, ending: "too_large" };
      file.lines.push(line);
      file.bytes += line.length;
      onProgress({ ...file });
    }
    return { ...file, ending: "complete" };
  } catch (error) {
    if (!signal.aborted) throw error;
    return { ...file, ending: "stopped" };
  }
}

async function* eventLines(filter: EventFilter, signal: AbortSignal): AsyncGenerator<Bytes> {
  let since: string | undefined;
  do {
    const response = await request(`/events${queryString({ ...filter, include: "body", since })}`, { signal });
    since = undefined;
    for await (const line of linesOf(response)) {
      if (TRAILER.every((byte, index) => line[index] === byte)) since = JSON.parse(new TextDecoder().decode(line)).next;
      else yield line;
    }
  } while (since);
}

/** Each with its line break. */
async function* linesOf(response: Response): AsyncGenerator<Bytes> {
  const reader = response.body!.getReader();
  let begun: Bytes[] = [];
  for (let chunk; (chunk = (await reader.read().catch(cutShort)).value);) {
    for (let end; (end = chunk.indexOf(NEWLINE) + 1); chunk = chunk.subarray(end)) {
      const rest = chunk.subarray(0, end);
      yield begun.length > 0 ? new Uint8Array(await new Blob([...begun, rest]).arrayBuffer()) : rest;
      begun = [];
    }
    if (chunk.length > 0) begun.push(chunk);
  }
  if (begun.length > 0) cutShort();
}

function cutShort(): never {
  throw new Error("The gateway's answer was cut short, so nothing was saved.");
}
