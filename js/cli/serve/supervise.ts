// A running gateway's life: the sweep, and the stop.
import { CliError, EXIT } from "../command.ts";
import { callWorker } from "./private-calls.ts";
import type { Runtime } from "./runtime.ts";

const SWEEP_INTERVAL_MS = 5 * 60_000;

/** Within the 10 s that `docker stop` allows. */
const GRACE_MS = 8000;

/** Returns once the runtime has ended after `stop`, and throws if it ends by itself. */
export async function supervise(runtime: Runtime, stop: Promise<"stop">): Promise<void> {
  let isRunning = true;
  const sweep = () =>
    callWorker("/sweep").catch(({ message }: Error) => isRunning && console.error(`The sweep failed: ${message}.`));
  const sweeps = setInterval(sweep, SWEEP_INTERVAL_MS);
  void sweep();
  const outcome = await Promise.race([stop, runtime.ended]);
  isRunning = false;
  clearInterval(sweeps);

  if (outcome === "stop") return drain(runtime);
  // It exits with 0 after a SIGTERM of its own, which some service managers send to every process.
  if (outcome === 0) return;
  const how = typeof outcome === "number" ? `exited with ${outcome}` : `was ended by ${outcome}`;
  throw new CliError(`workerd ${how}. What it had accepted is stored; start again.`, EXIT.refused, "runtime_ended");
}

/** Whatever is cut off is as safe as in a crash: a sender had no answer, and a delivery is made again. */
async function drain(runtime: Runtime): Promise<void> {
  const deadline = setTimeout(() => {
    console.error("Some requests did not finish in time. Such deliveries are sent again at the next start.");
    runtime.kill("SIGKILL");
  }, GRACE_MS);
  // If this fails, the runtime has ended already.
  await callWorker("/drain").catch(() => {});
  runtime.kill("SIGTERM");
  console.error("Stopping, once what is in flight has finished.");
  await runtime.ended;
  clearTimeout(deadline);
}
