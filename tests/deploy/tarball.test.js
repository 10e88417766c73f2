// The steps of the two guides, from the packed tarball, on a PATH that holds only Node and a shell.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { Webhook } from "standardwebhooks";
import { root } from "../../scripts/shell.js";
import { testEnvironment } from "../../scripts/test-environment.js";
import { ensurePackages } from "../../scripts/toolchain.js";
import { folderWith } from "../cli/run.js";
import { startOrigin, until } from "../gateway/harness.js";
import { tarball } from "../packaging/project.js";
import { emptyFolder, isListening } from "./served.js";
import { fromStripe, stripeApp } from "./stripe-app.js";

for (const area of ["dashboard", "handlers"]) ensurePackages(join(root, "tests", area));
const { button, newPage, sees, signIn } = await import("../dashboard/browser.js");

const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

async function machineWithoutRust(t) {
  const home = folderWith(t);
  const bin = join(home, "bin");
  mkdirSync(bin);
  for (const name of ["node", "npm", "npx", "sh"]) symlinkSync(onPath(name), join(bin, name));
  const quiet = { NO_COLOR: "1", npm_config_audit: "false", npm_config_prefer_offline: "true" };
  const places = { PATH: bin, WRANGLER_REGISTRY_PATH: join(home, "registry"), XDG_CACHE_HOME: join(home, "my cache") };
  const env = { ...testEnvironment(), ...quiet, ...places };
  const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout;
  await assert.rejects(run(home, "cargo", "--version"), { code: "ENOENT" });
  return { home, env, run };
}

async function underWrangler(cwd, env, use) {
  const flags = ["--ip=127.0.0.1", "--port=0", "--inspector-port=0"];
  const wrangler = spawn("node_modules/.bin/wrangler", ["dev", ...flags], { cwd, env });
  const closed = once(wrangler, "close");
  try {
    let log = "";
    for (const stream of [wrangler.stdout, wrangler.stderr]) stream.on("data", (text) => (log += text));
    const [, url] = await until(() => (assert.equal(wrangler.exitCode, null, log), log.match(/Ready on (\S+)\s/)));
    await use(url);
    // wrangler gives these for any Worker that has a cron, and on any machine that has a proxy.
    assert.doesNotMatch(log, /ERROR|WARNING(?!.*(Scheduled Workers are not automatically|Proxy environment))/);
  } finally {
    wrangler.kill();
    await closed;
  }
}

test("with no Rust: init, wrangler dev, send, and the event is forwarded; it is ready to deploy", async (t) => {
  const { home, env, run } = await machineWithoutRust(t);
  const project = join(home, "my gateway");

  await run(
    home,
    "npx",
    "--yes",
    "--package",
    await tarball(),
    "hooksieve",
    "init",
    "my gateway",
    "-p",
    "stripe",
    "--source",
    "billing",
  );
  await run(project, "npm", "install");

  const origin = await startOrigin();
  t.after(origin.stop);
  const hooksieve = (...args) => run(project, "node_modules/.bin/hooksieve", ...args);
  const signing = ["-p", "stripe", "--dotenv", ".dev.vars", "--secret-env", "BILLING_SECRET"];
  await underWrangler(project, env, async (url) => {
    const { secret } = JSON.parse(await hooksieve("endpoints", "add", "app", origin.url, "-g", url, "--json"));
    assert.match(
      await hooksieve("send", `${url}/in/billing`, ...signing, "--duplicate"),
      /"accepted":1[^]*"duplicates":1/,
    );
    const [{ body, headers }] = await origin.received(1);
    assert.equal(new Webhook(secret).verify(`${body}`, headers).object, "event");

    const dashboard = await fetch(url);
    assert.match(dashboard.headers.get("content-security-policy"), /default-src 'none'/);
    const [, script] = (await dashboard.text()).match(/src="(.+?)"/);
    assert.match(await (await fetch(url + script)).text(), /Admin token/);
  });

  const plan = await run(project, "npx", "--no", "wrangler", "deploy", "--dry-run", "--outdir", "upload");
  assert.match(plan, /env\.SHARDS \(Shard\)[^]*env\.CONTROL \(Control\)/);
  assert.ok(readdirSync(join(project, "upload")).some((name) => name.endsWith(".wasm")));

  await t.test("the guide's wrapper consumes a Queue, and has a route of its own", async () => {
    const guide = readFileSync(join(root, "docs/deployment.md"), "utf8");
    const section = guide.split(/^## /m).find((text) => text.startsWith("Wrapping the Worker"));
    const [worker, tables, command] = [...section.matchAll(/^```\w.*\n([^]*?)^```/gm)].map(([, code]) => code);
    const config = readFileSync(join(project, "wrangler.toml"), "utf8").replace(/^main = .*/m, 'main = "worker.js"');
    const invoice = { id: "evt_paid", type: "invoice.paid", data: { object: { id: "in_1" } } };
    const files = { "worker.js": worker, "wrangler.toml": config + tables, "paid.json": JSON.stringify(invoice) };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);

    await underWrangler(project, env, async (url) => {
      const isPaid = async () => (await (await fetch(`${url}/paid/in_1`)).json()).paid;
      assert.equal(await isPaid(), false);
      await hooksieve(...command.trim().split(" ").slice(2), "-g", url);
      await hooksieve("send", `${url}/in/billing`, ...signing, "--body", "paid.json");
      await until(isPaid);
    });
  });
});

test("in an empty folder: serve, add Stripe in a browser, and an unchanged app handles an event once across a kill -9", async (t) => {
  const { cwd, serve, launch } = emptyFolder(t);
  const { env, run } = await machineWithoutRust(t);
  await run(cwd, "npm", "install", "--prefix", ".", await tarball());
  const npx = { env, command: ["npx", "--no", "hooksieve"] };

  await t.test("a workerd that is too old is passed over, and a failure to install another is explained", async () => {
    mkdirSync(join(cwd, "node_modules/workerd"));
    writeFileSync(join(cwd, "node_modules/workerd/index.js"), 'module.exports = { default: "old", version: "1.9.0" };');
    const bin = folderWith(t);
    writeFileSync(join(bin, "npm"), "#!/bin/sh\necho The registry is down. >&2; exit 1", { mode: 0o755 });
    const command = [process.execPath, "node_modules/.bin/hooksieve"];
    const failed = await launch([], { env: { ...env, PATH: bin }, command });
    assert.equal(await failed.ended, 2);
    assert.match(failed.error.message, /^Could not install workerd:\nThe registry is down.\n.*npm install workerd@/);
    assert.deepEqual(readdirSync(join(env.XDG_CACHE_HOME, "hooksieve")), []);
  });

  const secret = "whsec_theOneThatTheAppAlwaysHad";
  const handled = [];
  const reached = Promise.withResolvers();
  let app = () => reached.resolve();
  const server = createServer((request, response) => app(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());

  const first = await serve(["--data", "./data"], npx);
  assert.match(first.stderr, /Installing workerd/);
  const page = await newPage(t);
  const dialog = page.getByRole("dialog").last();
  const fill = (label, text) => dialog.getByLabel(label, { exact: true }).fill(text);
  await page.goto(first.url);
  await signIn(page, first.token);
  await button(page, "Add a source").click();
  await fill("Provider", "stripe");
  await page.keyboard.press("Enter");
  await fill("Secret", secret);
  await button(dialog, "Add source").click();
  await sees(dialog, "Waiting for the first event");
  await sees(dialog, `${first.url}/in/stripe`);
  await page.context().close();

  const appUrl = `http://127.0.0.1:${server.address().port}/webhook`;
  writeFileSync(join(cwd, "secret"), secret);
  const asStripe = ["--format", "source", "--secret-file", "secret", "--timeout", "60s"];
  await run(cwd, "node_modules/.bin/hooksieve", "endpoints", "add", "app", appUrl, ...asStripe);

  const event = { id: "evt_1", object: "event", type: "invoice.paid", data: { object: { id: "in_1", name: "Zoë" } } };
  const send = async ({ url }) => (await fetch(`${url}/in/stripe`, fromStripe(secret, event))).json();
  assert.deepEqual(await send(first), { accepted: 1, duplicates: 0 });
  await reached.promise;
  process.kill(first.pid, "SIGKILL");
  await first.ended;
  await until(async () => !(await isListening(first.url)));
  server.closeAllConnections();

  // Until now the app hung, so the delivery was in flight at the kill.
  app = stripeApp(secret, (event) => handled.push(event));
  const second = await serve(["--data", "./data"], npx);
  assert.doesNotMatch(second.stderr, /Installing/);
  assert.deepEqual(await send(second), { accepted: 0, duplicates: 1 });
  await until(async () => (await second.events("status=delivered")).length > 0);
  assert.equal((await second.events()).length, 1);

  // A signal to npx alone stops the gateway too.
  await second.kill("SIGTERM");
  assert.equal(await isListening(second.url), false);
  assert.deepEqual(handled, [event]);
});
