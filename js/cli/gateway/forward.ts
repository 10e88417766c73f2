// One delivery to a developer's server, as the gateway would make it.
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { Attempt } from "../../gateway-api.ts";
import { CliError, EXIT } from "../command.ts";

const KEPT_BYTES = 1024;

export type Outcome = Pick<Attempt, "status" | "error" | "durationMs" | "response">;

export interface Outbound {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: Buffer;
}

/**
 * Throws only if no connection was made, when sending again cannot repeat the event.
 * This is why it takes a fresh socket from node:http: `fetch` does not say how far a request got.
 */
export async function forward({ method, url, headers, body }: Outbound, timeoutSeconds: number) {
  const started = performance.now();
  const signal = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  const isSecure = url.protocol === "https:";
  const request = (isSecure ? https : http).request(url, { method, headers, agent: false, signal });
  let isConnected = false;
  request.on("socket", (socket) => socket.once(isSecure ? "secureConnect" : "connect", () => (isConnected = true)));
  // A server may answer and hang up before it has read everything; its answer is what counts.
  request.on("error", () => {});

  const outcome: Outcome = { status: null, error: null, durationMs: 0, response: "" };
  try {
    const [response] = (await once(request.end(body), "response")) as [http.IncomingMessage];
    outcome.status = response.statusCode ?? null;
    let kept = Buffer.alloc(0);
    for await (const chunk of response) {
      kept = Buffer.concat([kept, chunk]).subarray(0, KEPT_BYTES);
      outcome.response = kept.toString();
      if (kept.length === KEPT_BYTES) break;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = signal.aborted ? "no answer" : (code ?? message);
    if (!isConnected) throw new CliError(`Could not reach ${url.origin}: ${reason}.`, EXIT.unreachable);
    if (outcome.status === null) outcome.error = reason;
  }
  return { ...outcome, durationMs: Math.round(performance.now() - started) };
}
