// `init --env`, with Wrangler itself.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parseEnv } from "node:util";
import { unstable_readConfig as readConfig } from "wrangler";
import { init } from "../../js/cli/gateway/init.ts";
import { root } from "../../scripts/shell.js";
import { testEnvironment } from "../../scripts/test-environment.js";
import { runInProcess } from "../cli/in-process.js";
import { folderWith, hooksieve } from "../cli/run.js";
import { until } from "../gateway/harness.js";

const read = (folder, name) => readFileSync(join(folder, name), "utf8");
const configIn = (folder, env) => readConfig({ config: join(folder, "wrangler.toml"), env }, { hideWarnings: true });

async function project(t, ...flags) {
  const folder = folderWith(t);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(root, join(folder, "node_modules", "hooksieve"));
  await runInProcess(init, [folder, ...flags]);
  return folder;
}

test("a new project's environment has all that the first has, and secrets of its own", async (t) => {
  const folder = await project(t, "-p", "plaid", "--client-id", "c1", "--env", "staging");
  const [live, staging] = [configIn(folder), configIn(folder, "staging")];
  for (const key of ["vars", "durable_objects", "migrations", "triggers", "assets", "compatibility_flags", "main"]) {
    assert.deepEqual(staging[key], live[key], key);
  }
  assert.equal(staging.name, `${live.name}-staging`);

  const [first, second] = [".dev.vars", ".dev.vars.staging"].map((name) => parseEnv(read(folder, name)));
  assert.deepEqual(Object.keys(second).sort(), Object.keys(first).sort());
  for (const name of Object.keys(first)) assert.notEqual(second[name], first[name], name);
  assert.equal(statSync(join(folder, ".dev.vars.staging")).mode & 0o077, 0);
});

test("an older project keeps what it has, and its environment runs under wrangler dev", async (t) => {
  const cwd = await project(t, "-p", "stripe", "--source", "billing");
  const more = `[vars.SOURCES.chat]\nprovider = "discord"\nsecret = ["NEW", "OLD"]\n
[vars.SOURCE_acme]\nprovider = { header = "x-acme" }\nsecret = "ACME" # no line end`;
  const routes = 'routes = [{ pattern = "hooks.example.com", custom_domain = true }]\n';
  const before = (routes + read(cwd, "wrangler.toml") + more).replaceAll("\n", "\r\n");
  writeFileSync(join(cwd, "wrangler.toml"), before);
  const secrets = read(cwd, ".dev.vars");

  const { text } = await runInProcess(init, [cwd, "--env", "staging"]);
  assert.deepEqual([read(cwd, "wrangler.toml").slice(0, before.length), read(cwd, ".dev.vars")], [before, secrets]);
  assert.deepEqual(configIn(cwd, "staging").routes, []);
  assert.deepEqual(text.match(/(?<=secret put )\w+/g), ["ADMIN_TOKEN", "BILLING_SECRET", "NEW", "OLD", "ACME"]);

  const flags = ["--env=staging", "--ip=127.0.0.1", "--port=0", "--inspector-port=0"];
  const env = { ...testEnvironment(), NO_COLOR: "1", WRANGLER_REGISTRY_PATH: join(cwd, "registry") };
  const wrangler = spawn(process.execPath, [join(root, "node_modules/wrangler/bin/wrangler.js"), "dev", ...flags], {
    cwd,
    env,
  });
  const closed = once(wrangler, "close");
  try {
    let log = "";
    for (const stream of [wrangler.stdout, wrangler.stderr]) stream.on("data", (text) => (log += text));
    const [, url] = await until(() => (assert.equal(wrangler.exitCode, null, log), log.match(/Ready on (\S+)\s/)));
    assert.doesNotMatch(log, /inherit/);
    assert.equal((await fetch(`${url}/health`)).status, 200);

    const [, path, options] = text.match(/hooksieve send http:\/\/[^/]+(\S+) (.*)/);
    assert.equal((await hooksieve(["send", url + path, ...options.split(" ")], { cwd })).code, 0);
    const events = await hooksieve(["events", "-g", url, "--dotenv", ".dev.vars.staging", "--json"], { cwd });
    assert.partialDeepStrictEqual(events.json, { data: [{ source: "billing" }] });
  } finally {
    wrangler.kill();
    await closed;
  }
});

test("where an environment cannot be added, nothing is written", async (t) => {
  const gateway = read(await project(t), "wrangler.toml");
  const cases = [
    [{ "wrangler.toml": `${gateway}[env.staging]\n` }, /has \[env\.staging\] already/],
    [{ "wrangler.toml": `env = { other = {} }\n${gateway}` }, /With \[env\.staging\] added/],
    [{ "wrangler.toml": 'name = "shop"\n' }, /not a hooksieve gateway's/],
    [{ "wrangler.toml": gateway, ".dev.vars.staging": "A=1" }, /\.dev\.vars\.staging exists already/],
    [{ "wrangler.toml": gateway, "wrangler.jsonc": "{}" }, /wrangler\.jsonc exists already/],
    [{}, /--env takes/, "../up"],
  ];
  for (const [files, message, name = "staging"] of cases) {
    const folder = folderWith(t, files);
    await assert.rejects(runInProcess(init, [folder, "--env", name]), message);
    assert.deepEqual(Object.fromEntries(readdirSync(folder).map((file) => [file, read(folder, file)])), files);
  }
});
