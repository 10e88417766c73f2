export const EXIT = {
  ok: 0,
  /** The command ran and the answer is no: a refused request, an unexpected status. */
  refused: 1,
  /** The command line, a file or a secret is wrong. */
  usage: 2,
  /** A server could not be reached. */
  unreachable: 3,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export interface Option {
  type: "string" | "boolean";
  short?: string;
  multiple?: boolean;
  /** What stands for the value in the help, such as `<file>`. */
  value?: string;
  /** An option without it is left out of the help. */
  help?: string;
}

export type Options = Record<string, Option>;

type Value<O extends Option> = O["type"] extends "boolean" ? boolean : O["multiple"] extends true ? string[] : string;

export type Values<O extends Options> = { [Name in keyof O]?: Value<O[Name]> };

export interface Invocation<O extends Options> {
  values: Values<O>;
  positionals: string[];
  /** Prints `data` as one line of JSON under `--json`, and otherwise `text` as a line, or as exact bytes. */
  print(data: unknown, text: string | Uint8Array): void;
}

/** Every command also takes `--help` and `--json`. */
export interface Command<O extends Options = Options> {
  summary: string;
  /** What follows the command's name, such as `<url> [options]`. */
  usage: string;
  /** More help, shown below the options. */
  details?: string;
  options: O;
  /** More than this is a usage error. No limit by default. */
  maxPositionals?: number;
  /** Otherwise the last of a repeated option wins in silence, which a command that destroys data cannot afford. */
  refusesRepeats?: boolean;
  run(invocation: Invocation<O>): Promise<ExitCode> | ExitCode;
}

/** Types `values` from `options`, and gives a command that fits the table. */
export function defineCommand<const O extends Options>(command: Command<O>): Command {
  return command as unknown as Command;
}

/** A failure that is shown as its message alone, with no stack. */
export class CliError extends Error {
  readonly exitCode: ExitCode;
  readonly code: string;

  constructor(message: string, exitCode: ExitCode = EXIT.usage, code?: string) {
    super(message);
    this.exitCode = exitCode;
    this.code = code ?? (exitCode === EXIT.unreachable ? "unreachable" : exitCode === EXIT.usage ? "usage" : "refused");
  }
}
