// A write does what it was shown to do, and does it once.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Webhook } from "standardwebhooks";
import { numbers, PROBE, sendMany, setUp, SOURCE, until } from "./harness.js";

const keyed = (key) => ({ "idempotency-key": key });
const counted = (gateway, query, count) => until(async () => (await gateway.events(query)).length === count);
const codeOf = ({ status, body }) => `${status} ${body.error?.code}`;

async function finished(gateway, order) {
  const { id } = await gateway.ok("POST", "/api/replays", order);
  return until(async () => {
    const replay = await gateway.ok("GET", `/api/replays/${id}`);
    return replay.status === "done" && replay;
  });
}

describe("Idempotency-Key", { concurrency: 3 }, () => {
  test("every write gives its first answer again, at once or after a crash, and acts once", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: null, sources: { main: { ...SOURCE, shards: 2 } } });
    await gateway.send("main", { n: 0 });
    const [{ id }] = await gateway.events();
    const writes = [
      ["PUT", "/api/endpoints/app", { url: origin.url }],
      ["POST", "/api/endpoints/app/rotate", { overlap: 0 }],
      ["PATCH", "/api/endpoints/app", { timeout: 5, expect: { timeout: 10 } }],
      ["POST", `/api/events/${id}/replay`, {}],
      ["POST", "/api/replays", {}],
      ["PUT", "/api/suppressions/a@example.com", {}],
      ["DELETE", "/api/suppressions/a@example.com"],
      ["PUT", "/api/endpoints/gone", { url: origin.url, enabled: false }],
      ["DELETE", "/api/endpoints/gone"],
    ];
    // A replay's progress moves on.
    const outline = ({ status, body }) => [status, body.id ?? body];
    const send = async ([method, path, body], index) =>
      outline(await gateway.api(method, path, body, keyed(`key ${index}`)));
    const answers = [];
    for (const [index, write] of writes.entries()) {
      const [first, ...others] = await Promise.all([0, 1, 2].map(() => send(write, index)));
      assert.ok(first[0] < 300, write[1]);
      assert.deepEqual(others, [first, first], write[1]);
      answers.push(first);
    }
    await until(async () => (await gateway.ok("GET", "/api/stats")).totals.delivered === 2);
    await gateway.restart();
    for (const [index, write] of writes.entries()) assert.deepEqual(await send(write, index), answers[index], write[1]);

    const { totals, backlog } = await gateway.ok("GET", "/api/stats");
    assert.deepEqual([totals.delivered, backlog.pending, origin.requests.length], [2, 0, 2]);
    assert.equal((await gateway.ok("GET", "/api/replays")).data.length, 1);
    new Webhook(answers[1][1].secret).verify(origin.requests[1].body, origin.requests[1].headers);
  });

  test("a key is for one request, and is free again if that request failed", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE });
    const rotate = (body, key = "k") => gateway.api("POST", "/api/endpoints/app/rotate", body, keyed(key));
    assert.equal((await rotate({ overlap: -1 })).status, 400);
    await gateway.probe("control", { failing: "INTO answers" });
    assert.equal((await rotate({ overlap: 5 })).status, 503);
    assert.equal((await gateway.ok("GET", "/api/endpoints/app")).previousSecretExpiresAt, null);
    await gateway.probe("control", { failing: null });
    const { secret } = (await rotate({ overlap: 5 })).body;
    assert.equal((await rotate('{ "overlap" : 5 }')).body.secret, secret);
    assert.equal(codeOf(await rotate({ overlap: 6 })), "422 idempotency_key_reused");
    assert.equal((await rotate({}, "k".repeat(256))).status, 400);

    const answer = Promise.withResolvers();
    origin.handler = () => answer.promise;
    const sendTest = () => gateway.api("POST", "/api/endpoints/app/test", {}, keyed("test"));
    const first = sendTest();
    await origin.received(1);
    assert.equal(codeOf(await sendTest()), "409 in_progress");
    answer.resolve();
    assert.deepEqual([(await first).body, origin.requests.length], [(await sendTest()).body, 1]);

    await gateway.probe("control", { sql: "UPDATE answers SET at = at - 86400001" });
    await gateway.probe("cron");
    assert.deepEqual((await gateway.probe("control", { sql: "SELECT key FROM answers" })).rows, []);
  });
});

describe("a replay", { concurrency: 3 }, () => {
  test("that is held to its count leaves out what arrives or fails afterwards", async (t) => {
    const late = Promise.withResolvers();
    const handler = async ({ body }) => (JSON.parse(body).n < 12 || (await late.promise), 400);
    const sources = { main: { ...SOURCE, shards: 3 } };
    const { gateway, origin } = await setUp(t, { sources, handler, endpoint: { retry: "none", timeout: 60 } });
    await sendMany(gateway, 17);
    await counted(gateway, "status=failed", 12);
    const { count, snapshot } = await gateway.ok("POST", "/api/replays/count", { status: "failed", snapshot: true });
    late.resolve();
    for (let n = 17; n < 22; n++) await gateway.send("main", { n });
    await counted(gateway, "status=failed", 22);

    Object.assign(origin, { requests: [], handler: () => 200 });
    await gateway.restart();
    await gateway.ok("PATCH", "/api/endpoints/app", { url: `${origin.url}/mended` });
    assert.equal((await gateway.api("POST", "/api/replays", { snapshot })).status, 400, "another filter's");
    const replay = await finished(gateway, { status: "failed", snapshot });
    assert.deepEqual([count, replay.events, replay.filter], [12, 12, { status: "failed" }]);
    assert.deepEqual(
      numbers(origin.requests).sort((a, b) => a - b),
      [...Array(12).keys()],
    );
    assert.equal((await gateway.ok("GET", "/api/stats")).events.failed, 10);
  });

  test("backfills unless it is told not to, and is refused if the endpoints changed after its count", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: null });
    await sendMany(gateway, 6);
    await gateway.ok("PUT", "/api/endpoints/new", { url: origin.url });
    await gateway.send("main", { n: 6 });
    const count = (more) => gateway.ok("POST", "/api/replays/count", { endpoint: "new", ...more });
    assert.deepEqual([(await count()).count, (await count({ backfill: false })).count], [7, 1]);

    const { snapshot, endpoints } = await count({ backfill: false, snapshot: true });
    assert.deepEqual(endpoints, [{ name: "new", count: 1, enabled: true }]);
    await gateway.ok("POST", `/api/events/${(await gateway.events())[0].id}/replay`);
    assert.equal((await finished(gateway, { endpoint: "new", backfill: false, snapshot })).events, 1);

    const all = await gateway.ok("POST", "/api/replays/count", { snapshot: true });
    await gateway.ok("PUT", "/api/endpoints/newer", { url: origin.url });
    assert.equal(codeOf(await gateway.api("POST", "/api/replays", { snapshot: all.snapshot })), "409 conflict");
  });

  test("says what it waits for, and with `merge` sends a parked event once", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: { enabled: false } });
    await gateway.ok("PUT", "/api/endpoints/doomed", { url: origin.url, enabled: false });
    await sendMany(gateway, 8);
    const { id } = await gateway.ok("POST", "/api/replays", { status: "backlog", merge: true });
    const progress = () => gateway.ok("GET", `/api/replays/${id}`);
    await until(async () => (await progress()).status === "sending");
    await gateway.ok("POST", `/api/events/${(await gateway.events())[0].id}/replay`, {
      endpoints: ["app"],
      merge: true,
    });
    await gateway.ok("DELETE", "/api/endpoints/doomed");
    assert.partialDeepStrictEqual(await progress(), {
      events: 8,
      queued: 16,
      cancelled: 8,
      waitingFor: [{ endpoint: "app", pending: 8, reason: "off" }],
    });
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    await until(async () => (await progress()).status === "done");
    assert.deepEqual([origin.requests.length, (await progress()).waitingFor], [8, []]);
  });
});

describe("an edit", { concurrency: 3 }, () => {
  test("is refused only if what it changes has changed, header by header", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: { headers: { Authorization: "Bearer a", "x-old": "1" } } });
    const patch = (body) => gateway.api("PATCH", "/api/endpoints/app", body);
    const seen = await gateway.ok("GET", "/api/endpoints/app");
    await patch({ url: `${origin.url}/theirs`, setHeaders: { authorization: "Bearer b" } });

    const mine = { types: ["a"], timeout: 3, setHeaders: { "X-New": "2", "x-old": null } };
    const versions = { "x-new": null, "x-old": seen.headerVersions["x-old"] };
    assert.equal(
      (await patch({ ...mine, expect: { types: ["*"], timeout: 10, headerVersions: versions } })).status,
      200,
    );
    assert.equal((await patch({ url: `${origin.url}/theirs`, expect: { url: seen.url } })).status, 200, "both agree");
    for (const stale of [
      { url: `${origin.url}/mine`, expect: { url: seen.url } },
      {
        setHeaders: { authorization: "Bearer c" },
        expect: { headerVersions: { authorization: seen.headerVersions.authorization } },
      },
      { setHeaders: { "x-new": "3" }, expect: { headerVersions: { "x-new": null } } },
    ]) {
      assert.equal(codeOf(await patch(stale)), "409 conflict");
    }
    const again = await gateway.api("PUT", "/api/endpoints/app", { url: origin.url }, { "if-none-match": "*" });
    assert.equal(codeOf(again), "412 already_exists");

    await gateway.send("main", { type: "a" });
    const [{ url, headers }] = await origin.received(1);
    assert.deepEqual(
      [url, headers.authorization, headers["x-new"], headers["x-old"]],
      ["/theirs", "Bearer b", "2", undefined],
    );
  });

  test("warns of what can match nothing, and of senders who will get 500", async (t) => {
    const sources = { billing: SOURCE, hooks: { ...SOURCE, mode: "proxy" } };
    const { gateway, origin } = await setUp(t, { sources, endpoint: { types: ["!noise.*"] } });
    const warnings = async (body, name = "app") =>
      (await gateway.ok("PATCH", `/api/endpoints/${name}`, body)).warnings?.join("\n");
    for (const type of ["noise.a", "signal"]) await gateway.send("billing", { type });
    assert.deepEqual(
      (await gateway.events("endpoint=app")).map(({ type }) => type),
      ["signal"],
    );
    assert.deepEqual(
      (await gateway.events("type=!signal")).map(({ type }) => type),
      ["noise.a"],
    );
    assert.deepEqual(
      (await gateway.ok("GET", "/api/event-types")).data.map(({ type }) => type),
      ["noise.a", "signal"],
    );

    assert.match(
      await warnings({ sources: ["Billing", "hooks"], types: ["All"] }),
      /Did you mean "billing"\?\n.*"All"/,
    );
    assert.equal(await warnings({ timeout: 5 }), undefined);
    assert.match((await gateway.ok("GET", "/api/events?source=bill")).warnings[0], /No source is named "bill"/);
    for (const [query, warning] of [
      ["emails?source=bill", /No source is named "bill"/],
      ["messages?source=*", /no pattern/],
      ["events?endpoint=ap", /No endpoint is named "ap"/],
    ]) {
      assert.match((await gateway.ok("GET", `/api/${query}`)).warnings[0], warning);
    }
    assert.match(
      (await gateway.ok("POST", "/api/replays/count", { from: "2030-01-01", to: "2020-01-01" })).warnings[0],
      /not earlier/,
    );

    await gateway.ok("PUT", "/api/endpoints/spare", { url: origin.url });
    assert.equal(await warnings({ enabled: false }), undefined);
    assert.match(await warnings({ enabled: false }, "spare"), /hooks passes requests straight through.* 500/);
    assert.equal((await gateway.ok("GET", "/api/sources")).data[1].status, "no_endpoint");
    assert.equal((await gateway.send("hooks", {})).status, 500);
  });
});
