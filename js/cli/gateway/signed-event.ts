// The request that `listen` sends for an event.
import { sign } from "hooksieve";
import type { EventDetail, Preview } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { CliError, EXIT } from "../command.ts";
import type { Gateway } from "./client.ts";
import type { Outbound } from "./forward.ts";
import { lacksRoute, tooOld } from "./older.ts";
import type { Programs } from "./programs.ts";

export const GATEWAY_ONLY = "--format source, --filter and --transform";

export interface Target extends Programs {
  url: URL;
  format: string;
  secrets: string[];
}

/** There is a `request` unless the filter keeps the event out, or there is an `error`. */
export interface SignedEvent extends Pick<Preview, "passes" | "filterError" | "error"> {
  request?: Outbound;
}

export function needsGateway({ format, filter, transform }: Target): boolean {
  return format === "source" || Boolean(filter || transform);
}

/** Signed as of now. The gateway signs with one secret, and an older one not at all. */
export async function signEvent(gateway: Gateway, id: string, target: Target): Promise<SignedEvent> {
  if (target.secrets.length > 1) return signHere(gateway, id, target);
  return signInGateway(gateway, id, target).catch((error: unknown) => {
    if (!lacksRoute(error)) throw error;
    if (needsGateway(target)) throw tooOld(GATEWAY_ONLY);
    return signHere(gateway, id, target);
  });
}

async function signInGateway(gateway: Gateway, id: string, { secrets, ...settings }: Target): Promise<SignedEvent> {
  const input = { ...settings, secret: secrets[0] };
  const { request, body, bodyBase64, ...verdict } = await gateway.call<Preview>(
    "POST",
    path`/events/${id}/preview`,
    input,
  );
  if (!verdict.passes || !request) return verdict;

  // A scheme may add to the URL, but no answer may send this machine's requests to another server.
  const url = URL.canParse(request.url) ? new URL(request.url) : undefined;
  if (url?.origin !== settings.url.origin) {
    throw new CliError(
      `${gateway.origin} signed a request for another server than ${settings.url.origin}.`,
      EXIT.refused,
    );
  }
  const changed = body ?? bodyBase64;
  const bytes =
    changed === undefined
      ? await storedBody(gateway, id)
      : Buffer.from(changed, body === undefined ? "base64" : "utf8");
  return { ...verdict, request: { ...request, url, body: bytes } };
}

async function signHere(gateway: Gateway, id: string, { url, format, secrets }: Target): Promise<SignedEvent> {
  const event = await gateway.call<EventDetail>("GET", path`/events/${id}`);
  const body = await storedBody(gateway, id);
  const headers = {
    "user-agent": "hooksieve",
    ...event.headers,
    ...(event.contentType !== null && { "content-type": event.contentType }),
    ...(event.type !== null && { "hooksieve-event-type": event.type.replace(/[^ -~]|%/gu, encodeURIComponent) }),
    "hooksieve-source": event.source,
    "hooksieve-attempt": "1",
    "webhook-id": id,
    ...sign({ provider: format, secret: secrets, body, id }).headers,
  };
  return { passes: true, filterError: null, error: null, request: { method: "POST", url, headers, body } };
}

function storedBody(gateway: Gateway, id: string): Promise<Buffer> {
  return gateway.bytes(path`/events/${id}/body`);
}
