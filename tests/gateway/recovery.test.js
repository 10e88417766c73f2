// The gateway after each way in which its wasm instance can fail, or a request be cut short.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { PROBE, setUp } from "./harness.js";

const FAILURES = {
  "a kill for CPU time": { resetWasm: true },
  "a panic": { panic: true },
  "a trap that nothing catches": { trap: true },
};

for (const [name, failure] of Object.entries(FAILURES)) {
  describe(`after ${name}`, { concurrency: 2 }, () => {
    test("one new instance takes over, and its objects know what the old ones stored", async (t) => {
      const { gateway, origin } = await setUp(t, { main: PROBE });
      await gateway.send("main", { n: 1 }, { id: "first" });
      await gateway.settled("delivered");
      await gateway.alarmEnded("main/0");

      await gateway.probe("isolate", failure);
      assert.equal((await gateway.send("main", { n: 1 }, { id: "first" })).body.duplicates, 1);
      assert.equal((await gateway.send("main", { n: 2 }, { id: "second" })).body.accepted, 1);
      const delivered = (await origin.received(2)).map(({ body }) => JSON.parse(body).n);
      assert.deepEqual(delivered, [1, 2]);
      assert.equal((await gateway.ok("GET", "/api/endpoints/app")).url, origin.url);
      assert.equal((await gateway.probe("isolate")).wasmInstances, 2);
    });

    test("a delivery that was in flight is made again, although no request arrives", async (t) => {
      const { gateway, origin } = await setUp(t, { main: PROBE, handler: () => "hang", endpoint: { timeout: 60 } });
      await gateway.send("main", {});
      await origin.received(1);
      origin.handler = () => 200;

      await gateway.probe("isolate", failure);
      await origin.received(2, 30_000);
      await gateway.settled("delivered");
      assert.equal((await gateway.probe("main/0")).aborts, 1);
    });
  });
}

test("the cron recovers from a panic too", async (t) => {
  const { gateway } = await setUp(t, { main: PROBE });
  await gateway.probe("isolate", { panic: true });
  await gateway.probe("cron");
  assert.equal((await gateway.probe("isolate")).wasmInstances, 2);
  assert.doesNotMatch(gateway.log, /sweep_failed/);
});

test("a request is kept alive to its end, since one that is cancelled never frees its memory", async (t) => {
  const { gateway } = await setUp(t, { main: PROBE });
  assert.deepEqual(await gateway.probe("waitUntil"), { isAnswerAwaited: true });
});
