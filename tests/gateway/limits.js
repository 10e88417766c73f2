// Runs in workerd, to hold outbound calls to the limits that Cloudflare has and the local runtime lacks.
import { AsyncLocalStorage } from "node:async_hooks";

/** Calls of any kind that may await their headers at once. */
const CONNECTIONS = 6;
/** The free plan's subrequests for each event. */
const BUDGET = { fetch: 50, object: 1000 };

/**
 * The wasm polls every caller's tasks from one queue, in the async context of whoever filled it first. That is the
 * right context, since the runtime empties the queue before it turns to another object or request.
 */
const current = new AsyncLocalStorage();

/** What a caller asked for. The peaks include calls that were queued or refused, so they can pass the limits. */
export const newDemand = () => ({ fetches: 0, objectCalls: 0, mostOpen: 0, mostOpenOfAnyKind: 0, mostInRun: 0 });

/** What is on record of the object whose code is running. */
export const currentRecord = () => current.getStore().record;

/** A Durable Object with all its invocations, or one invocation of the Worker. */
export class Caller {
  #spent = { fetch: 0, object: 0 };
  #unanswered = { fetch: 0, object: 0 };
  #free = CONNECTIONS;
  #queue = [];

  /** @param record A `name` for breaches, and a `newDemand` to keep up to date. */
  constructor(record) {
    this.record = record;
  }

  /** Charges this caller for the calls that `work` leads to. */
  run(work) {
    return current.run(this, work);
  }

  topUp() {
    this.#spent.fetch = this.#spent.object = 0;
  }

  call(kind, target, input, init) {
    const { record } = this;
    record[kind === "fetch" ? "fetches" : "objectCalls"]++;
    this.#spent[kind]++;
    record.mostInRun = Math.max(record.mostInRun, this.#spent.fetch);
    if (this.#spent[kind] > BUDGET[kind]) {
      report("budget", kind, record.name);
      return Promise.reject(new Error("Too many subrequests."));
    }
    const answer = this.#free > 0 ? this.#send(target, input, init) : this.#wait(kind, target, input, init);
    this.#unanswered[kind]++;
    record.mostOpen = Math.max(record.mostOpen, this.#unanswered.fetch);
    record.mostOpenOfAnyKind = Math.max(record.mostOpenOfAnyKind, this.#unanswered.fetch + this.#unanswered.object);
    const settle = () => this.#unanswered[kind]--;
    answer.then(settle, settle);
    return answer;
  }

  #send(target, input, init) {
    const answer = target.fetch(input, init);
    this.#free--;
    const release = () => {
      this.#free++;
      this.#queue.shift()?.();
    };
    answer.then(release, release);
    return answer;
  }

  #wait(kind, target, input, init) {
    // A fan-out to objects queues by design, whereas a queued fetch spends its time-out before the origin sees it.
    if (kind === "fetch") report("connections", kind, this.record.name);
    return new Promise((resolve, reject) => {
      // The options are read when the call is made, not when its turn comes.
      const request = new Request(input, init);
      const signal = init?.signal ?? input.signal;
      signal?.throwIfAborted();
      const start = () => {
        signal?.removeEventListener("abort", leave);
        this.#send(target, request).then(resolve, reject);
      };
      const leave = () => {
        this.#queue.splice(this.#queue.indexOf(start), 1);
        reject(signal.reason);
      };
      signal?.addEventListener("abort", leave);
      this.#queue.push(start);
    });
  }
}

/** In the log, since that outlives a crash. */
function report(limit, kind, caller) {
  console.error(`breach ${JSON.stringify({ limit, kind, caller })}`);
}

function call(kind, target, input, init) {
  const caller = current.getStore();
  if (caller) return caller.call(kind, target, input, init);
  report("unattributed", kind, "unknown");
  return target.fetch(input, init);
}

const limited = (kind, target) => ({ fetch: (input, init) => call(kind, target, input, init) });

const limitedNamespace = (real) => ({
  getByName: (name, options) => limited("object", real.getByName(name, options)),
  jurisdiction: (name) => limitedNamespace(real.jurisdiction(name)),
});

function limitedBinding(binding) {
  // A service binding seems to have every method, so it is told apart first.
  if (typeof binding?.fetch === "function") return limited("fetch", binding);
  return typeof binding?.getByName === "function" ? limitedNamespace(binding) : binding;
}

const envs = new WeakMap();

/** Always the same object for the same `env`, since the gateway parses its settings again when that changes. */
export function limitedEnv(env) {
  if (!envs.has(env)) {
    envs.set(env, Object.fromEntries(Object.entries(env).map(([name, binding]) => [name, limitedBinding(binding)])));
  }
  return envs.get(env);
}

// The runtime asks a response's stream for more from outside any async context, though on behalf of the same request.
globalThis.ReadableStream = new Proxy(ReadableStream, {
  construct(Real, [source, ...rest]) {
    if (source?.pull) source.pull = AsyncLocalStorage.bind(source.pull.bind(source));
    return new Real(source, ...rest);
  },
});

globalThis.fetch = limited("fetch", { fetch: globalThis.fetch.bind(globalThis) }).fetch;
