// The examples of docs/stores.md, each in its own process, while their database is killed and started again.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import pg from "pg";
import { createClient } from "redis";
import { postgresStore } from "../../dist/postgres.js";
import { redisStore } from "../../dist/redis.js";
import { root } from "../../scripts/shell.js";
import { findExamples } from "../docs/examples.js";
import { nextMessage } from "./contract.js";
import { startPostgres, startRedis } from "./servers.js";

const LISTENER = /^\w+\.on\("error".*\n/m;
const examples = findExamples(readFileSync(join(root, "docs/stores.md"), "utf8"));

const project = mkdtempSync(join(tmpdir(), "hooksieve-outage-"));
after(() => rmSync(project, { recursive: true }));
mkdirSync(join(project, "node_modules"));
symlinkSync(root, join(project, "node_modules", "hooksieve"));
for (const name of ["pg", "redis", "ioredis"]) {
  symlinkSync(join(import.meta.dirname, "node_modules", name), join(project, "node_modules", name));
}

async function startExample(t, code, env) {
  const file = join(project, `${randomUUID()}.mts`);
  writeFileSync(file, code);
  const options = {
    env: { ...process.env, ...env },
    execArgv: ["--no-warnings"],
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  };
  const child = fork(new URL("example-process.js", import.meta.url), [file], options);
  t.after(() => child.kill("SIGKILL"));
  await nextMessage(child);
  return (id) => {
    assert.ok(child.connected, "The example's process has ended.");
    child.send(id, () => {});
    return nextMessage(child);
  };
}

async function query(connectionString, text) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return client.query(text).finally(() => client.end());
}

describe("a database that is killed and comes back", { concurrency: true, timeout: 300_000 }, () => {
  for (const [variable, startServer] of Object.entries({ DATABASE_URL: startPostgres, REDIS_URL: startRedis })) {
    const found = examples.filter(({ source }) => source.includes(variable));
    assert.notEqual(found.length, 0);

    for (const { line, source } of found) {
      it(`docs/stores.md:${line}, with its error listener and without`, async (t) => {
        const server = await startServer();
        t.after(server.stop);
        // The first line is the page's hidden set-up, whose own pool has no part in this.
        const [setup, ...lines] = source.split("\n");
        const [createTable, table] = /CREATE TABLE (\w+)[^"]+/.exec(setup) ?? [];
        if (table) await query(server.url, createTable);
        const code = lines.join("\n");
        assert.match(code, LISTENER);
        const start = (text) => startExample(t, text, { [variable]: server.url });
        const endpoints = await Promise.all([code, code.replace(LISTENER, "")].map(start));
        const each = (step) => Promise.all(endpoints.map((deliver, index) => step((id) => deliver(id + index))));

        await each(async (deliver) => assert.equal((await deliver("before")).accepted, 1));
        await server.kill();
        await each(async (deliver) =>
          assert.deepEqual(await deliver("during"), { status: 503, code: "store_unavailable" }),
        );
        await server.start();
        await each(async (deliver) => {
          let answer = await deliver("during");
          for (let tries = 0; answer.status === 503 && tries < 20; tries++)
            answer = await sleep(250).then(() => deliver("during"));
          assert.deepEqual(answer, { status: 200, accepted: 1, duplicates: 0 });
          assert.deepEqual(await deliver("during"), { status: 200, accepted: 0, duplicates: 1 });
        });
        if (table) assert.equal((await query(server.url, `SELECT FROM ${table}`)).rowCount, 2 * endpoints.length);
      });
    }
  }
});

// None of these connects.
const drivers = {
  pg: [postgresStore, () => new pg.Pool()],
  redis: [redisStore, () => createClient()],
  ioredis: [redisStore, () => new Redis({ lazyConnect: true })],
};
for (const [name, [makeStore, makeDriver]] of Object.entries(drivers)) {
  it(`${name}: many stores add one listener, which logs only what nothing else hears`, (t) => {
    const driver = makeDriver();
    const log = t.mock.method(console, "error", () => {});
    for (let request = 0; request < 50; request++) makeStore(driver);
    assert.equal(driver.listenerCount("error"), 1);

    driver.emit("error", Object.assign(new Error("lost"), { client: { password: "hunter2" } }));
    driver.on("error", () => {}).emit("error", new Error("heard"));
    assert.deepEqual(
      log.mock.calls.map((call) => call.arguments),
      [["hooksieve: the store's connection failed:", "lost"]],
    );
  });
}
