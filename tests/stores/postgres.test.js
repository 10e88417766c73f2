import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import pg from "pg";
import { postgresStore } from "../../dist/postgres.js";
import { batchContract, batchEndpoint } from "./batches.js";
import * as contract from "./contract.js";
import { drivers } from "./drivers.js";
import { forgetByFactsContract, forgetContract, forgetRowsContract } from "./forget.js";
import { startPostgres } from "./servers.js";

const { hold, never, newEvent, nothing, retryWhileBusy } = contract;
const dump = readFileSync(new URL("fixtures/postgres-format-1.sql", import.meta.url), "utf8");

describe("PostgreSQL", { timeout: 300_000 }, () => {
  let server, opened;
  before(async () => {
    server = await startPostgres();
    opened = await drivers.pg(server.url);
    // The pool's idle connections may outlive it by a moment, and hear the server stop.
    opened.pool.on("error", nothing);
  });
  after(async () => {
    await opened?.close();
    await server?.stop();
  });

  contract.storeContract(() => opened);
  contract.sharedStoreContract(() => opened, { driver: "pg", address: () => server.url, transactional: true });
  contract.sqlStoreContract(() => opened);
  forgetContract(() => opened);
  forgetByFactsContract(() => opened);
  forgetRowsContract(() => opened);
  contract.releasedFormatContract(() => opened, dump);
  batchContract(() => opened, {
    "a swallowed unique violation": "CREATE TEMP TABLE t (n int UNIQUE); INSERT INTO t VALUES (1), (1)",
    "a broken deferred constraint":
      "CREATE TEMP TABLE t (n int UNIQUE INITIALLY DEFERRED); INSERT INTO t VALUES (1), (1)",
    "a handler's own ROLLBACK": "ROLLBACK",
  });

  it("ends a batch when the database stops taking connections in its first item", async (t) => {
    await opened.sql("CREATE DATABASE closing");
    const pool = new pg.Pool({ connectionString: server.url.replace(/postgres$/, "closing") }).on("error", nothing);
    t.after(() => pool.end());
    const send = batchEndpoint(postgresStore(pool), async (_item, tx) => {
      await opened.sql("ALTER DATABASE closing ALLOW_CONNECTIONS false");
      await opened.sql(`SELECT pg_terminate_backend(${tx.processID}, 10000)`);
    });
    assert.deepEqual(await send(), { status: 503, ran: ["a"], errors: 2 });
  });

  it("fails an event whose handler swallowed a failed statement", async () => {
    const event = newEvent();
    await assert.rejects(
      opened.store.once(event, (tx) => tx.query("SELECT 1/0").catch(nothing)),
      /aborted/,
    );
    assert.equal(await opened.store.once(event, nothing), "processed");
  });

  it("survives a connection that is lost in the handler", async () => {
    const event = newEvent();
    let ended;
    const work = await hold(opened.store, event, (tx) => {
      ended = new Promise((resolve) => tx.once("end", resolve));
      return opened.pool.query("SELECT pg_terminate_backend($1, 10000)", [tx.processID]);
    });
    await ended;
    await assert.rejects(work.finish());
    assert.equal(await opened.store.once(event, nothing), "processed");
  });

  it(
    "takes the connection from a handler that outlasts `maxHold`, so none of its writes commits",
    { timeout: 30_000 },
    async (t) => {
      const event = newEvent();
      let late;
      const stuck = postgresStore(opened.pool, { maxHold: 0.1 }).once(event, async (tx) => {
        late = tx;
        await opened.effect(tx, event.dedupKey);
        await once(t.signal, "abort");
      });
      await assert.rejects(stuck, /maxHold/);
      await assert.rejects(opened.effect(late, event.dedupKey));
      assert.equal(opened.pool.totalCount, opened.pool.idleCount);

      const store = postgresStore(opened.pool, { maxHold: 600 });
      assert.equal(await retryWhileBusy(store, event, (tx) => opened.effect(tx, event.dedupKey)), "processed");
      assert.equal(await opened.effects(event.dedupKey), 1);
    },
  );

  it("holds no connection for copies that wait", async () => {
    const event = newEvent();
    const work = await hold(opened.store, event);
    const copies = await Promise.all(Array.from({ length: 30 }, () => opened.store.once(event, never)));
    assert.deepEqual(new Set(copies), new Set(["busy"]));
    assert.equal(opened.pool.totalCount - opened.pool.idleCount, 1);
    await work.finish();
  });

  it("creates its tables once when several stores start together", async () => {
    const first = () => opened.withTable("raced").once(newEvent(), nothing);
    assert.deepEqual(await Promise.all([first(), first(), first(), first()]), Array(4).fill("processed"));
  });

  it("uses tables from a migration under a role that may not create any", async (t) => {
    const table = "billing.events";
    await opened.sql(`CREATE SCHEMA billing; ${opened.withTable(table).schema}
      CREATE ROLE app LOGIN; GRANT USAGE ON SCHEMA billing TO app;
      GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA billing TO app`);
    const pool = new pg.Pool({ connectionString: server.url.replace("postgres@", "app@") }).on("error", nothing);
    t.after(() => pool.end());
    assert.equal(await postgresStore(pool, { table }).once(newEvent(), nothing), "processed");
  });
});
