// Runs in workerd in the gateway's place, and makes whatever calls it is asked to, so that limits.js can be tested.

/** Makes `count` calls, all at once or in turn, and gives each one's status or error. */
async function makeCalls(env, { via = ["fetch"], url, count, isInTurn, abortAfter }) {
  const targets = { fetch: () => globalThis, service: () => env.APP, object: () => env.CONTROL.getByName("relay") };
  const outcomes = [];
  for (let n = 0; n < count; n++) {
    const controller = new AbortController();
    if (abortAfter?.[n]) setTimeout(() => controller.abort(), abortAfter[n]);
    const answer = targets[via[n % via.length]]().fetch(url, {
      method: "POST",
      body: Uint8Array.of(n),
      signal: controller.signal,
    });
    outcomes.push(answer.then(({ status }) => status).catch(({ name, message }) => `${name}: ${message}`));
    if (isInTurn) await outcomes[n];
  }
  return Promise.all(outcomes);
}

export class Shard {
  constructor({ storage }, env) {
    Object.assign(this, { storage, env });
  }

  async fetch(request) {
    const order = await request.json();
    const outcomes = await makeCalls(this.env, order);
    this.atAlarm = order.atAlarm;
    if (order.atAlarm) await this.storage.setAlarm(Date.now());
    return Response.json(outcomes);
  }

  async alarm() {
    await makeCalls(this.env, this.atAlarm);
  }
}

/** Answers at once, or after a while if the path is /slow. */
export class Control {
  async fetch(request) {
    await request.arrayBuffer();
    if (request.url.endsWith("/slow")) await scheduler.wait(200);
    return new Response(null, { status: 204 });
  }
}

export default {
  async fetch(request, env) {
    const { object, ...order } = await request.json();
    if (!object) return Response.json(await makeCalls(env, order));
    return env.SHARDS.getByName(object).fetch("http://object/", { method: "POST", body: JSON.stringify(order) });
  },
};
