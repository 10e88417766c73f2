// Lets deliveries in flight finish before `hooksieve serve` stops. workerd waits for requests, but not for alarms.
import type { WasmObject } from "./recovery.ts";

const POLL_MS = 20;

/** Longer than any stop. An alarm that has not returned by then is run again at the next start. */
const HOLD_MS = 60_000;

// On one machine, all objects share this isolate.
let runningAlarms = 0;
let isDraining = false;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

type ObjectClass = new (state: never, env: unknown) => WasmObject;

export function drainable(Base: ObjectClass): ObjectClass {
  return class extends Base {
    async alarm(): Promise<void> {
      if (isDraining) await sleep(HOLD_MS);
      runningAlarms++;
      try {
        await super.alarm();
      } finally {
        runningAlarms--;
      }
    }
  };
}

/** Holds back new alarms, and waits for the rest. It polls, since one request cannot await another's promise. */
export async function drainAlarms(): Promise<void> {
  isDraining = true;
  while (runningAlarms > 0) await sleep(POLL_MS);
}
