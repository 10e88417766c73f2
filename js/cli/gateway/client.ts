// A connection to a running gateway's API.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pastedToken, type Warned } from "../../gateway-helpers.ts";
import { CliError, EXIT, type ExitCode, type Options, type Values } from "../command.ts";
import { decodeText, readBytes } from "../files.ts";
import { request, stepLimit } from "../http.ts";
import { printable } from "../output.ts";
import { readDotenv, SECRET_OPTIONS } from "../secrets.ts";
import { DEFAULT_FOLDER, readAnnouncement, TOKEN_FILE } from "../serve/folder.ts";
import { parseHttpUrl } from "../values.ts";

export const DEV_URL = "http://localhost:8787";
export const DEV_VARS = ".dev.vars";

export const CONNECTION_OPTIONS = {
  gateway: {
    type: "string",
    short: "g",
    value: "<url>",
    help: `The gateway; HOOKSIEVE_URL, the one served from ./${DEFAULT_FOLDER}, or ${DEV_URL}`,
  },
  dotenv: SECRET_OPTIONS.dotenv,
} as const satisfies Options;

export const WRITE_OPTIONS = {
  "idempotency-key": { type: "string", value: "<key>", help: "Run again with the same key, it acts only once" },
  ...CONNECTION_OPTIONS,
} as const satisfies Options;

const TIMEOUT_SECONDS = 60;
const NAMED_TOKEN_PREFIX = "hst_";

/** Before each further try at a write whose answer was lost. */
const RETRY_WAITS_MS = [300, 1500];

/** This route came in the same release as the keys. No source has that name, so no shard is asked. */
const KEYS_PROBE = "/event-types?source=!";

const TOO_OLD_TO_REPEAT =
  "The answer was lost, and this gateway is too old to tell a repeat from a new request. See whether it went through before you try again.";

const KEY_SPENT =
  "An earlier request with this key went through, and nothing more was done. This one differs from it, as it does when a time such as --from 2h has moved on.";

export const TOKEN_HELP = `The token, the admin's or a named one, comes from HOOKSIEVE_TOKEN or ADMIN_TOKEN or, for a local gateway, from ${DEV_VARS} or the folder of \`serve\` (HOOKSIEVE_DATA, or else ./${DEFAULT_FOLDER}).`;

type Headers = Record<string, string>;

export interface Gateway {
  origin: string;
  token: string;
  /** For a request that changes nothing. Gives the parsed answer. */
  call<Answer>(method: string, path: string, body?: unknown): Promise<Answer>;
  /** Sent with an Idempotency-Key, and again if its answer is lost. Undefined if the answer has no body. */
  write<Answer>(method: string, path: string, body?: unknown, headers?: Headers): Promise<Answer>;
  bytes(path: string): Promise<Buffer>;
  /** An answer that has yet to be read. */
  open(path: string): Promise<Response>;
  /** An answer in NDJSON, in chunks as they come. It may take any time, as long as it does not fall silent. */
  stream(path: string): AsyncIterable<Uint8Array>;
}

/** A write that may or may not have been made. */
export class UnconfirmedWrite extends CliError {
  /** Why its last try failed. */
  readonly failure: CliError;

  constructor(failure: CliError, key: string) {
    const advice = `It may have gone through. To try again safely, add --idempotency-key ${key}`;
    super(`${failure.message} ${advice}`, failure.exitCode, failure.code);
    this.failure = failure;
  }
}

export async function connect(values: Values<typeof WRITE_OPTIONS>): Promise<Gateway> {
  const variables = { ...process.env, ...(values.dotenv === undefined ? {} : await readDotenv(values.dotenv)) };
  const folder = variables.HOOKSIEVE_DATA || DEFAULT_FOLDER;
  const served = servedUrl(folder);
  const url = parseGatewayUrl((values.gateway ?? (variables.HOOKSIEVE_URL || (served?.origin ?? DEV_URL))).trim());
  const tokenFile = join(folder, TOKEN_FILE);
  const localFiles = served?.port === url.port ? [tokenFile] : [DEV_VARS, tokenFile];
  const { token, place } = await findToken(variables, isLocal(url) ? localFiles : []);
  const tokenLabel = `the ${token.startsWith(NAMED_TOKEN_PREFIX) ? "named" : "admin"} token from ${place}`;

  async function send(method: string, path: string, body?: unknown, extra: Headers = {}, signal?: AbortSignal) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", ...extra };
    const init = { method, headers, body: body instanceof Blob ? body : JSON.stringify(body) };
    const response = await request(`${url.origin}/api${path}`, { ...init, ...(signal && { signal }) }, TIMEOUT_SECONDS);
    if (!response.ok) throw refusal(url.origin, response.status, await read(response), tokenLabel);
    return response;
  }

  const fail = () => Promise.reject(brokeOff(url.origin));
  const read = (response: Response): Promise<Buffer> => response.arrayBuffer().then(Buffer.from, fail);

  async function* stream(path: string) {
    const { signal, abort, within } = stepLimit(TIMEOUT_SECONDS);
    try {
      const { headers, body } = await within(send("GET", path, undefined, {}, signal));
      if (!body || !headers.get("content-type")?.includes("ndjson")) throw notAGateway(url.origin, 200, EXIT.usage);
      const reader = body.getReader();
      for (let chunk; (chunk = (await within(reader.read()).catch(fail)).value);) yield chunk;
    } finally {
      abort();
    }
  }

  async function call<Answer>(method: string, path: string, body?: unknown, headers?: Headers): Promise<Answer> {
    const response = await send(method, path, body, headers);
    const answer = await read(response);
    const parsed = parseJson(answer);
    const isEmpty = method === "DELETE" || response.status === 204;
    if (parsed === undefined && !isEmpty) throw refusal(url.origin, 200, answer, tokenLabel);
    return parsed as Answer;
  }

  const key = values["idempotency-key"]?.trim() ?? randomUUID();
  if (!/^[!-~]{1,200}$/.test(key))
    throw new CliError("--idempotency-key takes up to 200 characters of ASCII, with no spaces.");
  let writes = 0;

  async function write<Answer>(method: string, path: string, body?: unknown, extra?: Headers): Promise<Answer> {
    const headers = { ...extra, "idempotency-key": ++writes === 1 ? key : `${key}/${writes}` };
    for (let tries = 0; ; tries++) {
      // Any gateway that sends is recent enough, and a token for sending may not read the probe's route.
      let isSafe = tries === 0 || path.startsWith("/v1/");
      try {
        if (!isSafe) await call("GET", KEYS_PROBE);
        isSafe = true;
        return await call<Answer>(method, path, body, headers);
      } catch (error) {
        const { exitCode, code } = error as CliError;
        if (!isSafe && code === "not_found") throw new CliError(TOO_OLD_TO_REPEAT, EXIT.unreachable);
        if (code === "idempotency_key_reused") throw new CliError(KEY_SPENT, exitCode, code);
        if (!mayPass(error)) throw error;
        if (tries === RETRY_WAITS_MS.length) throw new UnconfirmedWrite(error as CliError, key);
        await sleep(RETRY_WAITS_MS[tries]);
      }
    }
  }

  const open = (path: string) => send("GET", path);
  return { origin: url.origin, token, call, write, open, stream, bytes: (path) => open(path).then(read) };
}

/** Whether the same request may succeed in a moment. */
export function mayPass(error: unknown): error is CliError {
  return error instanceof CliError && (error.exitCode === EXIT.unreachable || error.code === "in_progress");
}

export function brokeOff(origin: string): CliError {
  return new CliError(`The answer from ${origin} broke off.`, EXIT.unreachable);
}

export function warn({ warnings = [] }: Warned = {}): void {
  for (const warning of warnings) console.error(`Warning: ${printable(warning)}`);
}

/** A bare host gets the only scheme that is allowed for it, or plain http if it is local. */
function parseGatewayUrl(text: string): URL {
  if (text === "") throw new CliError("The gateway's URL is empty.");
  const hasScheme = text.includes("://");
  const url = parseHttpUrl("The gateway's URL", hasScheme ? text : `http://${text}`);
  if (url.protocol === "https:" || isLocal(url)) return url;
  if (!hasScheme) return new URL(`https://${text}`);
  throw new CliError("The gateway's URL must be https, or the admin token would cross the network unprotected.");
}

export function isLocal({ hostname }: URL): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** Only a local one: a file that came with a cloned project must not send the token elsewhere. */
function servedUrl(folder: string): URL | undefined {
  const announcement = readAnnouncement(folder);
  const url = announcement && new URL(announcement.url);
  return url && isLocal(url) ? url : undefined;
}

async function findToken(variables: NodeJS.Dict<string>, files: string[]) {
  const name = ["HOOKSIEVE_TOKEN", "ADMIN_TOKEN"].find((name) => variables[name]);
  const place = name ?? files.find(existsSync);
  const token = pastedToken((name ? variables[name] : place && (await readTokenFile(place))) ?? "");
  if (!token) throw new CliError(`There is no admin token. ${TOKEN_HELP}`);
  if (/[^ -~]/.test(token)) throw new CliError("The admin token must be one line of ASCII.");
  return { token, place };
}

async function readTokenFile(path: string): Promise<string | undefined> {
  return path === DEV_VARS ? (await readDotenv(path)).ADMIN_TOKEN : decodeText(await readBytes(path), path);
}

function refusal(origin: string, status: number, answer: Buffer, tokenLabel: string): CliError {
  const body = parseJson(answer);
  const { code, message } = body?.error ?? sendingError(body ?? {});
  if (code === "unauthorized" || code === "authentication_failed") {
    return new CliError(`${origin} did not accept ${tokenLabel}.`, EXIT.usage, code);
  }
  const isPassing = (status >= 500 && code !== "not_implemented") || status === 429;
  const exitCode = isPassing ? EXIT.unreachable : [404, 409, 410, 412].includes(status) ? EXIT.refused : EXIT.usage;
  return typeof message === "string" ? new CliError(message, exitCode, code) : notAGateway(origin, status, exitCode);
}

/** /api/v1 gives a code and a sentence, or else a list of the fields that are wrong. */
function sendingError({ code, detail }: { code?: string; detail?: string | { loc?: string[]; msg?: string }[] }) {
  if (!Array.isArray(detail)) return { code, message: code && detail };
  const lines = detail.map(({ loc = [], msg = "" }) => {
    const field = loc.slice(1).join(".");
    return msg.includes(field) ? msg : `${field}: ${msg}`;
  });
  return { code: "invalid_request", message: lines.join("\n") };
}

function notAGateway(origin: string, status: number, exitCode: ExitCode): CliError {
  const hint = "Check the URL, and that no firewall rule or sign-in page stands in front of it.";
  return new CliError(`${origin} answered ${status}, but not as a hooksieve gateway does. ${hint}`, exitCode);
}

export function parseJson(bytes: Buffer) {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}
