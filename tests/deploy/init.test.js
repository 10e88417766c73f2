import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { parseEnv } from "node:util";
import { providers } from "hooksieve";
import { parse } from "smol-toml";
import { unstable_getVarsForDev as varsForDev, unstable_readConfig as readConfig } from "wrangler";
import { send } from "../../js/cli/commands/send.ts";
import { init } from "../../js/cli/gateway/init.ts";
import { root } from "../../scripts/shell.js";
import { parameterFlags, runInProcess } from "../cli/in-process.js";
import { folderWith, hooksieve } from "../cli/run.js";
import { startGateway } from "../gateway/harness.js";

const read = (folder, name) => readFileSync(join(folder, name), "utf8");
const configIn = (folder) => readConfig({ config: join(folder, "wrangler.toml") });

describe("init", { concurrency: 2 }, () => {
  test("its project has the bindings, routes and date that the Worker is tested with", async (t) => {
    const cwd = folderWith(t);
    await hooksieve(["init"], { cwd });
    const platform = ({ compatibility_date, compatibility_flags, durable_objects, migrations, triggers, assets }) => {
      return [compatibility_date, compatibility_flags, durable_objects, migrations, triggers, assets.run_worker_first];
    };
    assert.deepEqual(platform(configIn(cwd)), platform(configIn(root)));
    assert.equal(statSync(join(cwd, ".dev.vars")).mode & 0o077, 0);
  });

  test("both configurations undo the Wrangler defaults that would break a deployment", async (t) => {
    const cwd = folderWith(t);
    await hooksieve(["init"], { cwd });
    for (const folder of [cwd, root]) {
      assert.partialDeepStrictEqual(configIn(folder), {
        compatibility_flags: ["global_fetch_strictly_public"],
        workers_dev: true,
        observability: { enabled: true, logs: { invocation_logs: false } },
      });
      assert.deepEqual(Object.keys(configIn(folder).vars), ["SOURCES"]);
      const uncommented = folderWith(t, {
        "wrangler.toml": read(folder, "wrangler.toml").replace(/^# (?=\w+ = )/gm, ""),
      });
      const { SOURCES: _, ...settings } = configIn(uncommented).vars;
      assert.deepEqual(settings, {
        RETENTION_DAYS: 35,
        STORAGE_LIMIT_MB: 900,
        LOCATION_HINT: "weur",
        JURISDICTION: "eu",
        PORTAL_NAME: "Example",
        PORTAL_LOGO_URL: "https://example.com/logo.svg",
        PORTAL_ORIGINS: ["https://app.example.com"],
      });
    }
  });

  test("the `send` that it prints is accepted", async (t) => {
    const cwd = folderWith(t);
    const { stdout } = await hooksieve(["init", "-p", "Stripe", "--source", "my-shop"], { cwd });
    const gateway = await startGateway({
      sources: configIn(cwd).vars.SOURCES,
      secrets: parseEnv(read(cwd, ".dev.vars")),
    });
    t.after(() => gateway.stop());
    const [, path, options] = stdout.match(/hooksieve send http:\/\/[^/]+(\S+) (.*)/);
    const sent = await hooksieve(["send", gateway.url + path, ...options.split(" ")], { cwd });
    assert.equal(sent.code, 0, sent.stdout + sent.stderr);
  });

  test("each preset's project takes its `send`, and goes live with only the secrets that it names", async (t) => {
    const parent = folderWith(t);
    // Where the package is installed, `init` does not look for the bundle's own manifest.
    mkdirSync(join(parent, "node_modules"));
    symlinkSync(root, join(parent, "node_modules", "hooksieve"));
    const [sources, ownVariables, local, live, sends] = [{}, {}, {}, {}, []];
    for (const info of providers) {
      const folder = join(parent, info.name);
      const flags = ["-p", info.name, ...parameterFlags(info)];
      const { json, text } = await runInProcess(init, [folder, ...flags]);
      const { SOURCES, ...own } = parse(read(folder, "wrangler.toml")).vars;
      const { ADMIN_TOKEN: _, ...variables } = parseEnv(read(folder, ".dev.vars"));
      Object.assign(sources, SOURCES);
      Object.assign(ownVariables, own);
      Object.assign(local, variables);
      for (const name of json.secrets) live[name] = variables[name];
      assert.equal(json.secret === undefined, info.secretOptional, info.name);

      const [, path, options] = text.match(/hooksieve send http:\/\/[^/]+(\S+) (.*)/);
      const words = options.match(/'[^']*'|\S+/g).map((word) => word.replace(/^'|'$/g, ""));
      sends.push([path, words.map((word) => (word === ".dev.vars" ? join(folder, word) : word))]);
    }

    const gateway = await startGateway({ sources, vars: ownVariables, secrets: local });
    t.after(() => gateway.stop());
    for (const [path, words] of sends) {
      const { code, text } = await runInProcess(send, [gateway.url + path, ...words]);
      assert.equal(code, 0, text);
    }
    const deployed = await startGateway({ sources, vars: ownVariables, secrets: live });
    t.after(() => deployed.stop());
    const health = await fetch(`${deployed.url}/health`, { headers: { authorization: `Bearer ${deployed.token}` } });
    assert.equal(health.status, 200, await health.text());
  });

  test("a secret parameter and a made-up key stay out of wrangler.toml, and Wrangler reads them", async (t) => {
    const [cwd, value] = [folderWith(t), String.raw`it's "odd" \n #1`];
    const flags = ["-p", "plaid", "--client-id", "c1", "--client-secret-env", "GIVEN"];
    const { stdout } = await hooksieve(["init", ...flags], { cwd, env: { GIVEN: value } });
    const { vars, configPath } = configIn(cwd);
    const table = { provider: "plaid", client_id: "c1", client_secret: "PLAID_CLIENT_SECRET" };
    assert.deepEqual(JSON.parse(JSON.stringify(vars)), { SOURCE_plaid: table });
    assert.deepEqual(stdout.match(/(?<=secret put ).*/g), ["ADMIN_TOKEN", "PLAID_CLIENT_SECRET"]);
    assert.ok(!stdout.includes("odd"));

    const { PLAID_CLIENT_SECRET, SOURCE_plaid } = varsForDev(configPath, undefined, vars, undefined, true);
    assert.deepEqual([PLAID_CLIENT_SECRET.value, JSON.parse(SOURCE_plaid.value).secret], [value, "PLAID_SECRET"]);
  });

  test("it adds to a .gitignore, and replaces nothing", async (t) => {
    const cwd = folderWith(t, { ".gitignore": "\uFEFFnode_modules/\r\ndist", "package.json": "{}" });
    await hooksieve(["init"], { cwd });
    assert.equal(read(cwd, ".gitignore"), "\uFEFFnode_modules/\r\ndist\n.wrangler/\n.dev.vars*\n");
    assert.equal(read(cwd, "package.json"), "{}");

    const secrets = read(cwd, ".dev.vars");
    const again = await hooksieve(["init", "-p", "stripe"], { cwd });
    assert.match(again.stderr, /wrangler\.toml exists already/);
    assert.deepEqual([again.code, read(cwd, ".dev.vars")], [1, secrets]);
  });

  test("a mistake is named before anything is written", async (t) => {
    const cwd = folderWith(t);
    const mistakes = [
      [["-p", "strip"], /Did you mean stripe/],
      [["--name", 'a"b'], /--name takes/],
      [["--source", "a]b"], /--source takes/],
      [["-p", "paypal"], /--webhook-id/],
      [["-p", "plaid"], /--client-id/],
    ];
    for (const [flags, message] of mistakes)
      assert.match((await hooksieve(["init", ...flags], { cwd })).stderr, message);
    assert.deepEqual(readdirSync(cwd), []);
  });
});
