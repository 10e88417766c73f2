// What keeps a gateway within its storage, its memory and Cloudflare's limits on a run.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { sign } from "hooksieve";
import { Webhook } from "standardwebhooks";
import { PROBE, SECRET, SOURCE, openPost, sendMany, setUp, signed, startOrigin, until } from "./harness.js";

const [KIB, MIB] = [1024, 1024 * 1024];
const signBytes = (body) => sign({ provider: "resend", secret: SECRET, body });
const post = (gateway, { headers, body }) => gateway.fetch("/in/main", { method: "POST", headers, body });
const stats = (gateway) => gateway.ok("GET", "/api/stats");
const range = (count, from = 0) => Array.from({ length: count }, (_, n) => from + n);

/** A source whose requests are lists of events, to fill a shard quickly. */
const LISTS = { provider: { name: "acme", header: "x-sig", id: "/id", type: "/type", batch: "" }, secret: "KEY" };
const lists = (provider = LISTS.provider) => ({
  sources: { main: { ...LISTS, provider } },
  secrets: { KEY: "k".repeat(32) },
});
const sendList = (gateway, events, provider = LISTS.provider) =>
  post(gateway, sign({ provider, secret: "k".repeat(32), body: JSON.stringify(events) }));

describe("storage", { concurrency: 3 }, () => {
  for (const [endpoints, size, limit] of [
    [1, 2048, 1],
    [3, 500, 0.25],
  ]) {
    test(`a full shard of ${limit} MB stays within a tenth of it while ${endpoints} endpoints fail, and records`, async (t) => {
      // A 4xx, since a server that gives 5xx would be sent only five requests a second.
      const handler = () => ({ status: 400, body: "<p>Bad request</p>\n".repeat(54) });
      const { gateway, origin } = await setUp(t, {
        ...lists(),
        vars: { STORAGE_LIMIT_MB: limit },
        handler,
        endpoint: null,
      });
      const paths = range(endpoints).map((n) => `/api/endpoints/app${n}`);
      for (const path of paths)
        await gateway.ok("PUT", path, { url: origin.url, enabled: false, retry: Array(9).fill(0) });
      let stored = 0;
      const next = () => range(5, stored).map((id) => ({ id, pad: "x".repeat(size) }));
      while ((await sendList(gateway, next())).status === 200) stored += 5;
      const settle = async (field, count) => {
        await until(async () => {
          const { totals, sources } = await stats(gateway);
          assert.ok(sources[0].storageBytes <= 1.1e6 * limit, `${sources[0].storageBytes} bytes`);
          return totals[field] === count;
        });
      };
      assert.ok(stored >= 30 && (await stats(gateway)).sources[0].storageUsed > 0.9, `${stored} stored`);

      for (const path of paths) await gateway.ok("PATCH", path, { enabled: true });
      await settle("failed", stored * endpoints);
      const { id } = (await gateway.events()).at(-1);
      const [{ attempts }] = (await gateway.ok("GET", `/api/events/${id}`)).deliveries;
      assert.deepEqual(
        attempts.map(({ number, status }) => [number, status]),
        range(10, 1).map((number) => [number, 400]),
      );
      await gateway.ok("POST", "/api/replays", {});
      await settle("failed", 2 * stored * endpoints);
      origin.handler = () => 200;
      await gateway.ok("POST", "/api/replays", { status: "failed" });
      await settle("delivered", stored * endpoints);
    });
  }

  test("a full shard refuses a replay that would add deliveries without end", async (t) => {
    const { gateway, origin } = await setUp(t, { ...lists(), vars: { STORAGE_LIMIT_MB: 0.25 }, endpoint: null });
    for (
      let n = 0;
      (
        await sendList(
          gateway,
          range(20, n).map((id) => ({ id })),
        )
      ).status === 200;
    )
      n += 20;
    for (const n of range(5)) await gateway.ok("PUT", `/api/endpoints/app${n}`, { url: origin.url });
    const { id } = await gateway.ok("POST", "/api/replays", {});
    await origin.received(5);
    await sleep(1500);
    const last = await gateway.api("POST", `/api/events/${(await gateway.events()).at(-1).id}/replay`);
    assert.deepEqual(
      [last.body.error?.code, (await gateway.ok("GET", `/api/replays/${id}`)).status],
      ["storage_full", "queueing"],
    );
    assert.ok((await stats(gateway)).sources[0].storageBytes <= 275_000);

    await gateway.restart({ main: PROBE, vars: { STORAGE_LIMIT_MB: 10 } });
    await gateway.probe("cron");
    await until(async () => (await gateway.ok("GET", `/api/replays/${id}`)).status === "done");
  });

  test("parked events delay no expiry, are read once, and expire when they have been delivered", async (t) => {
    const { gateway, origin } = await setUp(t, { ...lists(), main: PROBE, endpoint: { types: ["a"] } });
    await gateway.ok("PUT", "/api/endpoints/off", { url: origin.url, enabled: false, types: ["parked", "late"] });
    await sendList(
      gateway,
      range(5000).map((id) => ({ id, type: "parked" })),
    );
    await sendList(
      gateway,
      range(50, 5000).map((id) => ({ id, type: "a" })),
    );
    await until(async () => (await stats(gateway)).totals.delivered === 50);
    await gateway.restart({ vars: { RETENTION_DAYS: 1e-8 } });
    const count = async () => (await gateway.probe("main/0", { sql: "SELECT count(*) AS n FROM events" })).rows[0].n;
    await gateway.probe("cron");
    await until(async () => (await count()) === 5000);

    await gateway.alarmEnded("main/0");
    const before = await gateway.probe("main/0");
    await gateway.probe("cron");
    const after = await gateway.probe("main/0");
    assert.ok(after.rowsRead - before.rowsRead < 10 && after.alarmsSet === before.alarmsSet);

    await gateway.ok("PATCH", "/api/endpoints/off", { enabled: true });
    await origin.received(250);
    await gateway.ok("DELETE", "/api/endpoints/off");
    await until(async () => (await gateway.probe("cron")) && (await count()) === 0);
  });

  test("a message with thousands of events is read in part, and its complaint still decides", async (t) => {
    const provider = { name: "acme", header: "x-sig", batch: "", eventsOf: "sendgrid" };
    const { gateway } = await setUp(t, { ...lists(provider), main: PROBE, endpoint: null });
    const mail = (n) => ({
      sg_event_id: `e${n}`,
      sg_message_id: "hot.x",
      email: `u${n}@example.com`,
      event: n === 1500 ? "spamreport" : "delivered",
    });
    await sendList(gateway, range(400).map(mail), provider);
    assert.equal((await gateway.ok("GET", "/api/messages/hot")).complete, true);
    await sendList(gateway, range(4000).map(mail), provider);
    const before = (await gateway.probe("main/0")).rowsRead;
    const { status, complete } = await gateway.ok("GET", "/api/messages/hot");
    assert.deepEqual([status, complete], ["complained", false]);
    assert.ok((await gateway.probe("main/0")).rowsRead - before < 3000);
  });
});

describe("memory", { concurrency: 3 }, () => {
  test("a burst of middling bodies leaves the wasm small, and each is stored or told to come again", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE, endpoint: null });
    const body = randomBytes(200 * KIB);
    const answers = await Promise.all(range(400).map(() => post(gateway, signBytes(body))));
    const accepted = answers.filter(({ status }) => status === 200).length;
    assert.ok(answers.every(({ status, body }) => status === 200 || body.error.code === "overloaded"));
    assert.ok(accepted > 40 && (await stats(gateway)).totals.accepted === accepted);
    assert.ok((await gateway.probe("isolate")).wasmBytes < 30e6);
  });

  test("uploads that stall hold only what they have sent, and no delivery waits for them", async (t) => {
    const { gateway, origin } = await setUp(t);
    const stalled = [25 * MIB, 25 * MIB, MIB].map((length) => openPost(gateway, { "content-length": length }));
    for (const { outgoing } of stalled) await new Promise((sent) => outgoing.write(Buffer.alloc(256 * KIB), sent));
    let refused = 0;
    for (const { status } of stalled) status.then(() => refused++);
    for (const size of [300 * KIB, 5 * MIB])
      assert.equal((await post(gateway, signBytes(randomBytes(size)))).status, 200);
    await origin.received(2);
    assert.equal(refused, 0);
    assert.deepEqual(await Promise.all(stalled.map(({ status }) => status)), [408, 408, 408]);
  });

  test("an upload that has stalled gives its memory to one that needs it, and so does one that hangs up", async (t) => {
    const { gateway } = await setUp(t, { endpoint: null });
    for (const end of [408, "closed"]) {
      const hog = openPost(gateway, { "content-length": 25 * MIB });
      await new Promise((sent) => hog.outgoing.write(Buffer.alloc(24 * MIB), sent));
      if (end === "closed") hog.outgoing.destroy();
      assert.equal((await post(gateway, signBytes(randomBytes(15 * MIB)))).status, 200);
      assert.equal(await hog.status, end);
    }
  });

  test("large bodies reach a healthy endpoint whole, through couriers, while another holds its own unread", async (t) => {
    const { gateway, origin, secret } = await setUp(t, { main: PROBE, endpoint: { enabled: false } });
    const hanging = await startOrigin(() => "hang");
    t.after(hanging.stop);
    await gateway.ok("PUT", "/api/endpoints/hanging", { url: hanging.url, timeout: 60 });
    const sizes = [...Array(8).fill(256 * KIB), 256 * KIB + 1, 700 * KIB, MIB, MIB + 1, 3 * MIB];
    const bodies = sizes.map((size) => Buffer.from(randomBytes(size).toString("hex").slice(0, size)));
    for (const body of bodies) assert.equal((await post(gateway, signBytes(body))).status, 200);
    await hanging.received(bodies.length);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });

    const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");
    const requests = await origin.received(bodies.length);
    assert.deepEqual(requests.map(({ body }) => digest(body)).sort(), bodies.map(digest).sort());
    for (const { body, headers } of requests) {
      assert.equal(headers["content-length"], `${body.length}`);
      new Webhook(secret).verify(body, headers, { jsonParse: false });
    }
  });
});

describe("a run", { concurrency: 4 }, () => {
  test("that a reset of the wasm cuts short is started again, with its couriers' requests", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE, handler: () => "hang", endpoint: { timeout: 60 } });
    await sendMany(gateway, 20);
    await origin.received(20);
    origin.handler = () => 200;
    await gateway.probe("isolate", { resetWasm: true });
    // No request wakes the shard, and its attempts would not time out for a minute.
    await origin.received(40, 30_000);
    await until(async () => (await stats(gateway)).totals.delivered === 20);
    assert.deepEqual([(await gateway.probe("main/0")).aborts, await gateway.breaches()], [1, []]);
  });

  test("ends although the clock stands still", async (t) => {
    const { gateway } = await setUp(t, { ...lists(), main: PROBE, endpoint: { enabled: false } });
    for (const from of [0, 8000, 16_000])
      await sendList(
        gateway,
        range(8000, from).map((id) => ({ id })),
      );
    await gateway.idle("main/0");
    await gateway.probe("isolate", { isClockStill: true });
    const before = (await gateway.objects())["main/0"].alarms;
    const { id } = await gateway.ok("POST", "/api/replays", {});
    await until(async () => (await gateway.ok("GET", `/api/replays/${id}`)).queued === 24_000);
    assert.ok((await gateway.objects())["main/0"].alarms - before >= 2);
  });

  test("no counter is lower after a crash than it was shown to be", async (t) => {
    const { gateway } = await setUp(t, { sources: { main: { ...SOURCE, shards: 2 } } });
    const counters = async () =>
      (await gateway.ok("GET", "/api/metrics")).split("\n").filter((line) => /^\w+_(total|count)\{/.test(line));
    await sendMany(gateway, 10);
    await until(async () => (await stats(gateway)).totals.delivered === 10);
    for (const round of [1, 2, 3]) {
      await gateway.fetch("/in/main", { method: "POST", headers: signed("{}"), body: "forged" });
      await until(async () => (await counters()).some((line) => line.endsWith(`mismatch"} ${round}`)));
      await sendMany(gateway, 10);
      const shown = await counters();
      await gateway.restart();
      assert.deepEqual(await counters(), shown);
      assert.ok(shown.includes(`hooksieve_events_duplicate_total{source="main"} ${10 * round}`));
    }
  });
});
