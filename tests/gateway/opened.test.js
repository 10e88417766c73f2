// Requests that cannot be kept or passed on as they came: they hold the secret, they are a token, or they are empty.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { providers, sign, verify } from "hooksieve";
import { keysFor, settingsFor, signedSample } from "../library/preset-samples.js";
import { SECRET, setUp, until } from "./harness.js";

const MODES = ["store", "proxy"];

/** Each has a run of letters that no escaping changes and that nothing else holds by chance. */
const MARK = "ZqXj";
const SECRETS = [MARK, `${MARK}=+`, `a&${MARK}`, `${MARK}%41`, `a+b&c=d%20"${MARK}" and more`];

const inBody = (wrap) => (secret) => ({ body: JSON.stringify(wrap(secret)) });
const inQuery = (name, body) => (secret) => ({ query: `?order=1042&${name}=${encodeURIComponent(secret)}`, body });
const gzipped = ({ body, ...rest }) => ({ ...rest, body: gzipSync(body), headers: { "content-encoding": "gzip" } });

let count = 0;
const change = (clientState) => ({ changeType: "created", resource: `Users/${count++}`, clientState });
const SENDERS = {
  graph: ["microsoft-graph", inBody((secret) => ({ value: [change(secret), change(secret)] }))],
  figma: ["figma", inBody((passcode) => ({ event_type: "FILE_UPDATE", file_key: `${count++}`, passcode }))],
  mailchimp: ["mailchimp", (secret) => inQuery("secret", `type=subscribe&data%5Bid%5D=${count++}`)(secret)],
  field: [{ auth: "token", field: "/auth/code" }, inBody((code) => ({ auth: { code }, n: count++ }))],
  query: [{ auth: "token", query: "s" }, (secret) => inQuery("s", `{"n":${count++}}`)(secret)],
};

/** The bytes of each object: its database with its write-ahead log. */
function storedObjects(gateway) {
  const entries = readdirSync(join(gateway.folder, "data"), { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  const byObject = Map.groupBy(paths, (path) => path.replace(/-(wal|shm)$/, ""));
  return Array.from(byObject.values(), (files) => Buffer.concat(files.map((file) => readFileSync(file))));
}

describe("a request that is not passed on as it came", { concurrency: 2 }, () => {
  test("leaves no trace of a secret in its body or query", async (t) => {
    const secrets = Object.fromEntries(SECRETS.map((secret, index) => [`SECRET_${index}`, secret]));
    const senders = Object.entries(SENDERS).flatMap(([name, [provider, make]]) =>
      MODES.map((mode) => ({ name: `${name}-${mode}`, make, provider, mode })),
    );
    const sources = Object.fromEntries(
      senders.map(({ name, provider, mode }) => [
        name,
        { provider, mode, secret: Object.keys(secrets), diagnose: true },
      ]),
    );
    const { gateway, origin } = await setUp(t, { sources, secrets });
    const answers = [];
    async function post(name, { query = "", body, headers }) {
      // Proxies repeat the URL in headers.
      const repeated = { "x-original-url": `/in/${name}${query}`, "x-original-query": query.slice(1) };
      answers.push(
        await gateway.fetch(`/in/${name}${query}`, { method: "POST", body, headers: { ...headers, ...repeated } }),
      );
      return answers.at(-1).status;
    }

    const sendAll = async ({ name, make }) => {
      // One that is nearly right is as private as the secret.
      assert.equal(await post(name, make(`${MARK}!`)), 401, name);
      for (const secret of SECRETS) {
        for (const request of [make(secret), gzipped(make(secret))])
          assert.ok((await post(name, request)) < 300, `${name} ${secret}`);
      }
    };
    await Promise.all(senders.map(sendAll));
    const events = await gateway.events();
    const sent = 2 * SECRETS.length * Object.keys(SENDERS).length;
    assert.equal(events.length, sent + 2 * SECRETS.length, "Graph's batches hold two");
    await origin.received(events.length + sent);
    await until(async () => (await gateway.ok("GET", "/api/refusals")).data.length >= senders.length);

    const paths = ["/api/events?limit=100", "/api/sources", "/api/refusals", "/api/quarantine", "/health"];
    for (const { id } of events) paths.push(`/api/events/${id}`, `/api/events/${id}/body`);
    answers.push(...(await Promise.all(paths.map((path) => gateway.api("GET", path)))));
    await gateway.kill();
    // A quarantine keeps a refused request whole, to verify it again. No other object may hold any of it.
    const objects = storedObjects(gateway);
    const isQuarantine = (bytes) => bytes.includes("CREATE TABLE quarantine");
    assert.equal(objects.filter(isQuarantine).length, Object.keys(SENDERS).length);
    const places = {
      answers: answers.map(({ bytes }) => bytes),
      origin: origin.requests.map(({ url, headers, body }) => url + JSON.stringify(headers) + plain(body)),
      log: [gateway.log],
      storage: objects.filter((bytes) => !isQuarantine(bytes)),
    };
    for (const [place, texts] of Object.entries(places)) {
      assert.ok(!texts.some((text) => plain(text).includes(MARK)), `The secret is in the ${place}`);
    }
    for (const place of ["answers", "origin", "storage"]) {
      assert.ok(
        places[place].some((text) => text.includes("order=1042")),
        `The search can see into the ${place}`,
      );
    }
  });

  test("goes on as its claims if it is a token, and is acknowledged if it is an empty batch", async (t) => {
    const apple = providers.find(({ name }) => name === "app-store");
    const batch = { header: "x-signature", batch: "", type: "/type", acknowledgement: { status: 202 } };
    const sources = Object.fromEntries(
      MODES.flatMap((mode) => [
        [`apple-${mode}`, { ...settingsFor(apple), secret: "ROOT", mode }],
        [`batch-${mode}`, { provider: batch, secret: "SECRET", mode }],
      ]),
    );
    const options = { sources, secrets: { ROOT: keysFor(apple).verifying }, endpoint: { types: ["DID_RENEW"] } };
    const { gateway, origin, secret } = await setUp(t, options);
    const post = async (name, { headers, body }) =>
      (await gateway.fetch(`/in/${name}`, { method: "POST", headers, body })).status;
    for (const [index, mode] of MODES.entries()) {
      const request = signedSample(apple, { now: Date.now() });
      assert.equal(await post(`apple-${mode}`, request), 200);
      const { headers, body } = (await origin.received(index + 1))[index];
      const claims = JSON.parse(Buffer.from(JSON.parse(request.body).signedPayload.split(".")[1], "base64url"));
      assert.deepEqual([headers["content-type"], verify(body, headers, secret)], ["application/json", claims]);
      assert.equal(await post(`batch-${mode}`, sign({ provider: batch, secret: SECRET, body: "[]" })), 202);
    }
    const unwanted = sign({ provider: batch, secret: SECRET, body: '[{"type":"paid"}]' });
    assert.equal(await post("batch-proxy", unwanted), 500, "an event that nobody took is not acknowledged");
  });
});

/** Inflated, if it is gzip. */
function plain(bytes) {
  return bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes;
}
