// How long events take to reach a server that is well, while others hang.
import { setTimeout as sleep } from "node:timers/promises";
import { type Origin, percentile, waitAtMost } from "./load.ts";
import type { Target } from "./targets.ts";

const [INTERVAL_MS, GRACE_MS, TARGET_MS] = [100, 5000, 1000];

/**
 * From each event's sending to its arrival, or Infinity if it was refused or did not come. The origin hangs at `/hang`,
 * and is well at any other path.
 */
export async function delaysBesideHanging(
  origin: Origin,
  count: number,
  send: (payload: { n: number; sentAt: number }) => Promise<unknown>,
): Promise<number[]> {
  const [arrived, complete] = [new Map<number, number>(), Promise.withResolvers<void>()];
  origin.handler = ({ url, body }) => {
    if (url === "/hang") return "hang";
    const { n, sentAt } = JSON.parse(body);
    if (!arrived.has(n)) arrived.set(n, performance.now() - sentAt);
    if (arrived.size === count) complete.resolve();
    return 200;
  };
  const start = performance.now();
  for (let n = 0; n < count; n++) {
    await sleep(Math.max(0, start + n * INTERVAL_MS - performance.now()));
    // Not awaited, so that a slow gateway does not slow its sender. An event that fails here counts as late.
    send({ n, sentAt: performance.now() }).catch(() => {});
  }
  await waitAtMost(GRACE_MS, complete.promise);
  return Array.from({ length: count }, (_, n) => arrived.get(n) ?? Infinity);
}

const shown = (delay: number): string => (delay === Infinity ? "never arrived" : `${delay.toFixed(0)} ms`);

/** How many arrived, and their p50, p99 and worst. */
export function delayCells(delays: number[]): string[] {
  const figures = [percentile(delays, 0.5), percentile(delays, 0.99), Math.max(...delays)];
  return [`${delays.filter(Number.isFinite).length} of ${delays.length}`, ...figures.map(shown)];
}

export function delayTarget(name: string, delays: number[]): Target {
  const p99 = percentile(delays, 0.99);
  return { name, measured: shown(p99), target: shown(TARGET_MS), isMet: p99 <= TARGET_MS };
}
