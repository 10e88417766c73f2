// The first module in workerd. Runs main.js, which is the Worker or a wrapper of it, under limits.js.
import { Caller, limitedEnv, newDemand } from "./limits.js";
import Main, { Control as MainControl, Shard as MainShard } from "./main.js";

/** By id, and kept when an object is evicted or aborted. Locally, all objects share this isolate. */
const records = new Map();
const workerRecord = { name: "worker", ...newDemand() };

function recordOf(id) {
  const key = id.toString();
  if (!records.has(key)) records.set(key, { name: key, calls: 0, alarms: 0, ...newDemand() });
  return Object.assign(records.get(key), id.name && { name: id.name });
}

const limitedObject = (Real) =>
  class {
    #caller;
    #real;

    constructor(state, env) {
      this.#caller = new Caller(recordOf(state.id));
      this.#real = this.#caller.run(() => new Real(state, limitedEnv(env)));
    }

    fetch(request) {
      // A test that watches an object must not refill its budget by doing so.
      if (!request.url.endsWith("/probe")) {
        this.#caller.record.calls++;
        this.#caller.topUp();
      }
      return this.#caller.run(() => this.#real.fetch(request));
    }

    alarm(info) {
      this.#caller.record.alarms++;
      this.#caller.topUp();
      return this.#caller.run(() => this.#real.alarm(info));
    }
  };

export const Shard = limitedObject(MainShard);
export const Control = limitedObject(MainControl);

export default {
  fetch(request, realEnv, context) {
    if (request.url.endsWith("/harness/objects")) {
      const used = [...records.values()].filter(({ calls, alarms }) => calls + alarms > 0);
      return Response.json(Object.fromEntries(used.map(({ name, ...counts }) => [name, counts])));
    }
    const env = limitedEnv(realEnv);
    return new Caller(workerRecord).run(() =>
      typeof Main === "function" ? new Main(context, env).fetch(request) : Main.fetch(request, env, context),
    );
  },
};
