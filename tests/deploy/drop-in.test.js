// Run-time sources, programs and the sender's own signature from the command line, against the built Worker.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { Webhook } from "standardwebhooks";
import { createVerifier, sign } from "../../dist/index.js";
import { root } from "../../scripts/shell.js";
import { ensurePackages } from "../../scripts/toolchain.js";
import { assertFails, startHooksieve } from "../cli/run.js";
import { SECRET, setUp, SOURCE, startOrigin, until } from "../gateway/harness.js";
import { ALL_OLD, prepareOldWorker } from "../gateway/versions.js";
import { drive } from "./driver.js";

const oracles = join(root, "tests", "oracles");
ensurePackages(oracles);
const { webhooks } = createRequire(join(oracles, "package.json"))("stripe");
const constructEvent = ({ body, headers }, secret) =>
  webhooks.constructEvent(body, headers["stripe-signature"], secret);

const OTHER = `whsec_${"A".repeat(32)}`;
const WITH_STRIPE = { endpoint: null, sources: { main: SOURCE, billing: { provider: "stripe", secret: "SECRET" } } };

function sendAsStripe(gateway, secret, event) {
  const body = JSON.stringify({ object: "event", type: "invoice.paid", ...event });
  const headers = { "stripe-signature": webhooks.generateTestHeaderString({ payload: body, secret }) };
  return gateway.fetch("/in/billing", {
    method: "POST",
    body,
    headers: { ...headers, "content-type": "application/json" },
  });
}

async function listening(t, gateway, ...args) {
  const env = { HOOKSIEVE_URL: gateway.url, HOOKSIEVE_TOKEN: gateway.token, OWN: SECRET, OTHER };
  const listener = startHooksieve(t, ["listen", ...args, "--interval", "50ms"], { env });
  await until(() => (assert.equal(listener.child.exitCode, null, listener.stderr), listener.stderr.includes("Ctrl-C")));
  return listener;
}

test("sources: add, edit, rotate and remove, with no secret shown", async (t) => {
  const { gateway } = await setUp(t, { endpoint: null });
  const driver = drive(t, gateway, { WEBHOOK_SECRET: "whsec_hush1", NEXT: "whsec_hush2" });
  async function sources(...args) {
    const result = await driver.run("sources", ...args);
    assert.doesNotMatch(JSON.stringify(result), /hush/);
    return result;
  }
  const answered = (secret, status) =>
    until(async () => (await sendAsStripe(gateway, secret, { id: secret.slice(-1) })).status === status);

  const added = await sources("add", "billing", "-p", "Stripe", "--tolerance", "10m", "--set", "max_body_bytes=9000");
  assert.match(added.stdout, new RegExp(`^URL for the sender +${gateway.url}/in/billing$`, "m"));
  await answered("whsec_hush1", 200);
  assertFails(await sources("add", "billing", "-p", "github"), 1, /already/);
  assert.match((await sources()).stdout, /^billing +ready +stripe +\S+\nmain +ready +resend +\S+ +in wrangler\.toml$/m);

  await sources("edit", "billing", "--shards", "2", "--set", "quarantine={ hours = 2 }", "--unset", "maxBodyBytes");
  const { settings } = (await sources("show", "billing")).lines[0];
  assert.deepEqual(settings, { provider: "stripe", tolerance: 600, shards: 2, quarantine: { hours: 2 } });
  assertFails(await sources("edit", "billing", "--unset", "shrads"), 2, /has no `shrads`/);
  assertFails(await sources("edit", "billing", "--set", "secret=hush"), 2, /is a secret/);

  const rotated = await sources("rotate", "billing", "--secret-env", "NEXT", "--overlap", "1h");
  assert.match(rotated.stdout, /^Old secret verifies until +20/m);
  await answered("whsec_hush2", 200);
  await answered("whsec_hush1", 200);

  const fetched = await sources("add", "chat", "-p", "kick", "--account-id", "1");
  assert.deepEqual(fetched.lines[0].secrets, [], "the default variable must not displace the sender's own keys");
  await sources("add", "hub", "-p", "meta", "--verify-token-env", "NEXT");
  assert.equal((await sources("edit", "hub", "--unset", "verify_token")).lines[0].secrets.length, 1);

  for (const args of [
    ["edit", "main", "--shards", "2"],
    ["rotate", "main"],
    ["remove", "main"],
  ]) {
    assertFails(await sources(...args), 1, /wrangler\.toml/);
  }
  await sources("remove", "billing");
  assertFails(await sources("show", "billing"), 1, /no such source/);
});

test("endpoints, events and preview: programs are set, shown, tried and removed", async (t) => {
  const { gateway, origin } = await setUp(t, WITH_STRIPE);
  const { run, file } = drive(t, gateway, { OWN: SECRET });
  const edit = (...flags) => run("endpoints", "edit", "app", ...flags);
  const program = file("t.jq", "\uFEFF{\r\n  id, note\r\n}\r\n");
  const flags = ["--format", "source", "--secret-env", "OWN", "--sources", "billing", "--filter", ".n + 1 > 5"];
  const added = await run("endpoints", "add", "app", origin.url, ...flags, "--transform-file", program);
  assert.match(added.stdout, /^Filter +\.n \+ 1 > 5\nTransform +\{\n +id, note\n +\}$/m);
  assert.match((await run("endpoints")).stdout, /filtered, transformed, signed as its sender$/m);
  assert.equal((await run("endpoints", "test", "app", "--source", "billing")).code, 0);
  assert.ok("note" in constructEvent(origin.requests[0], SECRET));

  for (const event of [
    { id: "big", n: 9, note: "\u009b2J" },
    { id: "small", n: 1 },
    { id: "odd", n: "x" },
  ]) {
    await sendAsStripe(gateway, SECRET, event);
  }
  await gateway.send("main", {});
  const [big, small, odd] = await gateway.events("source=billing");
  assert.match((await run("events", small.id)).stdout, /^Filtered out by +app$/m);
  assert.match((await run("events", odd.id)).stdout, /^The filter of app failed, and so let it through: \S/m);

  const tried = await run("preview", "--endpoint", "app");
  const verdicts = tried.lines.map(({ id, passes, filterError }) => [id, passes, filterError !== null]);
  assert.deepEqual(verdicts, [
    [odd.id, true, true],
    [small.id, false, false],
    [big.id, true, false],
  ]);
  assert.match(tried.stdout, /^filtered out .*\npasses .*\n +\{"id":"big","note":"\\u009b2J"\}\n$/m);
  assert.equal(tried.code, 1);
  const one = await run("preview", big.id, "--endpoint", "app", "--transform", "{n}");
  assert.deepEqual([one.code, one.lines[0].body], [0, '{"n":9}']);
  assert.match((await run("preview", big.id, "--transform", ".n.m")).stdout, /^fails .*\n +\S/);
  assertFails(await run("preview", "--filter", ".a | | .b"), 2, /`filter` has a mistake at line 1, column \d/);

  assertFails(await edit("--transform", ""), 2, /--transform is empty/);
  assertFails(await edit("--filter-file", file("empty.jq", "\n")), 2, /is empty/);
  assert.partialDeepStrictEqual((await edit("--filter", "none")).lines[0], { filter: null, format: "source" });
});

test("a queue needs no URL, and takes the place of one in `endpoints` and in `apply`", async (t) => {
  const queue = await startOrigin();
  t.after(queue.stop);
  const { gateway, origin } = await setUp(t, { queues: { JOBS: queue.url } });
  const { run, file } = drive(t, gateway);
  assert.match((await run("endpoints", "add", "jobs", "--queue", "JOBS")).stdout, /^Queue +JOBS$/m);
  assert.match((await run("endpoints")).stdout, /^jobs +on +queue:JOBS /m);
  const edited = await run("endpoints", "edit", "jobs", "--queue", "none", "--url", origin.url);
  assert.partialDeepStrictEqual(edited.lines, [{ queue: null, url: origin.url }]);

  const path = file("gateway.toml", '[endpoints.app]\nqueue = "JOBS"');
  assert.deepEqual((await run("apply", path)).lines[0].changes.sort(), ["queue", "url"]);
  assert.equal((await run("apply", path)).lines[0].action, "none");
});

test("listen --format source: Stripe's own library accepts it, under a given or a printed secret", async (t) => {
  const { gateway, origin } = await setUp(t, WITH_STRIPE);
  const common = ["--format", "source", "--source", "billing"];
  const programs = ["--filter", ".livemode", "--transform", "del(.email) | .n += 1"];
  const [printing, filtering] = await Promise.all([
    listening(t, gateway, `${origin.url}/all`, ...common),
    listening(t, gateway, `${origin.url}/live`, ...common, "--secret-env", "OWN", ...programs),
  ]);
  const events = [
    { id: "e0", livemode: false },
    { id: "e1", livemode: true, n: "x" },
    { id: "e2", livemode: true, email: "a", n: 1 },
  ];
  for (const event of events) await sendAsStripe(gateway, SECRET, event);
  const requests = await origin.received(4);
  const got = (path, secret) => requests.filter(({ url }) => url === path).map((each) => constructEvent(each, secret));

  assert.partialDeepStrictEqual(got("/all", printing.stderr.match(/whsec_\S+/)[0]), events);
  assert.deepEqual(got("/live", SECRET), [{ object: "event", type: "invoice.paid", id: "e2", livemode: true, n: 2 }]);
  await until(() => /Not sent: \S/.test(filtering.stdout) && /which is filtered out/.test(filtering.stderr));
  assert.deepEqual((await gateway.ok("GET", "/api/audit")).data, []);

  const { run } = drive(t, gateway);
  assertFails(await run("listen", origin.url, "--filter", ".a | | .b"), 2, /`filter` has a mistake/);
});

test("listen: the printed secret suits the source, and a handler behind it learns the source", async (t) => {
  const secrets = { TEAMS: "A".repeat(44) };
  const sources = { chat: { provider: "teams", secret: "TEAMS" }, live: { provider: "kick", account_id: "1" } };
  const { gateway, origin } = await setUp(t, { endpoint: null, sources, secrets });
  const [asSender] = await Promise.all([
    listening(t, gateway, `${origin.url}/1`, "--format", "source", "--source", "chat"),
    listening(t, gateway, `${origin.url}/2`, "--secret-env", "OWN"),
  ]);
  await gateway.fetch("/in/chat", {
    method: "POST",
    ...sign({ provider: "teams", secret: secrets.TEAMS, body: "{}" }),
  });
  const [first, second] = (await origin.received(2)).toSorted((a, b) => a.url.localeCompare(b.url));
  const verified = (provider, secret, { body, headers }) =>
    createVerifier({ provider, secret }).verify({ body, headers });
  assert.deepEqual(verified("teams", asSender.stderr.match(/secret (\S+)/)[1], first).payload, {});
  assert.equal(verified("hooksieve", SECRET, second).events[0].source, "chat");

  const refused = await drive(t, gateway).run("listen", origin.url, "--format", "source", "--source", "live");
  assertFails(refused, 2, /private key/);
});

test("listen: a signed URL is the local one, and several secrets all sign", async (t) => {
  const { gateway, origin } = await setUp(t, {
    endpoint: null,
    sources: { phone: { provider: "twilio", secret: "SECRET" } },
  });
  await Promise.all([
    listening(t, gateway, `${origin.url}/sms?a=1`, "--format", "source", "--secret-env", "OWN"),
    listening(t, gateway, `${origin.url}/both`, "--secret-env", "OTHER", "--secret-env", "OWN"),
  ]);
  const form = { "content-type": "application/x-www-form-urlencoded" };
  const signedFor = (url) => sign({ provider: "twilio", secret: SECRET, url, headers: form, body: "MessageSid=SM1" });
  const { headers, body } = signedFor(`${gateway.url}/in/phone`);
  await gateway.fetch("/in/phone", { method: "POST", headers: { ...form, ...headers }, body });
  const [both, sms] = (await origin.received(2)).toSorted((a, b) => a.url.localeCompare(b.url));

  assert.equal(sms.headers["x-twilio-signature"], signedFor(origin.url + sms.url).headers["x-twilio-signature"]);
  for (const secret of [SECRET, OTHER]) new Webhook(secret).verify(both.body, both.headers, { jsonParse: false });
});

test(
  "an older gateway: listen and the list of sources work, and the rest says why not",
  { skip: prepareOldWorker() },
  async (t) => {
    const { gateway, origin } = await setUp(t, { ...ALL_OLD, endpoint: null });
    await listening(t, gateway, origin.url, "--secret-env", "OWN");
    await gateway.send("main", { n: 1 });
    const [{ body, headers }] = await origin.received(1);
    assert.deepEqual(new Webhook(SECRET).verify(body, headers), { n: 1 });

    const { run, file } = drive(t, gateway, { WEBHOOK_SECRET: SECRET });
    assert.match((await run("sources", "show", "main")).stdout, /^Kept in +wrangler\.toml$/m);
    for (const args of [
      ["listen", origin.url, "--format", "source"],
      ["preview", "--filter", "."],
      ["sources", "add", "billing", "-p", "stripe"],
      ["apply", file("gateway.toml", `[endpoints.app]\nurl = "${origin.url}"`)],
    ]) {
      assertFails(await run(...args), 2, /This gateway is too old for/);
    }
  },
);
