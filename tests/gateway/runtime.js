// Configures and starts the runtime's process, in a folder that holds a copy of the built Worker.
// @ts-nocheck: a test helper, though the benchmarks import it too.
import { spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import workerd from "workerd";
import { testEnvironment } from "../../scripts/test-environment.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const toml = readFileSync(join(root, "wrangler.toml"), "utf8");
const compatibilityDate = toml.match(/compatibility_date = "(.+)"/)[1];
const compatibilityFlags = JSON.parse(toml.match(/compatibility_flags = (.+)/)[1]);
const objects = [...toml.matchAll(/name = "(\w+)"\nclass_name = "(\w+)"/g)].map(([, name, type]) => ({ name, type }));

const BUILT = ["index.js", "index_bg.wasm"];

/**
 * A test's runtime is gone before optimised code has repaid its compiling, so there V8 optimises only the hottest.
 * Benchmarks and the soak do not run under Node's test runner, and keep V8's own settings.
 */
const V8_FLAGS = process.env.NODE_TEST_CONTEXT ? ["--wasm-tiering-budget=2000000000"] : [];

export function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "hooksieve-"));
  mkdirSync(join(folder, "data"));
  for (const file of BUILT) cpSync(join(root, "build", file), join(folder, file));
  return folder;
}

/** Bare workerd, with `main` under Cloudflare's limits. It announces its ports on descriptor 3. */
export function spawnWorkerd(folder, vars, { main, modules = {}, services = {}, queues = {}, internet, inspect }) {
  const text = (value) => JSON.stringify(value);
  const external = (name, url) => `(name = "${name}", external = (address = "${new URL(url).host}", http = ()))`;
  const variable = ([name, value]) =>
    `(name = "${name}", ${typeof value === "string" ? `text = ${text(value)}` : `json = ${text(text(value))}`})`;
  const bindings = [
    ...Object.entries(vars).map(variable),
    ...objects.map(({ name, type }) => `(name = "${name}", durableObjectNamespace = "${type}")`),
    ...Object.keys(services).map((name) => `(name = "${name}", service = "${name}")`),
    ...Object.keys(queues).map((name) => `(name = "${name}", queue = "${name}")`),
  ];
  const beside = (name) => join(import.meta.dirname, name);
  const files = {
    "entry.js": beside("entry.js"),
    "limits.js": beside("limits.js"),
    "main.js": main ?? beside("plain.js"),
    ...modules,
  };
  for (const [name, path] of Object.entries(files)) cpSync(path, join(folder, name));
  const embedded = [...Object.keys(files), ...BUILT].map(
    (name) => `(name = "${name}", ${name.endsWith(".wasm") ? "wasm" : "esModule"} = embed "${name}")`,
  );
  const worker = `(name = "gateway", worker = (
    modules = [${embedded}],
    compatibilityDate = "${compatibilityDate}",
    compatibilityFlags = ${text([...compatibilityFlags, "nodejs_als"])},
    bindings = [${bindings}],
    durableObjectNamespaces = [${objects.map(({ type }) => `(className = "${type}", uniqueKey = "${type}", enableSql = true)`)}],
    durableObjectStorage = (localDisk = "data")))`;
  const all = [
    worker,
    `(name = "data", disk = (path = "data", writable = true))`,
    internet ? external("internet", internet) : `(name = "internet", network = (allow = ["local"]))`,
    ...Object.entries({ ...services, ...queues }).map(([name, url]) => external(name, url)),
  ];
  writeFileSync(
    join(folder, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [${all}],
      v8Flags = ${text(V8_FLAGS)},
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "gateway")]);`,
  );
  const flags = ["--control-fd=3", "--experimental", ...(inspect ? ["--inspector-addr=127.0.0.1:0"] : [])];
  return spawn(workerd.default, ["serve", "config.capnp", ...flags], {
    cwd: folder,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
}

/** `wrangler dev`, which holds the Worker to no limits. */
export function spawnWrangler(folder, vars, { config }) {
  if (config) layOutProject(folder, vars, config);
  else writeConfig(folder, vars);
  const wrangler = join(root, "node_modules", "wrangler", "bin", "wrangler.js");
  const flags = ["--ip=127.0.0.1", "--port=0", "--inspector-port=0", "--persist-to=data"];
  const env = {
    ...testEnvironment(),
    NO_COLOR: "1",
    MINIFLARE_WORKERD_V8_FLAGS: V8_FLAGS.join(" "),
    // With a registry of its own, it does not meet another Worker of this name that is running on the machine.
    WRANGLER_REGISTRY_PATH: join(folder, "registry"),
  };
  return spawn(process.execPath, [wrangler, "dev", "--config=wrangler.toml", ...flags], { cwd: folder, env });
}

function writeConfig(folder, vars) {
  const variables = Object.entries(vars).map(
    ([name, value]) => `${name} = ${JSON.stringify(typeof value === "string" ? value : JSON.stringify(value))}`,
  );
  const config = toml
    .replace(/^main = .*/m, 'main = "index.js"')
    .replace(/^directory = "(.*)"/m, (_, path) => `directory = ${JSON.stringify(join(root, path))}`)
    .replace(/^\[vars\b.*\n(.+\n)*/gm, "");
  writeFileSync(join(folder, "wrangler.toml"), `${config}\n[vars]\n${variables.join("\n")}\n`);
}

/** Puts the build where a wrangler.toml expects it, so that the file needs no change. It brings its own sources. */
function layOutProject(folder, { SOURCES, ...secrets }, config) {
  cpSync(config, join(folder, "wrangler.toml"));
  for (const file of BUILT) cpSync(join(folder, file), join(folder, "build", file));
  cpSync(join(root, "dist", "dashboard"), join(folder, "dist", "dashboard"), { recursive: true });
  const lines = Object.entries(secrets).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(join(folder, ".dev.vars"), lines.join(""));
}
