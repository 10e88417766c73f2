import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { SOURCE, numbers, sendMany, setUp, startOrigin, until } from "./harness.js";

const about = (subject, n, created_at) => ({ type: "thing.changed", created_at, data: { email_id: subject }, n });

describe("delivery", { concurrency: 4 }, () => {
  test("anything but a 2xx in time is retried, and each attempt is kept", async (t) => {
    const answers = [
      { status: 500, body: "é".repeat(5000) },
      { status: 302, headers: { location: "/elsewhere" } },
      "hang",
      "reset",
      204,
    ];
    const handler = (_, response) => {
      const answer = answers.shift();
      return answer === "reset" ? response.destroy() && "hang" : answer;
    };
    const { gateway, origin } = await setUp(t, { handler, endpoint: { retry: [1, 0, 0, 0], timeout: 2 } });
    await gateway.send("main", { n: 1 });
    const { id, deliveries } = await gateway.settled("delivered");
    const [{ attempts }] = deliveries;

    assert.deepEqual(
      attempts.map(({ status }) => status),
      [500, 302, null, null, 204],
    );
    assert.equal(attempts[0].response, "é".repeat(512));
    assert.match(attempts[2].error, /Timed out/);
    assert.ok(attempts[2].durationMs >= 2000 && attempts[3].error);
    assert.ok(origin.requests[1].at - origin.requests[0].at >= 1000);
    assert.deepEqual(
      origin.requests.map(({ url, headers, body }) => [
        url,
        headers["webhook-id"],
        headers["hooksieve-attempt"],
        `${body}`,
      ]),
      ["1", "2", "3", "4", "5"].map((number) => ["/", id, number, '{"n":1}']),
    );
  });

  test("a 2xx counts even if its body never ends", async (t) => {
    const handler = (_, response) => (response.writeHead(200).write("..."), "hang");
    const { gateway } = await setUp(t, { handler });
    await gateway.send("main", {});
    assert.equal((await gateway.settled("delivered")).deliveries[0].attempts.length, 1);
  });

  test("the first retry is after about 5 s", async (t) => {
    const { gateway } = await setUp(t, { handler: () => 500 });
    await gateway.send("main", {});
    const [{ id }] = await gateway.events();
    const delivery = await until(async () =>
      (await gateway.ok("GET", `/api/events/${id}`)).deliveries.find(({ attempts }) => attempts.length),
    );
    const wait = (new Date(delivery.nextAttemptAt) - new Date(delivery.attempts[0].at)) / 1000;
    assert.ok(wait >= 5 && wait < 15, `waits ${wait} s`);
  });

  test("a delivery that runs out of attempts stays readable, and every replay is sent", async (t) => {
    const { gateway, origin } = await setUp(t, { handler: () => 500, endpoint: { retry: [0.1, 0.1] } });
    await gateway.send("main", { n: 1 });
    const { id } = await gateway.settled("failed");
    assert.equal(origin.requests.length, 3);

    origin.handler = () => sleep(200);
    await Promise.all([1, 2, 3].map(() => gateway.ok("POST", `/api/events/${id}/replay`)));
    const { deliveries } = await gateway.settled("delivered");
    assert.deepEqual(
      deliveries[0].attempts.map(({ replay }) => replay),
      [false, false, false, true, true, true],
    );
    assert.deepEqual(
      new Set(origin.requests.map(({ headers, body }) => headers["webhook-id"] + body)),
      new Set([`${id}{"n":1}`]),
    );
  });

  test("an event from before any endpoint is kept, and can be replayed", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: null });
    await gateway.send("main", { n: 1 });
    const { id } = await gateway.settled("unrouted");
    assert.equal((await gateway.api("POST", `/api/events/${id}/replay`)).body.error.code, "no_endpoint");

    await gateway.ok("PUT", "/api/endpoints/app", { url: origin.url });
    await gateway.send("main", { n: 2 });
    await origin.received(1);
    assert.deepEqual(await gateway.ok("POST", `/api/events/${id}/replay`), { endpoints: ["app"] });
    assert.deepEqual(numbers(await origin.received(2)), [2, 1]);
  });

  test("an event goes to each endpoint that wants its source and type", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: null, sources: { "eu-mail": SOURCE, billing: SOURCE } });
    const wants = {
      all: {},
      mail: { sources: ["*-mail"] },
      bounces: { types: ["*.bounced", "x"] },
      none: { sources: ["billing"], types: ["email.*"] },
    };
    for (const [name, filter] of Object.entries(wants))
      await gateway.ok("PUT", `/api/endpoints/${name}`, { url: `${origin.url}/${name}`, ...filter });
    await gateway.send("eu-mail", { type: "email.bounced", n: 1 });
    await gateway.send("eu-mail", { n: 2 });
    await gateway.send("billing", { type: "x", n: 3 });
    await until(async () => (await gateway.events("status=delivered")).length === 3);
    assert.deepEqual(origin.requests.map(({ url, body }) => url + JSON.parse(body).n).sort(), [
      "/all1",
      "/all2",
      "/all3",
      "/bounces1",
      "/bounces3",
      "/mail1",
      "/mail2",
    ]);
  });

  test("events are parked while an endpoint is off, even if its filter then changes", async (t) => {
    const { gateway, origin } = await setUp(t, { handler: () => sleep(20), endpoint: { enabled: false } });
    await sendMany(gateway, 300);
    assert.equal((await gateway.events("status=parked")).length, 300);
    assert.deepEqual((await gateway.ok("GET", "/api/stats")).backlog, { pending: 0, parked: 300 });
    assert.equal(origin.requests.length, 0);

    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true, types: ["other"] });
    await until(async () => (await gateway.ok("GET", "/api/stats")).backlog.pending === 0);
    assert.equal(new Set(numbers(origin.requests)).size, 300);
    assert.equal(origin.requests.length, 300);
  });

  test("deleting an endpoint cancels its backlog, and a new one of that name starts afresh", async (t) => {
    const { gateway, origin } = await setUp(t, { handler: () => 500, endpoint: { retry: Array(50).fill(1) } });
    await gateway.send("main", { n: 1 });
    const [{ id }] = await gateway.events();
    await until(async () => (await gateway.ok("GET", `/api/events/${id}`)).deliveries[0].attempts.length);
    assert.equal((await gateway.api("DELETE", "/api/endpoints/app")).status, 204);
    await gateway.ok("PUT", "/api/endpoints/app", { url: `${origin.url}/new` });
    await sleep(1500);
    assert.equal((await gateway.ok("GET", `/api/events/${id}`)).deliveries[0].status, "cancelled");
    assert.deepEqual(
      origin.requests.filter(({ url }) => url === "/new"),
      [],
    );
  });

  test("ordered: one subject goes one at a time across shards, and does not block the others", async (t) => {
    let isBroken = true;
    const handler = ({ body }) => (isBroken && JSON.parse(body).data.email_id === "stuck" ? 500 : sleep(5));
    const endpoint = { ordered: true, retry: Array(50).fill(1) };
    const { gateway, origin } = await setUp(t, { handler, endpoint, sources: { main: { ...SOURCE, shards: 3 } } });
    const subjects = ["stuck", "a", "b", "c", "d"];
    const inOrder = Array.from({ length: 10 }, (_, n) => n);
    for (const n of inOrder) await Promise.all(subjects.map((subject) => gateway.send("main", about(subject, n))));
    const got = (subject) => numbers(origin.requests.filter(({ body }) => JSON.parse(body).data.email_id === subject));

    await until(() => subjects.slice(1).every((subject) => got(subject).length === 10));
    assert.deepEqual(new Set(got("stuck")), new Set([0]));
    isBroken = false;
    await until(() => got("stuck").includes(9));
    for (const subject of subjects) assert.deepEqual(got(subject).slice(-10), inOrder);
  });

  test("ordered: an event older than one already delivered is marked", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: { ordered: true } });
    const events = [
      ["a", "02"],
      ["a", "01"],
      ["b", "01"],
      ["a", "02"],
      ["a", "03"],
    ];
    for (const [n, [subject, day]] of events.entries())
      await gateway.send("main", about(subject, n, `2026-01-${day}T00:00:00Z`));
    assert.deepEqual(
      numbers((await origin.received(5)).filter(({ headers }) => headers["hooksieve-stale"] === "true")),
      [1],
    );
  });

  test("both secrets sign during a rotation's overlap, and then only the new one", async (t) => {
    const { gateway, origin, secret: first } = await setUp(t);
    const signers = async (...secrets) => {
      await gateway.send("main", {});
      const [{ body, headers }] = (await origin.received(1)).splice(0);
      const signature = (secret) =>
        new Webhook(secret).sign(headers["webhook-id"], new Date(headers["webhook-timestamp"] * 1000), body);
      return secrets.map((secret) => headers["webhook-signature"].split(" ").includes(signature(secret)));
    };
    const { secret: second, previousSecretExpiresAt } = await gateway.ok("POST", "/api/endpoints/app/rotate");
    assert.ok(new Date(previousSecretExpiresAt) > Date.now() + 23 * 3_600_000);
    await gateway.ok("PUT", "/api/endpoints/app", { url: origin.url });
    assert.deepEqual(await signers(first, second), [true, true]);
    const { secret: third } = await gateway.ok("POST", "/api/endpoints/app/rotate", { overlap: 0.05 });
    await sleep(100);
    assert.deepEqual(await signers(first, second, third), [false, false, true]);
  });

  test("an endpoint can take t=,v1= signatures, extra headers and a test event", async (t) => {
    const endpoint = {
      format: "timestamped-hmac",
      secret: "plain text secret",
      headers: { Authorization: "Bearer abc" },
      enabled: false,
    };
    const { gateway, origin } = await setUp(t, { endpoint, handler: () => ({ status: 201, body: "hello" }) });
    const { delivered, attempt } = await gateway.ok("POST", "/api/endpoints/app/test", { type: "order.paid" });
    assert.deepEqual([delivered, attempt.status, attempt.response], [true, 201, "hello"]);

    const [{ headers, body }] = origin.requests;
    const [, time, signature] = headers["x-webhook-signature"].match(/^t=(\d+),v1=(\w+)$/);
    assert.equal(signature, createHmac("sha256", endpoint.secret).update(`${time}.${body}`).digest("hex"));
    assert.deepEqual([headers.authorization, JSON.parse(body).type], ["Bearer abc", "order.paid"]);
    assert.ok(!(await gateway.api("GET", "/api/endpoints")).bytes.includes("abc"));
  });

  test("a service binding works as a target", async (t) => {
    const service = await startOrigin();
    t.after(service.stop);
    const { gateway } = await setUp(t, {
      services: { APP: service.url },
      endpoint: { url: "http://localhost:1/hooks", service: "APP" },
    });
    await gateway.send("main", { n: 1 });
    assert.equal((await service.received(1))[0].url, "/hooks");
    assert.equal((await gateway.api("PATCH", "/api/endpoints/app", { service: "SECRET" })).status, 400);
  });

  test("a bulk replay is counted, then sent only where it failed, with progress", async (t) => {
    const sources = { main: { ...SOURCE, shards: 2 } };
    const handler = ({ url, body }) => (url === "/" && JSON.parse(body).n % 5 ? 500 : 200);
    const { gateway, origin } = await setUp(t, { sources, handler, endpoint: { retry: "none" } });
    await gateway.ok("PUT", "/api/endpoints/sound", { url: `${origin.url}/sound` });
    await sendMany(gateway, 300);
    await until(async () => (await gateway.ok("GET", "/api/stats")).backlog.pending === 0);

    const count = (filter) => gateway.ok("POST", "/api/replays/count", filter);
    assert.deepEqual(await count({ status: "failed" }), { count: 240, exact: true });
    assert.deepEqual(
      [(await count({})).count, (await count({ to: "2020-01-01" })).count, (await count({ type: "no" })).count],
      [300, 0, 0],
    );
    assert.equal(origin.requests.splice(0).length, 600);

    origin.handler = ({ body }) => (JSON.parse(body).n === 1 ? 500 : 200);
    const { id } = await gateway.ok("POST", "/api/replays", { status: "failed" });
    await until(async () => (await gateway.ok("GET", `/api/replays/${id}`)).status === "done");
    const [{ events, queued, delivered, failed, pending, filter }] = (await gateway.ok("GET", "/api/replays")).data;
    assert.deepEqual([events, queued, delivered, failed, pending, filter], [240, 240, 239, 1, 0, { status: "failed" }]);
    assert.deepEqual(
      origin.requests.map(({ url }) => url),
      Array(240).fill("/"),
    );
  });
});
