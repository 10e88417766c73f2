// Runs in workerd around the built Worker, to measure its storage and calls, and to make parts of the platform fail.
import { currentRecord } from "./limits.js";

let [wasm, wasmInstances] = [undefined, 0];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Real, args) {
    wasmInstances++;
    return (wasm = new Real(...args));
  },
});
const { default: Gateway, Control: RealControl, Shard: RealShard } = await import("./index.js");

const realNow = Date.now;
const wasmUsage = () => ({ wasmBytes: wasm.exports.memory.buffer.byteLength, wasmInstances });

/** Asks the allocator for more than there can be, in a task of its own, which the glue does not see. */
function trapUncaught() {
  queueMicrotask(() => wasm.exports.__wbindgen_malloc(2 ** 32 - 1, 1));
}

function probeIsolate({ resetWasm, panic, trap, isClockStill }) {
  // No input makes the gateway panic, so this does what the `worker` crate's panic hook does.
  if (panic) globalThis.__worker_init_state.criticalError = true;
  if (trap) trapUncaught();
  // Cloudflare sets this word when it kills a request for CPU, and the glue makes a new instance at its next call.
  if (resetWasm) new Int32Array(wasm.exports.memory.buffer)[wasm.exports.__instance_terminated.value / 4] = 1;
  // On Cloudflare the clock does not move during a chain of zero timers. Timers and alarms still fire.
  const now = Date.now();
  if (isClockStill !== undefined) Date.now = isClockStill ? () => now : realNow;
  return { ...wasmUsage(), now: Date.now() };
}

/** By an object's id, so that its counts and faults outlive an eviction or an abort. */
const kept = new Map();

function keptFor(id) {
  const usage = { rowsRead: 0, rowsWritten: 0, alarmsSet: 0, alarmsThrown: 0, aborts: 0, largestRow: 0 };
  if (!kept.has(id)) kept.set(id, { usage, faults: { failing: null, isDeaf: false } });
  return kept.get(id);
}

const sizeOf = (value) => value?.byteLength ?? new TextEncoder().encode(String(value)).length;

const probed = (Real) =>
  class {
    cursors = [];
    isInAlarm = false;

    constructor(state, env) {
      const { storage } = state;
      Object.assign(this, keptFor(state.id.toString()), { storage });
      const sql = {
        exec: (query, ...values) => {
          if (this.faults.failing?.test(query)) throw new Error("database or disk is full: SQLITE_FULL");
          const size = values.reduce((sum, value) => sum + sizeOf(value), 0);
          this.usage.largestRow = Math.max(this.usage.largestRow, size);
          this.count();
          this.cursors.push(storage.sql.exec(query, ...values));
          return this.cursors[0];
        },
        get databaseSize() {
          return storage.sql.databaseSize;
        },
      };
      const setAlarm = (time) => {
        this.usage.alarmsSet++;
        if (!this.faults.isDeaf) storage.setAlarm(time);
      };
      const wrapped = {
        sql,
        setAlarm,
        getAlarm: () => storage.getAlarm(),
        sync: () => storage.sync(),
        transactionSync: (work) => storage.transactionSync(work),
      };
      const abort = (...args) => {
        this.count();
        this.usage.aborts++;
        state.abort(...args);
      };
      this.real = new Real({ id: state.id, storage: wrapped, abort, waitUntil: (work) => state.waitUntil(work) }, env);
    }

    /** A cursor's counts are final once the next statement starts. */
    count() {
      for (const cursor of this.cursors.splice(0)) {
        this.usage.rowsRead += cursor.rowsRead;
        this.usage.rowsWritten += cursor.rowsWritten;
      }
    }

    async fetch(request) {
      if (!request.url.endsWith("/probe")) return this.real.fetch(request);
      const { sql, values = [], failing, isDeaf = this.faults.isDeaf, message } = await request.json();
      if (message) return Response.json(await (await this.real.fetch(new Request(message.url, message))).json());
      // Statements that match `failing` throw; while `isDeaf`, alarms are lost.
      if (failing !== undefined) this.faults.failing = failing && new RegExp(failing);
      if ((this.faults.isDeaf = isDeaf)) await this.storage.deleteAlarm();
      const rows = sql && this.storage.sql.exec(sql, ...values).toArray();
      const plain = (_, value) => (value instanceof ArrayBuffer ? { hex: new Uint8Array(value).toHex() } : value);
      const alarm = await this.storage.getAlarm();
      this.count();
      const body = {
        ...this.usage,
        ...currentRecord(),
        ...wasmUsage(),
        rows,
        databaseSize: this.storage.sql.databaseSize,
        isInAlarm: this.isInAlarm,
        alarm,
      };
      return new Response(JSON.stringify(body, plain), { headers: { "content-type": "application/json" } });
    }

    async alarm(info) {
      this.isInAlarm = true;
      try {
        await this.real.alarm(info);
      } catch (error) {
        this.usage.alarmsThrown++;
        throw error;
      } finally {
        this.isInAlarm = false;
      }
    }
  };

/** Whether the Worker gives the promise of its answer to `waitUntil`, as it starts on a request. */
async function probeWaitUntil(env) {
  const awaited = [];
  const gateway = new Gateway({ waitUntil: (work) => awaited.push(work) }, env);
  const answer = gateway.fetch(new Request("http://gateway/health"));
  return { isAnswerAwaited: (await Promise.all(awaited)).includes(await answer) };
}

export const Shard = probed(RealShard);
export const Control = probed(RealControl);

export default {
  async fetch(request, env, context) {
    const gateway = new Gateway(context, env);
    if (!request.url.endsWith("/probe")) return gateway.fetch(request);
    const body = await request.text();
    const { object, ...asked } = JSON.parse(body);
    if (object === "isolate") return Response.json(probeIsolate(asked));
    if (object === "waitUntil") return Response.json(await probeWaitUntil(env));
    if (object === "cron") {
      await gateway.scheduled({ cron: "*/5 * * * *", scheduledTime: Date.now(), type: "scheduled" });
      return Response.json({});
    }
    return (object === "control" ? env.CONTROL : env.SHARDS)
      .getByName(object)
      .fetch(request.url, { method: "POST", body });
  },
};
