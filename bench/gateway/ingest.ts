// Ingest under full load, beside the baseline. They take turns, so that a noisy moment hits all alike.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { startGateway, until } from "../../tests/gateway/harness.js";
import { median } from "../library/measure.ts";
import { markdownTable } from "../markdown.ts";
import { type Gateway, type Origin, cpuMs, percentiles, requests, send, withGateway } from "./load.ts";
import { targetTable } from "./targets.ts";

const [EVENTS, CONNECTIONS, ROUNDS, TARGET] = [1500, 32, 15, 0.8];

interface Contender {
  name: string;
  gateway: Gateway;
  /** Waits for the work that follows the last answer. */
  settle?: () => Promise<unknown>;
  hasTarget?: boolean;
}

async function round({ gateway, settle }: Contender): Promise<{ rate: number; cpu: number; times: number[] }> {
  const [queue, cpuBefore, start] = [requests(EVENTS), cpuMs(gateway), performance.now()];
  const times = await send(gateway, queue, CONNECTIONS);
  const rate = (1000 * EVENTS) / (performance.now() - start);
  await settle?.();
  return { rate, cpu: (cpuMs(gateway) - cpuBefore) / EVENTS, times };
}

async function compare(contenders: Contender[]): Promise<string> {
  const results = contenders.map((): Awaited<ReturnType<typeof round>>[] => []);
  for (const contender of contenders) await round(contender);
  for (let turn = 0; turn < ROUNDS; turn++) {
    for (const [index, contender] of contenders.entries()) results[index]!.push(await round(contender));
  }
  const rates = results.map((rounds) => median(rounds.map(({ rate }) => rate)));
  const rows = results.map((rounds, index) => {
    const ratio = rates[index]! / rates[0]!;
    return [
      contenders[index]!.name,
      `${Math.round(rates[index]!)} (${ratio.toFixed(2)}x)`,
      ...percentiles(rounds.flatMap(({ times }) => times)),
      `${median(rounds.map(({ cpu }) => cpu)).toFixed(2)} ms`,
    ];
  });
  const targets = contenders.flatMap(({ name, hasTarget }, index) => {
    const ratio = rates[index]! / rates[0]!;
    const [measured, target] = [`${ratio.toFixed(2)}x`, `${TARGET}x`];
    return hasTarget ? [{ name: `Ingest over the baseline: ${name}`, measured, target, isMet: ratio >= TARGET }] : [];
  });
  const head = ["Ingest", "Events a second", "Answer, p50", "Answer, p99", "CPU per event"];
  return `${markdownTable(head, rows)}\n${targetTable(targets)}`;
}

const delivered = (origin: Origin) => (): Promise<unknown> =>
  until(() => origin.requests.length >= EVENTS && origin.requests.splice(0));

const folder = mkdtempSync(join(tmpdir(), "hooksieve-baseline-"));
const main = join(folder, "baseline.js");
await build({ entryPoints: [join(import.meta.dirname, "baseline.ts")], outfile: main, format: "esm" });
const baseline = await startGateway({ main });
try {
  await withGateway({}, (delivering, origin) =>
    withGateway({}, (unyielding, secondOrigin) =>
      withGateway({}, async (parking) => {
        await parking.ok("PATCH", "/api/endpoints/app", { enabled: false });
        // An endpoint with a concurrency does not let senders go first, as none does once a surge has lasted.
        await unyielding.ok("PATCH", "/api/endpoints/app", { concurrency: 20 });
        const contenders = [
          { name: "Baseline: an HMAC and an insert", gateway: baseline },
          { name: "hooksieve, delivering as well", gateway: delivering, settle: delivered(origin), hasTarget: true },
          { name: "hooksieve, its endpoint off", gateway: parking, hasTarget: true },
          { name: "hooksieve, delivering at full speed", gateway: unyielding, settle: delivered(secondOrigin) },
        ];
        console.log(await compare(contenders));
      }),
    ),
  );
} finally {
  await baseline.stop();
  rmSync(folder, { recursive: true });
}
