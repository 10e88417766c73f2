// What holds for each customer whatever the others do, what an application costs, and what the operator is told.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { LONG_AGO, addCustomer, idsOf, keyed, newUid, outcome, range, startSender, times } from "./customers.js";
import { numbers, startOrigin, until } from "./harness.js";

const [HOUR, DAY] = [3_600_000, 86_400_000];

const callsTo = async (gateway, object) => (await gateway.objects())[object]?.calls ?? 0;
const alerts = async (gateway) => (await gateway.ok("GET", "/api/alerts")).data;
const overview = async (gateway, query) => (await gateway.ok("GET", `/api/applications?${query}`)).data;

/** Waits until the operator's list says this of a customer. */
const listedAs = (gateway, { id }, check) => until(async () => (await overview(gateway, `search=${id}`)).find(check));

/** Runs the cron as if this much more time had passed since its visits were planned. */
async function cronAfter(gateway, ms) {
  const sql = `UPDATE applications SET due_at = due_at - ${ms},
    record = json_set(record, '$.visitAt', json_extract(record, '$.visitAt') - ${ms})`;
  await gateway.probe("control", { sql });
  await gateway.probe("cron");
}

/** A gateway whose alerts go to a server of their own. */
async function startWithAlerts(t, vars) {
  const chat = await startOrigin();
  t.after(chat.stop);
  const gateway = await startSender({ vars: { ALERT_URL: chat.url, ...vars } }, t);
  const said = () =>
    chat.requests.map(({ body }) => JSON.parse(body)).map(({ text, alert }) => `${text.split(":")[0]} ${alert.kind}`);
  return { gateway, chat, said };
}

describe("each customer", { concurrency: 3 }, () => {
  test("is published to without the control object, also while that fails, and costs nothing when idle", async (t) => {
    const gateway = await startSender({}, t);
    const [customer, untouched, unused] = await times(3, () => addCustomer(gateway));
    const [endpoint, other] = [await customer.addEndpoint(t), await untouched.addEndpoint(t)];
    await unused.addEndpoint(t);
    await customer.publish();
    await gateway.idle(customer.object);
    const before = await callsTo(gateway, "control");
    await customer.publishEach(10, (n) => ({ eventId: `event-${n}`, application: { name: "A", uid: customer.uid } }));
    await endpoint.server.received(11);
    await gateway.idle(customer.object);
    assert.equal(await callsTo(gateway, "control"), before);

    const objects = () =>
      gateway.objects().then((all) => [customer, untouched, unused].map(({ object }) => all[object]));
    const idle = await objects();
    await cronAfter(gateway, 30 * DAY);
    assert.deepEqual(await objects(), idle);

    // A new isolate has looked nothing up, and this application has yet to report its first message.
    await gateway.restart();
    await gateway.probe("control", { failing: "." });
    assert.equal((await gateway.api("POST", "/api/v1/app", { name: "New" })).status, 503);
    await Promise.all([customer.publish(), untouched.publish()]);
    await Promise.all([endpoint.server.received(12), other.server.received(1)]);
    await gateway.probe("control", { failing: null });
    await gateway.idle(untouched.object);
    assert.ok((await gateway.objects())[untouched.object].alarms < 10, "the alarm did not spin");

    const counts = await Promise.all([untouched, unused].map(({ object }) => callsTo(gateway, object)));
    await cronAfter(gateway, 37 * DAY);
    assert.ok((await callsTo(gateway, untouched.object)) > counts[0], "its report was not lost");
    assert.equal(await callsTo(gateway, unused.object), counts[1]);
  });

  test("can be published to under a named token while the control object fails, unless it was revoked", async (t) => {
    const gateway = await startSender({}, t);
    const customer = await addCustomer(gateway);
    const [kept, revoked] = await times(2, async (n) => {
      const { token } = await gateway.ok("POST", "/api/tokens", { name: `sender-${n}`, scopes: ["send"] });
      return customer.with(token);
    });
    await Promise.all([kept.publish(), revoked.publish()]);
    await gateway.ok("DELETE", "/api/tokens/sender-1");
    await kept.publish();
    await gateway.probe("control", { failing: "." });
    await until(async () => (await kept.api("GET")).status === 503);
    await kept.publish();
    assert.notEqual((await revoked.offer()).status, 202);
  });

  test("cannot fill their storage with the answers that their keys keep", async (t) => {
    const customer = await addCustomer(await startSender({ vars: { STORAGE_LIMIT_MB: 1 } }, t));
    const portal = customer.with(await customer.portalToken());
    const eventTypes = range(60).map((n) => `${n}`.padEnd(250, "x"));
    for (const n of range(40)) {
      const { id } = await portal.ok("POST", "/endpoint", { url: customer.gateway.url, eventTypes }, keyed(`key-${n}`));
      await portal.ok("DELETE", `/endpoint/${id}`);
    }
    // A new start measures the storage afresh.
    await customer.gateway.restart();
    await customer.publish();
  });

  test("is spared another's hanging server and full storage, as is ingest", async (t) => {
    const { gateway, chat, said } = await startWithAlerts(t, { STORAGE_LIMIT_MB: 1 });
    const [stuck, full, healthy] = await times(3, () => addCustomer(gateway));
    const hanging = await stuck.addEndpoint(t, { handler: () => "hang" });
    const parked = await full.addEndpoint(t, { disabled: true });
    const endpoint = await healthy.addEndpoint(t);
    const large = (n) => full.offer({ n, pad: "x".repeat(80_000) }, {}, keyed(`key-${n}`));
    const answers = await times(16, large);
    assert.deepEqual(new Set(answers.map(outcome)), new Set(["202", "503 storage_full"]));
    const stored = answers.filter(({ status }) => status === 202).map(({ body }) => body);
    assert.equal((await large(stored[0].payload.n)).body.id, stored[0].id, "a copy is still known");

    await times(25, () => stuck.publish());
    await hanging.server.received(20);
    await healthy.publishEach(5);
    await endpoint.server.received(5);
    assert.equal((await gateway.send("main", {})).body.accepted, 1);
    assert.deepEqual(await stuck.list(`/attempt/endpoint/${hanging.id}`), [], "before any has timed out");

    await listedAs(gateway, full, ({ storageShort }) => storageShort);
    await chat.received(1);
    assert.deepEqual([said(), (await alerts(gateway))[0].subject], [["hooksieve alert customer_storage"], full.uid]);
    await parked.ok("PATCH", "", { disabled: false });
    await parked.counted({ success: stored.length });
    assert.deepEqual(parked.arrived.sort(), idsOf(stored).sort());
    await full.ok("DELETE");
    await until(async () => (await alerts(gateway)).every(({ resolvedAt }) => resolvedAt));
  });

  test("who is idle has their messages expire, with their eventIds, but not those that are owed", async (t) => {
    const gateway = await startSender({}, t);
    const customer = await addCustomer(gateway);
    await customer.addEndpoint(t, { eventTypes: ["sent"] });
    const parked = await customer.addEndpoint(t, { eventTypes: ["parked"], disabled: true });
    await customer.publish({}, { eventType: "sent", eventId: "order" }, keyed("key"));
    const owed = await customer.publish({}, { eventType: "parked" });
    await gateway.idle(customer.object);
    // A shorter retention must also reach one whose visit was planned under the longer.
    await gateway.restart({ vars: { ALLOW_PRIVATE_URLS: true, RETENTION_DAYS: 500 / DAY } });
    const expireTo = (count) =>
      until(async () => (await gateway.probe("cron"), (await customer.list("/msg")).length === count), 30_000);
    await expireTo(1);
    assert.deepEqual(idsOf(await customer.list("/msg")), [owed.id]);
    await parked.ok("PATCH", "", { disabled: false });
    await parked.server.received(1);
    await expireTo(0);

    await gateway.idle(customer.object);
    await cronAfter(gateway, 2 * DAY);
    const calls = await callsTo(gateway, customer.object);
    await cronAfter(gateway, 400 * DAY);
    assert.equal(await callsTo(gateway, customer.object), calls, "an empty application is left alone");
    await customer.publish({}, { eventType: "sent", eventId: "order" });
    await expireTo(0);
  });

  test("who is failing is listed without an alert, and the cron restores their lost alarm", async (t) => {
    const { gateway, said } = await startWithAlerts(t, { SEND_RETRY: Array(50).fill(1.3) });
    const [failing, hiccup, gone] = await times(3, (n) => addCustomer(gateway, { name: `Name_${n} 100%` }));
    const answers = [500];
    const endpoints = [
      await failing.addEndpoint(t, { handler: () => 500 }),
      await hiccup.addEndpoint(t, { handler: () => answers.shift() }),
      await gone.addEndpoint(t, { handler: () => 410 }),
    ];
    await Promise.all([failing, hiccup, gone].map((customer) => customer.publish()));
    const listed = await listedAs(gateway, failing, ({ failingEndpoints }) => failingEndpoints === 1);
    assert.equal(listed.failingSince, (await endpoints[0].get()).failingSince);
    await endpoints[1].counted({ success: 1 });
    assert.partialDeepStrictEqual(await endpoints[2].get(), { disabled: true, switchedOff: { reason: "gone" } });
    assert.deepEqual(idsOf(await overview(gateway, "failing=true")).sort(), [failing.id, gone.id].sort());

    await gateway.probe(failing.object, { isDeaf: true });
    await gateway.idle(failing.object);
    endpoints[0].server.handler = () => 200;
    assert.equal((await gateway.probe(failing.object, { isDeaf: false })).alarm, null);
    await cronAfter(gateway, HOUR);
    await listedAs(gateway, failing, ({ failingEndpoints, failingSince }) => !failingEndpoints && !failingSince);
    await endpoints[0].counted({ success: 1 });
    await endpoints[2].ok("DELETE");
    await until(async () => (await overview(gateway, "failing=true")).length === 0);
    assert.deepEqual([await alerts(gateway), said()], [[], []]);

    const found = async (search) => idsOf(await overview(gateway, `search=${encodeURIComponent(search)}`));
    assert.deepEqual(
      [await found("name_1"), await found(gone.uid.slice(9)), await found("N%1")],
      [[hiccup.id], [gone.id], []],
    );
    const first = await gateway.ok("GET", "/api/applications?limit=2");
    const second = await gateway.ok("GET", `/api/applications?limit=2&since=${first.next}`);
    assert.deepEqual([idsOf([...first.data, ...second.data]), second.next], [await found("100%"), null]);
  });

  test("whose endpoints keep failing has them switched off, with one alert, and loses nothing", async (t) => {
    const vars = { SWITCH_OFF_AFTER_DAYS: 1000 / DAY, SEND_RETRY: Array(50).fill(0.4) };
    const { gateway, chat, said } = await startWithAlerts(t, vars);
    const customer = await addCustomer(gateway);
    const dead = await times(2, () => customer.addEndpoint(t, { handler: () => 500 }));
    const healthy = await customer.addEndpoint(t);
    await customer.publish({ n: 0 });
    await listedAs(gateway, customer, ({ switchedOffEndpoints }) => switchedOffEndpoints === 2);
    await chat.received(1);
    await gateway.idle(customer.object);
    const tried = dead.map(({ arrived }) => arrived.length);

    await gateway.restart();
    await customer.publish({ n: 1 });
    await healthy.counted({ success: 2 });
    await cronAfter(gateway, DAY);
    await gateway.idle(customer.object);
    assert.deepEqual(
      dead.map(({ arrived }) => arrived.length),
      tried,
    );
    const off = { disabled: true, switchedOff: { reason: "failing" }, backlog: 2 };
    assert.partialDeepStrictEqual(await dead[0].ok("PATCH", "", { description: "Another change" }), off);
    assert.deepEqual(
      (await alerts(gateway)).map(({ subject }) => subject),
      [customer.uid],
    );

    // Its first attempts fail again, which starts a new count and does not switch it off at once.
    const token = await customer.portalToken();
    for (const [index, endpoint] of dead.entries()) {
      const answers = [500];
      endpoint.server.handler = () => answers.shift();
      assert.equal((await endpoint.with(token).ok("PATCH", "", { disabled: false })).switchedOff, null);
      await endpoint.counted({ success: 2 });
      assert.deepEqual(new Set(numbers(endpoint.server.requests.slice(tried[index]))), new Set([0, 1]));
    }
    await chat.received(2);
    assert.deepEqual(said(), ["hooksieve alert customer_switched_off", "hooksieve recovered customer_switched_off"]);

    dead[0].server.handler = () => 500;
    await customer.publish();
    await chat.received(3);
    assert.equal(said()[2], "hooksieve alert customer_switched_off");
  });

  test("is kept apart from what the gateway receives, both ways", async (t) => {
    const gateway = await startSender({}, t);
    const own = await startOrigin();
    t.after(own.stop);
    await gateway.ok("PUT", "/api/endpoints/app", { url: own.url });
    const customer = await addCustomer(gateway, { uid: "main" });
    const endpoint = await customer.addEndpoint(t, { uid: "app" });
    const message = await customer.publish({ n: 1 }, { eventType: "published" });
    await gateway.send("main", { n: 2, type: "received" });
    const event = await gateway.settled("delivered");
    await gateway.ok("POST", "/api/replays", {});
    await endpoint.ok("POST", "/recover", { since: LONG_AGO });
    await gateway.probe("cron");
    await own.received(2);
    await gateway.idle(customer.object);
    assert.deepEqual([numbers(own.requests), numbers(endpoint.server.requests)], [[2, 2], [1]]);

    assert.deepEqual([idsOf(await gateway.events()), idsOf(await customer.list("/msg"))], [[event.id], [message.id]]);
    assert.equal(await customer.outcome("GET", `/msg/${event.id}`), "404 not_found");
    assert.equal((await gateway.api("GET", `/api/events/${message.id}`)).status, 404);
    for (const path of ["stats", "metrics", "sources", "endpoints", "event-types"])
      assert.doesNotMatch(`${(await gateway.api("GET", `/api/${path}`)).bytes}`, /~app|published|ep_/, path);

    // Nor does an application's object answer to its name as a source.
    const source = encodeURIComponent(`~app/${customer.id}`);
    assert.deepEqual(await gateway.events(`source=${source}`), []);
    assert.equal((await gateway.send(source, {})).status, 404);
    await gateway.ok("POST", "/api/erasures", { contains: '"n"' });
    assert.deepEqual((await customer.get(`/msg/${message.id}`)).payload, { n: 1 });
  });

  test("has a change that failed midway completed by the next request, or by the cron", async (t) => {
    const gateway = await startSender({}, t);
    const customer = await addCustomer(gateway);
    const token = await customer.portalToken();
    const message = await customer.publish();
    const uid = newUid();
    await gateway.probe(customer.object, { failing: "INTO meta" });
    assert.equal((await customer.api("PATCH", "", { uid })).status, 503);
    await gateway.probe(customer.object, { failing: null });
    await gateway.ok("PATCH", `/api/v1/app/${customer.id}`, { uid });
    assert.equal((await gateway.ok("GET", `/api/v1/app/${uid}/msg/${message.id}`)).id, message.id);
    assert.equal(outcome(await customer.offer()), "404 not_found");

    await gateway.probe(customer.object, { failing: "INTO meta|DELETE" });
    assert.equal((await gateway.api("DELETE", `/api/v1/app/${uid}`)).status, 503);
    await gateway.probe(customer.object, { failing: null });
    await cronAfter(gateway, HOUR);
    assert.equal(
      (await gateway.api("POST", `/api/v1/app/${customer.id}/msg`, { eventType: "a", payload: {} })).status,
      404,
    );
    assert.equal(
      (await gateway.api("GET", "/portal/session", undefined, { authorization: `Bearer ${token}` })).status,
      401,
    );
    assert.deepEqual(await (await addCustomer(gateway, { uid })).list("/msg"), []);
  });
});
