// What each stage of `npm test` checks. Run with a stage's name, it runs that stage on the build that is there.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { join } from "node:path";
import { output, root, step, succeeds } from "./shell.js";
import { testEnvironment } from "./test-environment.js";
import { cargoTool, ensurePackages } from "./toolchain.js";

const WASM = ["--target", "wasm32-unknown-unknown"];

/** These run once for each build of the module, as tests/library/package.js sets it up. */
const BUILDS_BY_AREA: Record<string, string[]> = {
  library: ["node", "bundled-on-old-node", "portable", "portable-alone"],
  oracles: ["node", "portable-alone"],
};

/**
 * They only compute, and nothing in them is timed, so they take the processor time that the others leave. The last may
 * end up running alone, so those that can use only one core come first.
 */
export const WITHOUT_BUILD = ["format", "wasm", "rust", "lint"];

/** It has a file for each build, written by test-failures.ts. */
const failuresFolder = (stage: string) => join(root, "target", "failures", stage);

const areas = readdirSync(join(root, "tests"), { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && testFiles(entry.name).length > 0)
  .map(({ name }) => name);

/** Each gives the outcomes of its commands. */
export const stages: Record<string, () => boolean[]> = {
  format: () => [
    succeeds("cargo", ["fmt", "--all", "--check"]),
    succeeds("prettier", ["--check", "--log-level", "warn", "."]),
  ],
  lint: () => [
    clippy("--workspace", "--all-targets"),
    ...["js,worker", "js-node"].map((features) => clippy("--features", features, ...WASM)),
    succeeds("oxlint", ["--deny-warnings"]),
  ],
  types() {
    ensurePackages(join(root, "bench", "peers"));
    return [succeeds("tsc", []), succeeds("tsc", ["--project", "js/dashboard"])];
  },
  rust: () => [succeeds("cargo", ["test", "--locked"])],
  wasm() {
    if (!output("wasm-pack", ["--version"])) cargoTool("wasm-pack", "0.14.0");
    return [succeeds("wasm-pack", ["test", "--node", "--mode", "no-install", ".", "--locked"])];
  },
  size() {
    ensurePackages(join(root, "bench", "peers"));
    return [succeeds("node", ["bench/size.ts"])];
  },
  ...Object.fromEntries(areas.map((area) => [area, () => testArea(area)])),
};

/** The tests that failed in the stage's last run, each once however many builds it failed on. */
export function failedTests(stage: string): string[] {
  const folder = failuresFolder(stage);
  if (!existsSync(folder)) return [];
  const reports = readdirSync(folder).map((build) => readFileSync(join(folder, build), "utf8"));
  return [...new Set(reports.flatMap((report) => report.match(/.+\n.+/g) ?? []))];
}

function clippy(...selection: string[]): boolean {
  return succeeds("cargo", ["clippy", "--locked", ...selection, "--", "--deny", "warnings"]);
}

function testFiles(area: string): string[] {
  const names = readdirSync(join(root, "tests", area)).filter((name) => name.endsWith(".test.js"));
  return names.map((name) => join("tests", area, name));
}

function testArea(area: string): boolean[] {
  const folder = join(root, "tests", area);
  if (existsSync(join(folder, "package-lock.json"))) ensurePackages(folder);
  return (BUILDS_BY_AREA[area] ?? ["node"]).map((build) => {
    const args = [
      "--test",
      "--test-timeout=600000",
      "--test-reporter=spec",
      "--test-reporter-destination=stdout",
      "--test-reporter=./scripts/test-failures.ts",
      `--test-reporter-destination=${join(failuresFolder(area), build)}`,
      ...testFiles(area),
    ];
    const env = { ...testEnvironment(), HOOKSIEVE_TEST_BUILD: build };
    return spawnSync(process.execPath, args, { cwd: root, env, stdio: "inherit" }).status === 0;
  });
}

if (import.meta.main) {
  const name = process.argv[2]!;
  step(`Testing: ${name}`);
  if (WITHOUT_BUILD.includes(name)) setPriority(constants.priority.PRIORITY_LOW);
  rmSync(failuresFolder(name), { recursive: true, force: true });
  mkdirSync(failuresFolder(name), { recursive: true });
  if (!stages[name]!().every(Boolean)) process.exitCode = 1;
}
