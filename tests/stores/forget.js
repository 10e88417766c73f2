// What `forget` promises in every store, in those that record an event's facts, and in those that keep rows.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { webhookHandler } from "../../dist/fetch.js";
import { mailgunEvent, mailgunSignature } from "../handlers/captured.js";
import { outcome, secret, signed } from "../handlers/support.js";
import { hold, never, newEvent, nothing } from "./contract.js";

const RAN = { status: 200, accepted: 1, duplicates: 0 };
const DROPPED = { status: 200, accepted: 0, duplicates: 1 };

/** Offers each event to the store, and gives those that ran. */
async function offer(store, events, namespace) {
  const ran = [];
  for (const event of events) await store.once(event, () => ran.push(event), { namespace });
  return ran;
}

function endpoint(options) {
  const keys = [];
  const handle = webhookHandler({ secret, onError: nothing, ...options }, ({ dedupKey }) => void keys.push(dedupKey));
  return { keys, post: (init) => outcome(handle(new Request("https://shop.example/", init))) };
}

export function forgetContract(current, { waitsForHandlers = false } = {}) {
  it("lets a handler run a resent event once more after `forget`", async () => {
    const { store } = current();
    const { keys, post } = endpoint({ provider: "stripe", store });
    const [sent, other] = [0, 1].map(() => signed("stripe", { id: randomUUID(), type: "invoice.paid" }));
    assert.deepEqual([await post(sent), await post(other), await post(sent)], [RAN, RAN, DROPPED]);
    assert.deepEqual([await store.forget(keys[0]), await store.forget(keys[0])], [1, 0]);
    assert.deepEqual([await post(sent), await post(sent), await post(other)], [RAN, DROPPED, DROPPED]);
  });

  it("keeps a forgotten event's token bound to its content", async () => {
    const { store } = current();
    const namespace = randomUUID();
    const { keys, post } = endpoint({ provider: "mailgun", store, namespace });
    const signature = mailgunSignature(secret, randomUUID().padEnd(50, "t"));
    const [genuine, altered] = [mailgunEvent(signature, "a"), mailgunEvent(signature, "b")];
    assert.deepEqual(await post(genuine), RAN);
    for (const filter of [{ namespace, dedupKey: keys[0] }, { namespace }]) {
      assert.equal(await store.forget(filter), 1);
      assert.equal((await post(altered)).status, 401);
      assert.deepEqual([await post(genuine), await post(genuine)], [RAN, DROPPED]);
    }
  });

  it("forgets exactly the keys given, whatever they hold, and counts each once", async () => {
    const { store } = current();
    const namespace = randomUUID();
    const odd = ["*", "%", "k\0", "k\uD800", "~k", '{"a",\\}', "NULL", "1", "😀", "k".repeat(300)];
    const events = [...odd, "k", "K", "k\uFFFD", "01"].map((dedupKey) => newEvent({ dedupKey }));
    await offer(store, events, namespace);
    assert.equal(await store.forget({ namespace, dedupKey: [...odd, ...odd, "unknown"] }), odd.length);
    assert.deepEqual(await offer(store, events, namespace), events.slice(0, odd.length));
  });

  it("forgets from a list of thousands of keys", async () => {
    const { store } = current();
    const events = Array.from({ length: 2001 }, () => newEvent());
    const finished = [0, 499, 500, 2000].map((index) => events[index]);
    await offer(store, finished);
    assert.equal(await store.forget(events.map(({ dedupKey }) => dedupKey)), finished.length);
    assert.deepEqual(await offer(store, finished), finished);
  });

  it("forgets in one namespace, which is the default one if none is named", async () => {
    const { store } = current();
    const [id, events] = [randomUUID(), [newEvent(), newEvent()]];
    const namespaces = ["", "*", "?", "[x]", "\\x", ":x", "%3Ax", "x".repeat(300), "x"].map((end) => id + end);
    for (const namespace of [undefined, ...namespaces]) await offer(store, events, namespace);
    assert.equal(await store.forget({ dedupKey: events[0].dedupKey }), 1);
    for (const namespace of namespaces) assert.equal(await store.forget({ namespace }), 2, namespace);
    assert.deepEqual(await offer(store, events), [events[0]]);
    assert.deepEqual(await offer(store, events, id), events);
  });

  it("leaves the claim of an event in progress when told to forget it", async () => {
    const { store } = current();
    const event = newEvent();
    const work = await hold(store, event);
    const forgetting = store.forget(event.dedupKey);
    await (waitsForHandlers ? sleep(20) : forgetting);
    assert.equal(await store.once(event, never), "busy");
    assert.equal(await work.finish(), "processed");
    assert.equal(await forgetting, waitsForHandlers ? 1 : 0);
    assert.equal(await store.once(event, nothing), waitsForHandlers ? "processed" : "duplicate");
  });

  it("refuses a doubtful filter, and forgets nothing", async () => {
    const { store } = current();
    const event = newEvent({ type: "paid" });
    const { dedupKey } = event;
    await store.once(event, nothing);
    const badValues = {
      dedupKey: [[], [dedupKey, undefined], [dedupKey, ""], Object.assign([], { 1: dedupKey }), 7],
      namespace: [7],
      type: ["*", "invoice.*", ["paid"]],
      subject: [7],
      from: [new Date(NaN), new Date(null), NaN, 0, Date.now() / 1000, "2026-03-01T00:00:00Z"],
      to: [Infinity, Date.now() * 1000],
    };
    const calls = [
      [],
      ...[undefined, null, "", [], {}, 7, true, new Date(), event].map((filter) => [filter]),
      [dedupKey, { namespace: "other" }],
      [{ dedupKey, from: Date.now(), to: Date.now() - 1000 }],
      [Object.assign(Object.create({ type: undefined }), { dedupKey })],
      ...Object.entries(badValues).flatMap(([name, values]) =>
        [undefined, null, "", ...values].map((value) => [{ dedupKey, [name]: value }]),
      ),
    ];
    for (const args of calls) await assert.rejects(store.forget(...args), { code: "invalid_config" }, inspect(args));
    await assert.rejects(store.forget({ dedupKey, typ: "paid" }), /`typ` is not a filter.*`dedupKey`/);
    assert.equal(await store.once(event, never), "duplicate");
  });
}

export function forgetByFactsContract(current) {
  it("forgets what matches every filter", async () => {
    const { store } = current();
    const [namespace, paid, long] = [randomUUID(), `paid\0${"d".repeat(300)}`, "s".repeat(300)];
    const facts = [{ type: paid, subject: long }, { type: paid, subject: "b" }, { type: "sent", subject: long }, {}];
    const events = facts.map(newEvent);
    const [a, b, c] = events;
    await offer(store, events, namespace);
    assert.equal(await store.forget({ type: paid }), 0);
    for (const [filter, expected] of [
      [{ type: paid }, [a, b]],
      [{ subject: long }, [a, c]],
      [{ type: paid, subject: long }, [a]],
      [{ type: paid, dedupKey: [b.dedupKey, c.dedupKey] }, [b]],
      [{ type: "Sent" }, []],
    ]) {
      assert.equal(await store.forget({ namespace, ...filter }), expected.length);
      assert.deepEqual(await offer(store, events, namespace), expected);
    }
  });

  it("forgets by the time of receipt, which a second run renews", async () => {
    const { store } = current();
    const namespace = randomUUID();
    const [events, after] = [[0, 1, 2].map(() => newEvent({ occurredAt: new Date("2020-01-01") })), []];
    for (const event of events) {
      await store.once(event, nothing, { namespace });
      after.push(await sleep(5).then(Date.now));
      await sleep(5);
    }
    const window = { namespace, from: new Date(after[0]), to: after[1] };
    assert.equal(await store.forget(window), 1);
    assert.deepEqual(await offer(store, events, namespace), [events[1]]);
    assert.equal(await store.forget(window), 0);
    assert.equal(await store.forget({ namespace, from: after[1] }), 2);
    assert.equal(await store.forget({ namespace, to: new Date(after[0]) }), 1);
  });
}

export function forgetRowsContract(current) {
  it("forgets by the key and the time that `list` gives", async () => {
    const store = current().withTable("forgotten");
    assert.equal(await store.forget("before the tables exist"), 0);
    const events = Array.from({ length: 10 }, (_, index) =>
      newEvent({ dedupKey: "k".repeat(300 + index), subject: "s" }),
    );
    await offer(store, events);
    for (const { dedupKey, receivedAt } of await store.list("s")) {
      assert.equal(await store.forget({ dedupKey, to: receivedAt }), 0);
      assert.equal(await store.forget({ dedupKey, from: receivedAt, to: receivedAt.getTime() + 1 }), 1);
    }
    assert.deepEqual(await store.list("s"), []);
    assert.deepEqual(await offer(store, events), events);
  });

  it("does not count a row that is still open as forgotten", async () => {
    const { store, sql } = current();
    const event = newEvent();
    await assert.rejects(
      store.once(event, async (tx) => (await sql("COMMIT", tx), JSON.parse("{"))),
      SyntaxError,
    );
    assert.equal(await store.forget(event.dedupKey), 0);
  });

  it("forgets more keys than a statement has parameters", async () => {
    const { store } = current();
    const event = newEvent();
    await store.once(event, nothing);
    const unknown = Array.from({ length: 70_000 }, (_, index) => `unknown:${index}`);
    assert.equal(await store.forget([...unknown, event.dedupKey]), 1);
  });
}
