// The sending API over plain HTTP: an application for each test, with a server for each of its endpoints.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after } from "node:test";
import { Webhook } from "standardwebhooks";
import { PROBE, startGateway, startOrigin, until } from "./harness.js";

export const [SUCCESS, PENDING, FAIL, SENDING, CANCELED] = [0, 1, 2, 3, 4];
export const LONG_AGO = "2020-01-01T00:00:00Z";

export const as = (token) => ({ authorization: `Bearer ${token}` });
export const keyed = (key) => ({ "idempotency-key": key });
export const idsOf = (items) => items.map(({ id }) => id);
export const range = (length) => Array.from({ length }, (_, n) => n);
export const times = (count, work) => Promise.all(range(count).map(work));
export const newUid = () => `customer-${randomUUID()}`;

/** Such as `202`, `404 not_found`, or `422 body.url`. */
export function outcome({ status, body }) {
  const cause = Array.isArray(body?.detail) ? body.detail[0].loc.join(".") : (body?.code ?? body?.error?.code);
  return cause ? `${status} ${cause}` : `${status}`;
}

/** A gateway that lets customers' URLs be on loopback, and stops after the file's tests, or after `test`. */
export async function startSender({ vars, ...options } = {}, test = { after }) {
  const gateway = await startGateway({ main: PROBE, ...options, vars: { ALLOW_PRIVATE_URLS: true, ...vars } });
  test.after(async () => {
    await gateway.stop();
    await gateway.checkBudgets();
    assert.doesNotMatch(gateway.log, /panic/);
  });
  return gateway;
}

/** Calls under one path of `/api/v1`, with one token. */
export class Resource {
  constructor(gateway, path = "", token = gateway.token) {
    Object.assign(this, { gateway, path, token });
  }

  /** The same resource, under another token. */
  with(token) {
    return Object.assign(Object.create(this), { token });
  }

  api(method, path = "", body, headers) {
    return this.gateway.api(method, `/api/v1${this.path}${path}`, body, { ...as(this.token), ...headers });
  }

  ok(method, path = "", body, headers) {
    return this.gateway.ok(method, `/api/v1${this.path}${path}`, body, { ...as(this.token), ...headers });
  }

  get(path) {
    return this.ok("GET", path);
  }

  async outcome(...request) {
    return outcome(await this.api(...request));
  }

  /** Each page of a list, by following `iterator`. */
  async pages(path) {
    const pages = [await this.get(path)];
    while (!pages.at(-1).done) {
      assert.ok(pages.length < 500, `${path} never ends`);
      pages.push(await this.get(withIterator(path, pages.at(-1).iterator)));
    }
    return pages;
  }

  async list(path) {
    return (await this.pages(path)).flatMap(({ data }) => data);
  }
}

export const withIterator = (path, iterator) =>
  `${path}${path.includes("?") ? "&" : "?"}iterator=${encodeURIComponent(iterator)}`;

export async function addCustomer(gateway, fields) {
  return new Customer(gateway, await gateway.ok("POST", "/api/v1/app", { name: "Acme", uid: newUid(), ...fields }));
}

export class Customer extends Resource {
  constructor(gateway, { id, uid }) {
    super(gateway, `/app/${uid ?? id}`);
    Object.assign(this, { id, uid, object: `~app/${id}/0` });
  }

  /** An endpoint with a `server` of its own, which stops after `test`. */
  async addEndpoint(test, { handler, ...fields } = {}) {
    const server = await startOrigin(handler);
    test.after(server.stop);
    const { id } = await this.ok("POST", "/endpoint", { url: server.url, ...fields });
    return Object.assign(new Endpoint(this.gateway, `/app/${this.id}/endpoint/${id}`, this.token), { id, server });
  }

  /** Resolves to the answer, whatever it is. */
  offer(payload = {}, fields, headers) {
    return this.api("POST", "/msg", { eventType: "thing.done", payload, ...fields }, headers);
  }

  async publish(...message) {
    const { status, body, bytes } = await this.offer(...message);
    assert.equal(status, 202, `${bytes}`);
    return body;
  }

  /** Publishes `{ n }` for each n from 0, in order. */
  async publishEach(count, fields = (_n) => ({})) {
    const messages = [];
    for (const n of range(count)) messages.push(await this.publish({ n }, fields(n)));
    return messages;
  }

  /** Makes a long log quickly, with copies of its latest message. */
  async copyLatest(count) {
    const run = async (sql) => (await this.gateway.probe(this.object, { sql })).rows;
    const columns = await run("SELECT name FROM pragma_table_info('events')");
    const copied = columns.map(({ name }) => ({ seq: "seq + i", key: "'copy' || i" })[name] ?? name);
    await run(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
      INSERT INTO events SELECT ${copied} FROM n, (SELECT * FROM events ORDER BY seq DESC LIMIT 1)`);
    // A seq is a time in microseconds, and the next message's must be later.
    const [{ seq }] = await run("SELECT max(seq) AS seq FROM events");
    await until(() => Date.now() > seq / 1000 + 1);
  }

  /** Waits until a message has this many attempts on record, and gives them, newest first. */
  attempts({ id }, count) {
    return until(async () => {
      const attempts = await this.list(`/attempt/msg/${id}`);
      return attempts.length >= count && attempts;
    });
  }

  async portalToken(options = {}) {
    return (await this.gateway.ok("POST", `/api/v1/auth/app-portal-access/${this.id}`, options)).token;
  }
}

class Endpoint extends Resource {
  async secret() {
    return (await this.get("/secret")).key;
  }

  /** Waits until its statistics have these counts. */
  async counted(expected) {
    let stats;
    const isReached = async () => {
      stats = await this.get("/stats");
      return Object.entries(expected).every(([name, count]) => stats[name] === count);
    };
    await until(isReached, 30_000).catch(() => assert.partialDeepStrictEqual(stats, expected));
  }

  /** The `webhook-id` of each request that its server has had. */
  get arrived() {
    return this.server.requests.map(({ headers }) => headers["webhook-id"]);
  }
}

export function isSignedBy(secret, { body, headers }) {
  try {
    new Webhook(secret).verify(body, headers, { jsonParse: false });
    return true;
  } catch (error) {
    if (error.name !== "WebhookVerificationError") throw error;
    return false;
  }
}
