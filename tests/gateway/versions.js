// Provides the Worker of an earlier commit, and the options that run it beside the present one.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { oldWorkerFolder } from "../../scripts/build-old-worker.ts";
import { output, succeeds } from "../../scripts/shell.js";

/** The oldest version from which an upgrade must work. */
const COMMIT = "d03bb92ab6527c1cc02a40c1c16eeb6c7bd1c66a";
const folder = oldWorkerFolder(COMMIT);

export const OLD_CONFIG = join(folder, "wrangler.toml");

/** Builds the old Worker unless that has been done. Returns the reason to skip the tests, if there is one. */
export function prepareOldWorker() {
  if (existsSync(folder)) return false;
  if (output("git", ["cat-file", "-t", COMMIT]) !== "commit") return `commit ${COMMIT} is not in this clone`;
  if (succeeds(process.execPath, ["scripts/run.js", "build-old-worker", COMMIT], {}, 2)) return false;
  throw new Error("The old Worker did not build.");
}

const PARTS = { worker: "^worker$", control: "^control$", shards: "/", couriers: "^~courier/" };

/** A gateway's options, with old code in the parts named: keys of `PARTS`, or single objects. Shards include couriers. */
export const withOld = (...parts) => ({
  main: join(import.meta.dirname, "mixed.js"),
  modules: { "old/index.js": join(folder, "index.js"), "old/index_bg.wasm": join(folder, "index_bg.wasm") },
  vars: { OLD_PARTS: parts.map((part) => PARTS[part] ?? `^${part}$`).join("|") || "^$" },
});

export const ALL_OLD = withOld("worker", "control", "shards");
export const ALL_NEW = withOld();
