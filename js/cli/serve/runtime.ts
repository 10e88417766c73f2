// The workerd process, which must not outlive the command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { CliError } from "../command.ts";
import { CONFIG } from "./config.ts";
import type { Lock } from "./lock.ts";

/**
 * Only this process has the other end of descriptor 4, so `read` returns however it ends, `kill -9` included. The
 * watcher then kills its process group, which is workerd and itself, and whose id cannot have been reused meanwhile.
 */
const WATCHED = `(trap '' HUP INT TERM; read -r _ <&4; kill -s KILL 0) >/dev/null 2>&1 3>&- 5>&- & exec "$@" 4>&-`;

/** workerd would join a cluster or export traces on seeing these. */
const FOREIGN_VARIABLE = /^(WORKERD|OTEL)_/;

export interface Runtime {
  /** The port, once both sockets listen. */
  listening: Promise<number>;
  /** The exit code, or the signal that ended it. */
  ended: Promise<number | string>;
  /** SIGTERM has it stop listening, and finish the requests that are open. */
  kill(signal: "SIGTERM" | "SIGKILL"): void;
}

/** Runs in the current folder. `address` has the form `127.0.0.1:8787`. */
export function startRuntime(program: string, address: string, variables: NodeJS.ProcessEnv, lock: Lock): Runtime {
  const inherited = Object.entries(process.env).filter(([name]) => !FOREIGN_VARIABLE.test(name));
  const args = ["serve", CONFIG, `--socket-addr=http=${address}`, "--control-fd=3"];
  const child = spawn("/bin/sh", ["-c", WATCHED, "hooksieve-watcher", program, ...args], {
    env: { ...Object.fromEntries(inherited), ...variables },
    // In a group of its own, which also keeps a terminal's Ctrl-C from ending it before it has drained.
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe", "pipe", lock.fd],
  });
  child.on("exit", () => child.stdio[4]!.destroy());
  const ended = once(child, "close").then(([code, signal]) => code ?? signal);

  const logs = [child.stdout!, child.stderr!];
  let earlyLog = "";
  const keep = (text: Buffer) => (earlyLog += text);
  for (const log of logs) log.on("data", keep);

  async function listening(): Promise<number> {
    const ports = new Map<string, number>();
    for await (const line of createInterface(child.stdio[3] as Readable)) {
      const { event, socket, port } = JSON.parse(line);
      if (event === "listen") ports.set(socket, port);
      if (ports.size < 2) continue;
      process.stderr.write(earlyLog);
      for (const log of logs) log.off("data", keep).on("data", (text) => process.stderr.write(text));
      return ports.get("http")!;
    }
    await ended;
    throw startFailure(earlyLog, address);
  }

  return { listening: listening(), ended, kill: (signal) => void child.kill(signal) };
}

function startFailure(log: string, address: string): CliError {
  const reason =
    /Address already in use|Cannot assign requested address|Can't assign requested address|(?<=bind.*)Permission denied/.exec(
      log,
    );
  if (reason) return new CliError(`Could not listen on ${address}: ${reason[0]}. Choose another --port or --host.`);
  return new CliError(`workerd did not start:\n${log.trim()}`);
}
