#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { WebhookError } from "hooksieve";
import { CliError, EXIT, type Command, type ExitCode } from "./command.ts";
import { commands } from "./commands/index.ts";
import { COMMON_OPTIONS, commandHelp, overview } from "./help.ts";
import { printable } from "./output.ts";
import { withFlagNames } from "./parameters.ts";

async function main([name, ...args]: string[]): Promise<ExitCode> {
  if (name === undefined) {
    console.error(overview(commands));
    return EXIT.usage;
  }
  if (name === "--version" || name === "-v") {
    console.log(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
    return EXIT.ok;
  }
  if (name === "--help" || name === "-h" || name === "help") {
    console.log(args[0] ? commandHelp(args[0], findCommand(args[0])) : overview(commands));
    return EXIT.ok;
  }
  if (name === "--json" && args[0] !== undefined) return main([args[0], name, ...args.slice(1)]);

  const command = findCommand(name);
  const { values, positionals, tokens } = parse(name, command, args);
  if (values.help) {
    console.log(commandHelp(name, command));
    return EXIT.ok;
  }
  if (positionals.length > (command.maxPositionals ?? Infinity)) {
    throw new CliError(`Too many arguments. Usage: hooksieve ${name} ${command.usage}`);
  }
  if (command.refusesRepeats) {
    const flags = tokens.flatMap((token) => (token.kind === "option" ? [token.name] : []));
    const repeated = flags.find((flag, index) => flags.indexOf(flag) < index);
    if (repeated) throw new CliError(`--${repeated} is given twice. Run the command once for each value.`);
  }
  const print = (data: unknown, text: string | Uint8Array) => {
    const output = values.json ? JSON.stringify(data) : text;
    process.stdout.write(typeof output === "string" ? `${output}\n` : output);
  };
  return command.run({ values: values as never, positionals, print });
}

function findCommand(name: string): Command {
  if (Object.hasOwn(commands, name)) return commands[name]!;
  throw new CliError(`There is no command "${name}". The commands are ${Object.keys(commands).join(", ")}.`);
}

function parse(name: string, command: Command, args: string[]) {
  const options = { ...command.options, ...COMMON_OPTIONS };
  if ("secret-env" in options && !("secret" in options) && args.some((arg) => /^--secret(=|$)/.test(arg))) {
    throw new CliError("An argument would stay in your shell's history. Use --secret-env or --secret-file.");
  }
  try {
    return parseArgs({ args, options, allowPositionals: true, tokens: true });
  } catch (error) {
    const problem = (error as Error).message.replace(/\. To specify a positional.*/s, "").replace(/\.$/, "");
    throw new CliError(`${problem.replaceAll("\n", " ")}. See \`hooksieve ${name} --help\`.`);
  }
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may close the pipe early.
  if (error.code === "EPIPE") process.exit();
  console.error(`hooksieve: Could not write the output: ${error.message}.`);
  process.exit(EXIT.usage);
});

const args = process.argv.slice(2);
try {
  process.exitCode = await main(args);
} catch (error) {
  if (!(error instanceof CliError || error instanceof WebhookError)) throw error;
  const message = error instanceof WebhookError ? withFlagNames(error.message) : error.message;
  if (args.includes("--json")) console.log(JSON.stringify({ error: { code: error.code, message } }));
  else console.error(`hooksieve: ${message.split("\n").map(printable).join("\n")}`);
  process.exitCode = error instanceof CliError ? error.exitCode : EXIT.usage;
}
