// Waiting out a gateway's restart in the middle of a long job.
import { setTimeout as sleep } from "node:timers/promises";
import { printable } from "../output.ts";
import { mayPass } from "./client.ts";

/** After each failure in a row: about half a minute in all. */
const WAITS_MS = [250, 1000, 2000, 4000, 8000, 15_000];

/** Waits before another try, or throws the error if none is worth it. `earlier` counts the failures just before it. */
export async function waitOut(error: unknown, earlier: number, signal?: AbortSignal): Promise<void> {
  if (!mayPass(error) || earlier >= WAITS_MS.length) throw error;
  if (earlier === 0) console.error(`${printable(error.message)} Trying again.`);
  await sleep(WAITS_MS[earlier], undefined, { signal });
}

/** For a step that does no harm if it is repeated. */
export async function patiently<Result>(step: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  for (let failures = 0; ; failures++) {
    try {
      return await step();
    } catch (error) {
      await waitOut(error, failures, signal);
    }
  }
}
