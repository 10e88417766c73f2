// How long senders wait while a large shard is searched, exported, cancelled or erased, and the memory of an export.
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { sign } from "hooksieve";
import { LISTS, finished, sendList } from "../../tests/gateway/bulk.js";
import { SECRET } from "../../tests/gateway/harness.js";
import { markdownTable } from "../markdown.ts";
import { inspected, peakDuring } from "./heap.ts";
import { type Gateway, percentile, withGateway } from "./load.ts";
import { targetTable } from "./targets.ts";

const [EVENTS, BATCH, MOST_WAIT_MS, MOST_GROWTH] = [100_000, 2500, 100, 1.25];
const { provider } = LISTS.sources.main;
const sources = { main: { ...LISTS.sources.main, shards: 1 } };

/** With the escapes that make a search slowest. */
const PAD = 'Zoë said "100%" \\ '.repeat(100);

/** Sends one event after another while `work` runs. */
async function waitsDuring(
  gateway: Gateway,
  work: () => Promise<unknown>,
): Promise<{ seconds: number; waits: number[] }> {
  const [start, waits] = [performance.now(), [] as number[]];
  let isDone = false;
  const send = async (): Promise<void> => {
    while (!isDone) {
      const sentAt = performance.now();
      await sendList(gateway, 1, () => ({ id: crypto.randomUUID() }));
      waits.push(performance.now() - sentAt);
      await sleep(10);
    }
  };
  await Promise.all([work().finally(() => (isDone = true)), send()]);
  return { seconds: (performance.now() - start) / 1000, waits };
}

async function exportAll(gateway: Gateway, limit: number): Promise<void> {
  const headers = { authorization: `Bearer ${gateway.token}` };
  const { body } = await fetch(`${gateway.url}/api/events?include=body&limit=${limit}`, { headers });
  let lines = 0;
  for await (const chunk of body!) for (let at = -1; (at = chunk.indexOf(10, at + 1)) >= 0;) lines++;
  if (lines !== limit) throw new Error(`${lines} of ${limit} events were exported.`);
}

async function fill(gateway: Gateway): Promise<void> {
  await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
  for (let first = 0; first < EVENTS; first += BATCH) {
    await sendList(gateway, BATCH, (n: number) => ({ id: `e${first + n}`, to: `p${n % 10}@example.com`, pad: PAD }));
  }
}

/** A body that is no list is stored as it came. */
async function addLargeBodies(gateway: Gateway): Promise<void> {
  const text = (id: string): string => JSON.stringify({ id, pad: PAD.repeat(10_000) });
  for (const [body, more] of [[text("large")], [gzipSync(text("gzipped")), { "content-encoding": "gzip" }]] as const) {
    const { headers } = sign({ provider, secret: SECRET, body });
    const { status } = await gateway.fetch("/in/main", { method: "POST", body, headers: { ...headers, ...more } });
    if (status !== 200) throw new Error(`A large body was answered ${status}.`);
  }
}

const { waited, peaks } = await withGateway({ ...inspected(), sources }, async (gateway) => {
  await fill(gateway);
  const peakOf = async (events: number) => (await peakDuring(gateway, true, () => exportAll(gateway, events))).peakMb;
  const peaks = [await peakOf(EVENTS / 10), await peakOf(EVENTS)];
  await addLargeBodies(gateway);

  const run = (kind: string, filter: object) => async () => {
    await gateway.ok("POST", `/api/${kind}`, filter);
    await finished(gateway, kind);
  };
  const jobs: Record<string, () => Promise<unknown>> = {
    Nothing: () => sleep(3000),
    "A search for `cus_123`": () => gateway.events("contains=cus_123"),
    "A search for `ada@example.com`": () => gateway.events("contains=ada@example.com"),
    "A search for `Noël`": () => gateway.events("contains=Noël"),
    "An export of all": () => exportAll(gateway, EVENTS),
    "An erasure of a tenth": run("erasures", { contains: "p1@example.com" }),
    "A cancellation of the rest": run("cancellations", {}),
  };
  const waited = [];
  for (const [name, job] of Object.entries(jobs)) waited.push({ name, ...(await waitsDuring(gateway, job)) });
  return { waited, peaks };
});

const ms = (time: number): string => `${time.toFixed(0)} ms`;
const rows = waited.map(({ name, seconds, waits }) => {
  const times = [percentile(waits, 0.5), percentile(waits, 0.99), Math.max(...waits)];
  return [name, `${seconds.toFixed(0)} s`, ...times.map(ms)];
});
console.log(markdownTable(["Beside senders", "Takes", "A sender's answer, p50", "p99", "Worst"], rows));
const worst = Math.max(...waited.filter(({ name }) => name.includes("search")).flatMap(({ waits }) => waits));
const [few, all] = peaks as [number, number];
console.log(
  targetTable([
    {
      name: "The longest that a sender waits during a search",
      measured: ms(worst),
      target: ms(MOST_WAIT_MS),
      isMet: worst <= MOST_WAIT_MS,
    },
    {
      name: `Memory to export ${EVENTS} events, over a tenth of them`,
      measured: `${(all / few).toFixed(2)}x (${all.toFixed(0)} MB)`,
      target: `${MOST_GROWTH}x`,
      isMet: all / few <= MOST_GROWTH,
    },
  ]),
);
