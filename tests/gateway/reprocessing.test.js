// A bad deploy answered 200 and did nothing: forced replays, and stopping a replay.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { memoryStore } from "hooksieve/memory";
import { webhookHandler } from "hooksieve/node";
import { Webhook } from "standardwebhooks";
import { listen } from "../handlers/support.js";
import { LISTS, finished, killMidway, sendList } from "./bulk.js";
import { SECRET, numbers, sendMany, setUp, until } from "./harness.js";

const delivered = async (gateway) => (await gateway.ok("GET", "/api/stats")).totals.delivered;

describe("a forced replay", { concurrency: 3 }, () => {
  for (const provider of ["standard-webhooks", "timestamped-hmac"]) {
    test(`is run once more by a ${provider} handler that drops a plain one`, async (t) => {
      const [runs, store] = [[], memoryStore()];
      const app = await listen(
        webhookHandler({ provider, secret: SECRET, store }, ({ payload }) => void runs.push(payload.n)),
      );
      t.after(app.close);
      const url = `http://127.0.0.1:${app.port}`;
      const { gateway } = await setUp(t, { endpoint: { url, secret: SECRET, format: provider } });
      const runsAfter = async (path, body, total) => {
        await gateway.ok("POST", path, body);
        await until(async () => (await delivered(gateway)) === total);
        return runs.splice(0).sort();
      };
      await sendMany(gateway, 3);
      await until(async () => (await delivered(gateway)) === 3);
      runs.length = 0;
      assert.deepEqual(await runsAfter("/api/replays", {}, 6), []);
      assert.deepEqual(await runsAfter("/api/replays", { force: true }, 9), [0, 1, 2]);
      const [{ id }] = await gateway.events("senderId=msg_1");
      assert.deepEqual(await runsAfter(`/api/events/${id}/replay`, { force: true }, 10), [1]);
      assert.deepEqual(await runsAfter(`/api/events/${id}/replay`, {}, 11), []);
      await store.forget({ from: new Date(Date.now() - 600_000) });
      assert.deepEqual(await runsAfter("/api/replays", {}, 14), [0, 1, 2]);
    });
  }

  test("has one id for each event, through failures and a kill -9 while it is queued", async (t) => {
    const COUNT = 1200;
    const { gateway, origin, secret } = await setUp(t, { ...LISTS, endpoint: { retry: [0.1, 0.1], enabled: false } });
    await sendList(gateway, COUNT, (n) => ({ type: n % 4 ? "other" : "wanted" }));
    await gateway.ok("POST", "/api/cancellations", {});
    await finished(gateway, "cancellations");
    await killMidway(
      gateway,
      ["POST", "/api/replays", { force: true, contains: "wanted" }],
      "deliveries WHERE state = 'open'",
    );
    origin.handler = ({ headers }) => (headers["hooksieve-attempt"] === "1" ? 400 : 200);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    const replay = await finished(gateway, "replays");
    assert.deepEqual([replay.force, replay.events, replay.delivered, origin.requests.length], [true, 300, 300, 600]);

    const pairs = new Set(
      origin.requests.map(({ headers }) => `${headers["hooksieve-event-id"]} ${headers["webhook-id"]}`),
    );
    const ids = (await gateway.events("type=wanted")).map(({ id }) => id);
    assert.deepEqual([...pairs].map((pair) => pair.split(" ")[0]).sort(), ids.sort());
    assert.equal(new Set([...pairs].flatMap((pair) => pair.split(" "))).size, 600, "every id is new");
    const [{ body, headers }] = origin.requests;
    new Webhook(secret).verify(body, headers);
    const { deliveries } = await gateway.ok("GET", `/api/events/${headers["hooksieve-event-id"]}`);
    const { webhookId, replayId } = deliveries[0].attempts[1];
    assert.deepEqual([webhookId, replayId], [headers["webhook-id"], replay.id]);
  });
});

test("a replay that is stopped sends no more, also after kill -9, and what was owed anyway stays owed", async (t) => {
  const COUNT = 1000;
  const { gateway, origin } = await setUp(t, { ...LISTS, endpoint: null });
  await sendList(gateway, COUNT);
  await gateway.ok("PUT", "/api/endpoints/app", { url: origin.url, enabled: false });
  await sendList(gateway, COUNT + 2);
  const { id } = await gateway.ok("POST", "/api/replays", {});
  await until(async () => (await gateway.ok("GET", `/api/replays/${id}`)).status === "sending");
  await killMidway(gateway, ["DELETE", `/api/replays/${id}`], "deliveries WHERE state <> 'open'");
  await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
  const { stopped, cancelled, pending } = await finished(gateway, "replays");
  await until(async () => (await gateway.ok("GET", "/api/stats")).backlog.pending === 0);
  assert.deepEqual([stopped, cancelled, pending], [true, COUNT + 2, 0]);
  assert.deepEqual(numbers(origin.requests).sort(), [COUNT, COUNT + 1]);
  assert.equal((await gateway.ok("DELETE", `/api/replays/${id}`)).status, "done");
});
