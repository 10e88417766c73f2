// Bundles each entry of the package into dist, with its types. The wasm must be built already.
import { copyFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type BuildOptions, type Plugin, build } from "esbuild";
import { toWasmText } from "../js/wasm/loaders/wasm-text.ts";
import { root, run, step } from "./shell.js";

const dist = join(root, "dist");

const SUBPATHS = {
  adapters: ["fetch", "node", "fastify", "lambda"],
  stores: ["memory", "postgres", "sqlite", "redis"],
};

const shared: BuildOptions = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  target: "es2022",
  platform: "neutral",
  external: ["hooksieve", "node:*"],
  tsconfigRaw: {},
  logLevel: "warning",
};

const wasmAsText: Plugin = {
  name: "wasm-as-text",
  setup(build) {
    build.onLoad({ filter: /\.wasm$/ }, ({ path }) => ({ contents: toWasmText(readFileSync(path)), loader: "text" }));
  },
};

/**
 * A bundle should be small, so there each wasm is compressed. A program that loads the package itself should start
 * quickly, and loading `node:zlib` would take half as long again as all else that `verify` does.
 */
const forNode = (goal: "small" | "quick"): Plugin => ({
  name: "for-node",
  setup(build) {
    build.onResolve({ filter: /\/(builtin|editions)\.ts$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.replace(/ts$/, "node.ts")),
    }));
    build.onLoad({ filter: /\.wasm$/ }, ({ path }) => {
      const isCompressed = goal === "small" || basename(dirname(path)) !== "verify";
      const base64 = readFileSync(isCompressed ? `${path}.br` : path, "base64");
      return { contents: `export default ${JSON.stringify({ base64, isCompressed })};`, loader: "js" };
    });
  },
});

const wasmAsModule: Plugin = {
  name: "wasm-as-module",
  setup(build) {
    build.onResolve({ filter: /loaders\/inline\.ts$/ }, () => ({ path: join(root, "js/wasm/loaders/workerd.ts") }));
    build.onResolve({ filter: /\.wasm$/ }, () => ({ path: "./core.wasm", external: true }));
  },
};

const gatewayBeside: Plugin = {
  name: "gateway-beside",
  setup(build) {
    build.onResolve({ filter: /^hooksieve\/gateway$/ }, () => ({ path: "./index.js", external: true }));
  },
};

export async function buildJs(): Promise<void> {
  step("Bundling the package");
  const subpaths = Object.entries(SUBPATHS).flatMap(([folder, names]) =>
    names.map((name) => ({ in: `js/${folder}/${name}.ts`, out: name })),
  );
  const entryPoints = [{ in: "js/index.ts", out: "index" }, { in: "js/testing/index.ts", out: "testing" }, ...subpaths];
  const inline: BuildOptions = { ...shared, entryPoints, plugins: [wasmAsText] };
  const [small, quick] = (["small", "quick"] as const).map((goal): BuildOptions => ({
    ...shared,
    entryPoints: { [`index.node-${goal}`]: "js/index.ts" },
    plugins: [forNode(goal)],
  }));
  await Promise.all([
    ...[inline, small, quick].map((options) => build({ ...options, format: "esm" })),
    // For the `node` platform, esbuild lists the exports so that `import` can name them too.
    ...[inline, quick].map((options) =>
      build({ ...options, format: "cjs", platform: "node", outExtension: { ".js": ".cjs" } }),
    ),
    build({ ...shared, entryPoints: { workerd: "js/index.ts" }, format: "esm", plugins: [wasmAsModule] }),
    build({ ...shared, entryPoints: { cli: "js/cli/main.ts" }, format: "esm", platform: "node" }),
    build({
      ...shared,
      entryPoints: { "gateway/self-hosted": "js/worker/self-hosted.ts" },
      format: "esm",
      plugins: [gatewayBeside],
    }),
  ]);
  copyFileSync(join(root, "js/generated/portable/core_bg.wasm"), join(dist, "core.wasm"));
  buildTypes();
}

function buildTypes(): void {
  run("tsc", ["--project", "js/tsconfig.types.json"]);
  // TypeScript takes a declaration file's module format from the nearest package.json.
  cpSync(join(dist, "types"), join(dist, "types-cjs"), { recursive: true });
  writeFileSync(join(dist, "types-cjs", "package.json"), '{ "type": "commonjs" }\n');
  copyFileSync(join(root, "js/worker/gateway.d.ts"), join(dist, "types", "gateway.d.ts"));
}

if (import.meta.main) await buildJs();
