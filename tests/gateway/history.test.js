// What the API says has happened is what happened.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { PROBE, SECRET, setUp, SOURCE, startOrigin, until } from "./harness.js";

const detail = async (gateway, index = 0) => gateway.ok("GET", `/api/events/${(await gateway.events())[index].id}`);
const types = async (gateway, query) => (await gateway.events(query)).map(({ type }) => type);

describe("history", { concurrency: 3 }, () => {
  test("outlives a deleted endpoint, whose alert ends without a recovery", async (t) => {
    const pager = await startOrigin();
    t.after(pager.stop);
    const options = { main: PROBE, secrets: { ALERT_URL: pager.url }, handler: () => 400, endpoint: { retry: "none" } };
    const { gateway, origin } = await setUp(t, options);
    await gateway.send("main", { type: "fails" });
    await pager.received(1);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
    await gateway.send("main", { type: "parks" });
    await gateway.ok("DELETE", "/api/endpoints/app");
    // An alert is posted again after a crash, unless its answer had been noted.
    await gateway.alarmEnded("control");
    await gateway.restart();

    assert.partialDeepStrictEqual(await detail(gateway, 1), {
      status: "cancelled",
      deliveries: [{ endpoint: "app", status: "cancelled", endpointDeleted: true }],
    });
    const lists = ["endpoint=app", "status=cancelled", "status=failed", "status=unrouted"];
    assert.deepEqual(await Promise.all(lists.map((query) => types(gateway, query))), [
      ["fails", "parks"],
      ["parks"],
      ["fails"],
      [],
    ]);
    assert.partialDeepStrictEqual((await gateway.ok("GET", "/api/alerts")).data, [{ endpointDeleted: true }]);

    origin.handler = () => 200;
    await gateway.ok("PUT", "/api/endpoints/app", { url: origin.url });
    assert.equal((await gateway.ok("GET", "/api/stats")).endpoints[0].failedNow, 1);
    await gateway.ok("POST", "/api/replays", { endpoint: "app", status: "failed" });
    const { deliveries } = await gateway.settled("delivered");
    const outline = deliveries.map(({ status, formerAttempts, attempts }) => [
      status,
      formerAttempts,
      attempts.map(({ status }) => status),
    ]);
    assert.deepEqual(outline, [["delivered", 1, [400, 200]]]);
    const stats = await gateway.ok("GET", "/api/stats");
    assert.deepEqual([stats.events.failed, stats.endpoints[0].failedNow, stats.totals.failed], [0, 0, 1]);

    // Alerts are posted in order, so a recovery would have come before this one.
    origin.handler = () => 410;
    await gateway.send("main", { type: "gone" });
    const posted = (await pager.received(2)).map(({ body }) => JSON.parse(body).alert.kind);
    assert.deepEqual(posted, ["attempts_exhausted", "endpoint_gone"]);
  });

  test("shows a failure under a name that is used again, though another endpoint took the event", async (t) => {
    const handler = ({ url }) => (url === "/bad" ? 400 : 200);
    const { gateway, origin } = await setUp(t, { handler });
    const failed = async () => [
      (await gateway.ok("GET", "/api/stats")).events.failed,
      await types(gateway, "status=failed"),
    ];
    await gateway.ok("PUT", "/api/endpoints/bad", { url: `${origin.url}/bad`, retry: "none" });
    await gateway.send("main", { type: "a" });
    await until(async () => (await gateway.events("status=backlog")).length === 0);
    await gateway.ok("DELETE", "/api/endpoints/bad");
    assert.deepEqual(await failed(), [0, []]);
    await gateway.ok("PUT", "/api/endpoints/bad", { url: origin.url });
    assert.deepEqual(await failed(), [1, ["a"]]);
    await gateway.ok("POST", "/api/replays", { status: "failed" });
    await gateway.settled("delivered");
    assert.deepEqual([await failed(), origin.requests.length], [[0, []], 3]);
  });

  test("names an endpoint that an earlier release deleted, where a delivery of it was stored", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    await gateway.send("main", { type: "taken" });
    await gateway.settled("delivered");
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
    await gateway.send("main", { type: "parks" });
    await gateway.ok("DELETE", "/api/endpoints/app");
    await gateway.probe("main/0", { sql: "DELETE FROM meta WHERE name IN ('deleted_endpoints', 'seen_types')" });
    await gateway.restart();
    const statuses = (await gateway.events()).map(({ statusByEndpoint }) => statusByEndpoint);
    assert.deepEqual(statuses, [{ app: "delivered" }, { "(deleted)": "cancelled" }]);
    assert.equal((await gateway.ok("GET", "/api/event-types")).data.length, 2);
  });

  test("has a request's headers without its credentials, and endpoints get no more of them", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE });
    const plain = { "user-agent": "Sender/1", "x-request-id": "r1", "x-idempotency-key": "i1", "x-author": "how? ann" };
    const hidden = {
      authorization: "hush",
      cookie: "hush",
      "x-api-key": "hush",
      "x-auth-user": "hush",
      "cf-access-jwt-assertion": "hush",
      "x-hub-signature-256": "hush",
      "x-oidc-data": "eyJhush",
      "x-sessionid": "hush",
      "x-sharedkey": "hush",
      "x-passphrase": "hush",
      "x-access-code": "hush",
      "verif-hash": "hush",
      "x-proxy": "Bearer hush",
      "x-gate": "Token hush",
      "x-context": "user=ann; token=hush",
      "x-upstream": "HTTPS://ann:hush@example.com/",
      "x-login": "https://ann:hush@example.com/",
      "x-echo": `the ${SECRET}`,
      "x-admin": gateway.token,
      "hooksieve-query": "hush",
    };
    await gateway.send(
      "main",
      {},
      { id: "m1", headers: { ...plain, ...hidden, "x-original-url": "/in/main?token=hush" } },
    );
    const { headers, requestHeaders, requestHeadersTruncated } = await gateway.settled("delivered");
    assert.partialDeepStrictEqual(requestHeaders, {
      ...plain,
      "svix-id": "m1",
      "x-original-url": "/in/main",
      "content-type": "application/json",
    });
    assert.deepEqual([headers, requestHeadersTruncated], [{}, false]);
    const stored = JSON.stringify((await gateway.probe("main/0", { sql: "SELECT * FROM events" })).rows);
    for (const secret of ["hush", SECRET, gateway.token, "svix-signature"]) assert.ok(!stored.includes(secret), secret);
    assert.deepEqual(
      [origin.requests[0].headers["user-agent"], origin.requests[0].headers["x-request-id"]],
      ["hooksieve", undefined],
    );

    await gateway.send("main", {}, { headers: { "x-a": "a".repeat(5000), "x-b": "b".repeat(5000), "x-c": "c" } });
    const large = await detail(gateway, 1);
    assert.deepEqual(
      [large.requestHeadersTruncated, "x-b" in large.requestHeaders, large.requestHeaders["x-c"]],
      [true, false, "c"],
    );
  });

  test("finds an event that has headers by its sender's id, whether or not that is its key", async (t) => {
    const { gateway } = await setUp(t, {
      sources: { main: SOURCE, hashed: { ...SOURCE, dedup: "body" } },
      endpoint: null,
    });
    for (const source of ["main", "hashed"]) await gateway.send(source, {}, { id: "m1" });
    assert.deepEqual(
      (await gateway.events("senderId=m1")).map(({ source }) => source),
      ["main", "hashed"],
    );
  });

  test("says when a response was cut, what an error page said, and where a redirect pointed", async (t) => {
    const page = `<html><style>${"p{color:red}".repeat(500)}</style><h1>Database &amp; cache down</h1></html>`;
    const { gateway, origin } = await setUp(t);
    const attemptAt = async (answer) => {
      origin.handler = () => answer;
      const { response, truncated, pageText, location } = (await gateway.ok("POST", "/api/endpoints/app/test")).attempt;
      return [response.length, truncated, pageText ?? location];
    };
    assert.deepEqual(await attemptAt({ body: "x".repeat(1024) }), [1024, undefined, undefined]);
    assert.deepEqual(await attemptAt({ body: "x".repeat(1025) }), [1024, true, undefined]);
    assert.deepEqual(await attemptAt({ status: 500, headers: { "content-type": "text/html" }, body: page }), [
      1024,
      true,
      "Database & cache down",
    ]);
    assert.deepEqual(await attemptAt({ status: 308, headers: { location: "/hook/" } }), [0, undefined, "/hook/"]);
  });

  test("does not call a source ready while it refuses everything", async (t) => {
    const sources = { main: SOURCE, postmark: { provider: "postmark", secret: "LOGIN" } };
    const { gateway } = await setUp(t, { sources, secrets: { LOGIN: "user:password" }, endpoint: null });
    const statuses = async () => (await gateway.ok("GET", "/api/sources")).data.map(({ status }) => status);
    let refused = 0;
    async function refuse(times) {
      for (let n = 0; n < times; n++) await gateway.send("main", {}, { secret: `whsec_${"A".repeat(32)}` });
      refused += times;
      await until(async () => (await gateway.ok("GET", "/api/stats")).totals.refused === refused);
      return (await statuses())[0];
    }
    assert.deepEqual(await statuses(), ["ready", "ready"]);
    assert.equal(await refuse(1), "refusing");
    await gateway.send("main", {}, { id: "m1" });
    assert.deepEqual([await refuse(2), await refuse(1)], ["ready", "refusing"]);
    await gateway.send("main", {}, { id: "m1" });
    assert.equal(await refuse(0), "ready", "a duplicate has passed verification too");

    assert.equal((await gateway.ok("GET", "/api/sources")).data[1].needsPassword, true);
    assert.match(
      (await gateway.fetch("/in/postmark", { method: "POST", body: "{}" })).body.error.message,
      /user:password@/,
    );
  });
});
