// A customer's endpoints: what each gets, how it is signed, and the record of its attempts.
import assert from "node:assert/strict";
import { createHmac, randomBytes } from "node:crypto";
import { describe, test } from "node:test";
import { tablesHolding } from "./bulk.js";
import { CANCELED, FAIL, LONG_AGO, PENDING, Resource, SENDING, SUCCESS, addCustomer } from "./customers.js";
import { idsOf, isSignedBy, keyed, startSender, times } from "./customers.js";
import { numbers, until } from "./harness.js";

// After one failure a delivery waits for longer than any test, so only a resend or a recovery sends it again.
const gateway = await startSender({ vars: { SEND_RETRY: [3600] } });
const v1 = new Resource(gateway);
const newSecret = () => `whsec_${randomBytes(24).toString("base64")}`;
const statuses = async (endpoint) => (await endpoint.list("/msg")).map(({ status }) => status).reverse();

async function setUp(t, endpoint, application) {
  const customer = await addCustomer(gateway, application);
  return { customer, endpoint: await customer.addEndpoint(t, endpoint) };
}

/** Publishes a message, and gives the request that the endpoint's server gets. */
async function deliver(customer, { server }) {
  const { id } = await customer.publish();
  return until(() => server.requests.find(({ headers }) => headers["webhook-id"] === id));
}

describe("an endpoint", { concurrency: 4 }, () => {
  test("is found by id and uid, and keeps its secret, headers and format through PUT and PATCH", async (t) => {
    const fields = { uid: "main", description: "Ours", eventTypes: ["a"], channels: ["c"], metadata: { k: "v" } };
    const [secret, format] = [newSecret(), "timestamped-hmac"];
    const { customer, endpoint } = await setUp(t, { ...fields, secret, format, headers: { "x-team": "red" } });
    const made = await endpoint.get();
    const health = { disabled: false, failingSince: null, switchedOff: null, backlog: 0 };
    assert.partialDeepStrictEqual(made, { ...fields, ...health, format, filterTypes: ["a"], version: 1 });
    assert.deepEqual([await customer.get("/endpoint/main"), await customer.list("/endpoint")], [made, [made]]);
    assert.ok(!JSON.stringify(made).includes(secret));
    assert.equal(await customer.outcome("POST", "/endpoint", { url: made.url, uid: "main" }), "409 conflict");
    assert.partialDeepStrictEqual(await endpoint.ok("PUT", "", made), { ...fields, id: made.id });

    const patched = await endpoint.ok("PATCH", "", { channels: null, filterTypes: ["b"] });
    assert.partialDeepStrictEqual(patched, { ...fields, channels: null, eventTypes: ["b"] });
    const put = await customer.ok("PUT", "/endpoint/main", { url: made.url, uid: "main" });
    assert.deepEqual([put.id, put.eventTypes, put.description, put.format], [made.id, null, "", format]);
    assert.deepEqual(
      [await endpoint.secret(), (await endpoint.get("/headers")).headers],
      [secret, { "x-team": "red" }],
    );

    const other = await customer.api("PUT", "/endpoint/other", { url: made.url });
    assert.deepEqual([other.status, other.body.uid], [201, "other"]);
    assert.equal(await endpoint.outcome("PATCH", "", { uid: "other" }), "409 conflict");
    assert.deepEqual(idsOf(await customer.list("/endpoint?limit=1")), [other.body.id, made.id]);
    assert.deepEqual(idsOf(await customer.list("/endpoint?limit=1&order=ascending")), [made.id, other.body.id]);
  });

  test("is changed by each PATCH, although they share an Idempotency-Key", async (t) => {
    const { endpoint } = await setUp(t);
    for (const fields of [{ description: "First" }, { disabled: true }])
      await endpoint.ok("PATCH", "", fields, keyed("key"));
    assert.partialDeepStrictEqual(await endpoint.get(), { description: "First", disabled: true });
  });

  test("gets the types and channels that it chose, from when it was added", async (t) => {
    const customer = await addCustomer(gateway);
    const early = await customer.publish({ n: -1 });
    const messages = [
      { eventType: "a" },
      { eventType: "a.b" },
      { eventType: "a", channels: ["red"] },
      { eventType: "b", channels: ["blue", "red"] },
      { eventType: "a", channels: ["reddish"] },
    ];
    const choices = [
      [{}, [0, 1, 2, 3, 4]],
      [{ eventTypes: ["a"] }, [0, 2, 4]],
      [{ channels: ["red", "green"] }, [2, 3]],
      [{ eventTypes: ["a", "c"], channels: ["red"] }, [2]],
    ];
    const endpoints = await Promise.all(choices.map(([fields]) => customer.addEndpoint(t, fields)));
    await customer.publishEach(messages.length, (n) => messages[n]);
    await gateway.idle(customer.object);
    assert.deepEqual(
      endpoints.map(({ server }) => numbers(server.requests).sort()),
      choices.map(([, expected]) => expected),
    );
    assert.equal((await customer.get(`/msg/${early.id}`)).deliveryStatus, null);
    assert.equal(
      await customer.outcome("POST", `/msg/${early.id}/endpoint/${endpoints[0].id}/resend`),
      "404 not_found",
    );
  });

  test("that is disabled has its messages parked, and gets them at its URL of the day", async (t) => {
    const { customer, endpoint } = await setUp(t, { disabled: true });
    const messages = await customer.publishEach(3);
    await gateway.idle(customer.object);
    assert.deepEqual([endpoint.arrived, await statuses(endpoint)], [[], Array(3).fill(PENDING)]);
    assert.equal((await endpoint.get()).backlog, 3);
    await endpoint.counted({ pending: 3, success: 0 });

    await endpoint.ok("PATCH", "", { disabled: false, url: `${endpoint.server.url}/new?key=1` });
    await endpoint.counted({ pending: 0, success: 3, exact: true });
    assert.deepEqual(endpoint.arrived.sort(), idsOf(messages).sort());
    assert.deepEqual([endpoint.server.requests[0].url, (await endpoint.get()).backlog], ["/new?key=1", 0]);
  });

  test("that is deleted passes neither its backlog nor its secret to the next of its uid", async (t) => {
    const { customer, endpoint: old } = await setUp(t, { uid: "main", handler: () => 500 });
    const secret = await old.secret();
    const failed = await customer.publish();
    await old.counted({ fail: 1 });
    await old.ok("PATCH", "", { disabled: true });
    await customer.publish();
    assert.deepEqual([await old.outcome("DELETE"), await old.outcome("DELETE")], ["204", "404 not_found"]);

    const next = await customer.addEndpoint(t, { uid: "main" });
    assert.notEqual(next.id, old.id);
    await next.ok("POST", "/recover", { since: LONG_AGO });
    const request = await deliver(customer, next);
    await gateway.idle(customer.object);
    assert.deepEqual([next.arrived.length, old.arrived.length, isSignedBy(secret, request)], [1, 1, false]);
    assert.deepEqual(await customer.list(`/msg/${failed.id}/endpoint`), []);
    assert.deepEqual(await customer.list("/msg?failing=true"), []);
    assert.equal(await customer.outcome("POST", `/msg/${failed.id}/endpoint/main/resend`), "404 not_found");
  });

  test("sends its own headers, hides the sensitive ones, and cannot forge ours", async (t) => {
    const headers = { Authorization: "Bearer hidden", "X-Api-Key": "hidden", "X-Team": "red", "X-Old": "1" };
    const { customer, endpoint } = await setUp(t, { headers });
    await endpoint.ok("PATCH", "/headers", {
      headers: { "x-team": "blue", "X-OLD": null },
      deleteHeaders: ["X-Api-Key"],
    });
    assert.deepEqual(await endpoint.get("/headers"), { headers: { "x-team": "blue" }, sensitive: ["Authorization"] });
    const sent = async () => {
      const { headers } = await deliver(customer, endpoint);
      return [headers.authorization, headers["x-api-key"], headers["x-team"], headers["x-old"]];
    };
    assert.deepEqual(await sent(), ["Bearer hidden", undefined, "blue", undefined]);
    await endpoint.ok("PUT", "/headers", { headers: { "x-old": "2" } });
    assert.deepEqual(await sent(), [undefined, undefined, undefined, "2"]);

    const ours = ["Host", "content-length", "Webhook-Id", "svix-id", "Svix-Signature", "hooksieve-test"];
    for (const wrong of [...ours.map((name) => ({ [name]: "1" })), { a: "b\r\nc: d" }, { "a b": "c" }]) {
      for (const method of ["PUT", "PATCH"]) {
        const answer = await endpoint.outcome(method, "/headers", { headers: wrong });
        assert.equal(answer, "422 body.headers", JSON.stringify(wrong));
      }
    }
  });

  test("keeps to its rate limit, or else to its application's of the moment", async (t) => {
    const { customer, endpoint: inheriting } = await setUp(t, { disabled: true });
    const own = await customer.addEndpoint(t, { disabled: true, throttleRate: 5 });
    await customer.ok("PATCH", "", { throttleRate: 10 });
    await customer.publishEach(6);
    const began = Date.now();
    for (const endpoint of [inheriting, own]) await endpoint.ok("PATCH", "", { disabled: false });
    // Arrivals can bunch up on a busy machine, but none can come before its time.
    const early = async ({ server }, gap) =>
      (await server.received(6)).filter(({ at }, n) => at - began < (n - 1) * gap);
    assert.deepEqual([await early(inheriting, 100), await early(own, 200)], [[], []]);
  });
});

describe("signatures", { concurrency: 4 }, () => {
  test("come as webhook-* and svix-* headers, under each endpoint's own secret", async (t) => {
    const { customer, endpoint } = await setUp(t);
    const other = await customer.addEndpoint(t);
    const request = await deliver(customer, endpoint);
    assert.deepEqual(
      [isSignedBy(await endpoint.secret(), request), isSignedBy(await other.secret(), request)],
      [true, false],
    );
    for (const name of ["id", "timestamp", "signature"])
      assert.equal(request.headers[`svix-${name}`], request.headers[`webhook-${name}`]);
    assert.equal(request.headers["content-type"], "application/json");
  });

  test("come as X-Webhook-Signature by choice, with both secrets during a rotation", async (t) => {
    const customer = await addCustomer(gateway);
    for (const fields of [{ format: "timestamped-hmac" }, { metadata: { "hooksieve.format": "timestamped-hmac" } }]) {
      const endpoint = await customer.addEndpoint(t, fields);
      const secrets = [await endpoint.secret(), (await endpoint.ok("POST", "/secret/rotate", {})).key];
      const { headers, body } = await deliver(customer, endpoint);
      const [time, ...signatures] = headers["x-webhook-signature"].split(",");
      const sign = (secret) =>
        `v1=${createHmac("sha256", secret)
          .update(`${time.slice(2)}.${body}`)
          .digest("hex")}`;
      assert.deepEqual(signatures.sort(), secrets.map(sign).sort());
      assert.deepEqual([headers["webhook-signature"], headers["svix-signature"]], [undefined, undefined]);
    }
  });

  test("of an old secret go on for its overlap, and a rotation whose answer was lost happens once", async (t) => {
    const { customer, endpoint } = await setUp(t);
    const secrets = [await endpoint.secret()];
    const signers = async () => {
      const request = await deliver(customer, endpoint);
      return secrets.map((secret) => isSignedBy(secret, request));
    };
    const rotate = async (...request) => (await endpoint.ok("POST", "/secret/rotate", ...request)).key;
    secrets.push(await rotate({ gracePeriodSeconds: 0 }));
    assert.deepEqual(await signers(), [false, true]);
    secrets.push(await rotate({}, keyed("rotate")));
    assert.deepEqual([await rotate({}, keyed("rotate")), await endpoint.secret()], [secrets[2], secrets[2]]);
    assert.deepEqual(await signers(), [false, true, true]);

    secrets.push(newSecret());
    assert.equal(await rotate({ key: secrets[3], gracePeriodSeconds: 1 }), secrets[3]);
    await until(async () => !(await signers())[2]);
    assert.equal((await signers())[3], true);
    const tooLong = await endpoint.outcome("POST", "/secret/rotate", { gracePeriodSeconds: 604_801 });
    assert.equal(tooLong, "422 body.gracePeriodSeconds");
  });
});

describe("attempts", { concurrency: 4 }, () => {
  test("are listed by message and by endpoint, with filters", async (t) => {
    const customer = await addCustomer(gateway);
    const good = await customer.addEndpoint(t, { uid: "good", handler: () => ({ status: 201, body: "thanks" }) });
    const bad = await customer.addEndpoint(t, { handler: () => ({ status: 500, body: "é".repeat(5000) }) });
    const mute = await customer.addEndpoint(t, { handler: (_, response) => (response.destroy(), "hang") });
    const moved = await customer.addEndpoint(t, {
      handler: () => ({ status: 307, headers: { location: `${good.server.url}/redirected` } }),
    });
    const message = await customer.publish({ n: 1 }, { eventId: "first", channels: ["red"], tags: ["vip"] });
    const attempts = await customer.attempts(message, 4);
    const at = ({ id }) => attempts.find(({ endpointId }) => endpointId === id);
    const expected = { msgId: message.id, url: good.server.url, response: "thanks", responseStatusCode: 201 };
    assert.partialDeepStrictEqual(at(good), { ...expected, status: SUCCESS, statusText: "success", triggerType: 0 });
    assert.partialDeepStrictEqual(at(bad), { status: FAIL, responseStatusCode: 500, response: "é".repeat(512) });
    assert.deepEqual([at(mute).responseStatusCode, at(mute).response.length > 0], [0, true]);
    assert.deepEqual([at(moved).status, at(moved).responseStatusCode, good.arrived.length], [FAIL, 307, 1]);
    for (const attempt of attempts) assert.deepEqual(await customer.get(`/msg/first/attempt/${attempt.id}`), attempt);

    const found = async (path) => idsOf(await customer.list(`/attempt/${path}`));
    assert.deepEqual(await found("msg/first?limit=1"), idsOf(attempts));
    for (const query of ["status=0", "status_code_class=200", "endpoint_id=good"])
      assert.deepEqual(await found(`msg/first?${query}`), [at(good).id], query);
    assert.deepEqual(await found("msg/first?status_code_class=0"), [at(mute).id]);

    const second = await customer.publish({ n: 2 }, { eventType: "other" });
    await customer.attempts(second, 4);
    for (const query of ["channel=red", "tag=vip", "event_types=thing.done"])
      assert.deepEqual(await found(`endpoint/good?${query}`), [at(good).id], query);
    const withMessages = await customer.list("/attempt/endpoint/good?with_msg=true&limit=1");
    assert.deepEqual(idsOf(withMessages.map(({ msg }) => msg)), [second.id, message.id]);
    assert.equal(await customer.outcome("GET", `/msg/${second.id}/attempt/${at(good).id}`), "404 not_found");

    const destinations = await customer.list("/msg/first/endpoint?limit=3");
    const states = Object.fromEntries(destinations.map(({ id, status, nextAttempt }) => [id, [status, !!nextAttempt]]));
    assert.deepEqual([destinations.length, states[good.id], states[bad.id]], [4, [SUCCESS, false], [SENDING, true]]);
  });

  test("follow SEND_RETRY until none is left, under one id, and can then be recovered", async (t) => {
    const customer = await addCustomer(await startSender({ vars: { SEND_RETRY: "0, 0" } }, t));
    const endpoint = await customer.addEndpoint(t, { handler: () => 500 });
    const messages = await customer.publishEach(2);
    await until(async () => (await endpoint.list(`/msg?status=${FAIL}`)).length === 2);
    assert.deepEqual(endpoint.arrived.sort(), idsOf([...messages, ...messages, ...messages]).sort());
    const paged = await customer.list(`/attempt/endpoint/${endpoint.id}?limit=2`);
    assert.equal(new Set(idsOf(paged)).size, 6);
    assert.equal((await customer.get(`/msg/${messages[0].id}`)).deliveryStatus, "fail");

    endpoint.server.handler = () => 200;
    await endpoint.ok("POST", "/recover", { since: LONG_AGO });
    await endpoint.counted({ success: 2, fail: 0 });
  });

  test("a resend goes at once to one endpoint, and once after a lost answer", async (t) => {
    const answers = [500];
    const { customer, endpoint } = await setUp(t, { uid: "main", handler: () => answers.shift() });
    const other = await customer.addEndpoint(t);
    const message = await customer.publish({}, { eventId: "order" });
    await customer.attempts(message, 2);
    const resend = (key) => customer.outcome("POST", "/msg/order/endpoint/main/resend", undefined, keyed(key));
    assert.equal(await resend("first"), "202");
    assert.partialDeepStrictEqual((await customer.attempts(message, 3))[0], { status: SUCCESS, triggerType: 1 });
    assert.deepEqual([await resend("first"), await resend("second")], ["202", "202"]);
    await gateway.idle(customer.object);
    assert.deepEqual([endpoint.arrived, other.arrived], [Array(3).fill(message.id), [message.id]]);
    await endpoint.counted({ success: 1, fail: 0, sending: 0 });
  });

  test("a recovery sends what failed at that endpoint in its range, and nothing a second time", async (t) => {
    const handler = ({ body }) => (JSON.parse(body).n === 2 ? 200 : 500);
    const { customer, endpoint } = await setUp(t, { handler });
    const other = await customer.addEndpoint(t, { handler });
    const messages = [];
    for (let n = 0; n < 5; n++) await customer.attempts((messages[n] = await customer.publish({ n })), 2);
    await endpoint.counted({ success: 1, fail: 4 });
    assert.partialDeepStrictEqual(await endpoint.get(`/stats?since=${messages[2].timestamp}`), { success: 1, fail: 2 });
    assert.deepEqual(idsOf(await customer.list("/msg?failing=true")), idsOf(messages.toSpliced(2, 1)).reverse());

    endpoint.server.handler = () => 200;
    const afterFourth = new Date(Date.parse(messages[3].timestamp) + 1);
    const { status, body } = await endpoint.api("POST", "/recover", {
      since: messages[1].timestamp,
      until: afterFourth,
    });
    assert.deepEqual([status, body.task, body.status], [202, "endpoint.recover", "running"]);
    await endpoint.counted({ success: 3, fail: 2 });
    assert.deepEqual(await statuses(endpoint), [SENDING, SUCCESS, SUCCESS, SUCCESS, SENDING]);
    assert.deepEqual(idsOf(await endpoint.list("/msg?failing=true")), [messages[4].id, messages[0].id]);

    await endpoint.ok("PATCH", "", { disabled: true });
    await times(2, () => endpoint.ok("POST", "/recover", { since: LONG_AGO }));
    await endpoint.ok("PATCH", "", { disabled: false });
    await endpoint.counted({ success: 5, fail: 0, sending: 0 });
    await gateway.alarmEnded(customer.object);
    assert.deepEqual([numbers(endpoint.server.requests.slice(5)).sort(), other.arrived.length], [[0, 1, 3, 4], 5]);
  });

  test("a test event is the catalogue's example, and goes to that endpoint alone", async (t) => {
    const schemas = { 2: { examples: [{ v: 2 }] }, 10: { examples: [{ v: 10 }, { v: 11 }] } };
    await v1.ok("POST", "/event-type", { name: "invoice.paid", description: "", schemas });
    const { customer, endpoint } = await setUp(t, { eventTypes: ["other"], channels: ["red"] });
    const other = await customer.addEndpoint(t);
    const sent = async (fields, headers) => {
      const message = await endpoint.ok("POST", "/send-example", { eventType: "invoice.paid", ...fields }, headers);
      await customer.attempts(message, 1);
      return endpoint.server.requests[endpoint.arrived.indexOf(message.id)];
    };
    const first = await sent({}, keyed("test"));
    assert.deepEqual([`${first.body}`, first.headers["hooksieve-test"]], ['{"v":10}', "true"]);
    assert.ok(isSignedBy(await endpoint.secret(), first));
    assert.equal(await sent({}, keyed("test")), first, "after a lost answer");
    assert.equal(`${(await sent({ exampleIndex: 1 })).body}`, '{"v":11}');
    assert.equal(`${(await sent({ payload: { own: true } })).body}`, '{"own":true}');
    await sent({ eventType: "svix.ping" });
    assert.equal(await endpoint.outcome("POST", "/send-example", { eventType: "unknown" }), "404 not_found");
    assert.deepEqual([(await customer.list("/msg")).length, other.arrived], [4, []]);
    assert.equal((await deliver(customer, other)).headers["hooksieve-test"], undefined);
  });
});

describe("expunging", { concurrency: 4 }, () => {
  test("a message wipes its payload and responses, and cancels what is unfinished", async (t) => {
    const { customer, endpoint: good } = await setUp(t, { handler: ({ body }) => ({ body }) });
    const bad = await customer.addEndpoint(t, { handler: ({ body }) => ({ status: 500, body }) });
    const parked = await customer.addEndpoint(t, { disabled: true });
    const payload = { note: "personal-data" };
    const message = await customer.publish(payload, { eventId: "order" }, keyed("key"));
    await customer.attempts(message, 2);
    assert.notDeepEqual(await tablesHolding(gateway, [customer.object], "personal-data"), []);
    for (const name of ["order", message.id])
      assert.equal(await customer.outcome("DELETE", `/msg/${name}/content`), "204");

    assert.partialDeepStrictEqual(await customer.get("/msg/order"), { id: message.id, payload: { expired: true } });
    assert.deepEqual(await tablesHolding(gateway, [customer.object, "control"], "personal-data"), []);
    assert.deepEqual(await Promise.all([good, bad, parked].map(statuses)), [[SUCCESS], [CANCELED], [CANCELED]]);
    assert.equal(await customer.outcome("POST", `/msg/order/endpoint/${good.id}/resend`), "410 erased");
    assert.equal((await customer.publish(payload, { eventId: "order" }, keyed("key"))).id, message.id);
    await bad.ok("POST", "/recover", { since: LONG_AGO });
    await parked.ok("PATCH", "", { disabled: false });
    await gateway.idle(customer.object);
    assert.deepEqual([good.arrived.length, bad.arrived.length, parked.arrived.length], [1, 1, 0]);
    await parked.counted({ canceled: 1, pending: 0 });
  });

  test("a message in flight keeps nothing of the answer that then comes", async (t) => {
    const answer = Promise.withResolvers();
    const { customer, endpoint } = await setUp(t, { handler: () => answer.promise });
    const message = await customer.publish({ note: "personal-data" });
    await endpoint.server.received(1);
    await customer.ok("DELETE", `/msg/${message.id}/content`);
    answer.resolve({ status: 500, body: "bad personal-data" });
    await gateway.idle(customer.object);
    assert.deepEqual(await tablesHolding(gateway, [customer.object], "personal-data"), []);
  });

  test("an attempt wipes its response alone", async (t) => {
    const answers = ["first-answer", "second-answer"];
    const { customer, endpoint } = await setUp(t, { handler: () => ({ status: 500, body: answers.shift() }) });
    const message = await customer.publish({ n: 1 });
    const [first] = await customer.attempts(message, 1);
    await customer.ok("POST", `/msg/${message.id}/endpoint/${endpoint.id}/resend`);
    await customer.attempts(message, 2);
    assert.equal(await customer.outcome("DELETE", `/msg/${message.id}/attempt/${first.id}/content`), "204");
    const [second, wiped] = await customer.attempts(message, 2);
    assert.deepEqual([second.response, wiped.id, wiped.responseStatusCode], ["second-answer", first.id, 500]);
    assert.deepEqual(await tablesHolding(gateway, [customer.object], "first-answer"), []);
    assert.deepEqual((await customer.get(`/msg/${message.id}`)).payload, { n: 1 });
  });
});
