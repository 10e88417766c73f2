// The gateway commands' own logic, against scripted answers.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";
import timers from "node:timers/promises";
import { deflateSync, gzipSync } from "node:zlib";
import { follow } from "../../js/cli/gateway/follow.ts";
import { startOrigin } from "../gateway/harness.js";
import { hooksieve } from "./run.js";

async function scripted(t, handler) {
  const server = await startOrigin(handler);
  t.after(server.stop);
  return (...args) => hooksieve(args, { env: { HOOKSIEVE_URL: server.url, HOOKSIEVE_TOKEN: "token" } });
}

test("warnings about a change go to standard error, and the new secret is still shown", async (t) => {
  const warnings = ["One shard\x1b[2J is behind."];
  const endpoint = { name: "app", sources: [], types: [], headerNames: [], secret: "whsec_new" };
  const run = await scripted(t, ({ method }) => ({
    body: JSON.stringify(method === "DELETE" ? { warnings } : { ...endpoint, warnings }),
  }));
  for (const [verb, shown] of Object.entries({ rotate: /whsec_new/, off: /^Name +app/, remove: /^Removed app/ })) {
    const { code, stdout, stderr } = await run("endpoints", verb, "app");
    assert.deepEqual([code, stderr], [0, "Warning: One shard\\u001b[2J is behind.\n"]);
    assert.match(stdout, shown);
  }
  assert.deepEqual((await run("endpoints", "remove", "app", "--json")).json, { removed: "app", warnings });
});

const OLDER_ENDPOINT = {
  name: "app",
  enabled: true,
  url: "u",
  sources: ["*"],
  types: ["*"],
  headerNames: [],
  retry: "day",
  timeout: 10,
  rateLimit: null,
};

/** A gateway that has one endpoint, and gives `stats` as its answer for statistics. */
function withEndpoint(t, endpoint, stats) {
  return scripted(t, ({ url }) =>
    url.includes("/stats") ? stats : { body: JSON.stringify(url.endsWith("/app") ? endpoint : { data: [endpoint] }) },
  );
}

const statsWith = (fields) => ({
  body: JSON.stringify({ endpoints: [{ name: "app", pending: 2, parked: 0, ...fields }] }),
});

test("an older gateway's endpoints are shown without what it does not report", async (t) => {
  const run = await withEndpoint(t, OLDER_ENDPOINT, statsWith({}));
  assert.equal((await run("endpoints")).stdout, "NAME  STATE  URL  SOURCES  TYPES\napp   on     u    *        *\n");
  const { stdout } = await run("endpoints", "show", "app");
  assert.match(stdout, /^State +on\nBacklog +2 pending, 0 parked$/m);
  assert.doesNotMatch(stdout, /undefined|Concurrency/);
});

test("an endpoint that is off is never called waiting or slowed, and waiting comes before slowed", async (t) => {
  const both = statsWith({ pausedUntil: "2026-03-01T12:00:00.000Z", slowed: true });
  const off = await withEndpoint(t, { ...OLDER_ENDPOINT, enabled: false }, both);
  assert.doesNotMatch((await off("endpoints")).stdout, /NOTE|waiting|slowed/);
  const on = await withEndpoint(t, OLDER_ENDPOINT, both);
  assert.match((await on("endpoints")).stdout, /waiting until 2026-03-01T12:00:00.000Z, as its server asked\n$/);
});

test("endpoints are still shown when the statistics fail, and --json does not ask for them", async (t) => {
  const error = { code: "unavailable", message: "A shard did not answer." };
  const run = await withEndpoint(t, OLDER_ENDPOINT, { status: 503, body: JSON.stringify({ error }) });
  for (const args of [[], ["show", "app"]]) {
    const { code, stdout, stderr } = await run("endpoints", ...args);
    assert.equal(code, 0);
    assert.match(stdout, /app/);
    assert.match(stderr, /^Warning: Could not tell .* A shard did not answer\.\n$/);
  }
  const { json, stderr } = await run("endpoints", "show", "app", "--json");
  assert.deepEqual([json, stderr], [OLDER_ENDPOINT, ""]);
});

test("a setting that was not given is not sent, since an older gateway would refuse it", async (t) => {
  const bodies = [];
  const run = await scripted(t, ({ body }) => (bodies.push(`${body}`), { body: JSON.stringify(OLDER_ENDPOINT) }));
  await run("endpoints", "edit", "app", "--rate-limit", "5");
  assert.deepEqual(bodies, ['{"rateLimit":5}']);
});

test("an answer that came from Cloudflare is shown with its explanation", async (t) => {
  const attempt = { status: 522, error: "The connection timed out.", durationMs: 5, response: "<html>" };
  const run = await scripted(t, () => ({ body: JSON.stringify({ delivered: false, attempt }) }));
  assert.equal((await run("endpoints", "test", "app")).stdout, "Failed: 522 in 5 ms  The connection timed out.\n");
});

test("an event's payload is shown readably and within bounds, whatever its encoding claims", async (t) => {
  const long = randomBytes(20_000).toString("hex");
  const cases = [
    [undefined, "one\r\ntwo\x1b[2J", /Payload:\n {2}one\n {2}two\\u001b\[2J\n$/],
    [" GZip", gzipSync("größe"), /Payload, decompressed:\n {2}größe\n$/],
    ["deflate", deflateSync("text"), /Payload, decompressed:\n {2}text\n$/],
    ["gzip", gzipSync(long), /decompressed, its first 4000 bytes:\n {2}\w{4000}\n$/],
    ["gzip", gzipSync("a".repeat(2e7)), /its first 4000 bytes:\n {2}a{4000}\n$/],
    ["gzip", "plain", /Payload:\n {2}plain\n$/],
    ["br", Buffer.from([0xff, 0]), /not UTF-8 text/],
  ];
  const run = await scripted(t, ({ url }) => {
    const [encoding, body] = cases[url.match(/\d+/)[0]];
    const event = { id: url.match(/\d+/)[0], size: Buffer.byteLength(body), headers: { "content-encoding": encoding } };
    return { body: url.endsWith("/body") ? body : JSON.stringify({ ...event, deliveries: [] }) };
  });
  for (const [id, [, , shown]] of cases.entries()) assert.match((await run("events", `${id}`)).stdout, shown);
});

test("following slows down while nothing arrives, unless an interval is given", async (t) => {
  t.mock.method(console, "error", () => {});
  const sleep = t.mock.method(timers, "setTimeout", async () => {});
  syncBuiltinESMExports();
  t.after(() => (sleep.mock.restore(), syncBuiltinESMExports()));

  /** The waits in 102 polls, of which only the last finds an event. */
  async function waits(values) {
    sleep.mock.resetCalls();
    let polls = 0;
    async function call() {
      if (++polls > 102) throw new DOMException("Stopped", "AbortError");
      return { data: polls === 102 ? [{}] : [], next: "next", more: false };
    }
    await follow({ call }, values, { greeting: "", pageSize: 1, handle() {} });
    return sleep.mock.calls.map((call) => call.arguments[0]);
  }
  const paced = await waits({});
  assert.deepEqual([paced[0], ...paced.slice(-2)], [2000, 10_000, 2000]);
  assert.deepEqual(new Set(await waits({ interval: "1s" })), new Set([1000]));
});

test("a message whose answer is lost is published again under its key, and nothing else is asked", async (t) => {
  const seen = [];
  const run = await scripted(t, ({ url, headers }, response) => {
    if (seen.push([url, headers["idempotency-key"]]) > 1) return { status: 202, body: '{"id":"msg_1"}' };
    response.destroy();
    return "hang";
  });
  assert.equal((await run("publish", "acme", "order.paid", "{}")).stdout, "Published msg_1.\n");
  assert.deepEqual(seen, [["/api/v1/app/acme/msg", seen[0][1]], seen[0]]);
});

test("a gateway that cannot send is said to be too old", async (t) => {
  const error = { code: "not_found", message: "There is no such route." };
  const run = await scripted(t, () => ({ status: 404, body: JSON.stringify({ error }) }));
  for (const args of [["customers"], ["publish", "acme", "order.paid", "{}"]]) {
    assert.match((await run(...args)).stderr, /too old for sending to customers/);
  }
});
