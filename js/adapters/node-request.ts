// Reading a request from node:http, as it is or as Express, Fastify and Vercel leave it.
import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { notRaw, readBody, type BodyLimits } from "./body.ts";
import type { Incoming } from "./receiver.ts";

/** What a framework adds to the request, if there is one. */
export interface FrameworkFields {
  body?: unknown;
  /** Kept beside the parsed body by NestJS, Firebase and some plugins. */
  rawBody?: unknown;
  originalUrl?: string;
  /** These two follow the framework's own setting for trusted proxies. */
  protocol?: string;
  host?: string;
}

// Closing at once would reset the connection, and a sender that is still writing would never see the refusal.
const LINGER_MILLISECONDS = 2000;

export function describeRequest(
  message: IncomingMessage,
  fields: FrameworkFields,
  { stream = message, fix }: { stream?: Readable; fix: string },
): Incoming {
  const { headers } = message;
  const protocol = fields.protocol ?? ("encrypted" in (message.socket ?? {}) ? "https" : "http");
  const host = fields.host ?? headers.host ?? headers[":authority"] ?? "localhost";
  const target = fields.originalUrl ?? message.url ?? "/";
  const declaredLength = headers["content-length"];

  async function read(limits: BodyLimits) {
    const source = isUnread(stream) ? stream : replayOf(stream);
    if (source && isUnread(source)) {
      const chunks = source.iterator({ destroyOnReturn: false });
      return readBody(declaredLength, () => chunks.next(), limits).finally(() => void chunks.return?.());
    }
    const kept = [fields.rawBody, fields.body];
    const bytes = kept.find((body): body is Uint8Array => ArrayBuffer.isView(body));
    if (bytes) return bytes;
    // Text stands for the bytes only if decoding dropped or replaced none of them.
    const text = kept.find((body) => typeof body === "string");
    if (text !== undefined && Buffer.byteLength(text) === Number(declaredLength)) return text;
    if (stream.readableEnded && !stream.readableDidRead) return "";
    throw notRaw(fix);
  }

  return {
    method: message.method ?? "POST",
    url: target.startsWith("/") ? `${protocol}://${host}${target}` : target,
    headers,
    read,
  };
}

function isUnread(stream: Readable): boolean {
  return !stream.readableDidRead && !stream.readableEnded && !stream.readableEncoding;
}

/**
 * Vercel drains the request, and sends later `data` and `end` listeners to a second stream that holds the same bytes.
 * `on` returns that stream, whose state tells if it has been read too. Listening alone would then wait for ever.
 */
function replayOf(stream: Readable): Readable | undefined {
  const listener = () => {};
  const target = stream.on("end", listener) as Partial<Readable> | undefined;
  target?.removeListener?.("end", listener);
  return target !== stream && typeof target?.iterator === "function" ? (target as Readable) : undefined;
}

/** Throws away what is left of a refused body for a moment, then hangs up on a sender that is still going. */
export function dropUnreadBody(message: IncomingMessage): void {
  if (message.complete !== false || message.destroyed) return;
  const hangUp = () => message.complete || message.destroy();
  setTimeout(hangUp, LINGER_MILLISECONDS).unref();
  message.resume();
}
