// Runs the built Worker in the real runtime, with its storage on disk, beside origins that tests script.
// @ts-nocheck: a test helper, though the benchmarks import it too.
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { createInterface } from "node:readline";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Webhook } from "standardwebhooks";
import { newFolder, spawnWorkerd, spawnWrangler } from "./runtime.js";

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
 * @param {Record<string, string>} [options.modules] More files for `main` to import: the path of each, by its name.
 * @param {boolean} [options.assets] Run under `wrangler dev`, which also serves the dashboard.
 * @param {string} [options.config] With `assets`, a wrangler.toml to run as it stands.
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
  folder = newFolder();
  #options;
  #process;
  #kill = () => this.#process.kill(this.#options.assets ? "SIGTERM" : "SIGKILL");

  constructor(options) {
    this.#options = options;
  }

  get hasAssets() {
    return this.#options.assets === true;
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
    this.#process.once("close", (code, signal) =>
      ready.reject(new Error(`The runtime did not start (${signal ?? `exit code ${code}`}):\n${this.log}`)),
    );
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
    const isJson = /[/+]json/.test(response.headers.get("content-type")) && !(response.ok && path.endsWith("/body"));
    return { status: response.status, headers: response.headers, bytes, body: isJson ? JSON.parse(bytes) : `${bytes}` };
  }

  api(method, path, body, more) {
    const headers = { authorization: `Bearer ${this.token}`, ...more };
    return this.fetch(path, { method, headers, body: typeof body === "object" ? JSON.stringify(body) : body });
  }

  /** The body of an API call that must succeed. */
  async ok(method, path, body, headers) {
    const answer = await this.api(method, path, body, headers);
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

  /**
   * Each object that has had a request or an alarm since the runtime started, by name. `calls` and `alarms` are what it
   * got, and the rest is what it asked for: see `newDemand` in limits.js. Probes are not counted.
   * @returns {Promise<Record<string, Record<string, number>>>}
   */
  async objects() {
    return (await this.fetch("/harness/objects")).body;
  }

  /**
   * Each call that met one of Cloudflare's limits, over all restarts. `limit` is "connections" for a fetch that had to
   * queue, "budget" for a call that was refused, or "unattributed" for one that the harness could charge to nobody.
   * @returns {Promise<{ limit: string, kind: "fetch" | "object", caller: string }[]>}
   */
  async breaches() {
    // Between two turns, Node reads what the runtime has printed.
    await nextTurn();
    await nextTurn();
    return [...this.log.matchAll(/breach (\{.*?\})/g)].map(([, breach]) => JSON.parse(breach));
  }

  /** Throws if a budget was spent, or may have been unseen. */
  async checkBudgets() {
    const spent = (await this.breaches()).filter(({ limit }) => limit !== "connections");
    if (spent.length > 0) throw new Error(`${spent.length} calls broke the budget, first ${JSON.stringify(spent[0])}`);
  }

  /** With `main: PROBE`, asks a shard (`"main/0"`), `"control"` or another name in probe.js for what it offers. */
  async probe(object, request = {}) {
    const answer = await this.fetch("/probe", { method: "POST", body: JSON.stringify({ object, ...request }) });
    if (answer.status !== 200) throw new Error(`The probe failed: ${answer.bytes}\n${this.log.slice(-1000)}`);
    return answer.body;
  }

  /** With `main: PROBE`, waits until the object is not running its alarm. */
  async alarmEnded(object) {
    await until(async () => !(await this.probe(object)).isInAlarm);
  }

  /** The same, and until it has none set. A running alarm reads as none, so that alone is not enough. */
  async idle(object) {
    await until(async () => {
      const { alarm, isInAlarm } = await this.probe(object);
      return alarm === null && !isInAlarm;
    });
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

/** Has the origin take `ms` over each request, and counts the most that it had at once. */
export function takeTime(origin, ms) {
  const seen = { open: 0, mostOpen: 0 };
  origin.handler = async () => {
    seen.mostOpen = Math.max(seen.mostOpen, ++seen.open);
    await sleep(ms);
    seen.open--;
  };
  return seen;
}

/** Starts a POST to `main` whose body the caller writes. */
export function openPost(gateway, headers) {
  const outgoing = httpRequest(`${gateway.url}/in/main`, { method: "POST", headers, agent: false });
  outgoing.on("error", () => {}).flushHeaders();
  const status = once(outgoing, "response").then(([response]) => response.statusCode);
  return { outgoing, status: status.catch(() => "closed").finally(() => outgoing.destroy()) };
}

/** Resolves to the first truthy result of `check`. */
export async function until(check, timeout = 60_000) {
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(20)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Timed out waiting for ${check}`);
}

/**
 * For one test: a gateway, and an origin that is its endpoint `app` unless `endpoint` is null.
 * The test fails if the gateway spends a subrequest budget.
 */
export async function setUp(test, { endpoint = {}, handler, ...options } = {}) {
  // In turn: if the runtime does not start, an origin that nothing stops would keep the test's process alive.
  const gateway = await startGateway(options);
  const origin = await startOrigin(handler);
  test.after(async () => {
    await Promise.all([gateway.stop(), origin.stop()]);
    // A hook that throws cancels those after it, so this one goes behind any that the test has added.
    test.after(() => gateway.checkBudgets());
  });
  const created = endpoint && (await gateway.ok("PUT", "/api/endpoints/app", { url: origin.url, ...endpoint }));
  return { gateway, origin, secret: created?.secret };
}
