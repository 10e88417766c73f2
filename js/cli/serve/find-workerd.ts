// Finds the workerd program, or installs it. It is no dependency, since the library's users have no need of it.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { CliError } from "../command.ts";

// The last three undo what the user's settings, or an outer npm, may ask for.
const NPM_FLAGS = [
  "--ignore-scripts",
  "--no-audit",
  "--no-fund",
  "--loglevel=error",
  "--include=optional",
  "--no-global",
  "--no-dry-run",
];

export async function findWorkerd(): Promise<string> {
  // The CLI runs as dist/cli.js.
  const manifest = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
  const tested: string = manifest.devDependencies.workerd;
  const cache = resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "hooksieve", `workerd-${tested}`);

  for (const from of [resolve("package.json"), import.meta.url, join(cache, "package.json")]) {
    const program = usableFrom(from, tested);
    if (program) return program;
  }
  console.error(`Installing workerd ${tested}, the runtime, with npm into ${cache}. This is done once.`);
  try {
    return await install(tested, cache);
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    const advice = `Put that right, or run \`npm install workerd@${tested}\` in this project.`;
    throw new CliError(`Could not install workerd:\n${stderr?.trim() || message}\n${advice}`);
  }
}

function usableFrom(file: string, oldest: string): string | undefined {
  try {
    const { default: program, version } = createRequire(file)("workerd");
    return version.localeCompare(oldest, "en", { numeric: true }) >= 0 ? program : undefined;
  } catch {
    // It is missing, or was installed for another platform.
    return undefined;
  }
}

/** Into a folder of its own first, so that no other start finds half of it. */
async function install(version: string, cache: string): Promise<string> {
  mkdirSync(dirname(cache), { recursive: true });
  const draft = mkdtempSync(`${cache}-`);
  try {
    await promisify(execFile)("npm", ["install", "--prefix", draft, ...NPM_FLAGS, `workerd@${version}`]);
    // This throws, and says why, if npm has no program for this platform.
    const program: string = createRequire(join(draft, "package.json"))("workerd").default;
    const installed = join(cache, program.slice(program.lastIndexOf("/node_modules/")));
    // Another start may have been quicker.
    if (existsSync(installed)) return installed;
    // What is there has lost its program, or is for another platform.
    rmSync(cache, { recursive: true, force: true });
    renameSync(draft, cache);
    return installed;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
