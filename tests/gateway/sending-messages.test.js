// Publishing: a payload's bytes, acting once, and paging through what was published.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  addCustomer,
  idsOf,
  isSignedBy,
  keyed,
  outcome,
  range,
  startSender,
  times,
  withIterator,
} from "./customers.js";
import { until } from "./harness.js";

const gateway = await startSender({ vars: { SEND_RETRY: [3600] } });

/**
 * Follows `prevIterator` until nothing is newer.
 * @returns The messages, oldest first, and the iterator to poll with next.
 */
async function catchUp(customer, path, iterator) {
  const messages = [];
  for (let pages = 0; pages < 500; pages++) {
    const page = await customer.get(iterator ? withIterator(path, iterator) : path);
    messages.push(...page.data.toReversed());
    if (page.done && page.data.length === 0) return { messages, iterator: page.prevIterator };
    iterator = page.prevIterator;
  }
  assert.fail(`${path} never ends`);
}

describe("a payload", { concurrency: 3 }, () => {
  test("is delivered and shown with the bytes that it came with", async (t) => {
    const customer = await addCustomer(gateway);
    const endpoint = await customer.addEndpoint(t);
    const secret = await endpoint.secret();
    const payloads = [
      '{"id":12345678901234567890123,"price":1.10,"tiny":1E-400,"huge":1e400,"zero":-0}',
      '{"z":1,"a":2,"10":3,"2":4,"a":5}',
      '{"text":"é é 😀 \u2028","escaped":"\\u00e9\\ud83d\\ude00\\/\\u0000","lone":"\\ud800"}',
      '{\n  "payload" : { "eventType": "}\\"" }\t}',
      `{"deep":${"[".repeat(500)}${"]".repeat(500)}}`,
      "{}",
    ];
    for (const [n, payload] of payloads.entries()) {
      const answer = await customer.api("POST", "/msg", `{ "payload": ${payload} , "eventType": "a" }`);
      assert.equal(answer.status, 202, payload);
      const request = (await endpoint.server.received(n + 1))[n];
      assert.deepEqual([`${request.body}`, request.headers["webhook-id"]], [payload, answer.body.id]);
      assert.ok(isSignedBy(secret, request));
      for (const shown of [
        answer,
        await customer.api("GET", `/msg/${answer.body.id}`),
        await customer.api("GET", "/msg"),
      ])
        assert.ok(shown.bytes.includes(payload), `${shown.bytes}`);
    }
    const [brief] = await customer.list("/msg?with_content=false");
    assert.deepEqual(brief.payload, {});
  });

  test("can be raw text with a content type of its own, which never breaks a list", async (t) => {
    const customer = await addCustomer(gateway);
    const endpoint = await customer.addEndpoint(t);
    const raws = ["<a>é\r\n</a>", '1},"injected":{', "[1, 2]"];
    for (const [n, rawPayload] of raws.entries()) {
      await customer.publish({}, { transformationsParams: { rawPayload, headers: { "Content-Type": "text/xml" } } });
      const request = (await endpoint.server.received(n + 1))[n];
      assert.deepEqual([`${request.body}`, request.headers["content-type"]], [rawPayload, "text/xml"]);
      assert.ok(isSignedBy(await endpoint.secret(), request));
    }
    const listed = await customer.list("/msg");
    assert.deepEqual([listed.length, listed.some((message) => "injected" in message)], [3, false]);
  });

  test("over 256 KiB arrives whole, also through couriers, and makes for short pages", async (t) => {
    const customer = await addCustomer(gateway);
    const answer = Promise.withResolvers();
    const endpoint = await customer.addEndpoint(t, { disabled: true, handler: () => answer.promise });
    const payload = (n) => ({ n, pad: "é".repeat(n ? 200_000 : 500_000) });
    const messages = [];
    for (const n of range(11)) messages.push(await customer.publish(payload(n)));
    assert.equal(outcome(await customer.offer({ pad: "x".repeat(1_120_000) })), "413 body_too_large");
    await endpoint.ok("PATCH", "", { disabled: false });
    // An object makes four requests at once, so the rest are couriers'.
    await endpoint.server.received(11);
    answer.resolve();
    await endpoint.counted({ success: 11 });
    const secret = await endpoint.secret();
    for (const [n, { id }] of messages.entries()) {
      const request = endpoint.server.requests[endpoint.arrived.indexOf(id)];
      assert.ok(`${request.body}` === JSON.stringify(payload(n)) && isSignedBy(secret, request), `message ${n}`);
      assert.equal(request.headers["svix-id"], id);
    }

    const pages = await customer.pages("/msg");
    assert.ok(pages.length > 1);
    assert.deepEqual(idsOf(pages.flatMap(({ data }) => data)), idsOf(messages).reverse());
    const missed = await catchUp(customer, "/msg?after=2020-01-01T00:00:00Z");
    assert.deepEqual(new Set(idsOf(missed.messages)), new Set(idsOf(messages)));
  });
});

describe("publishing once", { concurrency: 3 }, () => {
  test("holds for each mix of Idempotency-Key and eventId", async (t) => {
    const customer = await addCustomer(gateway);
    const endpoint = await customer.addEndpoint(t);
    const published = [];
    // Each step gives a key and an eventId. It makes a new message, repeats the nth, or is refused.
    const steps = [
      [null, null, "new"],
      [null, null, "new"],
      ["k1", null, "new"],
      ["k1", null, 2],
      ["k1", "unused", 2],
      [null, "e1", "new"],
      [null, "e1", "409 conflict"],
      ["k2", "e1", "409 conflict"],
      ["k2", "e2", "new"],
      ["k2", "e2", 4],
      ["k2", "e1", 4],
      ["k2", null, 4],
      ["k3", "e2", "409 conflict"],
      [null, "e2", "409 conflict"],
      ["same", "same", "new"],
      ["same", "same", 5],
      ["same", null, 5],
      [null, "same", "409 conflict"],
      ["e1", null, "new"],
      [null, "k1", "new"],
      [null, "unused", "new"],
      ["auto_0b0e6f0e-8d0c-4c0a-9d53-2f1f6f6f0001", "e3", "new"],
      ["auto_0b0e6f0e-8d0c-4c0a-9d53-2f1f6f6f0001", "e3", 9],
      ["auto_0b0e6f0e-8d0c-4c0a-9d53-2f1f6f6f0002", "e3", "409 conflict"],
    ];
    for (const [step, [key, eventId, expected]] of steps.entries()) {
      const answer = await customer.offer({ step }, { eventId }, key ? keyed(key) : {});
      const label = `step ${step}: ${key} and ${eventId}`;
      if (expected === "new") {
        assert.deepEqual([answer.status, answer.body.payload, answer.body.eventId], [202, { step }, eventId], label);
        published.push(answer.body);
      } else if (typeof expected === "number") assert.deepEqual(answer.body, published[expected], label);
      else assert.equal(outcome(answer), expected, label);
    }
    await gateway.idle(customer.object);
    assert.deepEqual(endpoint.arrived.sort(), idsOf(published).sort());
    for (const { id, eventId } of published) assert.equal((await customer.get(`/msg/${eventId ?? id}`)).id, id);
  });

  test("holds for requests at the same moment, by id and by uid", async () => {
    const customer = await addCustomer(gateway);
    const byId = Object.assign(customer.with(gateway.token), { path: `/app/${customer.id}` });
    const race = (offer) => times(8, (n) => offer(n % 2 ? customer : byId, n));
    const [byKey, byBoth, byEventId] = await Promise.all([
      race((caller, n) => caller.publish({ n }, {}, keyed("key"))),
      race((caller, n) => caller.publish({ n }, { eventId: "both" }, keyed("other-key"))),
      race((caller, n) => caller.offer({ n }, { eventId: "event" }, keyed(`key-${n}`))),
    ]);
    for (const answers of [byKey, byBoth]) assert.deepEqual(answers, Array(8).fill(answers[0]));
    assert.deepEqual(byEventId.map(outcome).sort(), ["202", ...Array(7).fill("409 conflict")]);
    assert.equal((await customer.list("/msg")).length, 3);
  });

  test("is each application's own affair, and no two messages share an id", async () => {
    const customers = await times(8, () => addCustomer(gateway));
    // On Cloudflare the clock stands still, so many applications store a message at one instant.
    await gateway.probe("isolate", { isClockStill: true });
    const publishing = times(8, (n) => customers[n].publish({ n }, { eventId: "event" }, keyed("key")));
    const messages = await publishing.finally(() => gateway.probe("isolate", { isClockStill: false }));
    assert.equal(new Set(idsOf(messages)).size, 8);
    for (const [n, { id, payload }] of messages.entries()) {
      assert.match(id, /^msg_[A-Za-z0-9]{27}$/);
      assert.deepEqual(payload, { n });
      assert.equal(await customers[(n + 1) % 8].outcome("GET", `/msg/${id}`), "404 not_found");
    }
  });

  test("keeps no key of a write that failed", async () => {
    const customer = await addCustomer(gateway);
    await customer.publish();
    // A payload over 1 MiB takes a second statement.
    for (const [failing, size] of Object.entries({ "INTO events": 1, "INTO pieces": 1_050_000 })) {
      const offer = () => customer.offer({ pad: "x".repeat(size) }, { eventId: `event-${size}` }, keyed(failing));
      await gateway.probe(customer.object, { failing });
      assert.equal((await offer()).status, 503, failing);
      await gateway.probe(customer.object, { failing: null });
      assert.equal((await offer()).status, 202, failing);
    }
    assert.equal((await customer.list("/msg?with_content=false")).length, 3);
  });
});

describe("paging", { concurrency: 3 }, () => {
  test("has no gap or repeat either way while messages arrive", async () => {
    const customer = await addCustomer(gateway);
    const start = (await customer.get("/msg")).prevIterator;
    const earlier = await customer.publishEach(12);
    const first = await customer.get("/msg?limit=5");

    let isPublishing = true;
    const publishing = times(4, () => customer.publishEach(15)).finally(() => (isPublishing = false));
    const older = [...first.data];
    for (let page = first; !page.done; older.push(...page.data))
      page = await customer.get(withIterator("/msg?limit=5", page.iterator));
    assert.deepEqual(idsOf(older), idsOf(earlier).reverse());

    const polled = [];
    for (let [iterator, isLast] = [first.prevIterator, false]; !isLast;) {
      isLast = !isPublishing;
      const news = await catchUp(customer, "/msg?limit=7", iterator);
      polled.push(...news.messages);
      iterator = news.iterator;
    }
    assert.deepEqual(idsOf(polled).sort(), idsOf((await publishing).flat()).sort());
    const all = idsOf([...earlier, ...polled]);
    assert.deepEqual(idsOf(await customer.list("/msg")).reverse(), all);
    assert.deepEqual(idsOf((await catchUp(customer, "/msg?limit=9", start)).messages), all, "from the empty list");
  });

  test("keeps to its filters either way, for the application and for an endpoint", async (t) => {
    const customer = await addCustomer(gateway);
    const endpoint = await customer.addEndpoint(t, { disabled: true });
    const fields = (n) => ({
      eventType: ["a", "a.b", "c"][n % 3],
      channels: n % 2 ? ["red", "blue"] : ["reddish"],
      tags: n % 4 ? null : ["vip"],
    });
    const messages = await customer.publishEach(13, fields);
    const time = (n) => encodeURIComponent(messages[n].timestamp);
    const filters = {
      "event_types=a": (n) => n % 3 === 0,
      "event_types=a&event_types=c": (n) => n % 3 !== 1,
      "event_types=a.b,c": (n) => n % 3 !== 0,
      "channel=red": (n) => n % 2 === 1,
      "tag=vip&event_types=a": (n) => n % 12 === 0,
      "channel=none": () => false,
      [`after=${time(3)}`]: (n) => n > 3,
      [`before=${time(9)}`]: (n) => n < 9,
      [`after=${time(2)}&before=${time(11)}&channel=blue`]: (n) => n > 2 && n < 11 && n % 2 === 1,
    };
    for (const list of [customer, endpoint]) {
      for (const [query, matches] of Object.entries(filters)) {
        const [path, expected] = [`/msg?limit=2&${query}`, idsOf(messages.filter((_, n) => matches(n)))];
        const pages = await list.pages(path);
        assert.deepEqual(idsOf(pages.flatMap(({ data }) => data)).reverse(), expected, query);
        const newer = await catchUp(list, path, pages.at(-1).prevIterator);
        assert.deepEqual(idsOf([...pages.at(-1).data.toReversed(), ...newer.messages]), expected, `back by ${query}`);
      }
      const missed = await catchUp(list, `/msg?limit=2&after=${time(3)}`);
      assert.deepEqual(new Set(idsOf(missed.messages)), new Set(idsOf(messages.slice(4))));
    }
  });

  test("counts only the newest 20,000 messages in statistics, and says so", async (t) => {
    const customer = await addCustomer(gateway);
    const endpoint = await customer.addEndpoint(t, { disabled: true });
    await customer.publish();
    await customer.copyLatest(20_001);
    assert.partialDeepStrictEqual(await endpoint.get("/stats"), { pending: 20_000, exact: false });
  });

  test("goes on through pages that a rare filter leaves empty, each for bounded work", async () => {
    const customer = await addCustomer(gateway);
    const start = (await customer.get("/msg")).prevIterator;
    const oldest = await customer.publish({}, { channels: ["rare"] });
    await customer.publish();
    await customer.copyLatest(4500);
    const newest = await customer.publish({}, { channels: ["rare"] });

    const pages = await customer.pages("/msg?channel=rare");
    assert.deepEqual(
      pages.map(({ data }) => idsOf(data)),
      [[newest.id], [], [oldest.id]],
    );
    assert.equal((await customer.get("/msg?limit=1000")).data.length, 250);
    assert.deepEqual(idsOf((await catchUp(customer, "/msg?channel=rare", start)).messages), [oldest.id, newest.id]);
  });
});

test("kill -9 loses no acknowledged message, and repeating every request then makes none twice", async (t) => {
  const customers = await times(3, () => addCustomer(gateway));
  const endpoints = await Promise.all(customers.map((customer) => customer.addEndpoint(t)));
  const request = (n) => [{ n }, { eventId: n % 2 ? `event-${n}` : null }, keyed(`key-${n}`)];
  const acknowledged = new Map();
  let offered = 0;
  const publishing = times(8, async () => {
    for (let n; (n = offered++) < 600;) {
      const answer = await customers[n % 3].offer(...request(n)).catch(() => undefined);
      if (!answer) return;
      acknowledged.set(n, answer.body.id);
    }
  });
  await until(() => acknowledged.size >= 30);
  await gateway.kill();
  await publishing;
  await gateway.start();
  for (const [n, id] of acknowledged) await until(() => endpoints[n % 3].arrived.includes(id));

  const repeated = await times(offered, (n) => customers[n % 3].publish(...request(n)));
  for (const [n, id] of acknowledged) assert.equal(repeated[n].id, id);
  assert.equal(outcome(await customers[1].offer({}, { eventId: "event-1" })), "409 conflict");
  for (const [index, customer] of customers.entries()) {
    const own = idsOf(repeated.filter((_, n) => n % 3 === index)).sort();
    assert.deepEqual(idsOf(await customer.list("/msg")).sort(), own);
    await endpoints[index].counted({ success: own.length });
    assert.deepEqual([...new Set(endpoints[index].arrived)].sort(), own);
  }
});
