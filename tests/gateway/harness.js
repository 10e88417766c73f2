// Runs the built Worker in the real runtime, with its storage on disk, beside origins that tests script.
// @ts-nocheck: a test helper, though the benchmarks import it too.
import { spawn } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Webhook } from "standardwebhooks";
import workerd from "workerd";
import { testEnvironment } from "../../scripts/test-environment.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const toml = readFileSync(join(root, "wrangler.toml"), "utf8");
const compatibilityDate = toml.match(/compatibility_date = "(.+)"/)[1];
const compatibilityFlags = toml.match(/compatibility_flags = (.+)/)[1];
const objects = [...toml.matchAll(/name = "(\w+)"\nclass_name = "(\w+)"/g)].map(([, name, type]) => ({ name, type }));

/** The value of the Worker secret `SECRET`, which `SOURCE` names. */
export const SECRET = `whsec_${randomBytes(32).toString("base64")}`;
export const SOURCE = { provider: "resend", secret: "SECRET" };

/**
 * @param {object} [options]
 * @param {unknown} [options.sources] `SOURCES`: by default one named `main`.
 * @param {Record<string, string | undefined>} [options.secrets] Besides `SECRET` and `ADMIN_TOKEN`.
 * @param {Record<string, unknown>} [options.vars]
 * @param {Record<string, string>} [options.services] Service bindings, each to an origin's URL.
 * @param {string} [options.internet] An origin's URL, to be sent every outbound request in place of its host.
 * @param {string} [options.main] A module to run in the Worker's place, such as `PROBE`. It can import ./index.js.
 * @param {boolean} [options.assets] Run under `wrangler dev`, which also serves the dashboard.
 * @param {boolean} [options.inspect] Open V8's inspector, at `inspectorUrl`.
 */
export async function startGateway(options = {}) {
  const gateway = new Gateway(options);
  await gateway.start();
  return gateway;
}

/** Wraps the Worker to measure and meddle with its storage: see `Gateway.probe`. */
export const PROBE = fileURLToPath(new URL("probe.js", import.meta.url));

class Gateway {
  token = randomUUID();
  /** Changes on a restart. */
  url = "";
  inspectorUrl = "";
  /** All that the runtime has printed. */
  log = "";
  folder = mkdtempSync(join(tmpdir(), "hooksieve-"));
  #options;
  #process;
  #kill = () => this.#process.kill(this.#options.assets ? "SIGTERM" : "SIGKILL");

  constructor(options) {
    this.#options = options;
    mkdirSync(join(this.folder, "data"));
    for (const file of ["index.js", "index_bg.wasm"]) copyFileSync(join(root, "build", file), join(this.folder, file));
  }

  get pid() {
    return this.#process.pid;
  }

  /** Starts on the same storage, with any options changed. */
  async start(changes = {}) {
    const options = Object.assign(this.#options, changes);
    const all = { SOURCES: options.sources ?? { main: SOURCE }, SECRET, ADMIN_TOKEN: this.token };
    const vars = JSON.parse(JSON.stringify({ ...all, ...options.vars, ...options.secrets }));
    this.#process = (options.assets ? spawnWrangler : spawnWorkerd)(this.folder, vars, options);
    process.on("exit", this.#kill);
    for (const stream of [this.#process.stdout, this.#process.stderr]) stream.on("data", (text) => (this.log += text));

    const announcements = createInterface(this.#process.stdio[options.assets ? 1 : 3]);
    const ready = Promise.withResolvers();
    announcements.on("line", (line) => {
      const port = line.match(/(?:"port":|Ready on .*:)(\d+)/)?.[1];
      if (port && line.includes("inspector")) this.inspectorUrl = `127.0.0.1:${port}`;
      else if (port) ready.resolve(`http://127.0.0.1:${port}`);
    });
    this.#process.once("close", () => ready.reject(new Error(`The runtime did not start:\n${this.log}`)));
    this.url = await ready.promise;
  }

  /** `kill -9`. */
  async kill() {
    process.off("exit", this.#kill);
    if (this.#process.exitCode !== null || this.#process.signalCode !== null) return;
    this.#kill();
    await once(this.#process, "exit");
  }

  async restart(changes) {
    await this.kill();
    await this.start(changes);
  }

  async stop() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Resolves to `{ status, headers, bytes, body }`, with `body` parsed if it is JSON. */
  async fetch(path, init) {
    const response = await fetch(this.url + path, { redirect: "manual", ...init });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = response.headers.get("content-type")?.includes("json") && !(response.ok && path.endsWith("/body"));
    return { status: response.status, headers: response.headers, bytes, body: isJson ? JSON.parse(bytes) : `${bytes}` };
  }

  api(method, path, body) {
    const headers = { authorization: `Bearer ${this.token}` };
    return this.fetch(path, { method, headers, body: typeof body === "object" ? JSON.stringify(body) : body });
  }

  /** The body of an API call that must succeed. */
  async ok(method, path, body) {
    const answer = await this.api(method, path, body);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.bytes}`);
    return answer.body;
  }

  /** Posts a payload, or exact text, signed as Svix and Standard Webhooks senders do. */
  send(source, payload, { id, secret, headers } = {}) {
    const body = typeof payload === "string" ? payload : JSON.stringify(payload);
    return this.fetch(`/in/${source}`, { method: "POST", body, headers: { ...signed(body, id, secret), ...headers } });
  }

  /** Every event that a query matches, by following `next`. */
  async events(query = "") {
    const events = [];
    for (let page = { more: true, next: "" }; page.more;) {
      page = await this.ok("GET", `/api/events?since=${page.next}&${query}`);
      events.push(...page.data);
    }
    return events;
  }

  /** Waits for an event to have this status, and gives its details. */
  async settled(status) {
    const { id } = await until(async () => (await this.events(`status=${status}`))[0]);
    return this.ok("GET", `/api/events/${id}`);
  }

  /** With `main: PROBE`, asks a shard (`"main/0"`) or `"control"` to do what probe.js offers. */
  async probe(object, request = {}) {
    const answer = await this.fetch("/probe", { method: "POST", body: JSON.stringify({ object, ...request }) });
    if (answer.status !== 200) throw new Error(`The probe failed: ${answer.bytes}\n${this.log.slice(-1000)}`);
    return answer.body;
  }
}

export function signed(body, id = `msg_${randomUUID()}`, secret = SECRET) {
  const now = new Date();
  return {
    "content-type": "application/json",
    "svix-id": id,
    "svix-timestamp": String(Math.floor(now / 1000)),
    "svix-signature": new Webhook(secret).sign(id, now, body),
  };
}

/**
 * Sends `{ n }` under the id `msg_<n>` for each n from 0, a few at a time, and gives the answers' bodies.
 * @param {(n: number) => unknown} [payload]
 */
export async function sendMany(gateway, count, payload = (n) => ({ n })) {
  const receipts = [];
  let next = 0;
  const sender = async () => {
    for (let n; (n = next++) < count;) receipts[n] = (await gateway.send("main", payload(n), { id: `msg_${n}` })).body;
  };
  await Promise.all(Array.from({ length: 16 }, sender));
  return receipts;
}

/** The `n` in each request's payload. */
export const numbers = (requests) => requests.map(({ body }) => JSON.parse(body).n);

/**
 * An HTTP server that records `{ method, url, headers, body, at }` for each request. `handler`, which can be replaced,
 * gets that record and returns or resolves to nothing for 200, a status, `{ status, headers, body }`, or "hang".
 * @param {(request: any, response: any) => unknown} [handler]
 */
export async function startOrigin(handler = () => {}) {
  const server = createServer(async (incoming, response) => {
    const chunks = await incoming.toArray().catch(() => undefined);
    if (!chunks) return;
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: Buffer.concat(chunks), at: Date.now() };
    origin.requests.push(request);
    const answer = (await origin.handler(request, response)) ?? 200;
    if (answer === "hang") return;
    const { status = 200, headers: extra, body } = typeof answer === "number" ? { status: answer } : answer;
    response.writeHead(status, extra).end(body);
  });
  server.keepAliveTimeout = 120_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = {
    url: `http://127.0.0.1:${server.address().port}`,
    /** @type {{ headers: Record<string, string>, body: Buffer, at: number }[]} */
    requests: [],
    handler,
    /** Waits until at least `count` requests have come. */
    received: (count, timeout = 60_000) => until(() => origin.requests.length >= count && origin.requests, timeout),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return origin;
}

/** Resolves to the first truthy result of `check`. */
export async function until(check, timeout = 60_000) {
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(20)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Timed out waiting for ${check}`);
}

/** For one test: a gateway, and an origin that is its endpoint `app` unless `endpoint` is null. */
export async function setUp(test, { endpoint = {}, handler, ...options } = {}) {
  const [gateway, origin] = await Promise.all([startGateway(options), startOrigin(handler)]);
  test.after(() => Promise.all([gateway.stop(), origin.stop()]));
  const created = endpoint && (await gateway.ok("PUT", "/api/endpoints/app", { url: origin.url, ...endpoint }));
  return { gateway, origin, secret: created?.secret };
}

function spawnWorkerd(folder, vars, { main, services = {}, internet, inspect }) {
  const text = (value) => JSON.stringify(value);
  const external = (name, url) => `(name = "${name}", external = (address = "${new URL(url).host}", http = ()))`;
  const variable = ([name, value]) =>
    `(name = "${name}", ${typeof value === "string" ? `text = ${text(value)}` : `json = ${text(text(value))}`})`;
  const bindings = [
    ...Object.entries(vars).map(variable),
    ...objects.map(({ name, type }) => `(name = "${name}", durableObjectNamespace = "${type}")`),
    ...Object.keys(services).map((name) => `(name = "${name}", service = "${name}")`),
  ];
  if (main) copyFileSync(main, join(folder, "main.js"));
  const modules = [...(main ? ["main.js"] : []), "index.js"].map(
    (name) => `(name = "${name}", esModule = embed "${name}")`,
  );
  const worker = `(name = "gateway", worker = (
    modules = [${modules}, (name = "index_bg.wasm", wasm = embed "index_bg.wasm")],
    compatibilityDate = "${compatibilityDate}",
    compatibilityFlags = ${compatibilityFlags},
    bindings = [${bindings}],
    durableObjectNamespaces = [${objects.map(({ type }) => `(className = "${type}", uniqueKey = "${type}", enableSql = true)`)}],
    durableObjectStorage = (localDisk = "data")))`;
  const all = [
    worker,
    `(name = "data", disk = (path = "data", writable = true))`,
    internet ? external("internet", internet) : `(name = "internet", network = (allow = ["local"]))`,
    ...Object.entries(services).map(([name, url]) => external(name, url)),
  ];
  writeFileSync(
    join(folder, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [${all}],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "gateway")]);`,
  );
  const flags = ["--control-fd=3", "--experimental", ...(inspect ? ["--inspector-addr=127.0.0.1:0"] : [])];
  return spawn(workerd.default, ["serve", "config.capnp", ...flags], {
    cwd: folder,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
}

function spawnWrangler(folder, vars) {
  const variables = Object.entries(vars).map(
    ([name, value]) => `${name} = ${JSON.stringify(typeof value === "string" ? value : JSON.stringify(value))}`,
  );
  const config = toml
    .replace(/^main = .*/m, 'main = "index.js"')
    .replace(/^directory = "(.*)"/m, (_, path) => `directory = ${JSON.stringify(join(root, path))}`)
    .replace(/^\[vars\b.*\n(.+\n)*/gm, "");
  writeFileSync(join(folder, "wrangler.toml"), `${config}\n[vars]\n${variables.join("\n")}\n`);
  const wrangler = join(root, "node_modules", "wrangler", "bin", "wrangler.js");
  const flags = ["--ip=127.0.0.1", "--port=0", "--inspector-port=0", "--persist-to=data"];
  // With a registry of its own, it does not meet another Worker of this name that is running on the machine.
  const env = { ...testEnvironment(), NO_COLOR: "1", WRANGLER_REGISTRY_PATH: join(folder, "registry") };
  return spawn(process.execPath, [wrangler, "dev", "--config=wrangler.toml", ...flags], { cwd: folder, env });
}
