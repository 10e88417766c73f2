import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { addCustomer } from "./customers.js";
import { SECRET, SOURCE, numbers, sendMany, setUp, takeTime, until } from "./harness.js";
import { ALL_NEW, ALL_OLD, OLD_CONFIG, prepareOldWorker, withOld } from "./versions.js";

const skip = prepareOldWorker();

const sources = { main: { ...SOURCE, shards: 3 }, other: SOURCE };
const range = (count) => Array.from({ length: count }, (_, n) => n);
const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");
const idsOf = (requests) => requests.map(({ headers }) => headers["webhook-id"]).sort();
const pending = async (gateway) => (await gateway.ok("GET", "/api/stats")).backlog.pending;

/** Each type of event has an endpoint of its name, and ends up in a state of its own. */
const KINDS = {
  delivered: { count: 12 },
  large: { count: 1, pad: "x".repeat(1.5 * 2 ** 20) },
  failed: { count: 6, endpoint: { retry: [0.1] } },
  parked: { count: 9, endpoint: { enabled: false } },
  waiting: { count: 6, endpoint: { retry: [3600] } },
  ordered: { count: 12, subjects: 3, endpoint: { retry: [3600], ordered: true } },
  replayed: { count: 30 },
  limited: { count: 30, source: "main", endpoint: { rateLimit: 10, sources: ["main"] } },
};

const eventsOf = (type) => {
  const { count, subjects = count, source, pad } = KINDS[type];
  return range(count).map((n) => ({
    source: source ?? (n % 3 === 2 ? "other" : "main"),
    id: `${type}_${n}`,
    payload: { type, n, data: { email_id: `${type}_${n % subjects}` }, note: "é", pad },
  }));
};

/** Sends the events of these types in turn, and gives each distinct answer. */
async function sendAll(gateway, types) {
  const answers = new Set();
  for (const { source, id, payload } of types.flatMap(eventsOf)) {
    answers.add(`${(await gateway.send(source, payload, { id })).bytes}`);
  }
  return [...answers].map((answer) => JSON.parse(answer));
}

/** Brings about every state of `KINDS`. The origin then answers nothing, so that none of them changes. */
async function fill(gateway, origin) {
  const secrets = {};
  for (const [name, { endpoint }] of Object.entries(KINDS)) {
    const settings = { url: `${origin.url}/${name}`, types: [name], timeout: 60, ...endpoint };
    secrets[name] = (await gateway.ok("PUT", `/api/endpoints/${name}`, settings)).secret;
  }
  origin.handler = ({ url }) => (["/failed", "/waiting", "/ordered"].includes(url) ? { status: 500, body: "no" } : 200);
  const types = Object.keys(KINDS).filter((type) => type !== "limited");
  assert.deepEqual(await sendAll(gateway, types), [{ accepted: 1, duplicates: 0 }]);
  await until(async () => {
    const { delivered, retried, failed } = (await gateway.ok("GET", "/api/stats")).totals;
    return delivered === 43 && retried === 15 && failed === 6;
  });

  origin.handler = () => "hang";
  assert.deepEqual(await sendAll(gateway, ["limited"]), [{ accepted: 1, duplicates: 0 }]);
  const { id } = await gateway.ok("POST", "/api/replays", { type: "replayed" });
  await until(async () => (await gateway.ok("GET", `/api/replays/${id}`)).status === "sending");
  return secrets;
}

/** All that the API tells of what is stored. */
async function contents(gateway) {
  const events = [];
  for (const { id } of await gateway.events()) {
    const { bytes } = await gateway.api("GET", `/api/events/${id}/body`);
    events.push({ ...(await gateway.ok("GET", `/api/events/${id}`)), body: digest(bytes) });
  }
  const { totals, backlog, endpoints: byEndpoint } = await gateway.ok("GET", "/api/stats");
  const [endpoints, replays] = [await gateway.ok("GET", "/api/endpoints"), await gateway.ok("GET", "/api/replays")];
  return { events, totals, backlog, byEndpoint, endpoints, replays };
}

/** The value without the fields that the old version's answer lacks. */
function asOld(value, old) {
  if (Array.isArray(value)) return value.map((item, index) => asOld(item, old?.[index]));
  if (!value || !old || typeof value !== "object") return value;
  return Object.fromEntries(Object.keys(old).map((key) => [key, asOld(value[key], old[key])]));
}

/** The old version estimates them from less than the new one records. The counts beside them must still agree. */
const withoutPercentiles = (value) =>
  JSON.parse(JSON.stringify(value, (key, part) => (/^p\d+Ms$/.test(key) ? undefined : part)));

/** Fills a gateway of one version, kills it, and has the other read and deliver it all. */
async function handOver(t, { from, to, endWaits }) {
  const { gateway, origin } = await setUp(t, { ...from, sources, endpoint: null });
  const secrets = await fill(gateway, origin);
  const before = await contents(gateway);
  assert.deepEqual([before.events.length, before.backlog], [106, { pending: 78, parked: 9 }]);

  await gateway.kill();
  await sleep(100);
  const compared = Promise.withResolvers();
  Object.assign(origin, { requests: [], handler: () => compared.promise });
  await gateway.start(to);
  const after = await contents(gateway);
  const [older, newer] = from === ALL_OLD ? [before, after] : [withoutPercentiles(after), before];
  assert.deepEqual(asOld(newer, older), older);
  assert.deepEqual(await sendAll(gateway, Object.keys(KINDS)), [{ accepted: 0, duplicates: 1 }]);

  // What was under way goes on by itself, and the rest still waits.
  compared.resolve();
  await until(async () => (await pending(gateway)) === 18);
  assert.deepEqual(new Set(origin.requests.map(({ url }) => url)), new Set(["/limited", "/replayed"]));
  const [replay] = (await gateway.ok("GET", "/api/replays")).data;
  assert.partialDeepStrictEqual(replay, { status: "done", events: 30, delivered: 30 });

  await gateway.ok("PATCH", "/api/endpoints/parked", { enabled: true });
  await endWaits(gateway, before.events);
  await gateway.ok("POST", "/api/replays", { status: "failed" });
  await gateway.ok("POST", `/api/events/${before.events.find(({ type }) => type === "large").id}/replay`);
  await until(async () => (await gateway.events("status=delivered")).length === 106);

  const sentTo = (type) => origin.requests.filter(({ url }) => url === `/${type}`);
  for (const type of Object.keys(KINDS)) {
    const owed = type === "delivered" ? [] : before.events.filter((event) => event.type === type);
    assert.deepEqual(idsOf(sentTo(type)), owed.map(({ id }) => id).sort(), type);
    for (const { body, headers } of sentTo(type)) {
      assert.equal(digest(body), digest(JSON.stringify(eventsOf(type)[JSON.parse(body).n].payload)));
      new Webhook(secrets[type]).verify(body, headers);
    }
  }
  const bySubject = (numbers) => numbers.toSorted((a, b) => (a % 3) - (b % 3));
  assert.deepEqual(bySubject(numbers(sentTo("ordered"))), bySubject(range(12)));
  const span = sentTo("limited").at(-1).at - sentTo("limited")[0].at;
  assert.ok(span > 1500, `30 events at 10 a second came within ${span} ms`);
}

/** The parts that run old code. Each mix takes over the storage of the one before. */
const MIXES = [
  ["worker", "control", "shards"],
  ["control", "shards"],
  ["worker", "shards"],
  ["shards"],
  ["worker", "control"],
  ["control"],
  ["worker"],
  ["main/1", "other/0"],
  ["couriers"],
  [],
];

describe("an upgrade", { skip, concurrency: 3 }, () => {
  test("goes through every mix of old and new parts", async (t) => {
    const { gateway, origin } = await setUp(t, { ...ALL_OLD, sources, endpoint: { timeout: 60 } });
    await gateway.ok("PUT", "/api/endpoints/off", { url: `${origin.url}/off`, enabled: false });
    const EVENTS = 60;
    let stored = 0;
    for (const [round, parts] of MIXES.entries()) {
      await t.test(`old: ${parts.join(", ") || "nothing"}`, async () => {
        await gateway.restart(withOld(...parts));
        origin.requests = [];
        // The origin answers once all are stored, so that every mix has a backlog.
        const acknowledged = Promise.withResolvers();
        origin.handler = () => acknowledged.promise.then(() => sleep(50));
        const type = `round${round}`;
        const changed = await gateway.ok("PATCH", "/api/endpoints/app", { url: `${origin.url}/${type}` });
        const { secret } = await gateway.ok("POST", "/api/endpoints/app/rotate");
        assert.equal(changed.warnings, undefined);

        const send = (n) => gateway.send(n % 2 ? "other" : "main", { type, n }, { id: `${type}_${n}` });
        const answers = await Promise.all([...range(EVENTS), ...range(EVENTS)].map(send));
        acknowledged.resolve();
        assert.deepEqual(new Set(answers.map(({ status }) => status)), new Set([200]));
        const total = (field) => answers.reduce((sum, { body }) => sum + body[field], 0);
        assert.deepEqual([total("accepted"), total("duplicates")], [EVENTS, EVENTS]);
        stored += EVENTS;

        await origin.received(EVENTS);
        await until(async () => (await pending(gateway)) === 0);
        const events = await gateway.events(`type=${type}`);
        assert.equal(events.length, EVENTS);
        assert.deepEqual(idsOf(origin.requests), events.map(({ id }) => id).sort());
        for (const { url, body, headers } of origin.requests) {
          assert.equal(url, `/${type}`);
          new Webhook(secret).verify(body, headers);
        }
        if (parts.includes("couriers")) assert.match(Object.keys(await gateway.objects()).join(), /~courier\//);

        const { totals, backlog } = await gateway.ok("GET", "/api/stats");
        assert.deepEqual([totals.accepted, totals.delivered, backlog.parked], [stored, stored, stored]);
        const { deliveries } = await gateway.ok("GET", `/api/events/${events[0].id}`);
        const states = deliveries.map(({ endpoint, status, attempts }) => `${endpoint} ${status} ${attempts.length}`);
        assert.deepEqual(states, ["app delivered 1", "off parked 0"]);
        assert.equal(JSON.parse(await gateway.ok("GET", `/api/events/${events[0].id}/body`)).type, type);
        assert.deepEqual(await gateway.ok("POST", "/api/replays/count", { type }), { count: EVENTS, exact: true });
        for (const list of ["endpoints", "sources", "replays", "alerts", "refusals", "messages", "suppressions"])
          assert.ok(Array.isArray((await gateway.ok("GET", `/api/${list}`)).data), list);
        assert.match(await gateway.ok("GET", "/api/metrics"), RegExp(`accepted_total.source="main". ${stored / 2}\n`));
        assert.equal((await gateway.ok("GET", "/health")).status, "ok");
      });
    }

    origin.handler = () => 200;
    await gateway.ok("PATCH", "/api/endpoints/off", { enabled: true });
    await until(async () => (await pending(gateway)) === 0);
    const parked = origin.requests.filter(({ url }) => url === "/off");
    assert.deepEqual(idsOf(parked), (await gateway.events()).map(({ id }) => id).sort());
    assert.equal(parked.length, MIXES.length * EVENTS);
  });

  test("finds the old version's storage whole, and delivers all that it owed", async (t) => {
    const endWaits = async (gateway) => {
      for (const name of ["waiting", "ordered"]) await gateway.ok("PATCH", `/api/endpoints/${name}`, { retry: [0] });
    };
    await handOver(t, { from: ALL_OLD, to: ALL_NEW, endWaits });
  });

  test("can be rolled back", async (t) => {
    // The old version keeps a delivery's wait when the schedule changes, so only a replay ends it.
    const endWaits = async (gateway, events) => {
      for (const { id, status, deliveries } of events) {
        const isWaiting = status === "pending" && deliveries[0].attempts.at(-1)?.status === 500;
        if (isWaiting) await gateway.ok("POST", `/api/events/${id}/replay`);
      }
    };
    await handOver(t, { from: ALL_NEW, to: ALL_OLD, endWaits });
  });

  test("leaves to new code what old code would get wrong", async (t) => {
    const { gateway, origin } = await setUp(t, { ...withOld("shards"), sources, endpoint: { enabled: false } });
    await sendMany(gateway, 6, (n) => ({ n, name: ["ada", "bob"][n % 2] }));
    const [{ id }] = await gateway.events();
    assert.equal((await gateway.api("GET", "/api/events?contains=ada")).status, 503);
    assert.equal((await gateway.api("POST", `/api/events/${id}/replay`, { force: true })).status, 503);
    assert.equal((await gateway.ok("POST", "/api/cancellations", { contains: "bob" })).status, "running");
    await gateway.ok("POST", "/api/replays", { contains: "ada", force: true });

    await gateway.restart(ALL_NEW);
    await until(async () => (await gateway.ok("GET", "/api/replays")).data[0].pending === 3);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    await until(async () => (await pending(gateway)) === 0);
    assert.deepEqual(numbers(origin.requests).sort(), [0, 0, 2, 2, 4, 4]);
    await gateway.restart(withOld("control"));
    assert.equal((await gateway.api("POST", "/api/replays", { contains: "ada" })).status, 503);
  });

  test("can be rolled back after a cancellation, an erasure and an alert that the old version does not know", async (t) => {
    const { gateway, origin } = await setUp(t, { ...ALL_NEW, sources, endpoint: { enabled: false } });
    await sendMany(gateway, 3, (n) => ({ n, name: ["ada", "bob", "cy"][n] }));
    await gateway.ok("POST", "/api/erasures", { contains: "ada" });
    await gateway.ok("POST", "/api/cancellations", { contains: "bob" });
    await gateway.send("other", {}, { headers: { "svix-signature": "v1,AAAA" } });
    await until(async () => (await gateway.ok("GET", "/api/alerts")).data.length === 1);
    await until(async () => (await gateway.events("status=cancelled")).length === 2);

    await gateway.restart(ALL_OLD);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    await gateway.settled("delivered");
    assert.deepEqual((await sendMany(gateway, 1))[0], { accepted: 0, duplicates: 1 });
    assert.deepEqual([numbers(origin.requests), (await gateway.events("status=failed")).length], [[2], 2]);
    await gateway.restart(ALL_NEW);
    assert.equal((await gateway.events("status=cancelled")).length, 2);
    assert.equal((await gateway.ok("GET", "/api/quarantine")).total, 1);

    // The old version takes an erased event for a failed one, and has nothing to send for it.
    await gateway.restart(ALL_OLD);
    await gateway.ok("POST", "/api/replays", { status: "failed" });
    await origin.received(2);
    await gateway.restart(ALL_NEW);
    await until(async () => (await gateway.events("status=delivered")).length === 2);
    await gateway.ok("POST", "/api/cancellations", {});
    await until(async () => (await pending(gateway)) === 0);
    assert.deepEqual(new Set(numbers(origin.requests)), new Set([2, 1]));
  });

  test("never lets old code send what a transform removes, and keeps stored sources through a rollback", async (t) => {
    const { gateway, origin } = await setUp(t, { ...withOld("shards"), endpoint: { transform: "{n}" } });
    await gateway.ok("PUT", "/api/sources/stored", { ...SOURCE, secret: SECRET });
    await gateway.send("main", { n: 0, email: "ada@example.com" });

    await gateway.restart(ALL_OLD);
    // This has old code write the registry and every assignment again, without what it does not know.
    await gateway.ok("PUT", "/api/endpoints/other", { url: origin.url, types: ["none"] });
    await gateway.send("main", { n: 1, email: "ada@example.com" });
    assert.equal((await gateway.events("status=parked")).length, 2);

    await gateway.restart(ALL_NEW);
    await gateway.send("stored", { n: 2, email: "ada@example.com" });
    const bodies = (await origin.received(3)).map(({ body }) => String(body));
    assert.deepEqual(bodies.sort(), ['{"n":0}', '{"n":1}', '{"n":2}']);
  });

  test("keeps customers' messages through a rollback, in which old code sends none of them", async (t) => {
    const sending = (options) => ({ ...options, vars: { ...options.vars, ALLOW_PRIVATE_URLS: true } });
    const { gateway, origin } = await setUp(t, sending(ALL_NEW));
    const customer = await addCustomer(gateway);
    const { server } = await customer.addEndpoint(t, { handler: () => "hang" });
    const { id } = await customer.publish();
    await server.received(1);

    await gateway.restart(sending(withOld("shards", "control")));
    server.handler = () => 200;
    assert.equal((await customer.offer()).status, 503);
    await gateway.restart(sending(ALL_OLD));
    await gateway.send("main", { n: 0 });
    await origin.received(1);
    await until(async () => (await gateway.objects())[customer.object]?.alarms > 0);
    assert.equal(server.requests.length, 1);

    await gateway.restart(sending(ALL_NEW));
    const [, { headers }] = await server.received(2);
    assert.deepEqual([headers["webhook-id"], headers["svix-id"]], [id, id]);
    assert.equal((await customer.list("/msg")).length, 1);
  });

  test("brings into force a concurrency that was set while the shards were old", async (t) => {
    const options = { ...withOld("shards"), sources, endpoint: { timeout: 60 }, handler: () => "hang" };
    const { gateway, origin } = await setUp(t, options);
    await sendMany(gateway, 60);
    await gateway.ok("PATCH", "/api/endpoints/app", { concurrency: 4 });

    await gateway.kill();
    await sleep(100);
    origin.requests = [];
    const seen = takeTime(origin, 100);
    // No endpoint is changed after this, since that would send the shards their settings again.
    await gateway.start(ALL_NEW);
    await until(async () => (await pending(gateway)) === 0);
    assert.equal(new Set(numbers(origin.requests)).size, 60);
    assert.ok(seen.mostOpen <= 4, `${seen.mostOpen} at once`);
  });

  test("needs no change to wrangler.toml, even to send more than six at once", async (t) => {
    const options = { assets: true, config: OLD_CONFIG, secrets: { RASKET_WEBHOOK_SECRET: SECRET } };
    const { gateway, origin } = await setUp(t, { ...options, endpoint: { enabled: false } });
    for (const n of range(60)) assert.equal((await gateway.send("email", { n })).status, 200);
    const seen = takeTime(origin, 500);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    await until(async () => (await gateway.events("status=delivered")).length === 60);
    assert.ok(seen.mostOpen > 6, `${seen.mostOpen} at once`);
    assert.equal((await gateway.ok("GET", "/health")).status, "ok");
  });
});
