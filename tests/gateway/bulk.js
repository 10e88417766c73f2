// Many events in few requests, and a `kill -9` in the middle of what is done to them.
// @ts-nocheck: a test helper, though the benchmarks import it too.
import assert from "node:assert/strict";
import { sign } from "hooksieve";
import { PROBE, SECRET, until } from "./harness.js";

const provider = { name: "acme", header: "x-sig", id: "/id", type: "/type", subject: "/subject", batch: "" };

/** A gateway's options, with a source `main` that takes lists of events, in two shards. */
export const LISTS = { main: PROBE, sources: { main: { provider, secret: "SECRET", shards: 2 } } };
export const SHARDS = ["main/0", "main/1"];

/** Sends `{ id, n, ...more(n) }` for each n from 0, and gives the last answer. */
export async function sendList(gateway, count, more = (_n) => ({})) {
  const events = Array.from({ length: count }, (_, n) => ({ id: `e${n}`, n, ...more(n) }));
  const answer = await gateway.fetch("/in/main", {
    method: "POST",
    ...sign({ provider, secret: SECRET, body: JSON.stringify(events) }),
  });
  assert.equal(answer.status, 200);
  return answer.body;
}

/** Over both shards. */
export async function countRows(gateway, from) {
  const sql = `SELECT count(*) AS count FROM ${from}`;
  const answers = await Promise.all(SHARDS.map((shard) => gateway.probe(shard, { sql })));
  return answers.reduce((sum, { rows }) => sum + rows[0].count, 0);
}

/**
 * Makes the request, and kills the runtime as soon as there are some of the rows that it is to write.
 * Until then one shard's last events cannot be written, so the work is unfinished however slow this process is.
 */
export async function killMidway(gateway, request, rows) {
  const run = async (sql) => (await gateway.probe(SHARDS[0], { sql })).rows;
  const [{ seq }] = await run("SELECT seq FROM events ORDER BY seq DESC LIMIT 1 OFFSET 20");
  await run(
    `CREATE TRIGGER hold BEFORE INSERT ON deliveries WHEN NEW.seq > ${seq} BEGIN SELECT RAISE(FAIL, 'held'); END`,
  );
  gateway.api(...request).catch(() => {});
  await until(() => countRows(gateway, rows));
  await gateway.restart();
  await run("DROP TRIGGER hold");
}

/** Waits for the latest of `replays`, `cancellations` or `erasures` to be done. */
export const finished = (gateway, kind) =>
  until(async () => {
    const [latest] = (await gateway.ok("GET", `/api/${kind}`)).data;
    return latest?.status === "done" && latest;
  }, 120_000);

/** The tables of these objects that hold the text, in any letter case, as text or as bytes. Needs `PROBE`. */
export async function tablesHolding(gateway, objects, text) {
  const found = [];
  const asText = (_, value) => (value?.hex === undefined ? value : Buffer.from(value.hex, "hex").toString());
  for (const object of objects) {
    const sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'";
    for (const { name } of (await gateway.probe(object, { sql })).rows) {
      const { rows } = await gateway.probe(object, { sql: `SELECT * FROM ${name}` });
      if (JSON.stringify(rows, asText).toLowerCase().includes(text.toLowerCase())) found.push(`${object} ${name}`);
    }
  }
  return found;
}
