import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { parseEnv } from "node:util";
import { unstable_readConfig as readConfig } from "wrangler";
import { root } from "../../scripts/shell.js";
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
      });
    }
  });

  const arn = "arn:aws:sns:us-east-1:123456789012:mail";
  for (const flags of [
    ["-p", "Stripe", "--source", "my-shop"],
    ["-p", "sendgrid"],
    ["-p", "discord"],
    ["-p", "postmark"],
    ["-p", "twilio"],
    ["-p", "aws-sns", "--topic-arn", arn],
  ]) {
    test(`the \`send\` that it prints is accepted: ${flags.join(" ")}`, async (t) => {
      const cwd = folderWith(t);
      const { stdout } = await hooksieve(["init", ...flags], { cwd });
      const gateway = await startGateway({
        sources: configIn(cwd).vars.SOURCES,
        secrets: parseEnv(read(cwd, ".dev.vars")),
      });
      t.after(() => gateway.stop());
      const [, path, options] = stdout.match(/hooksieve send http:\/\/[^/]+(\S+) (.*)/);
      const sent = await hooksieve(["send", gateway.url + path, ...options.split(" ")], { cwd });
      assert.equal(sent.code, 0, sent.stdout + sent.stderr);
    });
  }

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
    ];
    for (const [flags, message] of mistakes)
      assert.match((await hooksieve(["init", ...flags], { cwd })).stderr, message);
    assert.deepEqual(readdirSync(cwd), []);
  });
});
