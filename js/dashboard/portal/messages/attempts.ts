import type { ShownAttempt } from "../../events/attempt.tsx";
import { collectAll } from "../../lib/paging.ts";
import type { MessageAttempt } from "../../lib/sending-api.ts";
import { own } from "../session.ts";

const KEPT_RESPONSE_BYTES = 1024;

/** Oldest first. */
export async function attemptsOf(message: string): Promise<MessageAttempt[]> {
  return (await collectAll<MessageAttempt>(own`/attempt/msg/${message}`, { with_content: "true" })).reverse();
}

export function asShown(attempt: MessageAttempt, number: number): ShownAttempt {
  const { responseStatusCode: status, response, responseDurationMs: durationMs, timestamp: at } = attempt;
  const known = { number, at, durationMs, replay: attempt.triggerType === 1 };
  if (status === 0) return { ...known, status: null, error: response };
  return { ...known, status, response, truncated: new Blob([response]).size >= KEPT_RESPONSE_BYTES };
}
