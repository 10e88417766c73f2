// The data folder. Its names are a stored format: a gateway that looked elsewhere would start empty.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pastedToken } from "../../gateway-helpers.ts";
import { CliError } from "../command.ts";

export const DEFAULT_FOLDER = "data";

export const TOKEN_FILE = "admin-token";
export const OBJECTS = "objects";

/** These hold nothing that outlasts a run. */
export const LOCKS = ".hooksieve/locks";
export const RUN = ".hooksieve/run";
const DRAFT = ".hooksieve/draft";
const ANNOUNCEMENT = `${RUN}/server.json`;

/** Where a running gateway is reached from its own machine, and the command's process. */
export interface Announcement {
  url: string;
  pid: number;
}

export function createFolder(folder: string): void {
  // Only its owner may look, since the objects hold the senders' secrets.
  const make = (path: string) => mkdirSync(join(folder, path), { recursive: true, mode: 0o700 });
  const isNew = make(".") !== undefined;
  if (isNew) writeFileSync(join(folder, ".gitignore"), "*\n");
  make(OBJECTS);
  make(LOCKS);
}

/** The folder's token, made if it has none. The caller holds the lock. */
export function keptToken(folder: string): string {
  const path = join(folder, TOKEN_FILE);
  if (existsSync(path)) return checkedToken(readFileSync(path, "utf8"), path, " Delete it, and a new one is made.");
  const token = randomBytes(24).toString("base64url");
  writeWhole(folder, TOKEN_FILE, `${token}\n`);
  return token;
}

export function checkedToken(text: string, place: string, advice = ""): string {
  const token = pastedToken(text);
  if (/^[ -~]+$/.test(token)) return token;
  throw new CliError(`${place} must hold a token, as one line of ASCII.${advice}`);
}

export function announce(folder: string, announcement: Announcement): void {
  writeWhole(folder, ANNOUNCEMENT, JSON.stringify(announcement));
}

export function withdrawAnnouncement(folder: string): void {
  rmSync(join(folder, ANNOUNCEMENT), { force: true });
}

/** Undefined unless the command still runs, since `kill -9` leaves the file behind. */
export function readAnnouncement(folder: string): Announcement | undefined {
  try {
    const { url, pid } = JSON.parse(readFileSync(join(folder, ANNOUNCEMENT), "utf8"));
    process.kill(pid, 0);
    return { url: new URL(url).origin, pid };
  } catch {
    return undefined;
  }
}

/** A crash leaves all of the file or none. */
function writeWhole(folder: string, name: string, text: string): void {
  const draft = join(folder, DRAFT);
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, join(folder, name));
}
