// `npm test [-- stage...]`: every check, or only the stages named. All stages run, and the outcomes are listed last.
import { mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "./build.ts";
import { fail, root, scriptSucceeds, step } from "./shell.js";
import { BUILDS_BY_AREA, failedTests, stages, WITHOUT_BUILD } from "./test-stage.ts";

/** Together they take less time than the dashboard's and the gateway's tests, which they run beside. */
const SHORTER = [...Object.keys(BUILDS_BY_AREA), "docs", "handlers", "portable", "stores"];

/** npm 10 builds again as it packs, so no other stage may be reading the build while these run. */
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

/** In three lanes, so that neither of two cores stands idle. */
async function runAll(): Promise<void> {
  const withoutBuild = runAside(WITHOUT_BUILD, "checks.log");
  await build();
  const shorter = runAside(SHORTER, "tests.log");
  const placed = [...SHORTER, ...WITHOUT_BUILD, ...PACKING];
  await runInTurn(Object.keys(stages).filter((name) => !placed.includes(name)));
  process.stdout.write(await shorter);
  await runInTurn(PACKING);
  process.stdout.write(await withoutBuild);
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
