// Runs gateway commands in the test's own process, which saves starting the CLI for each.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { CliError } from "../../js/cli/command.ts";
import { gatewayCommands } from "../../js/cli/gateway/index.ts";
import { folderWith } from "../cli/run.js";

/**
 * `run` gives what the CLI would: `code`, `stdout`, `stderr`, and the `lines` of --json. It reads `variables`, which
 * can be changed. It takes over `console.error`, so tests that use it run one at a time.
 */
export function drive(t, { url, token }, own = {}) {
  const folder = folderWith(t);
  const variables = { HOOKSIEVE_URL: url, HOOKSIEVE_TOKEN: token, ...own };
  const file = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));

  async function run(name, ...args) {
    const dotenv = Object.entries(variables).map(([name, value]) => `${name}='${value}'\n`);
    args.push("--dotenv", file(".env", dotenv.join("")));
    const command = gatewayCommands[name];
    const result = { code: 0, stdout: "", stderr: "", lines: [] };
    const errors = t.mock.method(console, "error", (line) => (result.stderr += `${line}\n`));
    const print = (data, text) => {
      result.lines.push(JSON.parse(JSON.stringify(data)));
      result.stdout += `${text}\n`;
    };
    try {
      result.code = await command.run({
        ...parseArgs({ args, options: command.options, allowPositionals: true }),
        print,
      });
    } catch (error) {
      if (!(error instanceof CliError)) throw error;
      Object.assign(result, { code: error.exitCode, stderr: `${result.stderr}${error.message}\n` });
    } finally {
      errors.mock.restore();
    }
    return result;
  }
  return { run, file, variables };
}
