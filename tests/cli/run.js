import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { testEnvironment } from "../../scripts/test-environment.js";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

// A developer's own variables, or the checkout's .dev.vars, must not lead a test to their gateway.
function launch(args, cwd, env) {
  const folder = cwd ?? mkdtempSync(join(tmpdir(), "hooksieve-cli-"));
  // It talks only to loopback, and reading more certificates is a third of its start.
  const { NODE_EXTRA_CA_CERTS: _, ...inherited } = testEnvironment();
  const child = spawn(process.execPath, [CLI, ...args], { cwd: folder, env: { ...inherited, ...env } });
  return cwd ? child : child.on("close", () => rmSync(folder, { recursive: true }));
}

/** Runs the built CLI, by default in an empty folder. `json` is its output parsed, for runs with --json. */
export async function hooksieve(args, { env, input = "", cwd } = {}) {
  const child = launch(args, cwd, env);
  child.stdin.on("error", () => {}).end(input);
  const [bytes, stderr, [code]] = await Promise.all([buffer(child.stdout), text(child.stderr), once(child, "close")]);
  return {
    code,
    bytes,
    stdout: bytes.toString(),
    stderr,
    get json() {
      return JSON.parse(bytes.toString());
    },
  };
}

/**
 * Leaves the CLI running, with its output so far in `stdout` and `stderr`. `ended` gives its exit code, or the signal
 * that it died of. So does `stop`, which is Ctrl-C.
 */
export function startHooksieve(t, args, { env, cwd } = {}) {
  const child = launch(args, cwd, env);
  const ended = once(child, "close").then(([code, signal]) => code ?? signal);
  const running = { child, stdout: "", stderr: "", ended, stop: () => (child.kill("SIGINT"), ended) };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (running[name] += text));
  t.after(running.stop);
  return running;
}

/** A folder that holds `files` until the test ends. */
export function folderWith(t, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "hooksieve-cli-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

export function assertFails({ code, stderr }, exitCode, message) {
  assert.match(stderr, message);
  assert.equal(code, exitCode);
}
