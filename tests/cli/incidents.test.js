// The incident commands' own logic, against answers that a real gateway gives only rarely.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { beforeEach, test } from "node:test";
import timers from "node:timers/promises";
import { gatewayCommands } from "../../js/cli/gateway/index.ts";
import { stepLimit } from "../../js/cli/http.ts";
import { startOrigin } from "../gateway/harness.js";
import { runInProcess } from "./in-process.js";
import { assertFails, folderWith, hooksieve } from "./run.js";

let notes;
beforeEach((t) => {
  notes = [];
  t.mock.method(console, "error", (note) => notes.push(note));
  const sleep = t.mock.method(timers, "setTimeout", async () => {});
  syncBuiltinESMExports();
  t.after(() => (sleep.mock.restore(), syncBuiltinESMExports()));
});

const json = (body, status) => ({ status, body: JSON.stringify(body) });
const failure = (status, code) => json({ error: { code, message: `It is ${code}.` } }, status);
const ndjson = (body) => ({ headers: { "content-type": "application/x-ndjson" }, body });

/** A gateway that gives these answers in turn, and then the last one again. */
async function scripted(t, answers) {
  const server = await startOrigin(({ url }) =>
    url.includes("/event-types") ? json({}) : answers.length > 1 ? answers.shift() : answers[0],
  );
  t.after(server.stop);
  const cwd = folderWith(t, { env: "HOOKSIEVE_TOKEN=token" });
  const connection = ["--gateway", server.url, "--dotenv", join(cwd, "env")];
  return {
    server,
    connection,
    file: join(cwd, "events.ndjson"),
    run: (name, ...args) => runInProcess(gatewayCommands[name], [...args, ...connection]),
  };
}

test("a command line that would widen an action is refused before the gateway is asked", async (t) => {
  const { server, connection, run } = await scripted(t, [json({})]);
  for (const [args, message] of [
    [["erase", "--yes"], /Give a filter/],
    [["erase", "--source", "main", "--contains", "", "--yes"], /--contains is empty/],
    [["cancel", "--yes"], /or --all/],
    [["cancel", "--all", "--endpoint", " ", "--yes"], /--endpoint is empty/],
    [["cancel", "--stop", "", "--yes"], /--stop is empty/],
    [["erase", "--list", "--contains", "ada"], /does not take --contains/],
    [["replay", "evt_1", "--stop", "rpl_1"], /does not take events' ids/],
    [["quarantine", "discard", "--yes"], /Name the source/],
    [["quarantine", "discard", "--source", "main", "--from", "", "--yes"], /--from is empty/],
    [["export", "--output", ""], /--output is empty/],
    [["audit", "--by", ""], /--by is empty/],
    [["tokens", "add", "support", "--scope", ","], /Give --scope/],
  ]) {
    await assert.rejects(run(...args), { exitCode: 2, message });
  }
  const twice = await hooksieve(["erase", "--contains", "a", "--contains", "b", "--yes", ...connection]);
  assertFails(twice, 2, /--contains is given twice/);
  assert.equal(server.requests.length, 0);
});

test("a search goes on past empty pages", async (t) => {
  const page = (data, more) => json({ data, next: "d1_5", more });
  const event = { id: "found", status: "delivered", receivedAt: "now", source: "main" };
  const { run } = await scripted(t, [page([], true), page([], true), page([event], false)]);
  assert.deepEqual((await run("events", "--contains", "ada")).json, { data: [event] });
});

test("an export goes on after a note of more, a half line and an outage", async (t) => {
  const answers = [
    json({}),
    ndjson('{"id":"a", "more":true}\n{"more":true,"next":"a1_5"}\n'),
    ndjson('{"more":true,"next":"a1_6"}\n'),
    ndjson('{"id":"b"}\n{"id":"c","bo'),
    failure(503, "unavailable"),
    ndjson('{"id":"c"}\n'),
  ];
  const { server, run, file } = await scripted(t, answers);
  assert.deepEqual((await run("export", "--output", file)).json, { events: 3, file });
  assert.equal(readFileSync(file, "utf8"), '{"id":"a", "more":true}\n{"id":"b"}\n{"id":"c"}\n');
  const positions = server.requests.slice(1).map(({ url }) => url.match(/since=(\w+)/)?.[1]);
  assert.deepEqual(positions, [undefined, "a1_5", "a1_6", "b", "b"]);
});

test("an export that cannot finish fails, and says where the rest begins", async (t) => {
  const { server, run, file } = await scripted(t, [json({}), ndjson('{"id":"a"}\n{"id'), ndjson('{"id')]);
  await assert.rejects(run("export", "--output", file), { exitCode: 3, message: /at 1 event\..* add --since a$/ });
  assert.deepEqual([readFileSync(file, "utf8"), server.requests.length], ['{"id":"a"}\n', 8]);
});

test("an export refuses an answer that is not NDJSON, and a file that cannot be written", async (t) => {
  const { run, file } = await scripted(t, [json({})]);
  await assert.rejects(run("export", "--output", file), { exitCode: 2, message: /not as a hooksieve gateway/ });
  await assert.rejects(run("export", "--output", join(file, "below")), { exitCode: 2, message: /^Could not write/ });
});

test("a stream's time limit counts only a step's own silence", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { signal, within } = stepLimit(60);
  for (let step = 0; step < 3; step++) {
    const read = within(Promise.resolve());
    t.mock.timers.tick(59_000);
    await read;
    t.mock.timers.tick(600_000);
  }
  assert.equal(signal.aborted, false);
  within(new Promise(() => {}));
  t.mock.timers.tick(60_000);
  assert.equal(signal.reason.name, "TimeoutError");
});

test("a quarantine's page whose key stays claimed is asked for under a new one", async (t) => {
  const retried = { accepted: 1, duplicates: 0, refused: 0, examined: 1 };
  const claimed = Array(3).fill(failure(409, "in_progress"));
  const answers = [json({ total: 2 }), json({ ...retried, next: "later" }), ...claimed, json(retried)];
  const { server, run } = await scripted(t, answers);
  const { code, text } = await run("quarantine", "retry", "--source", "main", "--yes");
  assert.match(text, /^Done: 2 accepted, 0 duplicates, 0 still refused\. An answer was lost/);
  const resumed = server.requests.filter(({ body }) => body.includes('"since":"later"'));
  const keys = new Set(resumed.map(({ headers }) => headers["idempotency-key"]));
  assert.deepEqual([code, resumed.length, keys.size], [0, 4, 2]);
});

test("the quarantine's list shows the sources that are refusing", async (t) => {
  const alert = { kind: "source_refusing", subject: "main", message: "Refusing\x1b[2J", resolvedAt: null };
  const others = [{ resolvedAt: "2026-03-01T12:00:00Z" }, { kind: "storage" }, { subject: "other" }];
  const alerts = json({ data: [alert, ...others.map((change) => ({ ...alert, ...change }))] });
  const { run } = await scripted(t, [json({ data: [], next: null, total: 0, sources: [] }), alerts]);
  assert.equal((await run("quarantine", "--source", "main")).text, "No requests.");
  assert.deepEqual(notes, ["Alert: Refusing\\u001b[2J"]);
});

test("a wait outlasts a restart, and fails if the action is stopped or the gateway stays away", async (t) => {
  const running = { id: "cnl_1", status: "running", events: 1, cancelled: 2 };
  const start = [json({ count: 5, exact: true }), json(running), failure(503, "unavailable")];
  const stopped = await scripted(t, [...start, json({ ...running, status: "done", stopped: true })]);
  const { code, text } = await stopped.run("cancel", "--all", "--yes", "--wait");
  assert.deepEqual([code, text], [1, "Stopped: 2 deliveries of 1 event cancelled."]);

  const away = await scripted(t, start);
  await assert.rejects(away.run("cancel", "--all", "--yes", "--wait"), { exitCode: 3, message: /cnl_1 goes on/ });
});
