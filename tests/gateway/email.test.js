import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { PROBE, SOURCE, sendMany, setUp, until } from "./harness.js";

function email(kind, id, { minute = 0, to = "Ann@Example.com", ...data } = {}) {
  const created_at = new Date(Date.UTC(2026, 0, 1, 0, minute));
  return { type: `email.${kind}`, created_at, data: { email_id: id, to: [to].flat(), ...data } };
}
const bounce = (id, to, type = "Permanent", message = "No such user") =>
  email("bounced", id, { to, bounce: { type, message } });

describe("email", { concurrency: 3 }, () => {
  test("a message's timeline and status are the same in any order of arrival", async (t) => {
    // With the user's own key, one message's events are spread over the shards.
    const { gateway } = await setUp(t, {
      endpoint: null,
      sources: { main: { ...SOURCE, shards: 3, dedup: "svix-id" } },
    });
    const story = ["sent", "delivery_delayed", "delivered", "opened"];
    for (const order of ["0123", "3210", "2031"]) {
      for (const minute of [...order].map(Number))
        await gateway.send("main", email(story[minute], `m${order}`, { minute }));
      const { status, timeline, recipients } = await gateway.ok("GET", `/api/messages/%3Cm${order}%3E`);
      assert.deepEqual([status, recipients], ["opened", ["ann@example.com"]]);
      assert.deepEqual(
        timeline.map(({ kind }) => kind),
        ["sent", "delayed", "delivered", "opened"],
      );
    }
    assert.equal((await gateway.api("GET", "/api/messages/none")).status, 404);
  });

  test("a long timeline is cut short, but its status allows for every event", async (t) => {
    const { gateway } = await setUp(t, { endpoint: null });
    await sendMany(gateway, 205, (minute) => email("opened", "m", { minute }));
    await gateway.send("main", email("complained", "m", { minute: 300 }));
    const { status, timeline } = await gateway.ok("GET", "/api/messages/m");
    assert.deepEqual([status, timeline.length], ["complained", 200]);
  });

  test("messages are found by id, recipient and tag, latest first", async (t) => {
    const { gateway } = await setUp(t, { endpoint: null });
    await gateway.send("main", email("sent", "m1", { tags: { order: "1042" } }));
    await gateway.send("main", email("sent", "m2", { to: "Bo <bo@example.com>", tags: { order: "10420" } }));
    await gateway.send("main", { type: "contact.created", data: {} });
    await gateway.send("main", email("delivered", "m1", { minute: 1 }));
    const expected = {
      "": ["m1", "m2"],
      "tag=order+%3D+1042": ["m1"],
      "recipient=BO@example.com": ["m2"],
      "messageId=m2": ["m2"],
      "tag=order=1042&recipient=bo@example.com": [],
    };
    for (const [query, ids] of Object.entries(expected)) {
      assert.deepEqual(
        (await gateway.ok("GET", `/api/messages?${query}`)).data.map(({ id }) => id),
        ids,
        query,
      );
    }
    assert.equal((await gateway.ok("GET", "/api/messages?tag=order=1042")).data[0].status, "delivered");
    const { next } = await gateway.ok("GET", "/api/messages?limit=1");
    assert.equal((await gateway.ok("GET", `/api/messages?limit=1&since=${next}`)).data[0].id, "m2");
  });

  test("permanent bounces and complaints are suppressed at once, and a removal is not undone", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE });
    const listed = async () =>
      (await gateway.ok("GET", "/api/suppressions")).data.map(({ address, reason }) => `${address} ${reason}`);
    await gateway.send("main", bounce("m1", "Ann@Example.com"), { id: "first" });
    await gateway.send("main", bounce("m2", "full@example.com", "Transient"));
    await gateway.send("main", email("complained", "m3", { to: "cy@example.com" }));
    assert.deepEqual(await listed(), ["ann@example.com bounced", "cy@example.com complained"]);

    const { eventId, detail } = await gateway.ok("GET", "/api/suppressions/ANN%40example.COM");
    assert.match(detail, /No such user/);
    await gateway.ok("DELETE", "/api/suppressions/ann@EXAMPLE.com");
    await gateway.send("main", bounce("m1", "Ann@Example.com"), { id: "first" });
    await gateway.ok("POST", `/api/events/${eventId}/replay`);
    await origin.received(4);
    assert.deepEqual(await listed(), ["cy@example.com complained"]);

    await gateway.restart({ vars: { RETENTION_DAYS: 1e-8 } });
    await until(async () => (await gateway.probe("cron")) && (await gateway.events()).length === 0);
    await gateway.send("main", bounce("m1", "Ann@Example.com"), { id: "first" });
    assert.deepEqual(await listed(), ["cy@example.com complained"], "the list and the removal outlive the events");
    await gateway.send("main", { ...bounce("m4", "ann@example.com"), created_at: new Date() });
    assert.equal((await listed()).length, 2);
  });

  test("a suppression that the control object could not take is sent again", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE, endpoint: null });
    await gateway.probe("control", { failing: "INTO suppressions" });
    assert.equal((await gateway.send("main", bounce("m1", "ann@example.com"))).status, 200);
    await gateway.restart();
    await until(async () => (await gateway.api("GET", "/api/suppressions/ann@example.com")).status === 200);
  });

  test("the list is edited, paged, and exported as CSV that is safe in a spreadsheet", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE, endpoint: null });
    await gateway.ok("PUT", "/api/suppressions/a+b@example.com", { detail: 'asked, "nicely"\ntwice' });
    await gateway.send("main", bounce("@SUM(1)", "=cmd@example.com", "Permanent", "-2+3"));
    const counter = "WITH RECURSIVE n(i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n WHERE i < 5099)";
    const record = "json_object('address', 'z' || i || '@example.com', 'reason', 'manual', 'createdAt', 0)";
    await gateway.probe("control", {
      sql: `${counter} INSERT INTO suppressions SELECT 'z' || i || '@example.com', ${record}, NULL FROM n`,
    });

    const first = await gateway.ok("GET", "/api/suppressions?prefix=Z100&limit=6");
    const rest = await gateway.ok("GET", `/api/suppressions?prefix=Z100&limit=4&since=${first.next}`);
    assert.deepEqual(
      [first.data.length, rest.data[0].address, rest.data.length, rest.next],
      [6, "z1006@example.com", 4, null],
    );

    const lines = (await gateway.ok("GET", "/api/suppressions.csv")).trimEnd().split("\r\n");
    assert.equal(new Set(lines).size, 1 + 2 + 4100);
    assert.match(lines[1], /^"'=cmd@example.com","bounced","'-2\+3","main","evt_\w+","'@SUM\(1\)",/);
    assert.ok(lines[2].startsWith('"a+b@example.com","manual","asked, ""nicely""\ntwice",'));
  });
});
