import { join, resolve } from "node:path";
import { CliError, defineCommand, EXIT } from "../command.ts";
import { printable } from "../output.ts";
import { parseCount, refuseBlanks } from "../values.ts";
import { localUrl, parsePublicUrl, resolveHost } from "./address.ts";
import { clearRun, layOut, workerVariables } from "./config.ts";
import { findWorkerd } from "./find-workerd.ts";
import {
  announce,
  checkedToken,
  createFolder,
  DEFAULT_FOLDER,
  keptToken,
  LOCKS,
  readAnnouncement,
  TOKEN_FILE,
  withdrawAnnouncement,
} from "./folder.ts";
import { acquireLock, type Lock } from "./lock.ts";
import { type Runtime, startRuntime } from "./runtime.ts";
import { stopSignal, stopWithNpm } from "./stop-signal.ts";
import { supervise } from "./supervise.ts";

export const serve = defineCommand({
  summary: "Run a gateway on this machine, with no Cloudflare account",
  usage: "[options]",
  details: `The first start makes an admin token, and keeps it in the folder; ADMIN_TOKEN takes its place.
RETENTION_DAYS, STORAGE_LIMIT_MB, ALERT_URL and REFUSAL_SPIKE come from the environment too. So do, for sending,
SEND_RETRY, SWITCH_OFF_AFTER_DAYS, ALLOW_PRIVATE_URLS, PUBLIC_URL, PORTAL_NAME, PORTAL_LOGO_URL and PORTAL_ORIGINS.
If the project has no recent workerd package, the first start installs one with npm, into your cache folder.

  hooksieve serve --data ./data`,
  options: {
    data: {
      type: "string",
      value: "<folder>",
      help: `Where all is stored; HOOKSIEVE_DATA, or else ./${DEFAULT_FOLDER}`,
    },
    host: { type: "string", value: "<address>", help: "The address to listen on; 127.0.0.1 by default" },
    port: { type: "string", value: "<port>", help: "8787 by default; 0 takes a free one" },
    "public-url": {
      type: "string",
      value: "<url>",
      help: "Where senders and customers reach it, through a proxy",
    },
  },
  maxPositionals: 0,
  async run({ values, print }) {
    if (process.platform === "win32") throw new CliError("`serve` runs on Linux and macOS. On Windows, use WSL.");
    refuseBlanks(values, ["data", "host", "port", "public-url"]);
    const folder = resolve(values.data ?? (process.env.HOOKSIEVE_DATA || DEFAULT_FOLDER));
    const port = parseCount("--port", values.port ?? "8787", 65_535);
    const host = await resolveHost(values.host ?? "127.0.0.1");
    const publicUrl = values["public-url"] === undefined ? null : parsePublicUrl(values["public-url"]);
    const { ADMIN_TOKEN } = process.env;
    const givenToken = ADMIN_TOKEN ? checkedToken(ADMIN_TOKEN, "ADMIN_TOKEN") : undefined;
    const tokenFile = givenToken ? null : join(folder, TOKEN_FILE);

    stopWithNpm();
    const program = await findWorkerd();
    const lock = await inFolder(folder, () => occupy(folder));
    const stop = stopSignal();
    let runtime: Runtime | undefined;
    try {
      const variables = workerVariables(givenToken ?? (await inFolder(folder, () => keptToken(folder))), publicUrl);
      await inFolder(folder, () => layOut(folder, Object.keys(variables)));
      runtime = startRuntime(program, `${host}:${port}`, variables, lock);
      const url = localUrl(host, await runtime.listening);
      await inFolder(folder, () => announce(folder, { url, pid: process.pid }));
      const started = { url, publicUrl, data: folder, tokenFile, pid: process.pid };
      print(started, welcome(started, host));
      const stopping = stop.finally(() => withdrawAnnouncement(folder));
      await supervise(runtime, stopping);
      return EXIT.ok;
    } finally {
      runtime?.kill("SIGKILL");
      await runtime?.ended;
      clearRun(folder);
      lock.release();
    }
  },
});

interface Started {
  url: string;
  publicUrl: string | null;
  data: string;
  tokenFile: string | null;
}

function welcome({ url, publicUrl, data, tokenFile }: Started, host: string): string {
  const elsewhere = url.includes(host) ? "" : " and this machine's other addresses";
  const lines = [
    `The gateway is at ${url}${elsewhere}, with its data in ${data}.`,
    ...(publicUrl ? [`Senders reach it at ${publicUrl}.`] : []),
    `Open it in a browser, and sign in with the token in ${tokenFile ?? "ADMIN_TOKEN"}. Ctrl-C stops it.`,
  ];
  return lines.map(printable).join("\n");
}

async function occupy(folder: string): Promise<Lock> {
  createFolder(folder);
  // The sockets are named from here on, since their whole paths could be too long.
  process.chdir(folder);
  // A holder with no announcement is worth waiting for: it is stopping, or its command was killed, or it is starting.
  const lock = await acquireLock(LOCKS, () => (readAnnouncement(folder) ? 1000 : 15_000));
  if (lock) return lock;
  const other = readAnnouncement(folder);
  const who = other ? `the gateway at ${other.url}, process ${other.pid}` : "another gateway";
  throw new CliError(`${folder} is in use by ${who}. Stop that, or give another --data.`, EXIT.refused, "in_use");
}

/** Turns the file system's errors into messages. */
async function inFolder<Result>(folder: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new CliError(`Could not use ${folder} for the data: ${error.message}.`);
  }
}
