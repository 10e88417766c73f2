import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { webhookHandler } from "../../dist/fetch.js";
import { sqliteStore } from "../../dist/sqlite.js";
import { outcome, secret, signed } from "../handlers/support.js";
import { batchContract, batchEndpoint } from "./batches.js";
import * as contract from "./contract.js";
import { drivers } from "./drivers.js";
import { forgetByFactsContract, forgetContract, forgetRowsContract } from "./forget.js";

const { hold, never, newEvent, nothing } = contract;
const LOCKED = { code: "store_unavailable", message: /locked for the whole `wait`/ };
const dump = readFileSync(new URL("fixtures/sqlite-format-1.sql", import.meta.url), "utf8");
const folder = mkdtempSync(join(tmpdir(), "hooksieve-sqlite-"));
after(() => rmSync(folder, { recursive: true }));

for (const driver of ["node:sqlite", "better-sqlite3"]) {
  describe(driver, { timeout: 120_000 }, () => {
    const path = join(folder, driver.replace(":", "-"));
    let opened;
    before(() => (opened = drivers[driver](path)));
    after(() => opened.close());

    contract.storeContract(() => opened);
    contract.sharedStoreContract(() => opened, { driver, address: () => path, transactional: true });
    contract.sqlStoreContract(() => opened);
    forgetContract(() => opened, { waitsForHandlers: true });
    forgetByFactsContract(() => opened);
    forgetRowsContract(() => opened);
    contract.releasedFormatContract(() => opened, dump);
    batchContract(() => opened, {
      "a swallowed conflict that rolls back": "CREATE TABLE t (n UNIQUE); INSERT OR ROLLBACK INTO t VALUES (1), (1)",
      "a broken deferred constraint":
        "CREATE TABLE t (n UNIQUE, parent REFERENCES t (n) DEFERRABLE INITIALLY DEFERRED); INSERT INTO t VALUES (1, 2)",
      "a handler's own ROLLBACK": "ROLLBACK",
    });
  });
}

describe("SQLite's one write lock", () => {
  it("fails another event once its wait is over, also in another store on the connection", async () => {
    const db = new DatabaseSync(":memory:");
    const [store, other] = [sqliteStore(db, { wait: 0.05 }), sqliteStore(db, { wait: 0.05, table: "other" })];
    const work = await hold(store, newEvent());
    await assert.rejects(store.once(newEvent(), never), LOCKED);
    await assert.rejects(other.once(newEvent(), never), LOCKED);
    await work.finish();
    assert.equal(await other.once(newEvent(), nothing), "processed");
  });

  it("fails an event that waits for another connection, whose event cannot be seen", async () => {
    const path = join(folder, "two-connections");
    const [store, other] = [0, 1].map(() => sqliteStore(new DatabaseSync(path), { wait: 0.05 }));
    await other.once(newEvent(), nothing);
    const work = await hold(store, newEvent());
    await assert.rejects(other.once(newEvent(), never), LOCKED);
    await work.finish();
  });

  it("answers in_progress to a copy, and store_unavailable to another event, whose retry runs", async () => {
    const [started, gate, errors] = [Promise.withResolvers(), Promise.withResolvers(), []];
    const store = sqliteStore(new DatabaseSync(":memory:"), { wait: 0.05 });
    const options = {
      provider: "stripe",
      secret,
      store,
      onError: ({ code }, { event }) => errors.push([code, event.id]),
    };
    const endpoint = webhookHandler(options, () => (started.resolve(), gate.promise));
    const post = (id) => outcome(endpoint(new Request("https://shop.example", signed("stripe", { id }))));

    const slow = post("evt_slow");
    await started.promise;
    assert.deepEqual(await post("evt_slow"), { status: 503, code: "in_progress" });
    assert.deepEqual(await post("evt_other"), { status: 503, code: "store_unavailable" });
    assert.deepEqual(errors, [["store_unavailable", "evt_other"]]);
    gate.resolve();
    assert.deepEqual([(await slow).accepted, (await post("evt_other")).accepted], [1, 1]);
  });

  it("is still busy for an event whose copy took the lock while it waited", async () => {
    const [store, event] = [sqliteStore(new DatabaseSync(":memory:"), { wait: 1 }), newEvent()];
    const [ahead, gate] = [await hold(store, newEvent()), Promise.withResolvers()];
    const copies = [0, 1].map(() => store.once(event, () => gate.promise));
    await sleep(20);
    await ahead.finish();
    assert.equal(await Promise.race(copies), "busy");
    gate.resolve();
    assert.deepEqual((await Promise.all(copies)).sort(), ["busy", "processed"]);
  });

  it("ends a batch at the first commit that a reader holds up for the whole wait", async () => {
    const path = join(folder, "read");
    const [store, reader] = [sqliteStore(new DatabaseSync(path), { wait: 0.05 }), new DatabaseSync(path)];
    await store.once(newEvent(), nothing);
    reader.exec("BEGIN; SELECT count(*) FROM hooksieve_events");
    assert.deepEqual(await batchEndpoint(store, nothing)(), { status: 503, ran: ["a"], errors: 1 });
  });

  it("keeps an event busy while a reader holds up its commit", async () => {
    const path = join(folder, "journal");
    const [db, reader] = [new DatabaseSync(path), new DatabaseSync(path)];
    const [store, event] = [sqliteStore(db, { wait: 30 }), newEvent()];
    const work = await hold(store, event);
    reader.exec("BEGIN; SELECT count(*) FROM hooksieve_events");
    const finishing = work.finish();
    await sleep(50);
    assert.equal(await store.once(event, never), "busy");
    reader.exec("COMMIT");
    assert.equal(await finishing, "processed");
  });
});
