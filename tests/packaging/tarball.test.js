import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { unstable_startWorker } from "wrangler";
import { root } from "../../scripts/shell.js";
import { secret } from "../handlers/support.js";
import { assertSuitePassed } from "../portable/result.js";
import { assertHandlesOnce, execute, freshProject, PRINT_RESULT, tarball } from "./project.js";

const tool = (name, area = "") => join(root, area, "node_modules", ".bin", name);
const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
// The gateway is an ES module that only workerd can load. tests/deploy runs it.
const entries = Object.keys(exports)
  .filter((path) => !path.endsWith(".json") && path !== "./gateway")
  .map((path) => path.replace(".", "hooksieve"));
const wranglerConfig = (flags) =>
  JSON.stringify({
    name: "consumer",
    main: "worker.js",
    compatibility_date: "2025-09-01",
    compatibility_flags: flags,
    vars: { SECRET: secret },
  });

const TYPED_USE = `${entries.map((entry, index) => `import * as entry${index} from "${entry}";`).join("\n")}
import { webhookHandler } from "hooksieve/fetch";
import { memoryStore } from "hooksieve/memory";
export const POST: (request: Request) => Promise<Response> = webhookHandler(
  { provider: "resend", secret: "s", store: memoryStore() },
  // @ts-expect-error: the types are real, not \`any\`.
  async (event) => event.dedupKey.nope,
);`;

const TYPED_GATEWAY = `import Gateway, { type QueueMessage } from "hooksieve/gateway";
export { Control, Shard } from "hooksieve/gateway";
export default class extends Gateway<{ GREETING: string }> {
  async fetch(request: Request) {
    return request.method === "GET" ? new Response(this.env.GREETING) : super.fetch(request);
  }
  // @ts-expect-error: the types are real, not \`any\`.
  handle = (message: QueueMessage) => message.attempt.nope;
}`;

const files = {
  "main.js": PRINT_RESULT,
  "exports.cjs": `Promise.all(${JSON.stringify(entries)}.map(async (entry) => [require(entry), await import(entry)]))
    .then((pairs) => console.log(JSON.stringify(pairs.map((pair) => pair.map((module) => Object.keys(module).sort())))));`,
  "loaded.cjs": `require("hooksieve"); console.log(JSON.stringify(Object.keys(require.cache)));`,
  "worker.js": `import { runSuite } from "./suite.js";
    import { webhookHandler } from "hooksieve/fetch";
    import { memoryStore } from "hooksieve/memory";
    const endpoint = webhookHandler({ provider: "resend", secret: (_, env) => env.SECRET, store: memoryStore() }, () => {});
    export default {
      fetch: async (request, ...rest) => request.method === "GET" ? Response.json(await runSuite()) : endpoint(request, ...rest),
    };`,
  "plain.json": wranglerConfig([]),
  "nodejs_compat.json": wranglerConfig(["nodejs_compat"]),
  "typed.mts": TYPED_USE,
  "typed.cts": TYPED_USE,
  "gateway.mts": TYPED_GATEWAY,
  "tsconfig.json": JSON.stringify({ compilerOptions: { strict: true, module: "nodenext", noEmit: true, types: [] } }),
};

describe("the packed tarball", { timeout: 300_000 }, () => {
  let project;
  before(async () => (project = await freshProject({ files })));

  it("installs no other package", () => {
    assert.deepEqual(
      readdirSync(join(project.folder, "node_modules")).filter((name) => !name.startsWith(".")),
      ["hooksieve"],
    );
  });

  it("passes the portable suite by import", () => project.passesSuite("node", "main.js"));

  it("passes the portable suite by require", async () => {
    await project.run(
      tool("esbuild"),
      "main.js",
      "--bundle",
      "--packages=external",
      "--format=cjs",
      "--outfile=required.cjs",
    );
    await project.passesSuite("node", "--no-experimental-require-module", "required.cjs");
  });

  it("exports the same from every entry by import and require, with no driver installed", async () => {
    for (const [required, imported] of JSON.parse(await project.run("node", "exports.cjs"))) {
      assert.notEqual(required.length, 0);
      assert.deepEqual(required, imported);
    }
  });

  it("loads no adapter or store with the main entry", async () => {
    const loaded = JSON.parse(await project.run("node", "loaded.cjs")).filter((path) => path.includes("node_modules"));
    assert.notEqual(loaded.length, 0);
    for (const path of loaded) assert.doesNotMatch(readFileSync(path, "utf8"), /webhookHandler|bindNonce/);
  });

  it("has types that need no other package", () => project.run(tool("tsc")));

  it("runs its command", async () => assert.match(await project.run(project.bin("hooksieve"), "secret"), /^whsec_/));

  for (const config of ["plain", "nodejs_compat"]) {
    it(`passes the portable suite and serves an endpoint in workerd (${config})`, async (t) => {
      const dev = { server: { hostname: "127.0.0.1", port: 0 }, inspector: false, logLevel: "error", watch: false };
      const worker = await unstable_startWorker({ config: join(project.folder, `${config}.json`), dev });
      t.after(() => worker.dispose());
      assertSuitePassed(await (await worker.fetch("http://localhost/")).json());
      await assertHandlesOnce(await worker.url);
    });
  }

  it("passes the portable suite in esbuild bundles, with node_modules gone", async () => {
    const alone = await freshProject({ files });
    const bundles = {
      "node.cjs": ["--platform=node"],
      "node.mjs": ["--platform=node", "--format=esm"],
      "browser.js": ["--minify"],
    };
    for (const [name, flags] of Object.entries(bundles))
      await alone.run(tool("esbuild"), "main.js", "--bundle", `--outfile=out/${name}`, ...flags);
    rmSync(join(alone.folder, "node_modules"), { recursive: true });
    for (const name of Object.keys(bundles)) await alone.passesSuite("node", `out/${name}`);
  });

  it("is clean under publint", async () =>
    execute(root, tool("publint", "tests/packaging"), "--strict", await tarball()));

  it("is clean under attw", async () => {
    const attw = async (...flags) =>
      execute(root, tool("attw", "tests/packaging"), await tarball(), "--no-definitely-typed", ...flags);
    await attw("--exclude-entrypoints", "gateway");
    await attw("--profile", "esm-only", "--entrypoints", "gateway");
  });
});
