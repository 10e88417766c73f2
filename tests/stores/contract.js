// What every store promises, and what shared stores and SQL stores promise on top.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { sign } from "../../dist/index.js";

const SECRET = "whsec_store_contract";

export function newEvent(fields = {}) {
  return { dedupKey: randomUUID(), body: new TextEncoder().encode("{}"), ...fields };
}

export const nothing = () => {};
export const never = () => assert.fail("The work ran again.");

/** Starts work on an event and holds it there until `finish` or `fail` is called. */
export async function hold(store, event, before = nothing) {
  const [started, gate] = [Promise.withResolvers(), Promise.withResolvers()];
  const outcome = store.once(event, async (tx) => {
    await before(tx);
    started.resolve();
    await gate.promise;
  });
  await Promise.race([started.promise, outcome]);
  return { finish: () => (gate.resolve(), outcome), fail: (error) => (gate.reject(error), outcome) };
}

/** Tries an event until it is no longer busy, within a bound. */
export async function retryWhileBusy(store, event, work) {
  let outcome = await store.once(event, work);
  for (let tries = 0; outcome === "busy" && tries < 150; tries++)
    outcome = await sleep(100).then(() => store.once(event, work));
  return outcome;
}

export function storeContract(current) {
  it("runs an event once and calls later copies duplicates", async () => {
    const { store, effect, effects } = current();
    const event = newEvent();
    assert.equal(await store.once(event, (tx) => effect(tx, event.dedupKey)), "processed");
    const copies = await Promise.all(Array.from({ length: 20 }, () => store.once(event, never)));
    assert.deepEqual(new Set(copies), new Set(["duplicate"]));
    assert.equal(await effects(event.dedupKey), 1);
  });

  it("leaves an event open when its work throws", async () => {
    const { store } = current();
    const [event, error] = [newEvent(), new Error("declined")];
    await assert.rejects(
      store.once(event, () => Promise.reject(error)),
      error,
    );
    await assert.rejects(
      store.once(event, () => JSON.parse("{")),
      SyntaxError,
    );
    assert.equal(await store.once(event, nothing), "processed");
  });

  it("calls a copy busy while the work runs, whichever way that ends", async () => {
    const { store } = current();
    const event = newEvent();
    const first = await hold(store, event);
    assert.equal(await store.once(event, never), "busy");
    await assert.rejects(first.fail(new Error("declined")), /declined/);
    const second = await hold(store, event);
    assert.equal(await store.once(event, never), "busy");
    assert.equal(await second.finish(), "processed");
    assert.equal(await store.once(event, never), "duplicate");
  });

  it("knows a finished event while another is being worked on", async () => {
    const { store } = current();
    const finished = newEvent();
    await store.once(finished, nothing);
    const other = await hold(store, newEvent());
    assert.equal(await store.once(finished, never), "duplicate");
    await other.finish();
  });

  it("runs each of many events that arrive together", async () => {
    const { store, effect, effects } = current();
    const name = randomUUID();
    const work = async (tx) => (await effect(tx, name), sleep(1));
    const outcomes = await Promise.all(Array.from({ length: 40 }, () => store.once(newEvent(), work)));
    assert.deepEqual(new Set(outcomes), new Set(["processed"]));
    assert.equal(await effects(name), 40);
  });

  it("never merges different keys or namespaces", async () => {
    const { store } = current();
    const long = randomBytes(50_000).toString("hex");
    const wide = Array.from({ length: 256 }, (_, index) =>
      String.fromCharCode(0x4e00 + ((index * 7919) % 20_000)),
    ).join("");
    const keys = [
      "k",
      "K",
      "k ",
      "k\0",
      "k\0a",
      "k\uFFFD",
      "k\uD800",
      "k\uD801",
      "~k",
      "';--",
      "",
      wide,
      `${long}a`,
      `${long}b`,
    ];
    const scopes = [
      ["a", "b:c"],
      ["a:b", "c"],
      ["a%3Ab", "c"],
      ["b", "b:c"],
      [long, "c"],
      ["\0", "c"],
      [wide, wide],
    ];
    for (const expected of ["processed", "duplicate"]) {
      for (const [namespace, dedupKey] of [...keys.map((key) => ["odd", key]), ...scopes]) {
        const event = newEvent({ dedupKey, type: dedupKey, subject: dedupKey });
        assert.equal(await store.once(event, nothing, { namespace }), expected, JSON.stringify(dedupKey.slice(0, 20)));
      }
    }
  });

  it("ties a nonce to one key", async () => {
    const { store } = current();
    const nonce = `${randomUUID()}\0`;
    const keys = ["a", "b", "c", "d"];
    const allowed = await Promise.all(keys.map((key) => store.bindNonce(nonce, key)));
    assert.equal(allowed.filter(Boolean).length, 1);
    for (const [index, key] of keys.entries()) assert.equal(await store.bindNonce(nonce, key), allowed[index]);
  });
}

/** Fails, rather than waits for ever, if the child has died or never reaches its handler. */
export async function nextMessage(child) {
  const died = once(child, "exit").then(() => assert.fail("The receiver stopped."));
  const [message] = await Promise.race([once(child, "message", { signal: AbortSignal.timeout(30_000) }), died]);
  return message;
}

export function sharedStoreContract(current, { driver, address, transactional }) {
  async function startReceiver(t) {
    const options = { env: { ...process.env, SECRET }, execArgv: ["--no-warnings"] };
    const child = fork(new URL("receiver.js", import.meta.url), [driver, address()], options);
    t.after(() => child.kill("SIGKILL"));
    const port = await nextMessage(child);
    async function deliver(id) {
      const signed = sign({ provider: "stripe", secret: SECRET, body: JSON.stringify({ id, type: "invoice.paid" }) });
      const response = await fetch(`http://127.0.0.1:${port}`, { method: "POST", ...signed });
      return { status: response.status, ...(await response.json()) };
    }
    return { child, deliver };
  }

  it("works once on 50 simultaneous copies over two processes, and acknowledges none early", async (t) => {
    const receivers = await Promise.all([startReceiver(t), startReceiver(t)]);
    const id = randomUUID();
    const working = Promise.any(receivers.map(async ({ child }) => (await nextMessage(child), child)));
    const answers = [];
    const sent = Array.from({ length: 50 }, async (_, index) => answers.push(await receivers[index % 2].deliver(id)));

    const worker = await working;
    await sleep(500);
    assert.deepEqual(
      answers.filter(({ status }) => status !== 503),
      [],
    );
    worker.send("finish");
    await Promise.all(sent);

    assert.equal(answers.filter(({ accepted }) => accepted === 1).length, 1);
    assert.deepEqual(
      answers.filter(({ status, error }) => status !== 200 && error.code !== "in_progress"),
      [],
    );
    assert.equal(await current().effects(id), 1);
    for (const { deliver } of receivers)
      assert.deepEqual(await deliver(id), { status: 200, accepted: 0, duplicates: 1 });
  });

  it("leaves an event open when its process is killed in the handler", async (t) => {
    const [victim, survivor] = await Promise.all([startReceiver(t), startReceiver(t)]);
    const id = randomUUID();
    const lost = assert.rejects(victim.deliver(id));
    await nextMessage(victim.child);
    victim.child.kill("SIGKILL");
    await lost;

    survivor.child.on("message", () => survivor.child.send("finish"));
    let answer = await survivor.deliver(id);
    for (let tries = 0; answer.status === 503 && tries < 150; tries++) {
      await sleep(100);
      answer = await survivor.deliver(id);
    }
    assert.deepEqual(answer, { status: 200, accepted: 1, duplicates: 0 });
    assert.equal(await current().effects(id), transactional ? 1 : 2);
  });
}

export function sqlStoreContract(current) {
  it("rolls the handler's writes back with the record", async () => {
    const { store, effect, effects } = current();
    const event = newEvent({ subject: randomUUID() });
    const work = await hold(store, event, (tx) => effect(tx, event.dedupKey));
    assert.deepEqual(await store.list(event.subject), []);
    await assert.rejects(work.fail(new Error("declined")), /declined/);
    assert.equal(await effects(event.dedupKey), 0);
    assert.deepEqual(await store.list(event.subject), []);
  });

  it("leaves an event open when its handler commits and then fails, or rolls back", async () => {
    const { store, sql } = current();
    const event = newEvent();
    await assert.rejects(
      store.once(event, (tx) => sql("ROLLBACK", tx)),
      /ended the store's transaction/,
    );
    await assert.rejects(
      store.once(event, async (tx) => (await sql("COMMIT", tx), JSON.parse("{"))),
      SyntaxError,
    );
    assert.equal(await store.once(event, nothing), "processed");
  });

  it("lists a subject's events by their own time, with the one in hand", async () => {
    const { store } = current();
    const subject = `sub\0${randomBytes(5000).toString("hex")}`;
    const at = (type, time) => newEvent({ type, subject, occurredAt: time && new Date(time) });
    await store.once(at("updated", "2026-03-02T00:00:00.123Z"), nothing);
    await store.once(at("undated"), nothing);
    await store.once(at("another tenant's", "2026-03-01"), nothing, { namespace: "other" });
    let inHandler;
    await store.once(at("created", "2026-03-01"), async (tx) => (inHandler = await store.list(subject, { tx })));

    assert.deepEqual(
      inHandler.map(({ type }) => type),
      ["created", "updated", "undated"],
    );
    assert.deepEqual(await store.list(subject), inHandler);
    assert.deepEqual(inHandler[1].occurredAt, new Date("2026-03-02T00:00:00.123Z"));
    assert.deepEqual(inHandler[1].payload, {});
    assert.equal((await store.list(subject, { namespace: "other" })).length, 1);
  });

  it("keeps any bytes, and events with impossible times", async () => {
    const { store } = current();
    const subject = randomUUID();
    const bodies = [
      new Uint8Array([9, 0, 255, 254, 9]).subarray(1, 4),
      new Uint8Array(0),
      new Uint8Array(randomBytes(1 << 20)),
    ];
    const times = [new Date(-8.64e15), new Date(8.64e15), new Date(NaN)];
    for (const [index, body] of bodies.entries()) {
      await store.once(newEvent({ subject, body, occurredAt: times[index] }), nothing);
    }
    const listed = await store.list(subject);
    assert.deepEqual(
      listed.map(({ body }) => body),
      bodies,
    );
    assert.ok(listed.every(({ occurredAt, payload }) => occurredAt === undefined && payload === undefined));
  });

  it("lists the payload of a gzipped body, unless it is damaged, unpacks to too much or nests too deeply", async () => {
    const { store } = current();
    const subject = randomUUID();
    const packed = gzipSync('{ "name": "Zoë" }');
    const deep = Buffer.from("[".repeat(1001) + "]".repeat(1001));
    const bodies = [packed, packed.subarray(0, -6), gzipSync(`${" ".repeat(25 << 20)}1`), deep].map(
      (body) => new Uint8Array(body),
    );
    for (const body of bodies) await store.once(newEvent({ subject, body }), nothing);
    const listed = await store.list(subject);
    assert.deepEqual(
      listed.map(({ payload }) => payload),
      [{ name: "Zoë" }, undefined, undefined, undefined],
    );
    assert.deepEqual(
      listed.map(({ body }) => body),
      bodies,
    );
  });

  it("prunes by when an event was received, not by its own time", async () => {
    const store = current().withTable(`pruned_${randomBytes(4).toString("hex")}`);
    const event = newEvent({ occurredAt: new Date(0) });
    await store.once(event, nothing);
    await store.bindNonce("nonce", "a");
    assert.equal(await store.prune({ olderThanDays: 35 }), 0);
    assert.equal(await store.once(event, never), "duplicate");
    assert.equal(await store.bindNonce("nonce", "b"), false);

    await assert.rejects(store.prune({}), { code: "invalid_config" });
    assert.equal(await store.prune({ olderThanDays: 0 }), 1);
    assert.equal(await store.once(event, nothing), "processed");
    assert.equal(await store.bindNonce("nonce", "b"), true);
  });

  it("refuses a table name that is not a plain name", () => {
    assert.throws(() => current().withTable('events"; DROP TABLE effects'), { code: "invalid_config" });
  });
}

/** `dump` is a database as the first release wrote it, which every later one must read. */
export function releasedFormatContract(current, dump) {
  it("creates the released tables and reads released rows", async () => {
    const { sql, withTable } = current();
    const store = withTable("released");
    assert.equal(dump.slice(0, dump.indexOf("\nINSERT")), store.schema);
    await sql(dump);

    assert.equal(await store.once(newEvent({ dedupKey: "stripe:evt_1" }), never), "duplicate");
    assert.equal(await store.once(newEvent({ dedupKey: "a\0b" }), never, { namespace: "tenant" }), "duplicate");
    assert.equal(await store.bindNonce("token", "mailgun:other"), false);
    assert.deepEqual(await store.list("in_1"), [
      {
        dedupKey: "stripe:evt_1",
        type: "invoice.paid",
        subject: "in_1",
        occurredAt: new Date("2026-03-01T12:00:00Z"),
        receivedAt: new Date("2026-03-01T12:00:01Z"),
        body: new TextEncoder().encode("{}"),
        payload: {},
      },
    ]);

    const receivedAt = Date.parse("2026-03-01T12:00:01Z");
    assert.equal(await store.forget({ type: "invoice.paid", from: receivedAt, to: receivedAt + 1 }), 1);
    assert.equal(await store.forget({ dedupKey: "a\0b", namespace: "tenant" }), 1);
  });
}
