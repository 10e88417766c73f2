// How fast one shard's backlog reaches a slow origin, from the moment that its endpoint is switched on.
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "../markdown.ts";
import { requests, send, waitAtMost, withGateway } from "./load.ts";
import { targetTable } from "./targets.ts";

interface Case {
  events: number;
  originMs: number;
  /** The run ends then, drained or not. */
  limitMs: number;
  concurrency?: number;
  idleEndpoints?: number;
}

function drain({ events, originMs, limitMs, concurrency, idleEndpoints = 0 }: Case) {
  return withGateway({}, async (gateway, origin) => {
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
    // A Worker from before the setting answers 400, and is measured without it.
    const { status } = await gateway.api("PATCH", "/api/endpoints/app", { concurrency });
    if (status !== 200 && status !== 400) throw new Error(`Setting the concurrency got ${status}.`);
    for (let n = 0; n < idleEndpoints; n++) {
      await gateway.ok("PUT", `/api/endpoints/idle${n}`, { url: origin.url, types: ["never"] });
    }
    await send(gateway, requests(events), 32);

    const [answered, drained] = [new Set<string>(), Promise.withResolvers<void>()];
    let [open, mostOpen] = [0, 0];
    origin.handler = async ({ headers }) => {
      mostOpen = Math.max(mostOpen, ++open);
      await sleep(originMs);
      open--;
      if (answered.add(headers["webhook-id"]).size === events) drained.resolve();
    };
    const start = performance.now();
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    await waitAtMost(limitMs, drained.promise);
    const seconds = (performance.now() - start) / 1000;
    const setting = status === 400 ? "refused" : `${concurrency ?? "default"}`;
    const cells = [
      `${originMs} ms`,
      setting,
      `${answered.size} of ${events}`,
      `${seconds.toFixed(1)} s`,
      `${mostOpen}`,
    ];
    return { rate: answered.size / seconds, cells };
  });
}

const [CONCURRENCY, QUICK_MS, LEAST_SHARE, LEAST_SLOW_RATE] = [60, 200, 0.8, 6];
const IDEAL_RATE = (1000 * CONCURRENCY) / QUICK_MS;

const quick = await drain({ events: 3000, originMs: QUICK_MS, limitMs: 20_000, concurrency: CONCURRENCY });
const slow = await drain({ events: 200, originMs: 3000, limitMs: 40_000, idleEndpoints: 5 });

const head = ["One shard's backlog: the origin takes", "Concurrency", "Delivered", "In", "Most at once"];
console.log(markdownTable(head, [quick.cells, slow.cells]));
console.log(
  targetTable([
    {
      name: `Backlog to a ${QUICK_MS} ms origin with \`concurrency: ${CONCURRENCY}\`, of the ideal ${IDEAL_RATE}/s`,
      measured: `${(quick.rate / IDEAL_RATE).toFixed(2)} (${quick.rate.toFixed(0)}/s)`,
      target: `${LEAST_SHARE}`,
      isMet: quick.rate / IDEAL_RATE >= LEAST_SHARE,
    },
    {
      name: "Backlog to a 3 s origin beside five idle endpoints, default settings",
      measured: `${slow.rate.toFixed(2)}/s`,
      target: `${LEAST_SLOW_RATE}/s`,
      isMet: slow.rate >= LEAST_SLOW_RATE,
    },
  ]),
);
