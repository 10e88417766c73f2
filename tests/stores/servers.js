// Real PostgreSQL and Redis servers on loopback: from PATH if they are there, else from conda-forge.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { output } from "../../scripts/shell.js";

const NOBODY = 65534;

export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "hooksieve-postgres-"));
  const data = join(folder, "data");
  mkdirSync(data);

  // PostgreSQL refuses to run as root. Another user cannot read root's cache, so it is installed beside the data.
  const isRoot = process.getuid?.() === 0;
  const bin = programFolder("initdb", "postgresql", isRoot ? folder : undefined);
  const asUser = isRoot ? { uid: NOBODY, gid: NOBODY } : {};
  if (isRoot) {
    chmodSync(folder, 0o755);
    chownSync(data, NOBODY, NOBODY);
  }
  const options = { ...asUser, cwd: folder };
  const initialise = ["-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
  execFileSync(join(bin, "initdb"), initialise, { ...options, stdio: "pipe" });

  const port = await freePort();
  const args = ["-D", data, "-h", "127.0.0.1", "-p", String(port), "-k", "", "-F"];
  // SIGKILL would leave its other processes running. SIGQUIT ends them all at once, as a crash does.
  const server = await startServer(join(bin, "postgres"), args, options, /ready to accept connections/, "SIGQUIT");
  return { url: `postgres://postgres@127.0.0.1:${port}/postgres`, ...server };
}

export async function startRedis() {
  const folder = mkdtempSync(join(tmpdir(), "hooksieve-redis-"));
  const program = join(programFolder("redis-server", "redis-server"), "redis-server");
  const port = await freePort();
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--save", ""];
  const server = await startServer(program, args, { cwd: folder }, /Ready to accept connections/, "SIGKILL");
  return { url: `redis://127.0.0.1:${port}`, ...server };
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Empty for a program on PATH. Otherwise it is installed, under `cacheHome` if that is given. */
function programFolder(program, condaPackage, cacheHome = process.env.XDG_CACHE_HOME) {
  if (output(program, ["--version"])) return "";
  // In a process of its own, because the installer reads its folder from the environment as it loads.
  const install = `import { condaPrefix } from "${new URL("../../scripts/toolchain.js", import.meta.url)}";
    process.stdout.write(condaPrefix("${condaPackage}", ["${condaPackage}"]) ?? "");`;
  const env = { ...process.env, XDG_CACHE_HOME: cacheHome };
  const bin = execFileSync(process.execPath, ["--input-type=module", "--eval", install], { env, encoding: "utf8" });
  if (bin) return bin;
  throw new Error(`These tests need ${program} on PATH, or micromamba to install it.`);
}

/** After `kill`, `start` brings the server back on the same port and files. `stop` also removes its folder. */
async function startServer(program, args, options, ready, killSignal) {
  let end = await launch(program, args, options, ready);
  return {
    kill: () => end(killSignal),
    start: async () => void (end = await launch(program, args, options, ready)),
    async stop() {
      await end("SIGINT");
      rmSync(options.cwd, { recursive: true, force: true });
    },
  };
}

async function launch(program, args, options, ready) {
  const child = spawn(program, args, options);
  const exited = once(child, "exit");
  const interrupt = () => child.kill("SIGINT");
  process.on("exit", interrupt);
  let log = "";
  await new Promise((resolve, reject) => {
    const watch = (chunk) => ready.test((log = (log + chunk).slice(-4096))) && resolve();
    child.stdout.on("data", watch);
    child.stderr.on("data", watch);
    exited.then(() => reject(new Error(`${program} stopped:\n${log}`)), reject);
  });
  return async (signal) => {
    process.off("exit", interrupt);
    child.kill(signal);
    await exited;
  };
}
