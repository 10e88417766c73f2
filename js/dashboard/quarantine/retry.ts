// Retrying a quarantine. The gateway does a share for each request, so it is this tab that keeps it going.
import type { QuarantineFilter, Retried } from "../../gateway-api.ts";
import { answerOf, encode, refresh, request } from "../lib/api.ts";
import { newKey } from "../lib/change.ts";
import { session } from "../lib/session.ts";
import { Store } from "../lib/store.ts";

const KEY = "hooksieve.retries";

export interface Retry extends Omit<Retried, "next"> {
  /** With where to go on from. */
  filter: QuarantineFilter;
  /** The requests that were counted. */
  total: number;
  /** The next request's Idempotency-Key. If an answer is lost, going on asks for it again and counts nothing twice. */
  key: string;
  status: "running" | "stopping" | "stopped" | "interrupted" | "done";
  error?: string;
}

/** The latest of each source. They outlast a reload, which interrupts them. */
export const retries = new Store<Map<string, Retry>>(restored());

session.subscribe(({ token }) => {
  if (token !== null) return;
  retries.set(new Map());
  sessionStorage.removeItem(KEY);
});

export function isUnderWay(retry: Retry | undefined): boolean {
  return retry?.status === "running" || retry?.status === "stopping";
}

export function startRetry(filter: QuarantineFilter, total: number): void {
  const nothing = { accepted: 0, duplicates: 0, refused: 0, examined: 0 };
  void goOn({ filter, total, ...nothing, key: newKey(), status: "running" });
}

export async function goOn(from: Retry): Promise<void> {
  const latest = () => retries.value.get(from.filter.source);
  if (isUnderWay(latest())) return;
  let retry: Retry = { ...from, status: "running", error: undefined };
  while (retry.status === "running") {
    keep(retry);
    retry = await afterShare(retry);
    // It is gone if the user has signed out.
    if (!latest()) return;
    if (retry.status === "running" && latest()!.status === "stopping") retry.status = "stopped";
  }
  keep(retry);
  refresh();
}

export function stopRetry(retry: Retry): void {
  keep({ ...retry, status: "stopping" });
}

async function afterShare(retry: Retry): Promise<Retry> {
  try {
    const init = { method: "POST", body: encode(retry.filter), headers: { "idempotency-key": retry.key } };
    const share = await answerOf<Retried>(await request("/quarantine/retry", init));
    const examined = retry.examined + share.examined;
    return {
      ...retry,
      accepted: retry.accepted + share.accepted,
      duplicates: retry.duplicates + share.duplicates,
      refused: retry.refused + share.refused,
      examined,
      filter: { ...retry.filter, since: share.next },
      key: newKey(),
      // The oldest come first, so what has been refused since the count cannot keep it going.
      status: share.next && examined < retry.total ? "running" : "done",
    };
  } catch (error) {
    return { ...retry, status: "interrupted", error: (error as Error).message };
  }
}

function keep(retry: Retry): void {
  retries.set(new Map(retries.value).set(retry.filter.source, retry));
  sessionStorage.setItem(KEY, JSON.stringify([...retries.value.values()].filter(({ status }) => status !== "done")));
}

function restored(): Map<string, Retry> {
  const kept: Retry[] = JSON.parse(sessionStorage.getItem(KEY) ?? "[]");
  return new Map(
    kept.map((retry) => [retry.filter.source, isUnderWay(retry) ? { ...retry, status: "interrupted" } : retry]),
  );
}
