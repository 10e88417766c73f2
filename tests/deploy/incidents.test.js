// The commands for when something has gone wrong, against the built Worker.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { sign } from "../../dist/index.js";
import { assertFails, folderWith, hooksieve, startHooksieve } from "../cli/run.js";
import { numbers, SECRET, sendMany, setUp, SOURCE, startOrigin, until } from "../gateway/harness.js";
import { startFront } from "./front.js";

const OTHER_SECRET = `whsec_${randomBytes(32).toString("base64")}`;

async function connected(t, options) {
  const parts = await setUp(t, options);
  const front = await startFront(t, parts.gateway);
  const env = { HOOKSIEVE_URL: front.url, HOOKSIEVE_TOKEN: parts.gateway.token };
  const runAs = (token, ...args) => hooksieve(args, { env: { ...env, HOOKSIEVE_TOKEN: token } });
  return {
    ...parts,
    front,
    runAs,
    run: (...args) => runAs(parts.gateway.token, ...args),
    start: (...args) => startHooksieve(t, args, { env }),
  };
}

const parseLines = (text) => text.trimEnd().split("\n").map(JSON.parse);

describe("incident commands", { concurrency: 2 }, () => {
  test("quarantine: lists, retries through Ctrl-C and kill -9, and discards the forgery", async (t) => {
    const sources = { main: { ...SOURCE, quarantine: { requests: 251 } } };
    const options = { endpoint: null, sources, secrets: { SECRET: OTHER_SECRET } };
    const { gateway, front, run, start } = await connected(t, options);
    await sendMany(gateway, 250);
    await gateway.send("main", {}, { secret: `whsec_${randomBytes(32).toString("base64")}` });
    await until(async () => (await gateway.ok("GET", "/api/quarantine")).total === 251);
    assert.match(
      (await run("quarantine", "--from", "1h", "-n", "2")).stdout,
      /^RECEIVED.*\n(\S+ +main +\w+ +\d+\n){2}251 in all\.\n\nSOURCE.*\nmain +251 +\d+ +full;/,
    );
    const retry = ["quarantine", "retry", "--source", "main"];
    assertFails(await run(...retry), 2, /251 quarantined requests match\. Add --yes to retry/);
    assert.equal((await run(...retry, "--to", "1h")).stdout, "0 quarantined requests match.\n");

    await gateway.restart({ secrets: {} });
    const isRetry = (chunk) => chunk.includes("POST /api/quarantine/retry");
    const interrupted = start(...retry, "--yes");
    front.onRequest = (chunk) => isRetry(chunk) && interrupted.child.kill("SIGINT") && sleep(100);
    assert.equal(await interrupted.ended, 1);
    assert.match(interrupted.stderr, /^100 of 251: 100 accepted/m);
    assert.match(interrupted.stdout, /^Stopped: 100 accepted, 0 duplicates, 0 still refused\. Run the command again/);

    let restarted;
    front.onRequest = (chunk) => void (isRetry(chunk) && (restarted ??= sleep(20).then(() => gateway.restart())));
    const rest = await run(...retry, "--yes", "--json");
    await restarted;
    assert.equal(rest.code, 1);
    assert.partialDeepStrictEqual(rest.json, { total: 151, refused: 1, stopped: false });
    const ids = (await gateway.events()).map(({ senderId }) => senderId);
    assert.deepEqual([ids.length, new Set(ids).size], [250, 250]);

    const discard = ["quarantine", "discard", "--source", "main"];
    assertFails(await run(...discard), 2, /1 quarantined request matches\. Discarding cannot be undone/);
    assert.equal((await run(...discard, "--yes")).stdout, "Discarded 1 request.\n");
    assert.equal((await gateway.ok("GET", "/api/quarantine")).total, 0);
  });

  test("cancel: only what matches and was counted, and a replay sends it after all", async (t) => {
    const { gateway, origin, front, run } = await connected(t, { endpoint: { enabled: false } });
    await sendMany(gateway, 4, (n) => ({ n, type: n < 3 ? "bad" : "good" }));
    assertFails(await run("cancel", "--type", "bad"), 2, /3 events have deliveries to cancel: 3 to app\. Add --yes/);

    front.onRequest = (chunk) =>
      chunk.includes("POST /api/cancellations ") && gateway.send("main", { n: 4, type: "bad" });
    const cancelled = await run("cancel", "--type", "bad", "--yes", "--wait");
    assert.deepEqual([cancelled.code, cancelled.stdout], [0, "Done: 3 deliveries of 3 events cancelled.\n"]);
    const [, id] = (await run("cancel", "--list")).stdout.match(/^(cnl_\d+) +\S+ +done +type=bad +3 deliveries/m);
    assert.match((await run("cancel", "--stop", id)).stdout, /^It had finished already\. Done: 3 deliveries/);

    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    assert.deepEqual(numbers(await origin.received(2)).sort(), [3, 4]);
    assert.match((await run("replay", "--status", "cancelled", "--yes", "--wait")).stdout, /^Done: 3 delivered/);
  });

  test("replay: --force gives a new webhook-id; Ctrl-C leaves it going, and --stop ends it", async (t) => {
    const { gateway, origin, run, start } = await connected(t);
    await gateway.send("main", {});
    const { id } = await gateway.settled("delivered");
    await run("replay", id, "--force");
    await origin.received(2);
    await run("replay", "--all", "--force", "--yes", "--wait");
    const sentAs = origin.requests.map(({ headers }) => headers["webhook-id"]);
    assert.equal(new Set(sentAs).size, 3);
    assert.match((await run("events", id)).stdout, new RegExp(`^ +3\\. +\\S+ +forced, as ${sentAs[2]}: 200`, "m"));

    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
    const waiting = start("replay", "--all", "--yes", "--wait");
    await until(() => waiting.stderr.includes(" pending."));
    assert.equal(await waiting.stop(), "SIGINT");
    const [, replayId] = waiting.stderr.match(/goes on in the gateway.*`hooksieve replay --stop (\w+)`/);
    const stopped = await run("replay", "--stop", replayId, "--wait");
    assert.deepEqual([stopped.code, stopped.stdout], [0, "Stopped: 0 delivered, 0 failed, 1 cancelled, 0 pending.\n"]);
    assert.match((await run("replay", "--list")).stdout, /^ID.*\n\w+ +\S+ +stopped +- .*\n\w+ +\S+ +done +force=true /);
  });

  test("export: each event once and byte for byte, across kill -9", async (t) => {
    const sources = { main: { ...SOURCE, provider: "standard-webhooks", shards: 2 } };
    const { gateway, front, run, start } = await connected(t, { endpoint: null, sources });
    const bodies = Array.from({ length: 60 }, (_, n) =>
      n % 3 === 0 ? randomBytes(900_000) : Buffer.from(`{ "n": ${n}, "größe": "cus_${n}_"}\r\n`),
    );
    for (const body of bodies) {
      const { headers } = sign({ provider: "standard-webhooks", secret: SECRET, body });
      await gateway.fetch("/in/main", { method: "POST", body, headers });
    }
    const whole = await fetch(`${gateway.url}/api/events?include=body`, {
      headers: { authorization: `Bearer ${gateway.token}` },
    }).then((response) => response.text());

    // Sockets hold far less than the 22 MB that are still to come.
    let [passed, restarted] = [0];
    front.onAnswer = (chunk) => (passed += chunk.length) > 2e6 && (restarted ??= gateway.restart());
    const file = join(folderWith(t), "events.ndjson");
    const exported = await run("export", "--output", file);
    assert.match(exported.stderr, /broke off\. Trying again/);
    assert.deepEqual([exported.code, exported.stdout], [0, `Wrote 60 events to ${file}.\n`]);
    assert.equal(statSync(file).mode & 0o077, 0);
    assert.ok(readFileSync(file, "utf8") === whole);
    const bytesOf = ({ body, bodyBase64 }) => (body ? Buffer.from(body) : Buffer.from(bodyBase64, "base64"));
    assert.ok(Buffer.concat(parseLines(whole).map(bytesOf)).equals(Buffer.concat(bodies)));

    assert.deepEqual(parseLines((await run("export", "--contains", "CUS_7_")).stdout).map(bytesOf), [bodies[7]]);
    assertFails(await run("export", "--status", "lost", "--output", file), 2, /`status` must be/);
    assert.equal(statSync(file).size, Buffer.byteLength(whole));

    const cutOff = start("export");
    cutOff.child.stdout.once("data", () => cutOff.child.stdout.destroy());
    assert.deepEqual([await cutOff.ended, cutOff.stderr], [0, ""]);
  });

  test("erase: counts events and quarantined requests, and what is erased breaks no command", async (t) => {
    const { gateway, run, start } = await connected(t, { endpoint: null });
    await gateway.send("main", { n: 0, name: "Dear Ada Lovelace" });
    await gateway.send("main", { n: 1, name: "Canada" });
    await gateway.send("main", { name: "Grace" }, { secret: OTHER_SECRET });
    await until(async () => (await gateway.ok("GET", "/api/quarantine")).total === 1);
    const [{ id }, kept] = await gateway.events();

    const counted = /1 event and 0 quarantined requests match\. Erasing cannot be undone\. Add --yes to erase/;
    assertFails(await run("erase", "--contains", "ada love"), 2, counted);
    assert.match((await run("erase", "--contains", "ada love", "--yes", "--wait")).stdout, /^Done: 1 event and 0 q/);
    const { json } = await run("erase", "--contains", "grace", "--yes", "--wait", "--json");
    assert.partialDeepStrictEqual(json, { status: "done", events: 0, quarantined: 1 });
    assert.match((await run("erase", "--list")).stdout, /^ID.*\n(ers_\d+ +\S+ +done +contains=\(erased\) .*\n){2}$/);
    assert.match((await run("erase", "--stop", json.id)).stdout, /^It had finished already/);

    assert.match((await run("events", "--contains", "ada")).stdout, new RegExp(`^STATUS.*\n.*${kept.id}.*\n$`));
    const shown = await run("events", id);
    assert.deepEqual([shown.code, /^Body +erased$/m.test(shown.stdout)], [0, true]);
    assertFails(await run("events", id, "--body"), 1, /erased/);

    const local = await startOrigin();
    t.after(local.stop);
    const fromTheStart = ["--since", `evt_${"0".repeat(18)}`];
    const [listener, tail] = [start("listen", local.url, ...fromTheStart), start("tail", ...fromTheStart)];
    assert.deepEqual(numbers(await local.received(1)), [1]);
    await until(() => tail.stdout.includes(kept.id) && listener.stderr.includes(`Skipped ${id}, which is erased.`));
    assert.match(tail.stdout, new RegExp(`${id} .*\\(erased\\)\n`));
  });

  test("tokens and audit: a named token does what its scopes allow, on the record, until it is revoked", async (t) => {
    const { gateway, run, runAs } = await connected(t);
    await gateway.send("main", {});
    const { id } = await gateway.settled("delivered");
    const added = await run("tokens", "add", "oncall", "--scope", "read, operate", "--scope", "send");
    assert.match(added.stdout, /^hst_\S+\n$/);
    const token = added.stdout.trim();
    assert.match((await run("tokens")).stdout, /^NAME.*\noncall +read,operate,send +\S+\n$/);

    assert.equal((await runAs(token, "replay", id, "--force")).code, 0);
    const forbidden = /^hooksieve: This needs the scope "admin", which the token oncall lacks\.\n$/;
    assertFails(await runAs(token, "erase", "--contains", "x", "--yes"), 2, forbidden);
    const entry = new RegExp(`^TIME.*\n\\S+ +oncall +event\\.replay +${id} +force=true\n$`);
    assert.match((await runAs(token, "audit", "--by", "oncall")).stdout, entry);
    assert.match((await run("audit", "--target", id)).stdout, entry);

    assert.equal((await run("tokens", "revoke", "oncall")).stdout, "Revoked oncall.\n");
    assertFails(await runAs(token, "events"), 2, /did not accept the named token from HOOKSIEVE_TOKEN/);
    assertFails(await run("tokens", "remove", "oncall"), 1, /no such token/i);
    const { data } = (await run("audit", "--limit", "1", "--json")).json;
    assert.deepEqual(
      data.map(({ token, action }) => [token, action]),
      [["ADMIN_TOKEN", "token.revoke"]],
    );
  });
});
