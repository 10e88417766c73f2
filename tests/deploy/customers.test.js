// The commands for sending, against the built Worker.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFails, hooksieve } from "../cli/run.js";
import { setUp, until } from "../gateway/harness.js";
import { drive } from "./driver.js";

test("customers and publish", async (t) => {
  const vars = { ALLOW_PRIVATE_URLS: true, SEND_RETRY: "none" };
  const { gateway, origin } = await setUp(t, { endpoint: null, vars });
  const tokenFor = async (scope) => (await gateway.ok("POST", "/api/tokens", { name: scope, scopes: [scope] })).token;
  const [sendToken, readToken] = [await tokenFor("send"), await tokenFor("read")];
  const { run, file } = drive(t, { url: gateway.url, token: sendToken });
  const { run: read } = drive(t, { url: gateway.url, token: readToken });
  const cli = (args, input) =>
    hooksieve(args, { input, env: { HOOKSIEVE_URL: gateway.url, HOOKSIEVE_TOKEN: sendToken } });
  const listed = async (...flags) => (await read("customers", ...flags)).lines[0].data.map(({ uid }) => uid);

  await t.test("adds, lists and searches, and shows a name as text", async () => {
    assert.match((await read("customers")).stdout, /^No customers yet/);
    const added = await run("customers", "add", " acme ", "--name", "Acme \u202e& Söhne");
    assert.match(added.stdout, /^Name +Acme \\u202e& Söhne\nId +app_\w+\nUid +acme$/m);
    assert.equal((await run("customers", "add", "globex")).lines[0].name, "globex");
    assert.deepEqual(await listed(), ["globex", "acme"]);
    assert.deepEqual(await listed("--search", "& Sö"), ["acme"]);
    assert.match((await read("customers", "--limit", "1")).stderr, /raise --limit/);
    assert.match((await read("customers", "--failing")).stdout, /^No customer matches/);
  });

  await t.test("publishes a payload as it was written, from an argument, a file or a pipe", async () => {
    assert.match((await run("customers", "show", "acme")).stdout, /No endpoints yet/);
    await gateway.ok("POST", "/api/v1/app/acme/endpoint", { url: origin.url, uid: "live" });
    const payload = '{ "id": 9007199254740993, "name": "Zoë" }';
    const labels = ["--event-id", "evt_1", "--channel", "north, south"];
    const { lines } = await run("publish", "acme", "order.paid", payload, ...labels);
    assert.deepEqual([lines[0].eventId, lines[0].channels], ["evt_1", ["north", "south"]]);
    const again = ["acme", "order.sent", file("order.json", `\uFEFF${payload}\r\n`), "--idempotency-key", "k"];
    assert.equal((await run("publish", ...again)).stdout, (await run("publish", ...again)).stdout);
    assert.match((await cli(["publish", "acme", "order.sent"], payload)).stdout, /^Published msg_\w+\.\n$/);
    assert.deepEqual(
      (await origin.received(3)).map(({ body }) => `${body}`),
      [payload, payload, payload],
    );
  });

  await t.test("lists messages, over several pages", async () => {
    const types = async (...flags) =>
      (await run("customers", "messages", "acme", ...flags)).lines[0].data.map(({ eventType }) => eventType);
    assert.deepEqual(await types("--from", "2020-01-01"), ["order.sent", "order.sent", "order.paid"]);
    assert.deepEqual([await types("--type", "order.paid"), await types("--to", "1h")], [["order.paid"], []]);
    const { json } = await cli(["customers", "messages", "acme", "--limit", "1", "--json"]);
    assert.equal(json.data[0].payload.name, "Zoë");

    const publish = () => gateway.ok("POST", "/api/v1/app/globex/msg", { eventType: "tick", payload: {} });
    for (let round = 0; round < 26; round++) await Promise.all(Array.from({ length: 10 }, publish));
    const { lines, stdout, stderr } = await run("customers", "messages", "globex", "--limit", "255");
    assert.equal(new Set(lines[0].data.map(({ id }) => id)).size, 255);
    assert.match(stdout, /^unrouted +\S+ +msg_\w+ +tick +-$/m);
    assert.match(stderr, /more than these 255/);
  });

  await t.test("finds what failed, and recovers it", async () => {
    origin.handler = () => 400;
    const [{ id }] = (await run("publish", "acme", "order.lost", "{}")).lines;
    const failing = async () => (await run("customers", "messages", "acme", "--failing")).stdout;
    assert.match(await until(async () => (await failing()).match(/^fail .*/m)?.[0]), new RegExp(`${id} +order.lost`));
    origin.handler = () => 200;
    assert.equal((await run("customers", "recover", "acme", "live", "--from", "1h")).code, 0);
    await until(async () => (await failing()) === "No messages.\n" && origin.requests.length === 5);
    assert.equal(origin.requests[4].headers["webhook-id"], id);
  });

  await t.test("says which endpoint was switched off, and why", async () => {
    origin.handler = () => 410;
    await run("publish", "acme", "order.sent", "{}");
    await until(async () => (await listed("--failing")).includes("acme"));
    assert.match((await read("customers", "--failing")).stdout, /^ID .*\napp_\w+ +acme .*1 endpoint switched off\n$/);
    const { stdout } = await run("customers", "show", "acme");
    assert.match(stdout, /^live +off +http\S+ +\* +\* +1 +switched off at \S+, as its server answered 410 Gone$/m);
  });

  await t.test("prints a portal link, and revokes it", async () => {
    const { stdout } = await run("customers", "portal", "acme", "--expiry", "10m", "--read-only");
    const headers = { authorization: `Bearer ${stdout.trim().replace(`${gateway.url}/portal#token=`, "")}` };
    const { capabilities, expiresAt } = (await gateway.fetch("/portal/session", { headers })).body;
    assert.deepEqual(capabilities, ["ViewBase"]);
    assert.ok(Date.parse(expiresAt) <= Date.now() + 601_000);
    assert.equal((await run("customers", "revoke", "acme")).code, 0);
    assert.equal((await gateway.fetch("/portal/session", { headers })).status, 401);
  });

  await t.test("removes a customer only when told twice", async () => {
    assertFails(await cli(["customers", "remove", "globex"]), 2, /This deletes globex for good.* Add --yes/);
    assert.equal((await run("customers", "remove", "globex", "--yes")).stdout, "Removed globex.\n");
    assert.deepEqual(await listed(), ["acme"]);
  });

  await t.test("names each mistake", async () => {
    const mistakes = [
      [["customers", "show", "globex"], 1, /application/i],
      [["customers", "add", "acme"], 1, /uid/],
      [["customers", "add", "a/b c"], 2, /uid/],
      [["customers", "portal", "acme", "--expiry", "8d"], 2, /expiry/],
      [["customers", "recover", "acme", "live"], 2, /--from 2d/],
      [["customers", "recover", "acme", "--from", "1h"], 2, /recover <customer> <endpoint>/],
      [["customers", "remove", " "], 2, /remove <customer>/],
      [["customers", "remove", ".", "--yes"], 2, /remove <customer>/],
      [["publish", "..", "order.paid", "{}"], 2, /not supported/],
      [["customers", "--search", ""], 2, /--search is empty/],
      [["customers"], 2, /read/],
      [["publish", "acme", "order.paid", "{}", "--event-id", "evt_1"], 1, /eventId/],
      [["publish", "acme", "order paid", "{}"], 2, /eventType/],
      [["publish", "acme", "order.paid", "[1]"], 2, /must be a JSON object/],
      [["publish", "acme", "order.paid", '{},"eventId":"x"'], 2, /is not JSON/],
    ];
    for (const [args, code, message] of mistakes) assertFails(await run(...args), code, message);
    assertFails(await read("customers", "show", "acme"), 2, /send/);
    const stranger = drive(t, { url: gateway.url, token: "wrong" });
    assertFails(await stranger.run("customers", "show", "acme"), 2, /did not accept the admin token/);
  });
});
