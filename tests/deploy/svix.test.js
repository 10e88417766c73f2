// Svix's own clients, unchanged, against a gateway that runs from the packed tarball.
import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/shell.js";
import { setUp, until } from "../gateway/harness.js";
import { execute, tarball } from "../packaging/project.js";
import { emptyFolder } from "./served.js";
import { runFlow } from "./svix/flow.js";

const NPM_PACKAGES = ["svix@2.8.0", "standardwebhooks@1.4.2"];
const beside = (name) => join(import.meta.dirname, "svix", name);

async function installPythonClient(cwd) {
  // Giving it a pip of its own would take longer than all the rest.
  await execute(cwd, "python3", "-m", "venv", "--without-pip", "venv");
  const flags = ["--no-deps", "--no-compile", "--only-binary=:all:", "--disable-pip-version-check"];
  await execute(cwd, "python3", "-m", "pip", "--python=venv", "install", ...flags, "-r", beside("requirements.txt"));
}

async function serveTarball({ cwd, serve }) {
  const flags = ["--prefix", ".", "--no-audit", "--no-fund", "--prefer-offline"];
  await execute(cwd, "npm", "install", ...flags, await tarball(), ...NPM_PACKAGES);
  // tarball.test.js has `serve` install its own.
  symlinkSync(join(root, "node_modules/workerd"), join(cwd, "node_modules/workerd"));
  const env = { ALLOW_PRIVATE_URLS: "true", SEND_RETRY: "none" };
  return serve([], { env, command: [process.execPath, "node_modules/.bin/hooksieve"] });
}

test("Svix's clients run the whole flow with a token for sending", { concurrency: 2 }, async (t) => {
  const folder = emptyFolder(t);
  const { cwd } = folder;
  const python = installPythonClient(cwd);
  // Its failure is its own test's, and must not end the other.
  python.catch(() => {});
  const served = await serveTarball(folder);
  const { token } = await served.api("POST", "/tokens", { name: "backend", scopes: ["send"] });
  const sdk = createRequire(join(cwd, "package.json"))("svix");

  await Promise.all([
    t.test("from npm", { concurrency: 1 }, (t) => runFlow(t, sdk, served.url, token)),
    t.test("from PyPI", async () => {
      await python;
      assert.match(await execute(cwd, "venv/bin/python", beside("flow.py"), served.url, token), /^Passed/);
    }),
  ]);

  await t.test("the guide's examples work, and its script moves a customer with its secret", async (t) => {
    const { gateway: next, origin } = await setUp(t, { endpoint: null, vars: { ALLOW_PRIVATE_URLS: true } });
    const guide = readFileSync(join(root, "docs/sending.md"), "utf8")
      .replace("http://localhost:3000", origin.url)
      .replace("http://127.0.0.1:8787", served.url)
      .replace("process.env.HOOKSIEVE_TOKEN", `"${token}"`)
      // This gateway stands in for Svix, and a second one is moved to.
      .replace("process.env.SVIX_TOKEN", `"${token}", { serverUrl: "${served.url}" }`)
      .replace("process.env.HOOKSIEVE_TOKEN", `"${next.token}"`)
      .replace('"https://hooks.example.com"', `"${next.url}"`);
    const [start, move, ...rest] = [...guide.matchAll(/^```js.*\n([^]*?)^```/gm)].map(([, code]) => code);
    assert.ok(move.includes(served.url) && move.includes(next.url), "The script must stay on this machine.");
    const run = (code) => execute(cwd, process.execPath, "--input-type=module", "--eval", code);

    assert.equal((await run(start + rest.join(""))).match(/^msg_\w+ \{ id: 'in_1042' \}$/gm).length, 2);
    await origin.received(3);
    await run(move);
    await next.ok("POST", "/api/v1/app/acme/msg", { eventType: "invoice.paid", payload: { moved: true } });
    const { body, headers } = await until(() => origin.requests.find(({ body }) => body.includes("moved")));
    new sdk.Webhook((await served.api("GET", "/v1/app/acme/endpoint/main/secret")).key).verify(body, headers);
    assert.ok((await next.ok("GET", "/api/v1/event-type/invoice.paid")).schemas);
  });
});
