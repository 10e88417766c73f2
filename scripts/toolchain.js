// Finds or installs the build tools. Plain JavaScript on Node's own modules, since it runs before anything is installed.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, relative } from "node:path";
import { fail, output, root, run, step } from "./shell.js";

const CONDA_RUST = "1.96.0";
const MIN_RUST = "1.91";
const MIN_NODE = "22.19";
export const WASM_TARGET = "wasm32-unknown-unknown";

const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "hooksieve");

/** Puts everything that a build needs on this process's PATH and environment. */
export function ensureToolchain() {
  ensureRustAndNode();
  ensurePackages(root);
  addToPath(join(root, "node_modules", ".bin"));
  ensureWasmBindgen();
  Object.assign(process.env, {
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
  });
}

export function ensureWasmBindgen() {
  const programs = ["--bin", "wasm-bindgen", "--bin", "wasm-bindgen-test-runner"];
  cargoTool("wasm-bindgen-cli", lockedVersion("wasm-bindgen"), ["--no-default-features", ...programs]);
}

/** Installs a folder's npm packages, unless they match its lock file already. @param {string} folder */
export function ensurePackages(folder) {
  const stamp = join(folder, "node_modules", ".lock-hash");
  const wanted = createHash("sha256")
    .update(readFileSync(join(folder, "package-lock.json")))
    .digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  step(`Installing npm packages${folder === root ? "" : ` in ${relative(root, folder)}`}`);
  // The last flags undo what an outer `npm install -g` or `npm pack --dry-run` leaves in the environment.
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--include=dev", "--no-global", "--no-dry-run"];
  run("npm", ["install", "--no-save", "--prefix", folder, ...flags], { cwd: folder });
  writeFileSync(stamp, wanted);
}

/**
 * Installs a program from crates.io, once per version, puts it on PATH and returns its folder.
 * @param {string} crate
 * @param {string} version
 * @param {string[]} flags
 */
export function cargoTool(crate, version, flags = []) {
  const prefix = join(cache, `${crate}-${version}`);
  if (!existsSync(join(prefix, "bin"))) {
    step(`Installing ${crate} ${version} (once)`);
    // Debug builds of these tools install three times faster and run as fast on a crate this small.
    const env = {
      // Not the temporary folder, so that an interrupted installation goes on where it stopped.
      CARGO_TARGET_DIR: `${prefix}-build`,
      CARGO_PROFILE_DEV_DEBUG: "false",
      CARGO_PROFILE_DEV_DEBUG_ASSERTIONS: "false",
      CARGO_PROFILE_DEV_OVERFLOW_CHECKS: "false",
      // Otherwise a dependency's newest release can ask for a newer compiler than this one.
      CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS: "fallback",
    };
    run("cargo", ["install", "--debug", "--root", prefix, crate, "--version", version, ...flags], { env });
    rmSync(env.CARGO_TARGET_DIR, { recursive: true, force: true });
  }
  return addToPath(join(prefix, "bin"));
}

/**
 * Installs conda-forge packages once and returns their `bin` folder; undefined where there is no conda client.
 * @param {string} name
 * @param {string[]} packages
 */
export function condaPrefix(name, packages) {
  const prefix = join(cache, `conda-${name}`);
  const done = join(prefix, ".installed");
  if (!existsSync(done)) {
    const client = ["micromamba", "mamba", "conda"].find((program) => output(program, ["--version"]));
    if (!client) return undefined;
    step(`Installing ${packages.map((spec) => spec.split("=")[0]).join(", ")} from conda-forge (once)`);
    rmSync(prefix, { recursive: true, force: true });
    run(client, ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages]);
    writeFileSync(done, "");
  }
  return join(prefix, "bin");
}

export function ensureRustAndNode() {
  if (hasRust() && hasNode()) return;
  const packages = [`rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`, "nodejs=24", "wasm-pack"];
  const bin = condaPrefix(`rust-${CONDA_RUST}-node-24`, packages);
  if (bin) {
    addToPath(bin);
    return;
  }
  if (!hasNode())
    fail(`Building needs Node ${MIN_NODE} or later. Install it, or install micromamba, and run this again.`);
  if (!output("rustup", ["--version"])) {
    fail(`Building needs Rust ${MIN_RUST} or later with the ${WASM_TARGET} target. Install rustup and run this again.`);
  }
  step(`Installing Rust ${CONDA_RUST} with rustup (once)`);
  const parts = ["--profile", "minimal", "--component", "clippy,rustfmt", "--target", WASM_TARGET];
  run("rustup", ["toolchain", "install", CONDA_RUST, ...parts]);
  process.env.RUSTUP_TOOLCHAIN = CONDA_RUST;
}

function hasRust() {
  const libraries = output("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]);
  return libraries !== undefined && existsSync(libraries) && isAtLeast("rustc", MIN_RUST);
}

function hasNode() {
  return isAtLeast("node", MIN_NODE);
}

/** @param {string} program @param {string} minimum */
export function isAtLeast(program, minimum) {
  const version = output(program, ["--version"])?.match(/\d+\.\d+/)?.[0];
  return version !== undefined && version.localeCompare(minimum, "en", { numeric: true }) >= 0;
}

/** @param {string} crate */
function lockedVersion(crate) {
  const lock = readFileSync(join(root, "Cargo.lock"), "utf8");
  return lock.match(`name = "${crate}"\\s+version = "(.+)"`)?.[1] ?? fail(`Cargo.lock has no ${crate}.`);
}

/** @param {string} folder */
function addToPath(folder) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
  return folder;
}
