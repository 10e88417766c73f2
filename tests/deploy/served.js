// `hooksieve serve`, started as a user starts it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "../../scripts/shell.js";
import { testEnvironment } from "../../scripts/test-environment.js";
import { until } from "../gateway/harness.js";

/** An empty folder to run the command in. All that was started there is stopped before it is removed. */
export function emptyFolder(t) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "hooksieve-serve-")));
  const started = [];
  t.after(async () => {
    await Promise.all(started.map((served) => served.kill("SIGTERM")));
    rmSync(cwd, { recursive: true });
  });

  /** `ended` waits for every process that shares the command's output, so under npx for the command too. */
  function launch(args = [], { env, command = [process.execPath, join(root, "dist/cli.js")] } = {}) {
    const [program, ...words] = [...command, "serve", "--port=0", "--json", ...args];
    const child = spawn(program, words, { cwd, env: { ...testEnvironment(), ...env } });
    const served = { stdout: "", stderr: "", ended: once(child, "close").then(([code, signal]) => code ?? signal) };
    served.kill = (signal) => (child.kill(signal), served.ended);
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (served[name] += text));
    started.push(served);
    const hasSpoken = () => served.stdout.endsWith("\n") || child.exitCode !== null;
    return until(hasSpoken, 300_000).then(() => Object.assign(served, JSON.parse(served.stdout || "{}")));
  }

  async function serve(args, options = {}) {
    const served = await launch(args, options);
    assert.ok(served.url, served.stdout + served.stderr);
    served.token = options.env?.ADMIN_TOKEN ?? readFileSync(served.tokenFile, "utf8").trim();
    served.api = async (method, path, body) => {
      const headers = { authorization: `Bearer ${served.token}` };
      const response = await fetch(`${served.url}/api${path}`, { method, headers, body: JSON.stringify(body) });
      assert.ok(response.ok, await response.clone().text());
      return response.json();
    };
    served.events = async (query = "") => (await served.api("GET", `/events?${query}`)).data;
    return served;
  }

  return { cwd, launch, serve };
}

/** The id and the command line of a gateway's workerd, which is its only child. */
export function runtimeOf({ pid }) {
  const table = execFileSync("ps", ["-A", "-ww", "-o", "ppid=,pid=,args="], { encoding: "utf8" });
  const [, id, commandLine] = new RegExp(`^ *${pid} +(\\d+) (.*)`, "m").exec(table);
  return { pid: Number(id), commandLine };
}

export async function isListening(url) {
  const { port, hostname } = new URL(url);
  const socket = connect(port, hostname);
  const isOpen = await once(socket, "connect").catch(() => false);
  socket.destroy();
  return isOpen !== false;
}
