// The commands that drive a gateway, against the built Worker.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { Webhook } from "standardwebhooks";
import { sign } from "../../dist/index.js";
import { assertFails, folderWith, hooksieve, startHooksieve } from "../cli/run.js";
import { numbers, SECRET, sendMany, setUp, SOURCE, startOrigin, until } from "../gateway/harness.js";

async function connected(t, options) {
  const parts = await setUp(t, options);
  const env = { HOOKSIEVE_URL: parts.gateway.url, HOOKSIEVE_TOKEN: parts.gateway.token, OWN_SECRET: SECRET };
  return {
    ...parts,
    run: (...args) => hooksieve(args, { env }),
    async follow(...args) {
      const follower = startHooksieve(t, [...args, "--interval", "50ms"], { env });
      await until(() => follower.stderr.includes("Ctrl-C stops"));
      return follower;
    },
  };
}

const verified = (secret, { body, headers }) => new Webhook(secret).verify(`${body}`, headers);

const described = ({ headers }) =>
  Object.entries(headers)
    .filter(([name]) => /^(hooksieve-|content-|webhook-id|user-agent)/.test(name) && !name.endsWith("-signature"))
    .sort();

describe("gateway commands", { concurrency: 2 }, () => {
  test("endpoints: add, test, edit, off, on, rotate and remove", async (t) => {
    const handler = ({ url }) => (url === "/right" ? 200 : { status: 404, body: "No such route" });
    const { gateway, origin, run } = await connected(t, { endpoint: null, handler });
    const flags = ["--types", "a.*, b", "--retry", "5s,1m", "--timeout", "1500ms", "--ordered", "-H", "X-Key: k"];
    const [secret] = (await run("endpoints", "add", "app", origin.url, ...flags)).stdout.match(/whsec_\S+/);
    assertFails(await run("endpoints", "add", "app", `${origin.url}/other`), 1, /already/);

    const failed = await run("endpoints", "test", "app");
    assert.match(failed.stdout, /^Failed: 404 .*No such route/);
    assert.equal(failed.code, 1);
    const edited = await run("endpoints", "edit", "app", "--url", `${origin.url}/right`, "--json");
    assert.partialDeepStrictEqual(edited.json, {
      types: ["a.*", "b"],
      retry: [5, 60],
      timeout: 1.5,
      ordered: true,
      headerNames: ["x-key"],
    });

    await run("endpoints", "off", "app");
    assert.match((await run("endpoints")).stdout, /^app +off +http\S+\/right +\* +a\.\*,b$/m);
    await gateway.send("main", { type: "b" });
    await gateway.settled("parked");
    await run("endpoints", "rotate", "app", "--overlap", "1h", "--secret-env", "OWN_SECRET");
    await run("endpoints", "on", "app");
    const [, delivery] = await origin.received(2);
    for (const each of [secret, SECRET]) assert.equal(verified(each, delivery).type, "b");

    assert.equal((await run("endpoints", "remove", "app")).code, 0);
    assertFails(await run("endpoints", "show", "app"), 1, /no such endpoint/i);
  });

  test("endpoints: concurrency is set, kept and unset", async (t) => {
    const { origin, run } = await connected(t, { endpoint: null });
    const edit = (...flags) => run("endpoints", "edit", "app", ...flags);
    const added = await run("endpoints", "add", "app", origin.url, "--concurrency", "500");
    assert.match(added.stdout, /^Concurrency +500 at once$/m);
    for (const wrong of ["0", "501", "1.5", "1e2", "many", ""]) {
      assertFails(await edit("--concurrency", wrong), 2, /--concurrency takes a whole number from 1 to 500/);
    }
    assert.equal((await edit("--rate-limit", "5", "--json")).json.concurrency, 500);
    for (const [text, concurrency] of [
      ["default", null],
      [" 1 ", 1],
      ["none", null],
    ]) {
      assert.partialDeepStrictEqual((await edit("--concurrency", text, "--json")).json, { concurrency, rateLimit: 5 });
    }
  });

  test("endpoints: a 410 shows as switched off with its reason, and `on` delivers", async (t) => {
    const { gateway, origin, run } = await connected(t, { endpoint: { retry: [3600] }, handler: () => 410 });
    const alert = async () =>
      (await gateway.ok("GET", "/api/alerts")).data.find(({ kind }) => kind === "endpoint_gone");
    await gateway.send("main", {});
    assert.partialDeepStrictEqual(await until(alert), { subject: "app", resolvedAt: null });
    await gateway.settled("parked");
    const { goneAt } = (await run("endpoints", "show", "app", "--json")).json;
    assert.match((await run("endpoints")).stdout, /^NAME .* NOTE\napp +off .* its server answered 410 Gone$/m);
    assert.match(
      (await run("endpoints", "show", "app")).stdout,
      new RegExp(
        `^State +off.*\nSwitched off +at ${goneAt}, because .* 410 Gone.*\nBacklog +0 pending, 1 parked$`,
        "m",
      ),
    );

    origin.handler = () => 200;
    assert.doesNotMatch((await run("endpoints", "on", "app")).stdout, /Gone/);
    await gateway.settled("delivered");
    await until(async () => (await alert()).resolvedAt);
    assert.doesNotMatch((await run("endpoints", "off", "app")).stdout, /Gone/);
  });

  test("endpoints: a 429 with Retry-After shows as waiting, and `off` then `on` ends the wait", async (t) => {
    const handler = () => ({ status: 429, headers: { "retry-after": "600" } });
    const { gateway, origin, run } = await connected(t, { handler });
    await gateway.send("main", {});
    const time = await until(async () => (await gateway.ok("GET", "/api/stats")).endpoints[0].pausedUntil);
    assert.match((await run("endpoints")).stdout, new RegExp(`^app +on .* waiting until ${time}, as its server`, "m"));
    assert.match((await run("endpoints", "show", "app")).stdout, new RegExp(`^State +on\nWaiting +until ${time}`, "m"));

    origin.handler = () => 200;
    for (const action of ["off", "on"]) await run("endpoints", action, "app");
    await gateway.settled("delivered");
    assert.doesNotMatch((await run("endpoints")).stdout, /NOTE|waiting/);
  });

  test("endpoints: a dead server shows as slowed until an attempt succeeds", async (t) => {
    const handler = (_, response) => (response.destroy(), "hang");
    const { gateway, origin, run } = await connected(t, { endpoint: { retry: [3600] }, handler });
    await sendMany(gateway, 25);
    await until(async () => (await gateway.ok("GET", "/api/stats")).endpoints[0].slowed);
    assert.match((await run("endpoints")).stdout, /^app +on .* slowed, because its server keeps failing$/m);
    assert.match(
      (await run("endpoints", "show", "app")).stdout,
      /^State +on\nSlowed +to about five requests a second/m,
    );

    origin.handler = () => 200;
    await gateway.send("main", {});
    await gateway.settled("delivered");
    assert.doesNotMatch((await run("endpoints")).stdout, /NOTE|slowed/);
  });

  test("events: pages, filters, attempts and exact bytes, with no escape reaching the terminal", async (t) => {
    const handler = ({ body }) => (body.includes("bounced") ? { status: 500, body: "\x1b[2JDown" } : 200);
    const { gateway, run } = await connected(t, { endpoint: { retry: "none", types: ["email.*"] }, handler });
    const data = {
      email_id: "m1",
      to: ["ada@example.com"],
      tags: { order: "1042" },
      bounce: { type: "Permanent", message: "No\x1b[31m mailbox" },
    };
    const body = `${JSON.stringify({ type: "email.bounced", data })}\r\n`;
    await gateway.send("main", body);
    const { id } = await gateway.settled("failed");
    await sendMany(gateway, 510);

    const all = (await run("events", "-n", "1000", "--json")).json.data;
    assert.deepEqual([new Set(all.map((event) => event.id)).size, all.at(-1).id], [511, id]);
    for (const filter of [
      ["--tag", "order = 1042"],
      ["--recipient", "Ada <ADA@example.com>"],
      ["--status", " Failed", "--from", "1h"],
    ]) {
      assert.match(
        (await run("events", ...filter)).stdout,
        new RegExp(`^STATUS.*\nfailed .*${id} .*ada@example.com\n$`),
      );
    }
    assert.equal((await run("events", "--to", "1h")).stdout, "No events.\n");
    const shown = (await run("events", id)).stdout;
    assert.match(shown, /No\\u001b\[31m mailbox[^]*To app: failed\n.* 500 in \d+ ms +\\u001b\[2JDown/);
    assert.equal((await run("events", id, "--body")).stdout, body);
  });

  test("replay: by id at once, and by filter only after the count and a yes", async (t) => {
    const { gateway, origin, run } = await connected(t, { endpoint: { retry: "none" }, handler: () => 500 });
    await sendMany(gateway, 3);
    await until(async () => (await gateway.events("status=failed")).length === 3);
    assertFails(await run("replay"), 2, /--all/);
    assertFails(await run("replay", "--type", "", "--yes"), 2, /--type is empty/);
    assertFails(await run("replay", "--status", "failed"), 2, /3 events match\. Add --yes/);
    assert.deepEqual((await run("replay", "--all", "--dry-run", "--json")).json, { count: 3, exact: true });
    assert.equal(origin.requests.length, 3);

    origin.handler = ({ body }) => (JSON.parse(body).n === 0 ? 500 : 200);
    const partly = await run("replay", "--status", "failed", "--yes", "--wait");
    assert.deepEqual([partly.code, partly.stdout], [1, "Done: 2 delivered, 1 failed, 0 pending.\n"]);
    const { id } = await gateway.settled("failed");
    assert.equal((await run("replay", id)).stdout, `Queued ${id} for app.\n`);
    assert.equal((await origin.received(7))[6].headers["webhook-id"], id);
  });

  test("tail: only what arrives and matches, and --since goes on with no gap", async (t) => {
    const { gateway, follow } = await connected(t, { endpoint: null });
    const types = ({ stdout }) =>
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).type);
    await gateway.send("main", { type: "a.before" });
    const first = await follow("tail", "--type", "a.*", "--json");
    for (const type of ["a.1", "b", "a.2"]) await gateway.send("main", { type });
    await until(() => first.stdout.includes("a.2"));
    assert.equal(await first.stop(), 0);
    assert.deepEqual(types(first), ["a.1", "a.2"]);

    await gateway.send("main", { type: "a.missed" });
    const second = await follow("tail", "--json", "--since", first.stderr.match(/--since (\S+)/)[1]);
    await until(() => second.stdout);
    assert.deepEqual(types(second), ["a.missed"]);
  });

  test("listen: a local server gets what an endpoint gets", async (t) => {
    const { gateway, origin, follow } = await connected(t);
    const local = await startOrigin(() => ({ status: 500, body: "Not yet" }));
    t.after(local.stop);
    const listener = await follow("listen", `${new URL(local.url).host}/hooks`);
    await gateway.send("main", '{ "type": "größe", "n": 1.0 }');
    const [[real], [forwarded]] = await Promise.all([origin.received(1), local.received(1)]);

    assert.equal(verified(listener.stderr.match(/whsec_\S+/)[0], forwarded).type, "größe");
    assert.deepEqual([forwarded.url, forwarded.body], ["/hooks", real.body]);
    assert.deepEqual(described(forwarded), described(real));
    await until(() => /500 in \d+ ms +Not yet/.test(listener.stdout));
  });

  test("a query, a signed GET and a compressed body: listen forwards them alike, and events shows them", async (t) => {
    const sources = { main: SOURCE, phone: { provider: "twilio", secret: "SECRET" } };
    const { gateway, origin, follow, run } = await connected(t, { sources });
    const local = await startOrigin();
    t.after(local.stop);
    await follow("listen", local.url);

    const body = gzipSync('{"type":"50% off"}');
    const headers = { ...sign({ provider: "resend", secret: SECRET, body }).headers, "content-encoding": "gzip" };
    await gateway.fetch("/in/main?tenant=a%20b", { method: "POST", body, headers });
    await origin.received(1);
    const path = "/in/phone?MessageSid=SM1&Body=Hello";
    const get = sign({ provider: "twilio", secret: SECRET, url: gateway.url + path, method: "GET", body: "" });
    await gateway.fetch(path, { headers: get.headers });

    const [real, forwarded] = await Promise.all([origin.received(2), local.received(2)]);
    const whole = (request) => [request.method, described(request), request.body];
    assert.deepEqual(forwarded.map(whole), real.map(whole));
    assert.partialDeepStrictEqual(
      forwarded.map(({ headers }) => headers),
      [
        { "content-encoding": "gzip", "hooksieve-query": "tenant=a%20b", "hooksieve-event-type": "50%25 off" },
        { "hooksieve-method": "GET" },
      ],
    );

    const [zipped, fetched] = real.map(({ headers }) => headers["webhook-id"]);
    assert.match((await run("events", zipped)).stdout, /^Query +tenant=a%20b$[^]*^ +\{"type":"50% off"\}$/m);
    assert.deepEqual((await run("events", zipped, "--body")).bytes, body);
    assert.match((await run("events", fetched)).stdout, /^Method +GET$/m);
  });

  test("listen: events wait, in order, while the local server restarts", async (t) => {
    const { gateway, follow } = await connected(t, { endpoint: null });
    const requests = [];
    const server = createServer(async (request, response) => {
      requests.push({ headers: request.headers, body: Buffer.concat(await request.toArray()) });
      response.end();
    });
    t.after(() => server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address();
    const listener = await follow("listen", `127.0.0.1:${port}`, "--secret-env", "OWN_SECRET");

    server.close();
    for (const n of [0, 1, 2]) await gateway.send("main", { n });
    await until(() => listener.stderr.includes("Trying until it answers"));
    server.listen(port, "127.0.0.1");
    await until(() => requests.length >= 3);
    assert.deepEqual(numbers(requests), [0, 1, 2]);
    assert.equal(verified(SECRET, requests[2]).n, 2);
  });

  test("the token is read as people save it, and is not sent unprotected", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: null, handler: () => ({ body: "<html>Sign in</html>" }) });
    const { token, url } = gateway;
    const cwd = folderWith(t, {
      ".dev.vars": `\uFEFFADMIN_TOKEN="${token}"\r\n`,
      "other.env": `# Production\r\nexport HOOKSIEVE_TOKEN = 'Bearer ${token}' # admin\r\n`,
    });
    const run = (target, ...args) => hooksieve(["endpoints", "--json", "-g", target, ...args], { cwd });
    assert.deepEqual((await run(`${url}/#/events`)).json, { data: [] });
    assert.deepEqual((await run(new URL(url).host, "--dotenv", "other.env")).json, { data: [] });

    const events = (target, env) => hooksieve(["events", "-g", target], { env });
    assertFails(await events(url), 2, /There is no admin token/);
    assertFails(
      await events(url, { HOOKSIEVE_TOKEN: "wrong" }),
      2,
      /did not accept the admin token from HOOKSIEVE_TOKEN/,
    );
    // This test's own server, under a name that does not count as local.
    assertFails(
      await events(origin.url.replace("127.0.0.1", "[::ffff:127.0.0.1]"), { HOOKSIEVE_TOKEN: token }),
      2,
      /must be https/,
    );
    assert.equal(origin.requests.length, 0);
    assertFails(await events(origin.url, { HOOKSIEVE_TOKEN: token }), 2, /not as a hooksieve gateway/);
    origin.handler = (_, response) => (response.destroy(), "hang");
    assertFails(await events(origin.url, { HOOKSIEVE_TOKEN: token }), 3, /Could not reach/);
  });
});
