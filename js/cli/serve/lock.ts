// Keeps two runtimes from sharing a folder.
//
// Node has no flock, and a process id in a file says nothing after a reboot or in another container. So each claimant
// listens on a socket of its own in the folder, and then tries all the others: of any two, the later finds the earlier.
// The runtime inherits the socket, so the kernel keeps it answering for exactly as long as either process lives.
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const LONGEST_PAUSE_MS = 100;

export interface Lock {
  /** A child process that is given this descriptor holds the lock too. */
  fd: number;
  release(): void;
}

/**
 * Undefined if another process still has it after `patienceMs()`. `folder` must be a short path, since a socket's has
 * about 100 bytes.
 */
export async function acquireLock(folder: string, patienceMs: () => number): Promise<Lock | undefined> {
  const start = performance.now();
  do {
    const own = join(folder, randomBytes(8).toString("hex"));
    const server = createServer((socket) => socket.destroy()).unref();
    await once(server.listen(own), "listening");

    const others = readdirSync(folder)
      .map((name) => join(folder, name))
      .filter((path) => path !== own);
    const answers = await Promise.all(others.map(isHeld));
    // A winner that has since died may have removed this socket, in the instant before it listened.
    if (!answers.includes(true) && existsSync(own)) {
      for (const path of others) rmSync(path, { force: true });
      return { fd: descriptorOf(server), release: () => void server.close() };
    }
    server.close();
    // At random, so that starts which met each other part.
    await sleep(randomInt(LONGEST_PAUSE_MS));
  } while (performance.now() - start < patienceMs());
  return undefined;
}

/** In doubt it is held, as when its holder is suspended and its queue is full. */
async function isHeld(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    return !["ECONNREFUSED", "ENOENT", "ENOTSOCK"].includes((error as NodeJS.ErrnoException).code ?? "");
  } finally {
    socket.destroy();
  }
}

/** Node has no public way to it. */
function descriptorOf(server: Server): number {
  return (server as Server & { _handle: { fd: number } })._handle.fd;
}
