// The start of an event's stored body, as the CLI and the dashboard show it.

const FORMATS = new Map<string, CompressionFormat>([
  ["gzip", "gzip"],
  ["x-gzip", "gzip"],
  ["deflate", "deflate"],
]);

// A decompressor expands all that it is given at once, and up to a thousandfold.
const SLICE_BYTES = 1024;

export interface BodyStart {
  bytes: Uint8Array;
  isPartial: boolean;
  /** The compression that was undone, if any. */
  decodedFrom?: string;
}

/** Up to `limit` bytes of an answer from `/body`. Bytes that do not decompress are given as they are. */
export async function readBodyStart(
  response: Response,
  { size, headers }: { size: number; headers: Record<string, string> },
  limit: number,
): Promise<BodyStart> {
  const format = FORMATS.get(headers["content-encoding"]?.trim().toLowerCase() ?? "");
  // Compression can also add a little.
  const wanted = Math.min(size, format ? 2 * limit : limit);
  const { bytes: stored } = await take(response.body, wanted);
  if (stored.length < wanted) throw new Error("The payload broke off.");

  const decoded = format && (await take(inSlices(stored).pipeThrough(new DecompressionStream(format)), limit + 1));
  if (decoded && (decoded.isWhole || decoded.bytes.length > 0)) {
    return { bytes: decoded.bytes.subarray(0, limit), isPartial: !decoded.isWhole, decodedFrom: format };
  }
  return { bytes: stored.subarray(0, limit), isPartial: size > limit };
}

/** Undefined unless the bytes are UTF-8 text. A byte-order mark stays, and a character cut off at the end is dropped. */
export function bodyText({ bytes, isPartial }: BodyStart): string | undefined {
  if (bytes.includes(0)) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes, { stream: isPartial });
  } catch {
    return undefined;
  }
}

/** Reads until it has `limit` bytes or the stream ends or fails, and leaves the rest unread. */
async function take(stream: ReadableStream<Uint8Array> | null, limit: number) {
  const reader = stream?.getReader();
  const bytes = new Uint8Array(limit);
  let filled = 0;
  let isWhole = false;
  try {
    while (reader && filled < limit) {
      const { value } = await reader.read();
      isWhole = !value;
      if (!value) break;
      bytes.set(value.subarray(0, limit - filled), filled);
      filled += value.length;
    }
    await reader?.cancel();
  } catch {
    // What came before the failure is the result.
  }
  return { bytes: bytes.subarray(0, filled), isWhole };
}

function inSlices(bytes: Uint8Array): ReadableStream<BufferSource> {
  let start = 0;
  return new ReadableStream({
    pull(controller) {
      if (start < bytes.length) controller.enqueue(bytes.slice(start, (start += SLICE_BYTES)));
      else controller.close();
    },
  });
}
