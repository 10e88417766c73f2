// The README's two commands in a checkout: their order in CI, and what the tests are kept from seeing.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { root } from "../../scripts/shell.js";
import { testEnvironment } from "../../scripts/test-environment.js";
import { folderWith } from "../cli/run.js";
import { startOrigin } from "../gateway/harness.js";

const run = promisify(execFile);

const OUTCOMES = [
  'forwarded   200 {"accepted":1,"duplicates":0}',
  'dropped     200 {"accepted":0,"duplicates":1}',
  "refused     401 signature_mismatch",
];

/** Runs .ci/run with a stand-in for npm, whose `start` prints `lines` and then serves or fails. */
async function runCi(t, lines, { serves = true } = {}) {
  const npm = `#!/bin/sh
    cd "$(dirname "$0")"
    echo "$1" >> calls
    [ "$1" = start ] || exit 0
    trap 'echo stopped >> calls; exit' TERM
    cat lines
    ${serves ? "sleep 120 & wait" : "exit 1"}`;
  const bin = folderWith(t, { npm, "chromium-headless-shell": "", lines: `${lines.join("\n")}\n` });
  for (const name of ["npm", "chromium-headless-shell"]) chmodSync(join(bin, name), 0o755);
  const env = { PATH: bin + delimiter + process.env.PATH };
  const { code = 0 } = await run(join(root, ".ci/run"), { env }).catch((error) => error);
  return [code, ...readFileSync(join(bin, "calls"), "utf8").trim().split("\n")];
}

test("CI starts the demo, checks its outcomes, stops it, and only then tests", async (t) => {
  assert.deepEqual(await runCi(t, [...OUTCOMES, "Press Ctrl-C"]), [0, "start", "stopped", "test"]);
  assert.deepEqual(await runCi(t, [...OUTCOMES.slice(1), "Press Ctrl-C"]), [1, "start", "stopped"]);
  assert.deepEqual(await runCi(t, [], { serves: false }), [1, "start"]);
});

test("a CLI under test finds neither the folder's secrets nor the user's gateway", async (t) => {
  const theirs = await startOrigin();
  t.after(theirs.stop);
  const script = `import { hooksieve } from "${new URL("../cli/run.js", import.meta.url)}";
    console.log((await hooksieve(["events", "-g", "${theirs.url}"])).stderr);`;
  const cwd = folderWith(t, { ".dev.vars": "ADMIN_TOKEN=theirs\n" });
  const env = { ...testEnvironment(), ADMIN_TOKEN: "theirs", HOOKSIEVE_TOKEN: "theirs" };
  const { stdout } = await run(process.execPath, ["--input-type=module", "--eval", script], { cwd, env });
  assert.match(stdout, /There is no admin token/);
  assert.equal(theirs.requests.length, 0);
});

test("tests get what installers need, and none of the user's other settings", () => {
  const needed = { PATH: "/bin", HTTPS_PROXY: "proxy", npm_config_registry: "mirror", HOOKSIEVE_TEST_SEED: "7" };
  const others = `ADMIN_TOKEN HOOKSIEVE_URL HOOKSIEVE_TOKEN WEBHOOK_SECRET FORCE_COLOR NO_COLOR TZ LANG LC_ALL PGSSLMODE
    DATABASE_URL PORT NODE_OPTIONS NODE_ENV NODE_USE_ENV_PROXY CLOUDFLARE_API_TOKEN CLOUDFLARE_ENV WRANGLER_LOG`;
  const user = Object.fromEntries(others.split(/\s+/).map((name) => [name, "theirs"]));
  assert.deepEqual(testEnvironment({ ...needed, ...user }), { ...testEnvironment({}), ...needed });
  assert.equal(testEnvironment({ NO_PROXY: "intranet" }).no_proxy, "127.0.0.1,localhost,::1,intranet");
});
