// How the gateway treats a server that is slow, busy, broken or gone, and the limits that its owner sets.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { SOURCE, numbers, sendMany, setUp, startOrigin, takeTime, until } from "./harness.js";

const SHARDED = { main: { ...SOURCE, shards: 3 }, other: SOURCE };
const switchOn = (gateway, more) => gateway.ok("PATCH", "/api/endpoints/app", { enabled: true, ...more });
const statsOf = async (gateway) => (await gateway.ok("GET", "/api/stats")).endpoints.find(({ name }) => name === "app");
const drained = (gateway) => until(async () => (await statsOf(gateway)).pending === 0);
const firstDelivery = async (gateway) =>
  (await gateway.ok("GET", `/api/events/${(await gateway.events())[0].id}`)).deliveries[0];

/** A gateway with a parked backlog. */
async function parked(t, count, { endpoint, ...options } = {}) {
  const all = await setUp(t, { ...options, endpoint: { ...endpoint, enabled: false } });
  await sendMany(all.gateway, count);
  return all;
}

/** When the gateway began each request that has come so far, in order. Arrivals bunch up on a busy machine. */
async function startTimes(gateway, origin) {
  const times = [];
  for (const [id, { length }] of Map.groupBy(origin.requests, ({ headers }) => headers["webhook-id"])) {
    const attempts = await until(async () => {
      const [{ attempts }] = (await gateway.ok("GET", `/api/events/${id}`)).deliveries;
      return attempts.length >= length && attempts.slice(0, length);
    });
    times.push(...attempts.map(({ at }) => Date.parse(at)));
  }
  return times.sort((a, b) => a - b);
}

/** The most of these times that lie within any span of this length. */
function mostWithin(times, ms) {
  return Math.max(...times.map((first) => times.filter((at) => at >= first && at < first + ms).length));
}

describe("limits", { concurrency: 3 }, () => {
  for (const [concurrency, most] of [
    [null, 20],
    [60, 60],
  ]) {
    test(`a shard has ${most} at once with concurrency ${concurrency}, and no object more than six`, async (t) => {
      const answer = Promise.withResolvers();
      const endpoint = { concurrency, timeout: 60 };
      const { gateway, origin } = await parked(t, 150, { endpoint, handler: () => answer.promise });
      await switchOn(gateway);
      await origin.received(most);
      await sleep(500);
      assert.equal(origin.requests.length, most);
      answer.resolve();
      await drained(gateway);
      assert.equal(new Set(numbers(origin.requests)).size, origin.requests.length);
      assert.equal(origin.requests.length, 150);
      assert.deepEqual(await gateway.breaches(), []);
    });
  }

  test("events that come one at a time use no courier and no call to the control object", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: { concurrency: 500, rateLimit: 100 } });
    await gateway.send("main", {});
    await gateway.settled("delivered");
    const before = (await gateway.objects()).control.calls;
    for (let n = 2; n <= 20; n++) await Promise.all([gateway.send("main", {}), origin.received(n)]);
    const objects = await gateway.objects();
    assert.deepEqual([Object.keys(objects).sort(), objects.control.calls], [["control", "main/0"], before]);
  });

  for (const concurrency of [1, 10]) {
    test(`a concurrency of ${concurrency} holds over four shards of two sources, and is used`, async (t) => {
      const { gateway, origin } = await parked(t, 60, { sources: SHARDED, endpoint: { concurrency } });
      for (let n = 60; n < 80; n++) await gateway.send("other", { n });
      const seen = takeTime(origin, concurrency * 30);
      await switchOn(gateway);
      await drained(gateway);
      assert.deepEqual([origin.requests.length, seen.mostOpen], [80, concurrency]);
    });
  }

  test("one busy shard of four can use the whole concurrency", async (t) => {
    const { gateway, origin } = await parked(t, 1, { sources: SHARDED, endpoint: { concurrency: 30, timeout: 60 } });
    // The quiet shard goes first, or the busy one could take every place before it asks.
    await switchOn(gateway);
    await gateway.settled("delivered");
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
    for (let n = 0; n < 40; n++) await gateway.send("other", { n });
    origin.handler = () => "hang";
    await switchOn(gateway);
    await origin.received(31);
    await sleep(500);
    assert.equal(origin.requests.length, 31);
  });

  test("a concurrency holds while a second source begins to feed the endpoint", async (t) => {
    const { gateway, origin } = await setUp(t, {
      sources: { main: SOURCE, other: SOURCE },
      endpoint: { concurrency: 5 },
    });
    const seen = takeTime(origin, 400);
    await sendMany(gateway, 20);
    await Promise.all(Array.from({ length: 20 }, (_, n) => gateway.send("other", { n })));
    await drained(gateway);
    assert.deepEqual([origin.requests.length, seen.mostOpen], [40, 5]);
  });

  test("a rate limit holds over all shards together, with no burst at the start", async (t) => {
    const sources = { main: { ...SOURCE, shards: 12 } };
    const { gateway, origin } = await parked(t, 36, { sources, endpoint: { rateLimit: 5 } });
    const began = Date.now();
    await switchOn(gateway);
    // Arrivals can bunch up on a busy machine, but none can come before its time.
    const early = (await origin.received(36)).filter(({ at }, n) => at - began < (n - 1) * 200);
    assert.deepEqual(early, []);
  });

  test("an endpoint beside 49 that hang gets its events before any of them has timed out", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: null });
    const hanging = await startOrigin(() => "hang");
    t.after(hanging.stop);
    for (let n = 0; n < 49; n++) await gateway.ok("PUT", `/api/endpoints/bad${n}`, { url: hanging.url, timeout: 60 });
    await gateway.ok("PUT", "/api/endpoints/app", { url: origin.url });
    await sendMany(gateway, 30);
    await origin.received(30, 50_000);
    assert.equal((await gateway.ok("GET", "/api/stats")).totals.retried, 0);
    assert.deepEqual(await gateway.breaches(), []);
  });

  test("a concurrency is a whole number from 1 to 500, and null unsets it", async (t) => {
    const { gateway } = await setUp(t, { endpoint: { concurrency: 500 } });
    for (const concurrency of [0, 501, 1.5, -1, "many"]) {
      const { status, body } = await gateway.api("PATCH", "/api/endpoints/app", { concurrency });
      assert.deepEqual([status, body.error.message], [400, "`concurrency` must be a whole number from 1 to 500."]);
    }
    assert.equal((await gateway.ok("PATCH", "/api/endpoints/app", { timeout: 5 })).concurrency, 500);
    assert.equal((await gateway.ok("PATCH", "/api/endpoints/app", { concurrency: null })).concurrency, null);
  });
});

describe("manners", { concurrency: 4 }, () => {
  for (const status of [429, 503]) {
    test(`${status} with Retry-After pauses every shard, also across a restart, and spends no attempt`, async (t) => {
      const handler = () => ({ status, headers: { "retry-after": "6" } });
      const { gateway, origin } = await setUp(t, { sources: SHARDED, handler, endpoint: { retry: "none" } });
      await gateway.send("main", { n: -1 });
      const [first] = await origin.received(1);
      origin.handler = () => 200;
      const { pausedUntil } = await until(async () => (await statsOf(gateway)).pausedUntil && statsOf(gateway));
      assert.equal((await firstDelivery(gateway)).nextAttemptAt, pausedUntil);
      await sleep(500);
      await gateway.restart();
      await sendMany(gateway, 30);
      await gateway.send("other", { n: 30 });

      await until(async () => (await gateway.events("status=delivered")).length === 32);
      assert.equal(origin.requests.length, 33);
      assert.ok(origin.requests[1].at - first.at >= 6000, `paused for ${origin.requests[1].at - first.at} ms`);
    });
  }

  test("a pause is 5 s without a Retry-After and an hour at most, and switching off and on ends it", async (t) => {
    const { gateway, origin } = await setUp(t, { handler: () => 429 });
    const pauseAfter = async (count) => {
      const { at } = (await origin.received(count))[count - 1];
      await until(async () => (await firstDelivery(gateway)).attempts.length === count);
      return Math.floor((new Date((await statsOf(gateway)).pausedUntil) - at) / 5000) * 5;
    };
    await gateway.send("main", {});
    assert.equal(await pauseAfter(1), 5);
    origin.handler = () => ({ status: 429, headers: { "retry-after": "99999999" } });
    assert.equal(await pauseAfter(2), 3600);

    origin.handler = () => 200;
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
    await switchOn(gateway);
    await gateway.settled("delivered");
  });

  test("Retry-After on any other failure delays that delivery alone", async (t) => {
    const handler = ({ body }) => (JSON.parse(body).n ? 200 : { status: 500, headers: { "retry-after": "120" } });
    const { gateway } = await setUp(t, { handler });
    await gateway.send("main", { n: 0 });
    const { attempts, nextAttemptAt } = await until(async () => {
      const delivery = await firstDelivery(gateway);
      return delivery.attempts.length && delivery;
    });
    const wait = (new Date(nextAttemptAt) - new Date(attempts[0].at)) / 1000;
    assert.ok(wait >= 120 && wait < 142, `waits ${wait} s`);
    await gateway.send("main", { n: 1 });
    await gateway.settled("delivered");
  });

  for (const [shards, firstWave] of [
    [1, 20],
    [3, 60],
  ]) {
    test(`a server that only fails gets few requests from ${shards} shards, and all once it is back`, async (t) => {
      const sources = { main: { ...SOURCE, shards } };
      const { gateway, origin } = await parked(t, 600, { sources, handler: () => 502, endpoint: { retry: [1, 1, 1] } });
      await switchOn(gateway);
      await until(async () => (await statsOf(gateway)).slowed);
      await sleep(6000);
      const probes = (await startTimes(gateway, origin)).slice(firstWave + 5 * shards);
      assert.ok(probes.length >= 5 && mostWithin(probes, 3000) <= 21, `${mostWithin(probes, 3000)} in 3 s`);
      assert.match(await gateway.ok("GET", "/api/metrics"), /^hooksieve_endpoint_slowed\{endpoint="app"\} 1$/m);

      origin.handler = () => 200;
      // At five a second this would take two minutes.
      await drained(gateway);
      assert.partialDeepStrictEqual(await statsOf(gateway), { delivered: 600, slowed: false });
    });
  }

  test("good events get past a thousand that the server fails", async (t) => {
    const handler = ({ body }) => (JSON.parse(body).n < 1000 ? 500 : 200);
    const { gateway, origin } = await parked(t, 1000, { handler });
    for (const n of [1000, 1001, 1002]) await gateway.send("main", { n });
    await switchOn(gateway);
    await until(async () => (await statsOf(gateway)).delivered === 3);
    assert.ok(origin.requests.length < 200, `after ${origin.requests.length} requests`);
  });

  test("410 switches the endpoint off, parks its events and raises an alert, and can do so again", async (t) => {
    const options = { sources: SHARDED, handler: () => 410, endpoint: { retry: "none" } };
    const { gateway, origin } = await setUp(t, options);
    const alerts = async () => (await gateway.ok("GET", "/api/alerts")).data.map((it) => [it.kind, !it.resolvedAt]);
    for (const round of [1, 2]) {
      origin.handler = () => 410;
      await Promise.all(Array.from({ length: 30 }, (_, n) => gateway.send("main", { n })));
      await until(async () => (await gateway.events("status=parked")).length === 30);
      const { enabled, goneAt } = await gateway.ok("GET", "/api/endpoints/app");
      assert.deepEqual([enabled, typeof goneAt, (await alerts())[0]], [false, "string", ["endpoint_gone", true]]);

      origin.handler = () => 200;
      assert.equal((await switchOn(gateway)).goneAt, null);
      await until(async () => (await gateway.events("status=delivered")).length === 30 * round);
      assert.deepEqual(await alerts(), Array(round).fill(["endpoint_gone", false]));
    }
  });

  test("deleting an endpoint that is gone ends its alert, and a test event's 410 switches nothing off", async (t) => {
    const { gateway } = await setUp(t, { handler: () => 410 });
    assert.equal((await gateway.ok("POST", "/api/endpoints/app/test")).attempt.status, 410);
    assert.equal((await gateway.ok("GET", "/api/endpoints/app")).enabled, true);
    await gateway.send("main", {});
    await gateway.settled("parked");
    await gateway.ok("DELETE", "/api/endpoints/app");
    assert.ok((await gateway.ok("GET", "/api/alerts")).data[0].resolvedAt);
  });

  /** Ten events that each wait an hour for their second attempt. */
  async function betweenRetries(t) {
    const all = await setUp(t, { sources: SHARDED, handler: () => 500, endpoint: { retry: [3600] } });
    await sendMany(all.gateway, 10);
    await until(async () => (await statsOf(all.gateway)).retried === 10);
    all.origin.handler = () => 200;
    return all;
  }

  test("switching on sends those between retries at once, and another change does not", async (t) => {
    const { gateway, origin } = await betweenRetries(t);
    await switchOn(gateway, { timeout: 5 });
    await sleep(500);
    assert.equal(origin.requests.length, 10);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
    await switchOn(gateway);
    await drained(gateway);
    assert.equal((await statsOf(gateway)).delivered, 10);
  });

  test("a changed retry schedule applies to those that wait", async (t) => {
    const { gateway, origin } = await betweenRetries(t);
    await gateway.ok("PATCH", "/api/endpoints/app", { retry: [86_400] });
    await until(async () => new Date((await firstDelivery(gateway)).nextAttemptAt) - Date.now() > 80_000_000);
    origin.handler = () => 500;
    await gateway.ok("PATCH", "/api/endpoints/app", { retry: [0.1, 3600] });
    await until(async () => (await statsOf(gateway)).retried === 20);
    await gateway.ok("PATCH", "/api/endpoints/app", { retry: "none" });
    await until(async () => (await gateway.events("status=failed")).length === 10);
    assert.equal(origin.requests.length, 20);
  });
});
