// `npm test [-- stage...]`: every check, or only the stages named. All stages run, and the outcomes are listed last.
import { mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "./build.ts";
import { fail, root, scriptSucceeds, step } from "./shell.js";
import { failedTests, stages, WITHOUT_BUILD } from "./test-stage.ts";
import { isAtLeast } from "./toolchain.js";

/** They run before the gateway's tests, which together take about as long as all the other stages beside them. */
const EARLY = ["oracles", "handlers", "docs", "stores"];

/** They pack the build, and use npm packages that `EARLY` installs. */
const PACKING = ["deploy", "packaging"];

/** At two lines each, these fit in the 25 lines that CI shows. */
const MOST_FAILURES_LISTED = 10;

const results: { name: string; seconds: number; passed: boolean }[] = [];

async function runInTurn(names: string[], outputs: [number, number] = [1, 2]): Promise<void> {
  for (const name of names) {
    const start = performance.now();
    const passed = await scriptSucceeds("test-stage.ts", [name], outputs);
    results.push({ name, seconds: Math.round((performance.now() - start) / 1000), passed });
  }
}

/** Gives their output, to be shown afterwards. */
async function runAside(names: string[], logName: string): Promise<Buffer> {
  mkdirSync(join(root, "target"), { recursive: true });
  const log = join(root, "target", logName);
  const file = openSync(log, "w");
  await runInTurn(names, [file, file]);
  return readFileSync(log);
}

/** In two lanes, while `WITHOUT_BUILD` fills the gaps, so that neither of two cores stands idle. */
async function runAll(): Promise<void> {
  const withoutBuild = runAside(WITHOUT_BUILD, "checks.log");
  await build();
  const early = runAside(EARLY, "tests.log");
  const gateway = early.then(() => runAside(["gateway"], "gateway.log"));
  const placed = [...EARLY, "gateway", ...WITHOUT_BUILD, ...PACKING];
  await runInTurn(Object.keys(stages).filter((name) => !placed.includes(name)));
  process.stdout.write(await early);
  // npm 10 builds again as it packs, so no other stage may be reading the build then.
  if (!isAtLeast("npm", "11.0")) await gateway;
  await runInTurn(PACKING);
  for (const log of [gateway, withoutBuild]) process.stdout.write(await log);
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(stages, name));
if (unknown) fail(`There is no stage "${unknown}". The stages are: ${Object.keys(stages).join(", ")}.`);

if (named.some((name) => !WITHOUT_BUILD.includes(name))) await build();
await (named.length === 0 ? runAll() : runInTurn(named));

step("Summary");
for (const { name, seconds, passed } of results) console.log(`${passed ? "passed" : "FAILED"}  ${name} (${seconds} s)`);
const failures = results.flatMap(({ name, passed }) => (passed ? [] : failedTests(name)));
for (const failure of failures.slice(0, MOST_FAILURES_LISTED)) console.log(failure);
if (failures.length > MOST_FAILURES_LISTED) console.log(`and ${failures.length - MOST_FAILURES_LISTED} more`);
if (!results.every(({ passed }) => passed)) process.exitCode = 1;
