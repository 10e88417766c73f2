// How soon an event reaches the origin, and how fast a backlog drains.
import { setTimeout as sleep } from "node:timers/promises";
import { SOURCE } from "../../tests/gateway/harness.js";
import { markdownTable } from "../markdown.ts";
import { cpuMs, percentiles, requests, send, waitAtMost, withGateway } from "./load.ts";

const [LONE_EVENTS, BACKLOG_PER_SHARD, ORIGIN_MS] = [300, 300, 200];

await withGateway({}, async (gateway, origin) => {
  const sendAlone = async (request: Buffer): Promise<{ answer: number; arrival: number; cpu: number }> => {
    const [start, cpuBefore, arrived] = [performance.now(), cpuMs(gateway), Promise.withResolvers<number>()];
    origin.handler = () => arrived.resolve(performance.now());
    const [answer] = await send(gateway, [request], 1);
    const arrivedAt = await waitAtMost(10_000, arrived.promise);
    if (arrivedAt === undefined) throw new Error("An event did not reach the origin.");
    await sleep(20);
    return { answer: answer!, arrival: arrivedAt - start, cpu: cpuMs(gateway) - cpuBefore };
  };
  const results = [];
  for (const request of requests(LONE_EVENTS + 1)) results.push(await sendAlone(request));
  const [first, ...rest] = results;
  const measures = { answer: "Time to acknowledge", arrival: "Time to the origin", cpu: "CPU, delivery included" };
  const rows = (["answer", "arrival", "cpu"] as const).map((measure) => [
    measures[measure],
    ...percentiles(rest.map((result) => result[measure])),
    `${first![measure].toFixed(1)} ms`,
  ]);
  console.log(markdownTable(["One event at a time", "p50", "p99", "The very first"], rows));
});

const rows = [];
for (const shards of [1, 8]) {
  const rate = await withGateway({ sources: { main: { ...SOURCE, shards } } }, async (gateway, origin) => {
    const count = shards * BACKLOG_PER_SHARD;
    origin.handler = () => sleep(ORIGIN_MS);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
    await send(gateway, requests(count), 32);
    const start = performance.now();
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    await origin.received(count);
    return (1000 * count) / (performance.now() - start + ORIGIN_MS);
  });
  rows.push([`${shards} shard${shards > 1 ? "s" : ""}`, rate.toFixed(0)]);
}
console.log(markdownTable([`Backlog, to an origin that takes ${ORIGIN_MS} ms`, "Events a second"], rows));
