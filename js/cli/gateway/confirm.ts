import { createInterface } from "node:readline/promises";
import { CliError, EXIT, type Options, type Values } from "../command.ts";
import { capitalised } from "../output.ts";

export const CONFIRM_OPTIONS = {
  "dry-run": { type: "boolean", help: "Only count" },
  yes: { type: "boolean", short: "y", help: "Do not ask" },
} as const satisfies Options;

/** Shows what was counted, and throws unless the user agrees to `verb` it. */
export async function confirm({ yes }: Values<typeof CONFIRM_OPTIONS>, summary: string, verb: string): Promise<void> {
  if (yes) return console.error(summary);
  if (!process.stdin.isTTY) throw new CliError(`${summary} Add --yes to ${verb}.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const question = `${summary} ${capitalised(verb)}? [y/N] `;
  const answer = await terminal.question(question).catch(() => "");
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new CliError("Nothing was done.", EXIT.refused);
}
