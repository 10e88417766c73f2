// A Worker whose sender hangs up is stopped, unless its work was given to `waitUntil`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import workerd from "workerd";
import { webhookHandler } from "../../dist/fetch.js";
import { root } from "../../scripts/shell.js";
import { outcome, PATH, rawPost, secret, signed } from "./support.js";

const OPEN_NEXT = Symbol.for("__cloudflare-context__");
const throwing = (name) => Object.defineProperty({}, name, { get: () => assert.fail("Not here.") });

// The arguments with which each host calls a route.
const hosts = {
  Hono: (raw, executionCtx) => [{ req: { raw }, executionCtx }, () => {}],
  SvelteKit: (request, ctx) => [{ request, platform: { ctx, context: ctx } }],
  "older SvelteKit": (request, context) => [{ request, platform: { context } }],
  "Astro 5": (request, ctx) => [{ request, locals: { runtime: { ctx } } }],
  "Astro 6": (request, cfContext) => [{ request, locals: { cfContext, runtime: throwing("ctx") } }],
  "React Router": (request, ctx) => [{ request, context: { cloudflare: { ctx } } }],
  Hydrogen: (request, context) => [{ request, context }],
  "Pages Functions": (request, ctx) => [Object.assign(ctx, { request })],
  Netlify: (request, context) => [request, context],
  OpenNext: (request, ctx) => ((globalThis[OPEN_NEXT] = { ctx }), [request, { params: {} }]),
};

const endpoint = webhookHandler({ provider: "stripe", secret }, () => {});
const newRequest = () => new Request("https://shop.example/hooks", signed("stripe", {}));

for (const [name, toArguments] of Object.entries(hosts)) {
  it(`gives its work to ${name}'s waitUntil, once`, async (t) => {
    t.after(() => delete globalThis[OPEN_NEXT]);
    const ctx = {
      kept: [],
      waitUntil(work) {
        this.kept.push(work);
      },
    };
    assert.equal((await endpoint(...toArguments(newRequest(), ctx))).status, 200);
    assert.deepEqual(
      ctx.kept.map((work) => work instanceof Promise),
      [true],
    );
  });
}

it("answers where looking for waitUntil throws", async () => {
  const context = Object.assign(throwing("executionCtx"), { req: { raw: newRequest() } });
  assert.equal((await endpoint(context)).status, 200);
});

async function startWorker(t, main) {
  const folder = mkdtempSync(join(tmpdir(), "hooksieve-hono-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const dist = (name) => join(root, "dist", name);
  const alias = {
    hooksieve: dist("workerd.js"),
    "hooksieve/fetch": dist("fetch.js"),
    "hooksieve/memory": dist("memory.js"),
  };
  await build({
    entryPoints: [main],
    outfile: join(folder, "main.js"),
    bundle: true,
    format: "esm",
    alias,
    external: ["*.wasm"],
  });
  copyFileSync(dist("core.wasm"), join(folder, "core.wasm"));
  writeFileSync(
    join(folder, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
      services = [(name = "main", worker = (
        compatibilityDate = "2026-01-01",
        compatibilityFlags = ["enable_request_signal"],
        modules = [(name = "main.js", esModule = embed "main.js"), (name = "core.wasm", wasm = embed "core.wasm")],
        bindings = [(name = "SECRET", text = "${secret}")],
      ))],
    );`,
  );
  const stdio = ["ignore", "ignore", "inherit", "pipe"];
  const child = spawn(workerd.default, ["serve", "config.capnp", "--control-fd=3"], { cwd: folder, stdio });
  t.after(() => child.kill("SIGKILL"));
  const [announcement] = await once(child.stdio[3], "data", { signal: AbortSignal.timeout(60_000) });
  return JSON.parse(announcement).port;
}

async function eventually(get, isReady) {
  let value = await get();
  for (let tries = 0; !isReady(value) && tries < 200; tries++) value = await sleep(50).then(get);
  assert.ok(isReady(value), JSON.stringify(value));
  return value;
}

it("finishes a Hono handler in workerd after its sender hangs up", { timeout: 120_000 }, async (t) => {
  const port = await startWorker(t, join(import.meta.dirname, "hono-worker.js"));
  const call = (path, init) => outcome(fetch(`http://127.0.0.1:${port}${path}`, init));
  const delivery = signed("stripe", { id: "evt_1" });
  const signature = delivery.headers["stripe-signature"];
  const { socket } = rawPost(port, `stripe-signature: ${signature}\r\ncontent-length: ${delivery.body.length}`);
  socket.write(delivery.body);

  await eventually(
    () => call("/state"),
    ({ runs }) => runs === 1,
  );
  socket.resetAndDestroy();
  await eventually(
    () => call("/state"),
    ({ hungUp }) => hungUp,
  );
  await call("/finish");
  const retry = await eventually(
    () => call(PATH, delivery),
    ({ status }) => status === 200,
  );
  assert.equal(retry.duplicates, 1);
});
