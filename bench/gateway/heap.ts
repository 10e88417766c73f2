// Samples the isolate's memory through V8's inspector.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { PROBE } from "../../tests/gateway/harness.js";
import type { Gateway } from "./load.ts";

/** The options of a gateway that can be sampled. */
export const inspected = () => ({ inspect: true, main: PROBE });

const LONGEST_SILENCE_MS = 120_000;

/**
 * The heap and buffers at their fullest while `work` ran, with the wasm's memory, in MB.
 * With `collects`, garbage is collected before each sample, which leaves what is in use.
 */
export async function peakDuring<Result>(gateway: Gateway, collects: boolean, work: () => Promise<Result>) {
  const socket = new WebSocket(`ws://${gateway.inspectorUrl}/gateway`);
  await once(socket, "open", { signal: AbortSignal.timeout(LONGEST_SILENCE_MS) });
  let [peak, isDone] = [0, false];
  const sample = async (): Promise<void> => {
    while (!isDone) {
      if (collects) await ask(socket, "HeapProfiler.collectGarbage");
      const usage = await ask<{ totalSize: number; backingStorageSize: number }>(socket, "Runtime.getHeapUsage");
      peak = Math.max(peak, usage.totalSize + usage.backingStorageSize);
      await sleep(2);
    }
  };
  // An isolate that is idle does not collect, so the last sample would never be answered.
  const nudges = setInterval(() => void gateway.probe("isolate").catch(() => {}), 500);
  const [result] = await Promise.all([work().finally(() => (isDone = true)), sample()]).finally(() => {
    clearInterval(nudges);
    socket.close();
  });
  // The inspector leaves out the wasm's memory, which never shrinks.
  const { wasmBytes, wasmInstances } = await gateway.probe("isolate");
  if (wasmInstances > 1) throw new Error("The wasm was reset, so its peak is unknown.");
  return { result, peakMb: (peak + wasmBytes) / 1e6, wasmMb: wasmBytes / 1e6 };
}

async function ask<Result>(socket: WebSocket, method: string): Promise<Result> {
  const signal = AbortSignal.timeout(LONGEST_SILENCE_MS);
  socket.send(JSON.stringify({ id: 1, method }));
  for (;;) {
    const { id, result } = JSON.parse((await once(socket, "message", { signal }))[0].data);
    if (id) return result;
  }
}
