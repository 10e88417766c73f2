// `hooksieve serve`: its folder, its lock, its dashboard and its ways of ending.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, globSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { sign } from "hooksieve";
import { PRIVATE_SOCKET } from "../../js/cli/serve/config.ts";
import { acquireLock } from "../../js/cli/serve/lock.ts";
import { supervise } from "../../js/cli/serve/supervise.ts";
import { root } from "../../scripts/shell.js";
import { assertFails, folderWith, hooksieve } from "../cli/run.js";
import { startOrigin, until } from "../gateway/harness.js";
import { emptyFolder, isListening, runtimeOf } from "./served.js";

const SECRET = "whsec_served";
const CONTROL_FILE = "hooksieve-control/21ac46411974f3b556371bb25443b8d1fb1eb9b359c6934e1738305bc63b7733.sqlite";
const read = (...path) => readFileSync(join(...path), "utf8");

const addStripe = (served) => served.api("PUT", "/sources/billing", { provider: "stripe", secret: SECRET });

async function send({ url }, id) {
  const signed = sign({ provider: "stripe", secret: SECRET, body: JSON.stringify({ id }) });
  return (await fetch(`${url}/in/billing`, { method: "POST", ...signed })).json();
}

async function originFor(t, served, handler) {
  const origin = await startOrigin(handler);
  t.after(origin.stop);
  await served.api("PUT", "/endpoints/app", { url: origin.url, timeout: 60 });
  return origin;
}

test("a first start, in a folder with an awkward name", async (t) => {
  const { cwd, serve, launch } = emptyFolder(t);
  const name = `my "data" it's $HOME \\ données 保存 ${"long ".repeat(20)}end`;
  const env = { ALERT_URL: "http://127.0.0.1:1/a-secret-path", REFUSAL_SPIKE: "many" };
  const served = await serve(["--data", name], { env });
  const folder = join(cwd, name);

  await t.test("sweeps, which is all that has reached the control object so far", async () => {
    await until(() => existsSync(join(folder, "objects", CONTROL_FILE)));
    assert.doesNotMatch(served.stderr, /sweep.failed/);
  });

  await t.test("makes a token that only its owner can read", () => {
    assert.match(served.url, /^http:\/\/127\.0\.0\.1:\d+$/);
    assert.deepEqual([served.data, served.tokenFile], [folder, join(folder, "admin-token")]);
    assert.match(served.token, /^[\w-]{32}$/);
    const modes = ["admin-token", "objects", ".hooksieve"].map((path) => statSync(join(folder, path)).mode & 0o777);
    assert.deepEqual(modes, [0o600, 0o700, 0o700]);
  });

  await t.test("takes its settings from the environment, and shows or writes no secret", async () => {
    await until(() => served.stderr.includes("REFUSAL_SPIKE must be a number"));
    assert.doesNotMatch(served.stderr, /RETENTION_DAYS|STORAGE_LIMIT_MB|ALERT_URL/);
    const config = read(folder, ".hooksieve/run/config.capnp");
    assert.equal(config.match(/compatibilityDate = (".+")/)[1], read(root, "wrangler.toml").match(/_date = (.+)/)[1]);
    const shown = [config, runtimeOf(served).commandLine, served.stdout, served.stderr].join();
    for (const secret of [served.token, "a-secret-path"]) assert.ok(!shown.includes(secret));
  });

  await t.test("serves the dashboard as Cloudflare does", async () => {
    const [rule, ...lines] = read(root, "dist/dashboard/_headers").trim().split("\n");
    assert.equal(rule, "/*");
    for (const file of readdirSync(join(root, "dist/dashboard")).filter((file) => file !== "_headers")) {
      const url = `${served.url}/${file.replace("index.html", "?from=link")}`;
      const response = await fetch(url);
      assert.deepEqual(
        Buffer.from(await response.arrayBuffer()),
        readFileSync(join(folder, ".hooksieve/run/dashboard", file)),
      );
      const type = { js: "javascript", txt: "plain" }[file.split(".").at(-1)] ?? file.split(".").at(-1);
      assert.match(response.headers.get("content-type"), new RegExp(`^\\w+/${type}`));
      for (const [, name, value] of lines.map((line) => /^ +(.+?): (.+)/.exec(line))) {
        assert.equal(response.headers.get(name), value);
      }
      assert.equal((await fetch(url, { headers: { "if-none-match": response.headers.get("etag") } })).status, 304);
    }
  });

  await t.test("has no other files, and keeps its own routes to itself", async () => {
    for (const path of ["/_headers", "/admin-token", "/sweep", "/drain", "/cdn-cgi/handler/scheduled"]) {
      for (const method of ["GET", "POST"])
        assert.equal((await fetch(served.url + path, { method })).status, 404, path);
    }
  });

  await t.test("refuses a second copy, and a port that is taken", async () => {
    const [second, other] = await Promise.all([
      launch(["--data", folder]),
      launch(["--port", new URL(served.url).port]),
    ]);
    assert.deepEqual([await second.ended, second.error.code], [1, "in_use"]);
    assert.ok(second.error.message.includes(`${served.url}, process ${served.pid}`));
    assert.equal(await other.ended, 2);
    assert.match(other.error.message, /^Could not listen on 127\.0\.0\.1:\d+: Address already in use/);
  });

  await t.test("is found by the other commands, before a project of Wrangler's", async () => {
    writeFileSync(join(cwd, ".dev.vars"), "ADMIN_TOKEN=another\n");
    assert.deepEqual((await hooksieve(["endpoints", "--json"], { cwd, env: { HOOKSIEVE_DATA: name } })).json, {
      data: [],
    });
  });

  await t.test("leaves only what must be kept, under names that can never change", async () => {
    await addStripe(served);
    assert.equal((await send(served, "evt_1")).accepted, 1);
    assert.equal(await served.kill("SIGINT"), 0);
    assert.equal(await isListening(served.url), false);
    assert.deepEqual(readdirSync(folder).sort(), [".gitignore", ".hooksieve", "admin-token", "objects"]);
    assert.deepEqual(readdirSync(join(folder, ".hooksieve"), { recursive: true }), ["locks"]);
    const objects = globSync("*/*.sqlite", { cwd: join(folder, "objects") });
    for (const pinned of [
      CONTROL_FILE,
      "hooksieve-shard/919639a4a22bafc762df8de6fd79ba3cb88106f11a66c8866af6f98ddd1e7588.sqlite",
    ]) {
      assert.ok(objects.includes(pinned), `${pinned} is not among ${objects}`);
    }
  });

  await t.test("can be restored from a copy, and keeps to RETENTION_DAYS", async () => {
    for (const part of ["admin-token", "objects"])
      cpSync(join(folder, part), join(cwd, "data", part), { recursive: true });
    const restored = await serve();
    assert.equal(restored.token, served.token);
    assert.equal((await send(restored, "evt_1")).duplicates, 1);
    assert.equal(await restored.kill("SIGTERM"), 0);

    const brief = await serve([], { env: { RETENTION_DAYS: "0.0000001" } });
    await until(async () => (await brief.events()).length === 0);
  });
});

test("after kill -9 of the command, of workerd or of both, it starts again and has lost nothing", async (t) => {
  const { serve } = emptyFolder(t);
  let served = await serve();
  await addStripe(served);
  const origin = await originFor(t, served, () => "hang");

  for (const victims of [["command"], ["workerd"], ["workerd", "command"]]) {
    assert.equal((await send(served, victims.join())).accepted, 1);
    const pids = { command: served.pid, workerd: runtimeOf(served).pid };
    // Suspended, the command cannot act between the two kills.
    if (victims.length > 1) process.kill(pids.command, "SIGSTOP");
    for (const victim of victims) process.kill(pids[victim], "SIGKILL");
    assert.equal(await served.ended, victims.includes("command") ? "SIGKILL" : 1);
    if (!victims.includes("command")) assert.match(served.stdout, /workerd was ended by SIGKILL/);
    await until(async () => !(await isListening(served.url)));
    if (victims.length > 1) origin.handler = () => 200;
    served = await serve();
  }
  await until(async () => (await served.events("status=delivered")).length === 3);
});

test("of starts that race, one runs; it is stopped only after the delivery in flight", async (t) => {
  const { launch, serve } = emptyFolder(t);
  const all = await Promise.all([launch(), launch(), launch()]);
  assert.deepEqual(all.map(({ error }) => error?.code ?? "runs").sort(), ["in_use", "in_use", "runs"]);
  await all.find(({ url }) => url).kill("SIGTERM");

  let served = await serve();
  await addStripe(served);
  const answer = Promise.withResolvers();
  const origin = await originFor(t, served, () => answer.promise);
  await send(served, "evt_1");
  await origin.received(1);
  const stopped = served.kill("SIGTERM");
  await until(async () => !(await isListening(served.url)));
  answer.resolve(200);
  assert.equal(await stopped, 0);

  origin.handler = () => 500;
  const wasCutOff = served.stderr.includes("did not finish in time");
  served = await serve();
  // A machine so slow that the grace ran out must say so, and keep the delivery.
  assert.equal((await served.events())[0].status, wasCutOff ? "pending" : "delivered");
});

test("behind a TLS proxy, a signed URL is the public one, as it was spelt", async (t) => {
  const { serve } = emptyFolder(t);
  const target = "/in/calls?name=o'brien%2f";
  async function call({ url }, origin, headers) {
    const signed = sign({ provider: "twilio", secret: "token", body: "CallSid=CA1", url: origin + target });
    const form = { "content-type": "application/x-www-form-urlencoded", ...signed.headers, ...headers };
    const [response] = await once(
      request(url, { method: "POST", path: target, headers: form }).end(signed.body),
      "response",
    );
    return (await response.toArray(), response.statusCode);
  }
  const proxied = { host: "hooks.example.com", "x-forwarded-proto": "https, http" };
  const env = { ADMIN_TOKEN: "from the environment", PUBLIC_URL: "https://www.example.com/shop" };

  let served = await serve([], { env });
  assert.deepEqual([served.tokenFile, readdirSync(served.data).includes("admin-token")], [null, false]);
  await served.api("PUT", "/sources/calls", { provider: "twilio", secret: "token" });
  assert.equal(await call(served, "https://hooks.example.com", proxied), 200);
  assert.equal(await call(served, "https://hooks.example.com", { host: proxied.host }), 401);
  await served.kill("SIGTERM");

  served = await serve(["--public-url", "https://in.example.com/"], { env });
  assert.equal(await call(served, "https://in.example.com"), 200);
  assert.equal(await call(served, "https://hooks.example.com", proxied), 401);
  assert.equal((await served.api("GET", "/sources")).data[0].url, "https://in.example.com/in/calls");
  const { url } = await served.api("POST", "/v1/auth/app-portal-access/acme", {
    application: { name: "Acme", uid: "acme" },
  });
  assert.equal(url.split("#")[0], "https://in.example.com/portal");
  // Under a public name, Cloudflare's gateway would refuse it.
  const origin = await originFor(t, served);
  await served.api("POST", `/events/${(await served.events())[0].id}/replay`, { endpoint: "app" });
  await origin.received(1);
});

test("a mistake is named, and nothing starts", async (t) => {
  const cwd = folderWith(t, { file: "" });
  mkdirSync(join(cwd, "emptied"));
  writeFileSync(join(cwd, "emptied/admin-token"), "\n");
  const mistakes = [
    [["--port", "65536"], /--port takes a whole number/],
    [["--data", ""], /--data is empty/],
    [["--data", "file"], /Could not use .*file for the data/],
    [["--data", "emptied"], /admin-token must hold a token.* Delete it/],
    [["--public-url", "https://example.com/hooks"], /with no path/],
    [[], /ADMIN_TOKEN must hold a token/, { ADMIN_TOKEN: "two\nlines" }],
  ];
  for (const [args, message, env] of mistakes) {
    assertFails(await hooksieve(["serve", "--port=0", ...args], { cwd, env }), 2, message);
  }
});

test("the lock has one holder, and lasts as long as a child that was given it", async (t) => {
  process.chdir(folderWith(t));
  t.after(() => process.chdir(root));
  let winner;
  const claim = async () => {
    const lock = await acquireLock(".", () => (winner ? 0 : Infinity));
    winner ??= lock;
    return lock;
  };
  const locks = await Promise.all(Array.from({ length: 12 }, claim));
  assert.deepEqual(locks.filter(Boolean), [winner]);
  winner.release();

  const script = `import { spawn } from "node:child_process";
    import { acquireLock } from "${new URL("../../js/cli/serve/lock.ts", import.meta.url)}";
    const { fd } = await acquireLock(".", () => 0);
    spawn("cat", { stdio: [3, "ignore", "ignore", fd] });
    process.kill(process.pid, "SIGKILL");`;
  const holder = spawn(process.execPath, ["--input-type=module", "--eval", script], { stdio: [0, 1, 2, "pipe"] });
  t.after(() => holder.stdio[3].destroy());
  assert.deepEqual(await once(holder, "exit"), [null, "SIGKILL"]);
  assert.equal(await acquireLock(".", () => 0), undefined);
  holder.stdio[3].destroy();
  const next = await acquireLock(".", () => 60_000);
  assert.equal(readdirSync(".").length, 1);
  next.release();
});

test("the sweep runs at the start and every five minutes", async (t) => {
  process.chdir(folderWith(t));
  t.after(() => process.chdir(root));
  mkdirSync(dirname(PRIVATE_SOCKET), { recursive: true });
  const paths = [];
  const worker = createServer((request, response) => (paths.push(request.url), response.end()));
  await once(worker.listen(PRIVATE_SOCKET), "listening");
  t.mock.timers.enable({ apis: ["setInterval"] });
  const [stop, ended] = [Promise.withResolvers(), Promise.withResolvers()];

  const supervising = supervise({ ended: ended.promise, kill: () => ended.resolve(0) }, stop.promise);
  t.mock.timers.tick(14 * 60_000);
  await until(() => paths.length === 3);
  stop.resolve("stop");
  await supervising;
  worker.close();
  assert.deepEqual(paths, ["/sweep", "/sweep", "/sweep", "/drain"]);
});
