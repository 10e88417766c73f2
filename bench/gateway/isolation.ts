// The delay at a healthy endpoint while all the others hang, on a shard that knows nothing of any of them yet.
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "../markdown.ts";
import { percentile, waitAtMost, withGateway } from "./load.ts";
import { targetTable } from "./targets.ts";

/** The run outlasts the default time-out and the first retry. */
const [HANGING, EVENTS, INTERVAL_MS, GRACE_MS, TARGET_MS] = [49, 200, 100, 5000, 1000];

/** From each event's sending to its arrival, or Infinity if it was refused or did not come. */
const delays = await withGateway({}, async (gateway, origin) => {
  await gateway.ok("DELETE", "/api/endpoints/app");
  for (let n = 0; n < HANGING; n++) await gateway.ok("PUT", `/api/endpoints/bad${n}`, { url: `${origin.url}/hang` });
  await gateway.ok("PUT", "/api/endpoints/healthy", { url: origin.url });

  const [arrived, complete] = [new Map<number, number>(), Promise.withResolvers<void>()];
  origin.handler = ({ url, body }) => {
    if (url === "/hang") return "hang";
    const { n, sentAt } = JSON.parse(body);
    if (!arrived.has(n)) arrived.set(n, performance.now() - sentAt);
    if (arrived.size === EVENTS) complete.resolve();
    return 200;
  };
  const start = performance.now();
  for (let n = 0; n < EVENTS; n++) {
    await sleep(Math.max(0, start + n * INTERVAL_MS - performance.now()));
    // Not awaited, so that a slow gateway does not slow its sender. An event that fails here counts as late.
    gateway.send("main", { n, sentAt: performance.now() }).catch(() => {});
  }
  await waitAtMost(GRACE_MS, complete.promise);
  return Array.from({ length: EVENTS }, (_, n) => arrived.get(n) ?? Infinity);
});

const shown = (delay: number): string => (delay === Infinity ? "never arrived" : `${delay.toFixed(0)} ms`);
const [p50, p99] = [percentile(delays, 0.5), percentile(delays, 0.99)];
const cells = [`${delays.filter(Number.isFinite).length} of ${EVENTS}`, ...[p50, p99, Math.max(...delays)].map(shown)];
console.log(markdownTable([`Arrived beside ${HANGING} that hang`, "Delay, p50", "p99", "Worst"], [cells]));
console.log(
  targetTable([
    {
      name: `A healthy endpoint's p99 delay beside ${HANGING} that hang, from cold`,
      measured: shown(p99),
      target: shown(TARGET_MS),
      isMet: p99 <= TARGET_MS,
    },
  ]),
);
