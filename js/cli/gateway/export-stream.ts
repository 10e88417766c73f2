// Every event that matches as NDJSON, over as many answers as it takes.
import { type EventFilter, queryString } from "../../gateway-helpers.ts";
import { CliError, EXIT } from "../command.ts";
import { brokeOff, type Gateway, parseJson } from "./client.ts";
import { waitOut } from "./patience.ts";

const NEWLINE = 0x0a;

export interface ExportProgress {
  /** How many have been handed over. */
  events: number;
  /** Where the rest begins. */
  since: string | undefined;
}

/** Whole lines as the gateway wrote them, a few at a time. It reads no faster than they are taken. */
export async function* exportedLines(gateway: Gateway, filter: EventFilter, progress: ExportProgress) {
  for (let hasMore = true, failures = 0; hasMore;) {
    try {
      hasMore = false;
      const route = `/events${queryString({ ...filter, include: "body", since: progress.since })}`;
      let unfinished: Uint8Array[] = [];
      for await (const chunk of gateway.stream(route)) {
        const end = chunk.lastIndexOf(NEWLINE) + 1;
        if (end > 0) {
          const { lines, since, isCutShort } = readLines(Buffer.concat([...unfinished, chunk.subarray(0, end)]));
          [unfinished, hasMore, failures] = [[], isCutShort, 0];
          yield lines;
          progress.events += countLines(lines);
          progress.since = since;
        }
        if (end < chunk.length) unfinished.push(chunk.subarray(end));
      }
      if (unfinished.length > 0) throw brokeOff(gateway.origin);
    } catch (error) {
      await waitOut(error, failures++);
      hasMore = true;
    }
  }
}

/** Only the last line is parsed. It is an event, or the note that ends an answer which had to stop early. */
function readLines(lines: Buffer): { lines: Buffer; since: string; isCutShort: boolean } {
  const start = lines.subarray(0, -1).lastIndexOf(NEWLINE) + 1;
  const { id, more, next } = parseJson(lines.subarray(start)) ?? {};
  if (typeof id === "string") return { lines, since: id, isCutShort: false };
  if (more === true && typeof next === "string")
    return { lines: lines.subarray(0, start), since: next, isCutShort: true };
  throw new CliError("The gateway sent a line that is not an event.", EXIT.unreachable);
}

function countLines(lines: Buffer): number {
  let count = 0;
  for (let end = 0; end < lines.length; end = lines.indexOf(NEWLINE, end) + 1) count++;
  return count;
}
