// Builds the Worker into build/. Alone: `node scripts/run.js build-worker [--quick]`.
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { root, run, step } from "./shell.js";

/** Keeps function names and skips most optimisation, in a folder of its own so that full builds stay cached. */
const QUICK = {
  CARGO_TARGET_DIR: join(root, "target", "quick"),
  CARGO_PROFILE_RELEASE_LTO: "false",
  CARGO_PROFILE_RELEASE_CODEGEN_UNITS: "16",
  CARGO_PROFILE_RELEASE_OPT_LEVEL: "1",
  CARGO_PROFILE_RELEASE_INCREMENTAL: "true",
};

/** A shard's run ends itself after 20 s. The control object's may wait on hundreds of shards and twenty alerts. */
const ENTRY = `
  import { watched } from "../js/worker/watchdog.ts";
  import * as built from "./index.js";
  export default built.default;
  export const Shard = watched(built.Shard, 60_000);
  export const Control = watched(built.Control, 600_000);
`;

export function buildWorker({ quick = false } = {}): void {
  step("Building the Worker");
  // wrangler refuses to start without the folder that [assets] names.
  mkdirSync(join(root, "dist", "dashboard"), { recursive: true });
  workerBuild(["--no-opt"], quick ? QUICK : {});
  if (!quick) optimise();
  addWatchdog();
}

function addWatchdog(): void {
  const folder = join(root, "build");
  buildSync({
    stdin: { contents: ENTRY, resolveDir: folder },
    outfile: join(folder, "index.js"),
    allowOverwrite: true,
    bundle: true,
    minify: true,
    format: "esm",
    external: ["cloudflare:*", "./index_bg.wasm"],
  });
}

function workerBuild(flags: string[], settings: Record<string, string> = {}): void {
  // Without RUN_TO_COMPLETION, a sender that hangs up leaves its request's wasm memory allocated for good.
  const env = { RUN_TO_COMPLETION: "1", ...settings };
  run("worker-build", ["--release", ...flags, ".", "--features", "worker"], { env });
}

/** Optimising takes minutes, so the last result is kept, under a hash of the wasm and of the tools' versions. */
function optimise(): void {
  const wasm = join(root, "build", "index_bg.wasm");
  const hash = createHash("sha256");
  for (const file of ["Cargo.toml", "Cargo.lock", "package-lock.json"]) hash.update(readFileSync(join(root, file)));
  const kept = join(root, "target", "optimised-worker", `${hash.update(readFileSync(wasm)).digest("hex")}.wasm`);
  if (existsSync(kept)) return cpSync(kept, wasm);
  workerBuild([]);
  rmSync(dirname(kept), { recursive: true, force: true });
  cpSync(wasm, kept);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) buildWorker({ quick: process.argv.includes("--quick") });
