// The deployment guide's steps, from the packed tarball, on a PATH that holds only Node and a shell.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { Webhook } from "standardwebhooks";
import { testEnvironment } from "../../scripts/test-environment.js";
import { folderWith } from "../cli/run.js";
import { startOrigin, until } from "../gateway/harness.js";
import { tarball } from "../packaging/project.js";

const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

test("with no Rust: init, wrangler dev, send, and the event is forwarded; it is ready to deploy", async (t) => {
  const home = folderWith(t);
  const [bin, project] = [join(home, "bin"), join(home, "my gateway")];
  mkdirSync(bin);
  for (const name of ["node", "npm", "npx", "sh"]) symlinkSync(onPath(name), join(bin, name));
  const quiet = { NO_COLOR: "1", npm_config_audit: "false", npm_config_prefer_offline: "true" };
  const env = { ...testEnvironment(), ...quiet, PATH: bin, WRANGLER_REGISTRY_PATH: join(home, "registry") };
  const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout;
  await assert.rejects(run(home, "cargo", "--version"), { code: "ENOENT" });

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

  const flags = ["--ip=127.0.0.1", "--port=0", "--inspector-port=0"];
  const wrangler = spawn("node_modules/.bin/wrangler", ["dev", ...flags], { cwd: project, env });
  const closed = once(wrangler, "close");
  const origin = await startOrigin();
  try {
    let log = "";
    for (const stream of [wrangler.stdout, wrangler.stderr]) stream.on("data", (text) => (log += text));
    const [, url] = await until(() => (assert.equal(wrangler.exitCode, null, log), log.match(/Ready on (\S+)\s/)));
    const hooksieve = (...args) => run(project, "npx", "--no", "hooksieve", ...args);

    const { secret } = JSON.parse(await hooksieve("endpoints", "add", "app", origin.url, "-g", url, "--json"));
    const signing = ["-p", "stripe", "--dotenv", ".dev.vars", "--secret-env", "BILLING_SECRET"];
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
    // wrangler gives these for any Worker that has a cron, and on any machine that has a proxy.
    assert.doesNotMatch(log, /ERROR|WARNING(?!.*(Scheduled Workers are not automatically|Proxy environment))/);
  } finally {
    origin.stop();
    wrangler.kill();
    await closed;
  }

  const plan = await run(project, "npx", "--no", "wrangler", "deploy", "--dry-run", "--outdir", "upload");
  assert.match(plan, /env\.SHARDS \(Shard\)[^]*env\.CONTROL \(Control\)/);
  assert.ok(readdirSync(join(project, "upload")).some((name) => name.endsWith(".wasm")));
});
