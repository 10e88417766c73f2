// Writes. Each has an Idempotency-Key, and one that repeats the last has the same, so it acts only once.
import { answerOf, ApiError, encode, refresh, request } from "./api.ts";

/** For how long a request whose answer was lost is taken to be what a new press means. */
const IN_DOUBT_MS = 3_600_000;

interface ChangeOptions {
  /** What makes two presses the same. By default the whole request. */
  intent?: unknown;
  /** For a button that stays where it is: how long after a success a new press is the rest of a double click. */
  lingerMs?: number;
  /** A repeat sends the first press's body. Without this, another body is refused if the first went through. */
  keepsBody?: boolean;
  headers?: Record<string, string>;
}

/** Only the last is kept: after any other change, a press is a new wish. */
let last: { intent: unknown; key: string; body: object | undefined; until: number; isInDoubt?: boolean } | undefined;

export async function change<Answer = void>(
  method: string,
  path: string,
  body?: object,
  { intent = JSON.stringify([method, path, body]), lingerMs = 0, keepsBody, headers }: ChangeOptions = {},
): Promise<Answer> {
  const isRepeat = last !== undefined && last.intent === intent && Date.now() < last.until;
  const sent = isRepeat ? last! : { intent, key: newKey(), body, until: Infinity };
  last = Object.assign(sent, { isInDoubt: false });
  try {
    const init = {
      method,
      body: encode(keepsBody ? sent.body : body),
      headers: { ...headers, "idempotency-key": sent.key },
    };
    const answer = await answerOf<Answer>(await request(path, init));
    sent.until = Date.now() + lingerMs;
    return answer;
  } catch (error) {
    const { isInDoubt, message, status, code } = error as ApiError;
    Object.assign(sent, { until: isInDoubt ? Date.now() + IN_DOUBT_MS : 0, isInDoubt });
    if (!isInDoubt) throw error;
    throw new ApiError(
      `${message} It may have gone through. Trying again is safe: it is done only once.`,
      status,
      code,
    );
  } finally {
    refresh();
  }
}

/** Whether the last change, if it had this intent, may have been made without the user having heard so. */
export function isLastInDoubt(intent = last?.intent): boolean {
  return last?.isInDoubt === true && last.intent === intent && Date.now() < last.until;
}

/** For when the page is left. The user can then see what became of it, so a press on coming back is a new wish. */
export function forgetDoubt(): void {
  if (last?.isInDoubt) last = undefined;
}

/** `randomUUID` exists only on https and localhost. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
