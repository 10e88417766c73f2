// What filters cost: ingest with one beside ingest without, and a first request beside that of a Worker without jq.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { oldWorkerFolder } from "../../scripts/build-old-worker.ts";
import { fail, root, succeeds } from "../../scripts/shell.js";
import { startGateway } from "../../tests/gateway/harness.js";
import { markdownTable } from "../markdown.ts";
import { type Gateway, cpuMs, inTurns, requests, send, withGateway } from "./load.ts";
import { type Target, targetTable } from "./targets.ts";

const [EVENTS, CONNECTIONS, ROUNDS, STARTS, MOST_SLOWER] = [1500, 32, 21, 41, 1.1];

/** It lets every event through, so that both gateways store the same. */
const FILTER = '.object == "event" and .data.object.lines[0].amount > 100';

/** The last commit whose Worker has no jq in it. */
const WITHOUT_JQ = "f0f513f579105e6a3100907c17e6c5c16cbbc10d";

/** Built by its own scripts, once. */
function buildWithoutJq(): string {
  const cwd = oldWorkerFolder(`${WITHOUT_JQ}-optimised`);
  if (existsSync(join(cwd, "build", "index_bg.wasm"))) return join(cwd, "build");
  mkdirSync(cwd, { recursive: true });
  const input = spawnSync("git", ["archive", WITHOUT_JQ], { cwd: root, maxBuffer: 1e9 }).stdout;
  if (spawnSync("tar", ["-x"], { cwd, input }).status !== 0) fail(`Commit ${WITHOUT_JQ} is not in this clone.`);
  if (!existsSync(join(cwd, "node_modules"))) symlinkSync(join(root, "node_modules"), join(cwd, "node_modules"));
  if (!succeeds(process.execPath, ["scripts/build-worker.ts"], { cwd }, 2)) fail("The earlier Worker did not build.");
  return join(cwd, "build");
}

const ingest = (gateway: Gateway) => async (): Promise<number[]> => {
  const [queue, cpuBefore, start] = [requests(EVENTS), cpuMs(gateway), performance.now()];
  await send(gateway, queue, CONNECTIONS);
  return [(performance.now() - start) / EVENTS, (cpuMs(gateway) - cpuBefore) / EVENTS];
};

const firstRequest = (build: string) => async (): Promise<number[]> => {
  const [gateway, queue] = [await startGateway(), requests(1)];
  try {
    await gateway.kill();
    cpSync(build, gateway.folder, { recursive: true });
    const start = performance.now();
    await gateway.start();
    const [time] = await send(gateway, queue, 1);
    return [time!, performance.now() - start];
  } finally {
    await gateway.stop();
  }
};

const filtering = await withGateway({}, (plain) =>
  withGateway({}, async (filtered) => {
    await plain.ok("PATCH", "/api/endpoints/app", { enabled: false });
    await filtered.ok("PATCH", "/api/endpoints/app", { enabled: false, filter: FILTER });
    const medians = await inTurns(ROUNDS, [ingest(plain), ingest(filtered)]);
    const [{ id }] = (await filtered.ok("GET", "/api/events?limit=1")).data;
    const { status, filterErrors } = await filtered.ok("GET", `/api/events/${id}`);
    if (status !== "parked" || filterErrors.app) fail("The filter did not let the events through by itself.");
    return medians;
  }),
);
const starting = await inTurns(STARTS, [buildWithoutJq(), join(root, "build")].map(firstRequest));

const measures = [
  { name: "Ingest of a 2 KB event, with a filter", pair: filtering, index: 0 },
  { name: "Its CPU time", pair: filtering, index: 1 },
  { name: "The Worker's first request, with jq in it", pair: starting, index: 0 },
  { name: "The same from the runtime's start", pair: starting, index: 1 },
].map(({ name, pair, index }) => ({ name, before: pair[0]![index]!, after: pair[1]![index]! }));

const rows = measures.map(({ name, before, after }) => [name, `${before.toFixed(3)} ms`, `${after.toFixed(3)} ms`]);
const targets = measures.map(({ name, before, after }): Target => {
  const ratio = after / before;
  return { name, measured: `${ratio.toFixed(2)}x`, target: `${MOST_SLOWER}x at most`, isMet: ratio <= MOST_SLOWER };
});
console.log(`${markdownTable(["Time", "Without", "With"], rows)}\n${targetTable(targets)}`);
