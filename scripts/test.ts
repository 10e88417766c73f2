// `npm test [-- stage...]`: every check, or only the stages named. All stages run, and the failures are listed last.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, openSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "./build.ts";
import { fail, output, root, step, succeeds } from "./shell.js";
import { testEnvironment } from "./test-environment.js";
import { cargoTool, ensurePackages } from "./toolchain.js";

const WASM = ["--target", "wasm32-unknown-unknown"];

/** These need no build, so in a full run they go on beside it, in a process of their own. */
const WITHOUT_BUILD = ["format", "lint", "rust", "wasm"];

/** The module hashes with the host's help or without it, and both ways must pass these. */
const ON_BOTH_HASH_PATHS = ["library", "oracles"];

const areas = readdirSync(join(root, "tests"), { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && testFiles(entry.name).length > 0)
  .map(({ name }) => name);

/** Each gives the outcomes of its commands. */
const stages: Record<string, () => boolean[]> = {
  format: () => [
    succeeds("cargo", ["fmt", "--all", "--check"]),
    succeeds("prettier", ["--check", "--log-level", "warn", "."]),
  ],
  lint: () => [
    clippy("--workspace", "--all-targets"),
    clippy("--features", "js,worker", ...WASM),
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
  size: () => [succeeds("node", ["bench/size.ts"])],
  ...Object.fromEntries(areas.map((area) => [area, () => testArea(area)])),
};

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
  const args = ["--test", "--test-reporter=spec", "--test-timeout=600000", ...testFiles(area)];
  const paths = ON_BOTH_HASH_PATHS.includes(area) ? ["host", "wasm"] : ["host"];
  return paths.map((path) => {
    const env = { ...testEnvironment(), HOOKSIEVE_TEST_HASH: path };
    return spawnSync(process.execPath, args, { cwd: root, env, stdio: "inherit" }).status === 0;
  });
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(stages, name));
if (unknown) fail(`There is no stage "${unknown}". The stages are: ${Object.keys(stages).join(", ")}.`);

/** Starts the stages, and gives a function that waits for them and shows their output. */
function inBackground(names: string[]): () => Promise<boolean> {
  const log = join(root, "target", "checks.log");
  mkdirSync(dirname(log), { recursive: true });
  const file = openSync(log, "w");
  const child = spawn(process.execPath, [import.meta.filename, ...names], { stdio: ["ignore", file, file] });
  const exit = once(child, "exit");
  process.on("exit", () => child.kill());
  return async () => {
    const [code] = await exit;
    process.stdout.write(readFileSync(log));
    return code === 0;
  };
}

const background = named.length === 0 ? inBackground(WITHOUT_BUILD) : undefined;
const chosen = background ? Object.keys(stages).filter((name) => !WITHOUT_BUILD.includes(name)) : named;
if (chosen.some((name) => !WITHOUT_BUILD.includes(name))) await build();
const results = chosen.map((name) => {
  step(`Testing: ${name}`);
  const start = performance.now();
  const passed = stages[name]!().every(Boolean);
  return { name: `${name} (${Math.round((performance.now() - start) / 1000)} s)`, passed };
});
if (background) results.push({ name: WITHOUT_BUILD.join(", "), passed: await background() });

step("Summary");
for (const { name, passed } of results) console.log(`${passed ? "passed" : "FAILED"}  ${name}`);
if (!results.every(({ passed }) => passed)) process.exitCode = 1;
