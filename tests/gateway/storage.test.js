import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { crashRepeatedly } from "./crashes.js";
import { PROBE, SOURCE, numbers, sendMany, setUp, until } from "./harness.js";

const SECONDS_IN_A_DAY = 86_400;
const sharded = (shards) => ({ sources: { main: { ...SOURCE, shards } } });
const total = (receipts, field) => receipts.reduce((sum, receipt) => sum + receipt[field], 0);
const sweepUntil = (gateway, check) => until(async () => (await gateway.probe("cron")) && (await sleep(200), check()));

describe("storage", { concurrency: 4 }, () => {
  test("kill -9 under load loses nothing that was acknowledged", async () => {
    const { events, messages, faults } = await crashRepeatedly({ kills: 5, seed: 1 });
    assert.ok(events > 20 && messages > 20);
    for (const [name, found] of Object.entries(faults)) assert.deepEqual(found, [], name);
  });

  test("an attempt's alarm outlives a crash with no request to wake it", async (t) => {
    const { gateway, origin } = await setUp(t, { handler: () => "hang" });
    await gateway.send("main", {});
    await origin.received(1);
    await gateway.restart();
    await origin.received(2);
  });

  test("ingest, delivery and listing read no more rows with 100,000 events than with 10,000", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE });
    const payload = (n) => ({ type: "a", n, data: { email_id: `subject${n}` } });
    await gateway.send("main", payload(0));
    await gateway.settled("delivered");

    const grow = async (from, to) => {
      const counter = `WITH RECURSIVE n(i) AS (SELECT ${from} UNION ALL SELECT i + 1 FROM n WHERE i < ${to - 1})`;
      const newest = (table) => `n, (SELECT * FROM ${table} ORDER BY seq DESC LIMIT 1)`;
      const seq = `${(Date.now() - 3_600_000) * 1000 - 1e9} - i`;
      const columns = `'k' || i, layout, targets, 's' || i, occurred_at, type, 'id' || i, 0, size, content_type, email, headers, body`;
      await gateway.probe("main/0", {
        sql: `${counter} INSERT INTO events SELECT ${seq}, ${columns} FROM ${newest("events")}`,
      });
      await gateway.probe("main/0", {
        sql: `${counter} INSERT INTO deliveries SELECT ${seq}, endpoint, state, due, subject, record FROM ${newest("deliveries")}`,
      });
    };
    const queries = [
      "",
      "order=desc",
      "type=none",
      "status=failed",
      "status=pending",
      "status=parked",
      "subject=s5",
      "senderId=id5",
      "from=2099-01-01",
      "recipient=a@b",
    ];
    const unfinished = "SELECT count(*) AS count FROM events WHERE seq > (SELECT max(seq) FROM deliveries)";
    const costs = async () => {
      const steps = {
        deliver: async () => {
          await gateway.send("main", payload(origin.requests.length));
          await until(async () => (await gateway.probe("main/0", { sql: unfinished })).rows[0].count === 0);
        },
        ...Object.fromEntries(queries.map((query) => [query, () => gateway.ok("GET", `/api/events?${query}`)])),
        messages: () => gateway.ok("GET", "/api/messages"),
        stats: () => gateway.ok("GET", "/api/stats"),
        sweep: () => gateway.probe("cron"),
      };
      const read = {};
      for (const [name, step] of Object.entries(steps)) {
        const before = (await gateway.probe("main/0")).rowsRead;
        await step();
        read[name] = (await gateway.probe("main/0")).rowsRead - before;
      }
      return read;
    };
    await grow(1, 10_000);
    const few = await costs();
    await grow(10_000, 100_000);
    const many = await costs();
    t.diagnostic(`Rows read: ${JSON.stringify(many)}`);
    for (const name in few)
      assert.ok(many[name] <= few[name] + 20, `"${name}" read ${few[name]} rows, then ${many[name]}`);
    assert.ok(few.deliver > 0 && few.deliver < 40);
  });

  test("a plain event costs at most 8 rows over its life, its alarm included", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    const written = async () => {
      const { rowsWritten, alarmsSet } = await gateway.probe("main/0");
      return rowsWritten + alarmsSet;
    };
    const sendOne = async () => {
      await gateway.send("main", { type: "thing.changed", created_at: new Date(), data: { email_id: "subject" } });
      await until(async () => (await gateway.events("status=pending")).length === 0);
    };
    await sendOne();
    const before = await written();
    for (let n = 0; n < 20; n++) await sendOne();
    // The turn of an hour adds a row of history, which is no event's own.
    const live = ((await written()) - before - 1) / 20;

    await gateway.restart({ vars: { RETENTION_DAYS: 0.001 / SECONDS_IN_A_DAY } });
    await sweepUntil(gateway, async () => (await gateway.events()).length === 0);
    const expiry = ((await gateway.probe("main/0")).rowsWritten - 1) / 21;
    t.diagnostic(`${Math.ceil(live)} rows to store and deliver, ${Math.ceil(expiry)} to expire`);
    assert.ok(live + expiry <= 8, `${live} + ${expiry}`);
  });

  test("old events expire with their keys, but not while anything is owed", async (t) => {
    const vars = { RETENTION_DAYS: 1 / SECONDS_IN_A_DAY };
    const handler = ({ body }) => (JSON.parse(body).type === "retrying" ? 500 : 200);
    const { gateway, origin } = await setUp(t, {
      main: PROBE,
      vars,
      handler,
      endpoint: { retry: [3600], ordered: true },
    });
    await gateway.ok("PUT", "/api/endpoints/off", { url: origin.url, types: ["parked"], enabled: false });
    for (const type of ["parked", "retrying"]) await gateway.send("main", { type });
    const email = (n) => ({
      type: "email.sent",
      created_at: new Date(),
      data: { email_id: `m${n}`, to: ["a@example.com"] },
      pad: n ? "" : "x".repeat(2e6),
    });
    await sendMany(gateway, 150, email);

    await sweepUntil(gateway, async () => (await gateway.events()).length === 2);
    assert.deepEqual(
      (await gateway.events()).map(({ status }) => status),
      ["parked", "pending"],
    );
    const counts = ["pieces", "email_terms", "high_waters", "deliveries"].map(
      (table) => `(SELECT count(*) FROM ${table}) AS ${table}`,
    );
    assert.deepEqual((await gateway.probe("main/0", { sql: `SELECT ${counts}` })).rows, [
      { pieces: 0, email_terms: 0, high_waters: 0, deliveries: 2 },
    ]);
    assert.equal((await gateway.send("main", {}, { id: "msg_1" })).body.accepted, 1);
  });

  test("changing the number of shards strands no event and forgets no key", async (t) => {
    const { gateway, origin } = await setUp(t, { ...sharded(2), endpoint: { enabled: false, ordered: true } });
    const payload = (n) => ({ n, data: { email_id: `subject${n % 7}` } });
    let sent = 0;
    for (const shards of [5, 1, 3]) {
      const receipts = await sendMany(gateway, sent, payload);
      assert.equal(total(receipts, "duplicates"), sent);
      for (const end = sent + 21; sent < end; sent++) await gateway.send("main", payload(sent), { id: `msg_${sent}` });
      await gateway.restart(sharded(shards));
    }
    assert.equal(total(await sendMany(gateway, sent, payload), "duplicates"), sent);

    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    const arrived = numbers(await origin.received(sent));
    for (let subject = 0; subject < 7; subject++) {
      assert.deepEqual(
        arrived.filter((n) => n % 7 === subject),
        Array.from({ length: 9 }, (_, step) => subject + 7 * step),
      );
    }
    assert.equal((await gateway.events()).length, sent);
  });

  test("an old number of shards stops costing calls once its events have expired", async (t) => {
    const { gateway } = await setUp(t, { ...sharded(2), main: PROBE, endpoint: null });
    await sendMany(gateway, 10);
    await gateway.restart({ ...sharded(1), vars: { RETENTION_DAYS: 0.001 / SECONDS_IN_A_DAY } });
    const callsForOne = async () => {
      const calls = async () => (await gateway.probe("main/0")).calls + (await gateway.probe("main/1")).calls;
      const before = await calls();
      await gateway.send("main", {});
      return (await calls()) - before;
    };
    assert.ok((await callsForOne()) > 1);
    await sweepUntil(gateway, async () => (await callsForOne()) === 1);
  });

  test("near the storage limit new events get 503, while copies are known and delivery goes on", async (t) => {
    const { gateway, origin } = await setUp(t, { vars: { STORAGE_LIMIT_MB: "1" }, endpoint: { enabled: false } });
    const receipts = await sendMany(gateway, 40, (n) => ({ n, pad: "x".repeat(50_000) }));
    const stored = receipts.flatMap((receipt, n) => (receipt.accepted ? [n] : []));
    assert.ok(stored.length > 10 && stored.length < 20, `${stored.length} fit`);
    assert.deepEqual(new Set(receipts.map(({ error }) => error?.code)), new Set([undefined, "storage_full"]));
    const copy = await gateway.send("main", { pad: "x".repeat(90_000) }, { id: `msg_${stored[0]}` });
    assert.deepEqual(copy.body, { accepted: 0, duplicates: 1 });

    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    assert.deepEqual(new Set(numbers(await origin.received(stored.length))), new Set(stored));
    await until(async () => (await gateway.ok("GET", "/api/alerts")).data[0]?.kind === "storage");
  });

  test("a write that fails is never acknowledged, and an alarm outlasts failures without throwing", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE });
    await gateway.send("main", { n: 0 });
    await gateway.settled("delivered");
    await gateway.probe("main/0", { failing: "INTO pieces" });
    const large = { n: 1, pad: "x".repeat(2e6) };
    const refused = await gateway.send("main", large, { id: "large" });
    assert.deepEqual(
      [refused.status, refused.body.error.code, (await gateway.events()).length],
      [503, "storage_full", 1],
    );

    await gateway.probe("main/0", { failing: "INTO meta" });
    assert.equal((await gateway.send("main", large, { id: "large" })).body.accepted, 1);
    await until(() => gateway.log.includes("run_failed"));
    assert.equal((await gateway.probe("main/0", { failing: null })).alarmsThrown, 0);
    await until(async () => (await gateway.events("status=delivered")).length === 2);
    assert.deepEqual(numbers(origin.requests), [0, 1], "an outcome that could not be stored is kept until it can");
    assert.deepEqual((await gateway.ok("GET", "/api/stats")).backlog, { pending: 0, parked: 0 });
  });

  test("the cron leaves an attempt in flight alone", async (t) => {
    const answer = Promise.withResolvers();
    const { gateway, origin } = await setUp(t, { main: PROBE, handler: () => answer.promise });
    await gateway.send("main", {});
    await origin.received(1);
    await gateway.probe("cron");
    answer.resolve();
    await gateway.settled("delivered");
    assert.equal(origin.requests.length, 1);
    assert.doesNotMatch(gateway.log, /panic|unavailable/);
  });

  test("the cron re-arms an alarm that was lost", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE });
    await gateway.probe("main/0", { isDeaf: true });
    await gateway.send("main", {});
    await sleep(500);
    assert.equal((await gateway.probe("main/0", { isDeaf: false })).alarm, null);
    assert.equal(origin.requests.length, 0);
    await gateway.probe("cron");
    await origin.received(1);
  });

  test("data stored under schema 1 is still read and delivered", async (t) => {
    const fixture = JSON.parse(readFileSync(new URL("schema-1.json", import.meta.url), "utf8"));
    const vars = { RETENTION_DAYS: 36_500 };
    const { gateway, origin } = await setUp(t, { main: PROBE, vars, endpoint: null });
    for (const [object, statements] of Object.entries(fixture.objects)) {
      await gateway.probe(object, { sql: statements.join(";\n").replaceAll("http://localhost:1", origin.url) });
    }
    await gateway.restart();
    for (const [path, answer] of Object.entries(fixture.answers))
      assert.partialDeepStrictEqual(await gateway.ok("GET", path), answer);
    assert.equal((await gateway.send("main", {}, { id: "delivered" })).body.duplicates, 1);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    assert.deepEqual(numbers(await origin.received(2)).sort(), [3, 4]);
  });

  test("storage or a message from a newer version is refused, not misread", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    await gateway.send("main", {});
    const message = (version) => ({
      message: { url: `http://object/${version}/8`, method: "POST", body: '"sweep"\n' },
    });
    assert.deepEqual(await gateway.probe("main/0", message("v1")), [1]);
    assert.equal((await gateway.probe("main/0", message("v2"))).status, 503);
    await gateway.probe("main/0", { sql: "UPDATE meta SET value = '99' WHERE name = 'schema'" });
    await gateway.restart();
    assert.equal((await gateway.send("main", {})).status, 503);
  });
});
