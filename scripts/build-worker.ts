// Builds the Worker into build/, or with --quick an unoptimised one into target/demo, where nobody will deploy it.
// Alone: `node scripts/run.js build-worker [--quick]`.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { root, run, step } from "./shell.js";
import { WASM_TARGET } from "./toolchain.js";
import { CARGO_SELECTION, bindWorker, bundleWorker } from "./worker-bundle.ts";

export const DEMO_FOLDER = join(root, "target", "demo");

const ENTRY = join(root, "js", "worker", "index.ts");

/** The others are listed in the wasm itself, and the glue's abort handler adds this one. */
const FEATURES = ["--enable-exception-handling"];

/** LLVM's own are 325 and 250. With less, there is less for a new isolate to compile, and ingest is no slower. */
const LESS_INLINING = ["inlinehint-threshold", "inline-threshold"].map((name) => `-Cllvm-args=-${name}=120`);

function buildOptimised(): void {
  step("Compiling the Worker");
  run("cargo", ["rustc", "--release", ...CARGO_SELECTION, "--crate-type", "cdylib", "--", ...LESS_INLINING]);
  step("Optimising the Worker");
  const bound = boundOnce("release", (wasm) => {
    // --debuginfo keeps the function names, for stack traces.
    run("wasm-opt", [wasm, "-o", wasm, "-O", "--debuginfo", ...FEATURES]);
  });
  bundleWorker(ENTRY, bound, join(root, "build"));
  // wrangler refuses to start without the folder that [assets] names.
  mkdirSync(join(root, "dist", "dashboard"), { recursive: true });
}

/** Cargo's dev profile, whose dependencies the tests in wasm use too. */
function buildQuick(): void {
  step("Compiling the Worker for the demo");
  run("cargo", ["build", ...CARGO_SELECTION]);
  step("Bundling the Worker");
  bundleWorker(ENTRY, boundOnce("debug"), DEMO_FOLDER);
}

/** Binding and optimising are slow, so their result is kept until the wasm, the tools or these scripts change. */
function boundOnce(profile: "release" | "debug", optimise?: (wasm: string) => void): string {
  const compiled = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", WASM_TARGET, profile, "hooksieve.wasm");
  const inputs = [compiled, "Cargo.lock", "package-lock.json", "scripts/worker-bundle.ts", import.meta.filename];
  const hash = createHash("sha256");
  for (const file of inputs) hash.update(readFileSync(resolve(root, file)));

  const bound = join(root, "target", "bound-worker", profile);
  const stamp = join(bound, `${hash.digest("hex")}.done`);
  if (existsSync(stamp)) return bound;
  rmSync(bound, { recursive: true, force: true });
  bindWorker(compiled, bound);
  optimise?.(join(bound, "index_bg.wasm"));
  writeFileSync(stamp, "");
  return bound;
}

if (import.meta.main) (process.argv.includes("--quick") ? buildQuick : buildOptimised)();
