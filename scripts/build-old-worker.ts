// `node scripts/run.js build-old-worker <commit>` builds the Worker of an earlier commit, for the tests of an upgrade.
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fail, root, succeeds } from "./shell.js";
import { WASM_TARGET } from "./toolchain.js";
import { CARGO_SELECTION, bindWorker, bundleWorker } from "./worker-bundle.ts";

/**
 * Only the crate itself goes unoptimised: another profile would change the dependencies' flags too, and compiling
 * them again takes most of a build. Cargo finds the other settings in this checkout's own file, further up.
 */
const CARGO_CONFIG = "[profile.release.package.hooksieve]\nopt-level = 0\n";

/** Where the commit's index.js, index_bg.wasm and wrangler.toml are kept. It exists only once it is whole. */
export const oldWorkerFolder = (commit: string): string => join(root, "target", "old-workers", commit);

function buildOldWorker(commit: string): boolean {
  const kept = oldWorkerFolder(commit);
  if (existsSync(kept)) return true;
  mkdirSync(dirname(kept), { recursive: true });
  const cwd = mkdtempSync(`${kept}-source-`);
  try {
    if (!succeeds("git", ["archive", "--output", join(cwd, "source.tar"), commit])) return false;
    if (!succeeds("tar", ["-xf", "source.tar"], { cwd })) return false;
    writeFileSync(join(cwd, ".cargo", "config.toml"), CARGO_CONFIG);
    copyDependencies(join(cwd, "target"));
    const env = { CARGO_TARGET_DIR: join(cwd, "target") };
    // With any other crate type than the present Worker's, Cargo would compile every dependency again.
    const build = ["rustc", "--quiet", "--release", ...CARGO_SELECTION, "--crate-type", "cdylib"];
    if (!succeeds("cargo", build, { cwd, env })) return false;
    bindWorker(join(cwd, "target", WASM_TARGET, "release", "hooksieve.wasm"), join(cwd, "bound"));
    bundleWorker(join(root, "tests", "gateway", "old-entry.js"), join(cwd, "bound"), join(cwd, "build"));
    cpSync(join(cwd, "wrangler.toml"), join(cwd, "build", "wrangler.toml"));
    renameSync(join(cwd, "build"), kept);
    return true;
  } catch (error) {
    // Tests that run side by side may each build it, and only the first can put it in place.
    if (existsSync(kept)) return true;
    throw error;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Those of the present Worker's build. In one shared folder, Cargo could take either version's wasm for the other's. */
function copyDependencies(target: string): void {
  const filter = (path: string): boolean => !/^(lib)?hooksieve/.test(basename(path));
  for (const folder of ["release", join(WASM_TARGET, "release")]) {
    const built = join(root, "target", folder);
    if (existsSync(built)) cpSync(built, join(target, folder), { recursive: true, preserveTimestamps: true, filter });
  }
}

if (import.meta.main && !buildOldWorker(process.argv[2] ?? fail("Name a commit."))) process.exitCode = 1;
