// Lets deliveries in flight finish before `hooksieve serve` stops. workerd itself waits only for incoming requests.
//
// On one machine the Worker and all its objects share this isolate, and so this module's state and each `fetch`.

const POLL_MS = 20;

/** After its answer, for a delivery to be recorded. */
const RECORDING_MS = 300;

/** Longer than any stop. */
const HOLD_MS = 60_000;

const open = { incoming: 0, outgoing: 0 };
const included = new WeakSet<object>();
let lastAnswerAt = 0;
let isHolding = false;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export async function counted<Result>(kind: keyof typeof open, work: Promise<Result>): Promise<Result> {
  open[kind]++;
  try {
    return await work;
  } finally {
    open[kind]--;
  }
}

/**
 * A request that is held is neither sent nor failed, so it costs no attempt, and is made after the next start.
 * A binding is changed in place, since Rust caches its configuration by the identity of `env`.
 */
export function includeInDrain(network: { fetch: typeof fetch }): void {
  if (included.has(network)) return;
  included.add(network);
  const send = network.fetch.bind(network);
  network.fetch = async (input, init) => {
    if (isHolding) await sleep(HOLD_MS);
    return counted("outgoing", send(input, init)).finally(() => (lastAnswerAt = Date.now()));
  };
}

/** It polls, since one request cannot await another's promise. */
export async function drain(): Promise<void> {
  // Incoming requests go first, since they may have to fetch a key, or be passed through.
  while (open.incoming > 0) await sleep(POLL_MS);
  isHolding = true;
  while (open.outgoing > 0 || Date.now() - lastAnswerAt < RECORDING_MS) await sleep(POLL_MS);
}
