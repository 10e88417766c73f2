// Endpoints' filters and transforms, and queues.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { createVerifier, sign, verify } from "hooksieve";
import { tablesHolding } from "./bulk.js";
import { PROBE, SECRET, SOURCE, numbers, sendMany, setUp, startOrigin, until } from "./harness.js";

const detailOf = (gateway, { id }) => gateway.ok("GET", `/api/events/${id}`);
const sorted = (requests) => numbers(requests).sort((a, b) => a - b);

describe("a filter", { concurrency: 3 }, () => {
  test("keeps events from its endpoint alone, says so, and lets through what it fails on", async (t) => {
    const { gateway, origin } = await setUp(t, {
      sources: { main: { ...SOURCE, shards: 3 } },
      endpoint: { filter: ".n.big" },
    });
    await gateway.ok("PUT", "/api/endpoints/tagged", {
      url: `${origin.url}/tagged`,
      filter: '$headers["x-tag"] == $source + $type',
    });
    await gateway.send("main", { n: { big: true } });
    await gateway.send("main", { n: { big: false }, type: "!" }, { headers: { "x-tag": "main!" } });
    await gateway.send("main", { n: "text" });
    await gateway.send("main", {});
    await origin.received(3);
    await gateway.restart();
    const details = await Promise.all((await gateway.events()).map((event) => detailOf(gateway, event)));
    assert.deepEqual(
      details.map(({ deliveries, filteredOut, filterErrors }) => [
        deliveries.map((it) => it.endpoint),
        filteredOut,
        filterErrors,
      ]),
      [
        [["app"], ["tagged"], {}],
        [["tagged"], ["app"], {}],
        [["app"], ["tagged"], { app: 'cannot index "text" with "big"' }],
        [[], ["app", "tagged"], {}],
      ],
    );
    assert.equal(details[3].status, "unrouted");
    assert.ok(Object.keys(details[3].requestHeaders).every((name) => /^[a-z-]+$/.test(name)));
  });

  test("holds for a replay too, as it is then, unless one event is sent to the endpoint by name", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: { filter: ".n < 2" } });
    // More than a shard filters in one call.
    await sendMany(gateway, 400);
    await origin.received(2);
    const { snapshot } = await gateway.ok("POST", "/api/replays/count", { snapshot: true });
    await gateway.ok("PATCH", "/api/endpoints/app", { filter: ".n % 100 == 5" });
    assert.equal((await gateway.api("POST", "/api/replays", { snapshot })).status, 409);
    assert.deepEqual(await gateway.ok("POST", "/api/replays/count", {}), { count: 6, exact: true });
    const { id } = await gateway.ok("POST", "/api/replays", { status: "unrouted" });
    await until(async () => (await gateway.ok("GET", `/api/replays/${id}`)).status === "done");
    assert.deepEqual(sorted(origin.requests), [0, 1, 5, 105, 205, 305]);

    const [left] = await gateway.events("senderId=msg_7");
    assert.equal((await gateway.api("POST", `/api/events/${left.id}/replay`)).status, 409);
    await gateway.ok("POST", `/api/events/${left.id}/replay`, { endpoint: "app" });
    assert.equal(numbers(await origin.received(7))[6], 7);
  });

  test("sees each item of a batch, and a gzipped body inflated", async (t) => {
    const sources = { main: SOURCE, hub: { provider: "hubspot", secret: "SECRET" } };
    const { gateway, origin } = await setUp(t, { sources, endpoint: { filter: ".n != 2" } });
    const url = `${gateway.url}/in/hub`;
    const items = JSON.stringify([1, 2, 3].map((n) => ({ eventId: n, n })));
    await fetch(url, { method: "POST", ...sign({ provider: "hubspot", secret: SECRET, url, body: items }) });
    const { headers, body } = sign({ provider: "resend", secret: SECRET, body: gzipSync('{"n":2}') });
    await gateway.fetch("/in/main", { method: "POST", body, headers: { ...headers, "content-encoding": "gzip" } });
    assert.deepEqual(sorted(await origin.received(2)), [1, 3]);
    assert.equal((await gateway.events("status=unrouted")).length, 2);
  });

  test("chooses who answers a request that is passed through", async (t) => {
    const sources = { main: { ...SOURCE, mode: "proxy" } };
    const handler = ({ url, body }) => ({ body: `${url} ${body}` });
    const { gateway, origin } = await setUp(t, { sources, handler, endpoint: { filter: ".n == 1" } });
    await gateway.ok("PUT", "/api/endpoints/next", {
      url: `${origin.url}/next`,
      filter: ".n > 1",
      transform: "4 / (3 - .n)",
    });
    const answers = await Promise.all([0, 1, 2, 3].map((n) => gateway.send("main", { n })));
    assert.deepEqual(
      answers.map(({ status, body }) => (status === 200 ? body : status)),
      [{ accepted: 0, duplicates: 0 }, '/ {"n":1}', "/next 4.0", 502],
    );
  });
});

describe("a transform", { concurrency: 3 }, () => {
  test("changes what is sent and signed, also by couriers and for a large body, and not what is stored", async (t) => {
    const { gateway, origin, secret } = await setUp(t, { endpoint: { transform: "del(.email)", enabled: false } });
    const padding = (n) => "x".repeat(n % 5 ? 0 : 300_000);
    const text = (n, email) => `{"n":${n},${email}"id":820982911946154508123,"price":1.10,"pad":"${padding(n)}"}`;
    await sendMany(gateway, 20, (n) => text(n, '"email":"ada@example.com",'));
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    for (const { body, headers } of await origin.received(20)) {
      assert.ok(String(body) === text(verify(body, headers, secret).n, ""), String(body).slice(0, 100));
    }
    assert.ok(Object.keys(await gateway.objects()).some((name) => name.startsWith("~courier")));
    const [first] = await gateway.events("senderId=msg_1");
    assert.equal(
      (await gateway.api("GET", `/api/events/${first.id}/body`)).body,
      text(1, '"email":"ada@example.com",'),
    );
  });

  test("lets nothing that it removed go along in a header", async (t) => {
    const { gateway, origin, secret } = await setUp(t, { endpoint: { transform: '{text: "It bounced"}' } });
    const data = { email_id: "hush-1", to: ["hush@example.com"], bounce: { type: "Permanent" } };
    await gateway.send("main?who=hush", { type: "email.bounced", data });
    const [request] = await origin.received(1);
    assert.doesNotMatch(JSON.stringify(request.headers), /hush/);
    const [{ type, payload }] = createVerifier({ provider: "hooksieve", secret }).verify(request).events;
    assert.deepEqual([type, payload], ["email.bounced", { text: "It bounced" }]);
  });

  test("that fails sends nothing and slows nothing, and its reason is erased with the event", async (t) => {
    const { gateway, origin } = await setUp(t, {
      main: PROBE,
      endpoint: { transform: ".who.name", filter: ".who.x", retry: "none" },
    });
    await sendMany(gateway, 25, (n) => ({ n, who: n === 0 ? "ada@example.com" : 1 }));
    await until(async () => (await gateway.events("status=failed")).length === 25);
    const [event] = await gateway.events("senderId=msg_0");
    const [{ status, error }] = (await detailOf(gateway, event)).deliveries[0].attempts;
    assert.deepEqual([status, error], [null, 'The transform failed: cannot index "ada@example.com" with "name".']);
    assert.equal((await gateway.ok("GET", "/api/stats")).endpoints[0].slowed, false);
    assert.equal(origin.requests.length, 0);

    await gateway.ok("POST", "/api/erasures", { senderId: "msg_0" });
    await until(async () => (await detailOf(gateway, event)).erased);
    assert.deepEqual(await tablesHolding(gateway, ["main/0"], "ada@example"), []);
    assert.doesNotMatch(gateway.log, /ada@/);
    await gateway.ok("PATCH", "/api/endpoints/app", { transform: "{n}" });
    await gateway.ok("POST", "/api/replays", { status: "failed" });
    assert.deepEqual(JSON.parse((await origin.received(24))[0].body), { n: JSON.parse(origin.requests[0].body).n });
  });
});

describe("a program", { concurrency: 2 }, () => {
  test("with a mistake is refused, and the endpoint stays as it was", async (t) => {
    const { gateway } = await setUp(t, { endpoint: { filter: ".a" } });
    const { status, body } = await gateway.api("PATCH", "/api/endpoints/app", {
      filter: ".b",
      transform: ".a |\n range(9)",
    });
    assert.equal(status, 400);
    assert.match(body.error.message, /^`transform` has a mistake at line 2, column 2: `range` is not allowed/);
    const read = await gateway.ok("GET", "/api/endpoints/app");
    assert.deepEqual([read.filter, read.transform, read.enabled], [".a", null, true]);
    assert.deepEqual((await gateway.ok("POST", "/api/endpoints/app/check", read)).changes, []);
    assert.equal((await gateway.ok("PATCH", "/api/endpoints/app", { filter: " " })).filter, null);
  });

  test("cannot exhaust the wasm's stack or memory, however it is written", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    await gateway.send(
      "main",
      Array.from({ length: 200 }, (_, n) => n),
    );
    const [{ id }] = await gateway.events();
    const runaways = readFileSync(new URL("../relay/jq_runaways.txt", import.meta.url), "utf8")
      .trim()
      .split("\n");
    for (const filter of runaways) {
      const { passes, filterError } = await gateway.ok("POST", `/api/events/${id}/preview`, { filter });
      assert.ok(passes && filterError.startsWith("it "), `${filter}: ${filterError}`);
    }
    const nests = [
      ["- ", ""],
      ["try ", ""],
      ["[", "]"],
      ["{a:", "}"],
      ["walk(", ")"],
      ["if . then ", " end"],
      [".|", ""],
      ["1,", ""],
      ['"\\(', ')"'],
      [".a|=", ""],
      [". as $x|", ""],
      ["label $a|", ""],
    ];
    for (const [before, after] of nests) {
      for (const depth of [30, 70, 140, 250, 330, 499, 990]) {
        const filter = `${before.repeat(depth)}0${after.repeat(depth)}`;
        const { status } = await gateway.api("POST", `/api/events/${id}/preview`, { filter });
        assert.ok(status === 200 || status === 400, `${before} ${depth} deep: ${status}`);
      }
    }
    const { wasmInstances, wasmBytes } = await gateway.probe("isolate");
    assert.deepEqual([wasmInstances, wasmBytes < 40e6], [1, true]);
  });
});

describe("a queue", () => {
  test("gets each event once it takes it, through a transform, and an event too large for it fails", async (t) => {
    const answers = [500];
    const queue = await startOrigin(
      () => answers.shift() ?? { body: '{"metadata":{"metrics":{"backlogCount":0,"backlogBytes":0}}}' },
    );
    t.after(queue.stop);
    const { gateway, origin } = await setUp(t, {
      queues: { EVENTS: queue.url },
      services: { APP: queue.url },
      endpoint: null,
    });
    for (const name of ["APP", "SHARDS", "SECRET", "NONE"]) {
      assert.match(
        (await gateway.api("PUT", "/api/endpoints/q", { queue: name })).body.error.message,
        /no queue producer/,
      );
    }
    await gateway.ok("PUT", "/api/endpoints/q", { queue: "EVENTS", retry: [0.01], transform: "del(.x)" });
    await gateway.send("main", '{"type":"a.b","x":1,"id":820982911946154508123}', { id: "msg_a" });
    const { id, deliveries } = await gateway.settled("delivered");
    assert.deepEqual(
      deliveries[0].attempts.map(({ status }) => status),
      [null, 202],
    );
    assert.deepEqual(JSON.parse(queue.requests[1].body), {
      id,
      eventId: id,
      source: "main",
      type: "a.b",
      senderId: "msg_a",
      subject: null,
      occurredAt: null,
      attempt: 2,
      stale: false,
      test: false,
      contentType: "application/json",
      headers: {},
      body: '{"type":"a.b","id":820982911946154508123}',
    });
    assert.equal((await gateway.ok("POST", "/api/endpoints/q/test")).delivered, true);

    await gateway.ok("PATCH", "/api/endpoints/q", { enabled: false });
    await sendMany(gateway, 30, (n) => ({ n, pad: "x".repeat(n ? 0 : 130_000) }));
    await gateway.ok("PATCH", "/api/endpoints/q", { enabled: true });
    assert.match((await gateway.settled("failed")).deliveries[0].attempts[0].error, /up to 128 KB/);
    await queue.received(32);
    assert.deepEqual([queue.requests.length, origin.requests.length], [32, 0]);
  });
});
