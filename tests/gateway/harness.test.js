import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { testEnvironment } from "../../scripts/test-environment.js";
import { PROBE, SOURCE, setUp, startGateway, startOrigin, until } from "./harness.js";

const GREEDY = join(import.meta.dirname, "greedy.js");
const REFUSED = "Error: Too many subrequests.";

/** `ask` has greedy.js make calls. While `isHeld`, the origin answers none until `release`. */
async function setUpGreedy(t, { isHeld = false } = {}) {
  const released = Promise.withResolvers();
  const origin = await startOrigin(() => (isHeld ? released.promise : 200));
  const gateway = await startGateway({ main: GREEDY, services: { APP: origin.url } });
  t.after(() => Promise.all([gateway.stop(), origin.stop()]));
  const ask = (order) => gateway.ok("POST", "/", { url: origin.url, ...order });
  return { gateway, origin, ask, release: () => released.resolve() };
}

/** How many requests have come, a while after the first `count`. */
async function arrivals(origin, count) {
  await origin.received(count);
  await sleep(300);
  return origin.requests.length;
}

describe("six connections", { concurrency: 3 }, () => {
  test("are shared by an object's invocations, its fetches and its services, and the rest queue", async (t) => {
    const { gateway, origin, ask, release } = await setUpGreedy(t, { isHeld: true });
    const asked = ["fetch", "service"].map((via) => ask({ object: "a", via: [via], count: 5 }));
    assert.equal(await arrivals(origin, 6), 6);
    release();
    assert.deepEqual((await Promise.all(asked)).flat(), Array(10).fill(200));
    assert.deepEqual(origin.requests.map(({ body }) => body[0]).sort(), [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]);
    assert.partialDeepStrictEqual((await gateway.objects()).a, { calls: 2, fetches: 10, mostOpen: 10 });
    assert.deepEqual(await gateway.breaches(), Array(4).fill({ limit: "connections", kind: "fetch", caller: "a" }));
  });

  test("belong to each object and each invocation of the Worker alone", async (t) => {
    const { origin, ask, release } = await setUpGreedy(t, { isHeld: true });
    const asked = ["a", "b", undefined, undefined].map((object) => ask({ object, count: 7 }));
    assert.equal(await arrivals(origin, 24), 24);
    release();
    assert.deepEqual((await Promise.all(asked)).flat(), Array(28).fill(200));
  });

  test("are taken by calls to objects too", async (t) => {
    const { gateway, origin, ask } = await setUpGreedy(t);
    const start = Date.now();
    await ask({ object: "a", via: [...Array(6).fill("object"), "fetch"], url: `${origin.url}/slow`, count: 7 });
    assert.ok(origin.requests[0].at - start >= 190);
    assert.partialDeepStrictEqual(await gateway.objects(), {
      a: { objectCalls: 6, mostOpen: 1, mostOpenOfAnyKind: 7 },
      relay: { calls: 6 },
    });
    assert.deepEqual(await gateway.breaches(), [{ limit: "connections", kind: "fetch", caller: "a" }]);
  });

  test("are given back with the headers, while the body is still to come", async (t) => {
    const { origin, ask } = await setUpGreedy(t);
    origin.handler = (_, response) => (response.flushHeaders(), "hang");
    assert.deepEqual(await ask({ count: 20 }), Array(20).fill(200));
  });

  test("are not kept by a call that is aborted, in the queue or out of it", async (t) => {
    const { origin, ask, release } = await setUpGreedy(t, { isHeld: true });
    const asked = ask({ object: "a", count: 9, abortAfter: { 6: 50, 0: 500 } });
    assert.equal(await arrivals(origin, 7), 7);
    assert.equal(origin.requests[6].body[0], 7);
    release();
    const outcomes = (await asked).map((outcome) => `${outcome}`.split(":")[0]).join(" ");
    assert.equal(outcomes, "AbortError 200 200 200 200 200 AbortError 200 200");
  });
});

describe("the subrequest budget", { concurrency: 3 }, () => {
  test("is 50 fetches and, apart from them, 1,000 calls to objects", async (t) => {
    const { gateway, origin, ask } = await setUpGreedy(t);
    const fetches = await ask({ via: ["fetch", "service"], count: 51, isInTurn: true });
    assert.deepEqual([fetches, origin.requests.length], [[...Array(50).fill(200), REFUSED], 50]);
    const calls = await ask({
      object: "a",
      via: [...Array(1001).fill("object"), "fetch"],
      count: 1002,
      isInTurn: true,
    });
    assert.deepEqual(calls, [...Array(1000).fill(204), REFUSED, 200]);
    await gateway.restart();
    assert.deepEqual(await gateway.breaches(), [
      { limit: "budget", kind: "fetch", caller: "worker" },
      { limit: "budget", kind: "object", caller: "a" },
    ]);
  });

  test("is topped up by a request and by an alarm, and does not add up", async (t) => {
    const { gateway, origin, ask } = await setUpGreedy(t);
    const order = { object: "a", url: origin.url, isInTurn: true };
    await ask({ ...order, count: 10 });
    assert.deepEqual(await ask({ ...order, count: 50, atAlarm: { ...order, count: 52 } }), Array(50).fill(200));
    await until(async () => (await gateway.breaches()).length >= 2);
    assert.equal(origin.requests.length, 110);
    assert.partialDeepStrictEqual((await gateway.objects()).a, { calls: 2, alarms: 1, mostInRun: 52 });
  });

  test("fails a test that spends it, once that test has cleaned up", () => {
    const script = `
      import { test } from "node:test";
      import { setUp } from ${JSON.stringify(import.meta.resolve("./harness.js"))};
      for (const count of [50, 51]) test(count + " fetches", async (t) => {
        const { gateway, origin } = await setUp(t, { main: ${JSON.stringify(GREEDY)}, endpoint: null });
        t.after(() => console.log("cleaned up after " + count));
        await gateway.ok("POST", "/", { url: origin.url, count });
      });`;
    const args = ["--test-reporter=tap", "--input-type=module", "--eval", script];
    const { stdout } = spawnSync(process.execPath, args, { env: testEnvironment(), encoding: "utf8", timeout: 60_000 });
    for (const line of [/^ok 1 - 50/m, /^not ok 2 - 51/m, /broke the budget/, /cleaned up after 51/])
      assert.match(stdout, line);
  });
});

describe("around the gateway", { concurrency: 3 }, () => {
  test("each fetch is charged to the object that made it, though all share the wasm's queue of tasks", async (t) => {
    const names = ["a", "b", "c"];
    const sources = Object.fromEntries(names.map((name) => [name, SOURCE]));
    // With one attempt at a time for each source's one subject, no shard needs another object's help.
    const { gateway, origin } = await setUp(t, { main: PROBE, sources, endpoint: { ordered: true } });
    const sendAll = async (name, index) => {
      for (let n = 0; n < 60 + index; n++) await gateway.send(name, { data: { email_id: "same" } });
    };
    await Promise.all(names.map(sendAll));
    await origin.received(183);
    const charged = Object.entries(await gateway.objects()).filter(([, { fetches }]) => fetches > 0);
    assert.deepEqual(charged.map(([name, { fetches }]) => `${name} ${fetches}`).sort(), ["a/0 60", "b/0 61", "c/0 62"]);
    assert.partialDeepStrictEqual(await gateway.probe("b/0"), { fetches: 61, mostOpen: 1 });
    assert.partialDeepStrictEqual(await gateway.probe("control"), { mostOpen: 0, mostInRun: 0 });
  });

  test("a probe is not counted as a call", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    await gateway.probe("main/0");
    assert.deepEqual(Object.keys(await gateway.objects()), ["control"]);
  });

  test("the probe resets the wasm", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    assert.equal((await gateway.probe("isolate", { resetWasm: true })).wasmInstances, 1);
    assert.equal((await gateway.send("main", {})).status, 200);
    assert.ok((await gateway.probe("isolate")).wasmInstances > 1);
  });

  test("the probe stops the gateway's clock, and lets it go", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE, endpoint: null });
    const { now } = await gateway.probe("isolate", { isClockStill: true });
    await sleep(100);
    await gateway.send("main", {});
    await gateway.probe("isolate", { isClockStill: false });
    await gateway.send("main", {});
    const [still, moving] = (await gateway.events()).map(({ receivedAt }) => new Date(receivedAt) - now);
    assert.ok(still === 0 && moving >= 100, `${still} ms, then ${moving} ms`);
  });
});
