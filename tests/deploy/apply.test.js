// `apply`, against the built Worker.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Webhook } from "standardwebhooks";
import { sign } from "../../dist/index.js";
import { assertFails, folderWith, hooksieve } from "../cli/run.js";
import { SECRET, setUp, startOrigin, until } from "../gateway/harness.js";
import { drive } from "./driver.js";

const VARIABLES = { STRIPE: "whsec_of_stripe", NEXT: "whsec_the_next", KEY: "Bearer hush", OWN: SECRET };
const BILLING = '[sources.billing]\nprovider = "stripe"\nsecret = "STRIPE"\n';

async function applying(t, options) {
  const parts = await setUp(t, { endpoint: null, ...options });
  const driver = drive(t, parts.gateway, VARIABLES);
  const names = async (kind) => (await parts.gateway.ok("GET", `/api/${kind}`)).data.map(({ name }) => name).sort();
  return {
    ...parts,
    ...driver,
    apply: (text, ...flags) => driver.run("apply", driver.file("gateway.toml", text), ...flags),
    endpoint: (name, keys = "") => `[endpoints.${name}]\nurl = "${parts.origin.url}/${name}"\n${keys}\n`,
    audit: async () => (await parts.gateway.ok("GET", "/api/audit")).data,
    state: async () => [await names("sources"), await names("endpoints")],
  };
}

/** Stands before the gateway. `meddle` may act before a request is passed on, and return true to lose its answer. */
async function startProxy(t, gateway, meddle) {
  const proxy = await startOrigin(async (request, response) => {
    const { method, url, body } = request;
    const headers = Object.entries(request.headers).filter(([name]) => /^(authorization|idempotency|if-)/.test(name));
    const isLost = await meddle(request);
    const { status, bytes } = await gateway.fetch(url, { method, headers, body: body.length ? body : undefined });
    return isLost === true ? (response.destroy(), "hang") : { status, body: bytes };
  });
  t.after(proxy.stop);
  return proxy.url;
}

test("a file is applied once, works, and a key that leaves it goes back to its default", async (t) => {
  const { gateway, origin, apply, endpoint, audit, variables } = await applying(t);
  const keys = `sources = ["billing"]\nrate_limit = 50\nretry = [5]\nheaders = { Authorization = "KEY" }
filter = ".livemode"\ntransform = '''\n{ id }\n'''`;
  const hub = '[sources.hub]\nprovider = "meta"\nsecret = "NEXT"\n';
  const full = `${endpoint("app", keys)}${BILLING}shards = 2\n${hub}verify_token = "KEY"\n`;

  const dry = await apply(full, "--dry-run");
  assert.equal(dry.stdout, "Would add source billing.\nWould add source hub.\nWould add endpoint app.\n");
  assert.doesNotMatch(dry.stderr, /Warning/);
  assert.deepEqual(await audit(), []);

  const first = await apply(full);
  assert.match(first.stdout, /Give the sender this URL: http\S+\/in\/billing\n/);
  assert.doesNotMatch(JSON.stringify(first), /of_stripe|the_next|hush|Warning/);
  const { headers, body } = sign({ provider: "stripe", secret: VARIABLES.STRIPE, body: '{"id":"e1","livemode":true}' });
  await until(async () => (await gateway.fetch("/in/billing", { method: "POST", headers, body })).status === 200);
  const [delivery] = await origin.received(1);
  const [secret] = first.stdout.match(/whsec_\S+/);
  assert.deepEqual(new Webhook(secret).verify(delivery.body, delivery.headers), { id: "e1" });
  assert.equal(delivery.headers.authorization, VARIABLES.KEY);

  const trail = await audit();
  const again = await apply(
    `\uFEFF${full.replaceAll("\n", "\r\n").replace("rate_limit", "rateLimit").replace("stripe", "Stripe")}`,
  );
  assert.equal(again.stdout, "Unchanged: source billing.\nUnchanged: source hub.\nUnchanged: endpoint app.\n");
  assert.deepEqual(await audit(), trail);

  variables.STRIPE = "whsec_changed";
  assert.match((await apply(full)).stdout, /^Changed source billing: secret\.\nUnchanged: .*\nUnchanged: .*\n$/);

  const bare = endpoint("app") + BILLING + hub;
  assert.doesNotMatch((await apply(bare)).stdout, /Unchanged|whsec_/);
  const defaults = {
    sources: ["*"],
    rateLimit: null,
    retry: "default",
    headerNames: [],
    filter: null,
    transform: null,
  };
  assert.partialDeepStrictEqual(await gateway.ok("GET", "/api/endpoints/app"), defaults);
  assert.deepEqual((await gateway.ok("GET", "/api/endpoints/app")).headerNames, []);
  assert.equal((await gateway.ok("GET", "/api/sources/billing")).shards, 1);
  assert.deepEqual((await gateway.ok("GET", "/api/sources/hub")).secrets, [{ name: "secret", set: true }]);
  assert.match((await apply(bare)).stderr, /^Made 0 changes/);
  await gateway.ok("POST", "/api/endpoints/app/test", {});
  new Webhook(secret).verify(origin.requests[1].body, origin.requests[1].headers);
});

test("every mistake is named, none changes anything, and no secret is repeated", async (t) => {
  const { apply, endpoint, audit } = await applying(t);
  const good = BILLING + endpoint("app");
  const mistakes = [
    [endpoint("b", 'secret = "whsec_hush"'), /\[endpoints\.b\] `secret` must be the name of a variable that is set/],
    [endpoint("b", 'secret = "HUSH7GEZDGNBVGY3TQOJQ"'), /must be the name of a variable/],
    [endpoint("b", 'secret = "toString"'), /must be the name of a variable/],
    [endpoint("b", 'headers = { a = "Bearer hush" }'), /`headers\.a` must be the name/],
    [endpoint("b", "secret = whsec_hush"), /line 9, column 10: /],
    [endpoint("b", "secret = “OWN”"), /line 9, column 10: a curly quote/],
    [endpoint("b", 'secret = "OWN”'), /line 9, column 15: the text does not end in a straight quote/],
    [endpoint("b", String.raw`transform = "\(.id)"`), /line 9, column \d+: .* single quotes/],
    [
      '[sources.b]\nprovider = "meta"\nsecret = ["NEXT", "UNSET"]\nverifyToken = "hush"',
      /UNSET, .* not set[^]*`verifyToken`/,
    ],
    [endpoint("b", "rate_limit = 1\nrateLimit = 2"), /are the same key/],
    [endpoint("b", "rate_limit = nan"), /only finite numbers/],
    [endpoint("b", 'transform = " "'), /`transform` is empty/],
    [endpoint("b", 'enabled = "no"'), /true or false/],
    [endpoint("b", 'filtre = ".a"'), /`filtre` is not known here/],
    ['[endpoints.".."]', /A name is up to 64/],
    ['[endpoint.b]\nurl = "u"', /`endpoint` is not known/],
    [
      endpoint("b", 'filter = ".a | | .b"') + endpoint("c", "timeout = 99"),
      /b\] `filter` has a mistake at line 1[^]*c\] `timeout`/,
    ],
    ['[sources.b]\nprovider = "stripe"\nsecret = "NEXT"\nshard = 2', /\[sources\.b\] .*shard/],
    ['[sources.main]\nprovider = "stripe"\nsecret = "NEXT"', /\[sources\.main\] This source is in wrangler\.toml/],
    [
      `[sources.b]\nprovider = "kick"\naccount_id = "1"\n${endpoint("b", 'format = "source"\nsources = ["b"]')}`,
      /\[endpoints\.b\] .* private key/,
    ],
    [
      `[sources.b]\nprovider = "svix"\nsecret = "OWN"\n${endpoint("b", 'format = "source"\nsources = ["b"]\nsecret = "KEY"')}`,
      /\[endpoints\.b\] It cannot sign as the source b/,
    ],
  ];
  for (const [text, message] of mistakes) {
    const result = await apply(`${good}${text}\n`, "--prune");
    assertFails(result, 2, message);
    assert.doesNotMatch(result.stdout + result.stderr, /hush/i);
  }
  assertFails(await apply(Buffer.from(`\uFEFF${good}`, "utf16le")), 2, /UTF-16/);
  assertFails(await apply(Buffer.from(`${good}types = ["größe"]`, "latin1")), 2, /not UTF-8 text at line 7, column 13/);
  assert.deepEqual(await audit(), []);
});

test("an endpoint that is off stays off, whenever and however it was switched", async (t) => {
  const { gateway, apply, endpoint, variables } = await applying(t, { handler: () => 410 });
  const shown = (name) => gateway.ok("GET", `/api/endpoints/${name}`);
  const file = (keys) => endpoint("gone", 'types = ["x"]\nenabled = true') + endpoint("app", `types = ["y"]\n${keys}`);
  await apply(file(""));
  await gateway.send("main", { type: "x" });
  await until(async () => (await shown("gone")).goneAt);

  variables.HOOKSIEVE_URL = await startProxy(t, gateway, async ({ method }) => {
    if (method === "PATCH") await gateway.ok("PATCH", "/api/endpoints/app", { enabled: false });
  });
  const { stdout } = await apply(file("enabled = true\ntimeout = 5"));
  assert.match(stdout, /^Unchanged: endpoint gone\.\n +It stays off, since its server answered 410/);
  assert.match(stdout, /^Changed endpoint app: timeout\.\n +It stays off, since someone .* endpoints on app$/m);
  assert.partialDeepStrictEqual(await shown("app"), { enabled: false, timeout: 5 });
  assert.equal((await shown("gone")).enabled, false);

  variables.HOOKSIEVE_URL = gateway.url;
  await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
  assert.match((await apply(file("enabled = false\ntimeout = 5"))).stdout, /Changed endpoint app: enabled\.\n$/);
  assert.equal((await shown("app")).enabled, false);
});

test("--prune spares wrangler.toml's sources, refuses an empty file, and needs a yes to cancel a backlog", async (t) => {
  const { gateway, apply, endpoint, state } = await applying(t);
  const kept = endpoint("app", 'types = ["a"]');
  const owed = endpoint("owed", "enabled = false");
  await apply(BILLING + kept + owed + endpoint("idle", 'types = ["a"]'));
  await gateway.send("main", {});
  await gateway.settled("parked");
  const before = await state();

  const listed = await apply(kept + owed);
  assert.deepEqual(listed.stdout.match(/(?<=Not in the file: )\w+ \w+/g), ["endpoint idle", "source billing"]);
  assertFails(await apply("# Nothing\n[endpoints]\n", "--prune", "--yes"), 2, /has no source and no endpoint/);
  assertFails(await apply(kept + endpoint("owde"), "--prune"), 2, /cancels 1 delivery to owed\. Add --yes/);
  assert.match((await apply(kept, "--prune", "--dry-run")).stdout, /Would remove endpoint owed/);
  assert.deepEqual(await state(), before);

  await apply(kept + owed, "--prune");
  assert.deepEqual(await state(), [["main"], ["app", "owed"]]);
  await apply(kept, "--prune", "--yes");
  assert.deepEqual(await state(), [["main"], ["app"]]);
});

test("a lost answer costs no secret, and one that stays lost says how to go on", async (t) => {
  const { gateway, apply, endpoint, variables } = await applying(t);
  const toLose = { "/api/endpoints/a": 1, "/api/endpoints/b": 3 };
  variables.HOOKSIEVE_URL = await startProxy(t, gateway, ({ url }) => toLose[url]-- > 0);
  const file = endpoint("a") + endpoint("b") + endpoint("c", 'secret = "OWN"');
  const halted = await apply(file);
  assert.match(halted.stdout, /^Added endpoint a\.\n +Its secret, shown only now: whsec_\S+\n$/);
  assertFails(halted, 3, /may have gone through\.\n.*`hooksieve endpoints rotate b`.*\n.*again is safe/);
  assert.equal((await apply(file)).stdout, "Unchanged: endpoint a.\nUnchanged: endpoint b.\nAdded endpoint c.\n");
});

test(".dev.vars gives secrets only to the gateway whose token it holds", async (t) => {
  const { gateway } = await setUp(t, { endpoint: null });
  const apply = (token) => {
    const cwd = folderWith(t, { "gateway.toml": BILLING, ".dev.vars": `ADMIN_TOKEN=${token}\nSTRIPE=whsec_local\n` });
    const env = { HOOKSIEVE_URL: gateway.url, HOOKSIEVE_TOKEN: gateway.token };
    return hooksieve(["apply", "gateway.toml", "--json"], { cwd, env });
  };
  assert.match((await apply("another")).json.error.message, /The variable STRIPE, which `secret` names, is not set/);
  assert.partialDeepStrictEqual((await apply(gateway.token)).json, { kind: "source", name: "billing", action: "add" });
});
