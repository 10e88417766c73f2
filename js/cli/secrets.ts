import * as util from "node:util";
import { CliError, EXIT, type Options, type Values } from "./command.ts";
import { decodeText, readBytes } from "./files.ts";

const DEFAULT_VARIABLE = "WEBHOOK_SECRET";
const VARIABLE_NAME = /^[A-Z_][A-Z0-9_]*$/;
// What follows the sign tells this from the padding of a base64 secret.
const ASSIGNMENT = /^\s*(?:export\s+)?[A-Z_][A-Z0-9_]*\s*=\s*[^=\s]/m;

export const SECRET_OPTIONS = {
  "secret-env": {
    type: "string",
    multiple: true,
    value: "<name>",
    help: `The variable that holds the secret; ${DEFAULT_VARIABLE} by default`,
  },
  "secret-file": { type: "string", multiple: true, value: "<file>", help: "A file that holds only the secret or key" },
  dotenv: { type: "string", value: "<file>", help: "Read variables from a file such as .env or .dev.vars" },
} as const satisfies Options;

/** The secrets that the options name, or else the default variable's. */
export async function readSecrets(values: Values<typeof SECRET_OPTIONS>, { optional = false } = {}): Promise<string[]> {
  const variables = await readVariables(values.dotenv);
  const secrets = (values["secret-env"] ?? []).map((name) => variables[name] || unset(name, "--secret-env"));
  for (const path of values["secret-file"] ?? []) secrets.push(await readSecretFile(path));
  if (secrets.length > 0) return secrets;

  const fallback = variables[DEFAULT_VARIABLE];
  if (fallback) return [fallback];
  if (optional) return [];
  throw invalid(`There is no secret. Set ${DEFAULT_VARIABLE}, or use --secret-env <name> or --secret-file <file>.`);
}

/** The value of the variable that `flag` names. */
export async function readVariable(name: string, flag: string, { dotenv }: { dotenv?: string }): Promise<string> {
  return (await readVariables(dotenv))[name] || unset(name, flag);
}

/** Capitals in words of a natural length, which a key in hex or base32 is not. Anything else may be a secret. */
export function looksLikeVariable(text: string): boolean {
  return VARIABLE_NAME.test(text) && !/[^_]{16}/.test(text);
}

export async function readVariables(dotenv: string | undefined) {
  return { ...process.env, ...(dotenv === undefined ? {} : await readDotenv(dotenv)) };
}

export async function readDotenv(path: string) {
  if (!util.parseEnv) throw new CliError("--dotenv needs Node 20.12 or later.");
  return util.parseEnv(decodeText(await readBytes(path), path));
}

async function readSecretFile(path: string): Promise<string> {
  // The messages leave out the path, which by mistake may be the secret itself.
  const bytes = await readBytes(path, "the secret file");
  const text = decodeText(bytes, "The secret file").replace(/^\s*[\r\n]|[\r\n]\s*$/g, "");
  if (text.trim() === "") throw invalid("The secret file is empty.");
  if (text.includes("-----BEGIN ")) return text;
  if (ASSIGNMENT.test(text)) {
    throw invalid("The secret file holds NAME=value lines. Read it with --dotenv <file> --secret-env <name>.");
  }
  if (/[\r\n]/.test(text)) {
    throw invalid("The secret file has several lines. Keep only the secret in it, and repeat --secret-file for more.");
  }
  return text;
}

function unset(name: string, flag: string): never {
  // Anything else may be the secret itself, from `--secret-env $NAME`.
  if (looksLikeVariable(name)) throw invalid(`The variable ${name} is not set.`);
  throw invalid(`The variable that ${flag} names is not set. Give its name, with no $ before it.`);
}

function invalid(message: string): CliError {
  return new CliError(message, EXIT.usage, "invalid_secret");
}
