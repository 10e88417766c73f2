// Erase everything about one person.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { describe, test } from "node:test";
import { LISTS, SHARDS, countRows, finished, killMidway, sendList, tablesHolding } from "./bulk.js";
import { PROBE, SOURCE, numbers, setUp, signed, until } from "./harness.js";

const ADA = "ada@example.com";
const FORGER = { secret: `whsec_${randomBytes(32).toString("base64")}` };

const mail = (type, name, more) => ({
  type,
  created_at: "2026-01-01T00:00:00Z",
  data: {
    email_id: `to-${name}`,
    to: [`${name}@example.com`],
    subject: `Hello ${name}`,
    tags: { user: name },
    ...more,
  },
});

describe("an erasure", { concurrency: 3 }, () => {
  test("leaves nothing of the person in any table, and a retry does not bring it back", async (t) => {
    const sources = { main: { ...SOURCE, shards: 2 }, other: SOURCE };
    const objects = ["control", ...SHARDS, "other/0", "~quarantine/main/0"];
    const handler = ({ url, body }) => ({ status: url === "/" ? 200 : 400, body: `About ${body.subarray(0, 300)}` });
    const { gateway, origin } = await setUp(t, { main: PROBE, sources, handler, endpoint: { ordered: true } });
    const others = {
      failed: { retry: "none" },
      retrying: { retry: [3600] },
      deleted: { retry: [3600] },
      parked: { enabled: false },
    };
    for (const [name, settings] of Object.entries(others))
      await gateway.ok("PUT", `/api/endpoints/${name}`, { url: `${origin.url}/${name}`, ...settings });

    const body = JSON.stringify(mail("email.delivered", "ada"));
    const headers = { ...signed(body, "one"), "x-customer": "Ada Lovelace" };
    const first = () => gateway.fetch("/in/main?user=ada", { method: "POST", body, headers });
    await first();
    await gateway.send("other", { user: "ADA@Example.com", pad: "x".repeat(1.2 * 2 ** 20) });
    await gateway.send("main", mail("email.delivered", "bob"));
    for (const name of ["ada", "bob"]) await gateway.send("main", mail("email.opened", name), FORGER);
    await until(async () => (await gateway.events("status=failed")).length === 3 && origin.requests.length === 12);
    await gateway.ok("DELETE", "/api/endpoints/deleted");
    await gateway.ok("POST", "/api/replays", { contains: ADA, endpoint: "app" }, { "idempotency-key": "r" });
    await finished(gateway, "replays");
    await gateway.ok("POST", "/api/cancellations", { recipient: ADA, endpoint: "retrying" });
    for (const method of ["PUT", "DELETE"]) await gateway.ok(method, "/api/suppressions/Ada@example.com");
    assert.equal((await tablesHolding(gateway, objects, ADA)).length >= 9, true);

    for (const filter of [undefined, {}, { type: "*" }])
      assert.match((await gateway.api("POST", "/api/erasures", filter)).body.error.message, /needs a filter/);
    const count = () => gateway.ok("POST", "/api/erasures/count", { contains: ADA });
    assert.deepEqual(await count(), { count: 2, exact: true, quarantined: 1 });
    await gateway.ok("POST", "/api/erasures", { contains: ADA }, { "idempotency-key": "e" });
    const { filter, events, cancelled, quarantined } = await finished(gateway, "erasures");
    assert.deepEqual([filter, events, cancelled, quarantined], [{ contains: "(erased)" }, 2, 3, 1]);

    assert.deepEqual((await first()).body, { accepted: 0, duplicates: 1 });
    for (const text of [ADA, "to-ada", "hello ada", "user=ada", "lovelace", "xxxxx"])
      assert.deepEqual(await tablesHolding(gateway, objects, text), [], text);
    assert.ok(!gateway.log.includes(ADA));
    assert.deepEqual(await count(), { count: 0, exact: true, quarantined: 0 });
    const [erased, , bob] = await gateway.events();
    const { dedupKey, type, subject, email, statusByEndpoint } = erased;
    assert.deepEqual([erased.erased, dedupKey, type, subject, email], [true, "resend:id:one", null, null, null]);
    assert.deepEqual(Object.values(statusByEndpoint).sort(), [...Array(4).fill("cancelled"), "delivered"]);
    for (const [method, path] of [
      ["GET", "body"],
      ["POST", "replay"],
    ])
      assert.equal((await gateway.api(method, `/api/events/${erased.id}/${path}`)).body.error.code, "erased");
    assert.deepEqual(JSON.parse(await gateway.ok("GET", "/api/events?include=body&limit=1")), erased);

    assert.deepEqual([bob.status, (await gateway.ok("GET", "/api/quarantine")).total], ["failed", 1]);
    assert.equal((await gateway.ok("GET", "/api/stats")).events.failed, 1);
    assert.deepEqual(
      (await gateway.ok("GET", "/api/messages")).data.map(({ id }) => id),
      ["to-bob"],
    );
    origin.requests = [];
    await gateway.ok("PATCH", "/api/endpoints/parked", { enabled: true });
    await gateway.ok("POST", "/api/replays", { endpoint: "app" });
    assert.equal((await finished(gateway, "replays")).events, 1);
    for (const request of await origin.received(2)) assert.equal(request.headers["webhook-id"], bob.id);
  });

  test("by recipient takes quarantined requests too, and leaves a suppression in force", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE, endpoint: null });
    await gateway.send("main", mail("email.bounced", "ada", { bounce: { type: "Permanent" } }));
    for (const name of ["ada", "nevada"]) await gateway.send("main", mail("email.opened", name), FORGER);
    // A source that is gone still has its events and its quarantine.
    await gateway.restart({ sources: {} });
    await gateway.ok("POST", "/api/erasures", { recipient: "Ada Lovelace <ADA@example.com>" });
    const { events, quarantined } = await finished(gateway, "erasures");
    assert.deepEqual([events, quarantined, (await gateway.ok("GET", "/api/quarantine")).total], [1, 1, 1]);
    assert.deepEqual(await tablesHolding(gateway, ["control", "main/0"], ADA), ["control suppressions"]);
  });

  test("goes on after kill -9 with nobody asking, sends none of it meanwhile, and forgets its text", async (t) => {
    const COUNT = 1000;
    const { gateway, origin } = await setUp(t, { ...LISTS, endpoint: { enabled: false } });
    await sendList(gateway, COUNT + 2, (n) => ({ subject: `s${n}`, to: n < COUNT ? ADA : "bob@example.com" }));
    await killMidway(gateway, ["POST", "/api/erasures", { contains: ADA }], "events WHERE size = 0");
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    await until(async () => (await countRows(gateway, `meta WHERE instr(value, '${ADA}')`)) === 0);
    assert.deepEqual(await tablesHolding(gateway, ["control", ...SHARDS], ADA), []);
    assert.equal((await finished(gateway, "erasures")).events, COUNT);
    assert.deepEqual(numbers(await origin.received(2)).sort(), [COUNT, COUNT + 1]);
    assert.deepEqual(await sendList(gateway, COUNT, (n) => ({ subject: `s${n}` })), { accepted: 0, duplicates: COUNT });
  });
});
