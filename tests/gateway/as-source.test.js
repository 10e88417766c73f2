// `format: "source"`, and `provider: "hooksieve"`. tests/oracles/forwarding.test.js has both with every sender.
import assert from "node:assert/strict";
import { createHmac, generateKeyPairSync } from "node:crypto";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { createVerifier, sign, verify } from "hooksieve";
import { memoryStore } from "hooksieve/memory";
import { webhookHandler } from "hooksieve/fetch";
import { PROBE, SECRET, SOURCE, setUp, until } from "./harness.js";

const AS_SOURCE = { format: "source", secret: "servers-secret" };
const sourceOf = (provider, more) => ({ main: { provider, secret: "SECRET", ...more } });
const serverOf = (provider, more) => createVerifier({ provider, secret: AS_SOURCE.secret, ...more });

function post(gateway, provider, body, { query = "", method = "POST", ...more } = {}) {
  const signed = sign({ provider, secret: SECRET, url: `${gateway.url}/in/main${query}`, method, body, ...more });
  return fetch(signed.url, {
    method,
    headers: { ...more.headers, ...signed.headers },
    body: method === "GET" ? null : signed.body,
  });
}

describe("an endpoint that signs as its source", { concurrency: 3 }, () => {
  test("gives the sender's own id under both prefixes, a new time for a retry, and a new id if forced", async (t) => {
    const answers = [500];
    const endpoint = { format: "source", secret: SECRET, retry: [1.1] };
    const { gateway, origin } = await setUp(t, { endpoint, handler: () => answers.shift() });
    await gateway.send("main", { n: 1 }, { id: "msg_1" });
    const { id } = await gateway.settled("delivered");
    await gateway.ok("POST", `/api/events/${id}/replay`, { force: true });
    const [first, retry, forced] = (await origin.received(3)).map(({ headers }) => headers);
    assert.deepEqual([first["svix-id"], retry["webhook-id"], first["hooksieve-event-id"]], ["msg_1", "msg_1", id]);
    assert.ok(retry["svix-timestamp"] > first["svix-timestamp"] && forced["svix-id"].startsWith(`${id}_`));
    for (const { body, headers } of origin.requests) assert.deepEqual(verify(body, headers, SECRET), { n: 1 });
  });

  test("sends each item in its batch's own envelope, or in the least one if an earlier release stored it", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE, sources: sourceOf("line"), endpoint: AS_SOURCE });
    const batch = (...ids) => `{"destination":"U1","events":[${ids.map((id) => `{"webhookEventId":"${id}"}`)}],"z":1}`;
    await post(gateway, "line", batch("a", "b"));
    const bodies = (await origin.received(2)).map((request) =>
      String(Buffer.from(serverOf("line").verify(request).body)),
    );
    assert.deepEqual(bodies.sort(), [batch("a"), batch("b")]);

    await gateway.probe("main/0", { sql: "UPDATE events SET id_in_key = 1" });
    await gateway.ok("POST", `/api/events/${(await gateway.events())[0].id}/replay`);
    assert.deepEqual(serverOf("line").verify((await origin.received(3))[2]).payload, {
      events: [{ webhookEventId: "a" }],
    });
  });

  test("keeps the sender's method and query, under the endpoint's URL and parameters", async (t) => {
    const { gateway, origin } = await setUp(t, { sources: sourceOf("twilio"), endpoint: null });
    await gateway.ok("PUT", "/api/endpoints/app", { ...AS_SOURCE, url: `${origin.url}/sms?tenant=1` });
    await post(gateway, "twilio", "", { method: "GET", query: "?MessageSid=SM1&tenant=2" });
    const [request] = await origin.received(1);
    assert.deepEqual([request.method, request.url], ["GET", "/sms?tenant=1&MessageSid=SM1"]);
    assert.equal(serverOf("twilio").verify({ ...request, url: origin.url + request.url }).payload.MessageSid, "SM1");
  });

  test("inflates gzip, streams a large body, and also signs as a legacy source's sender did", async (t) => {
    const { gateway, origin } = await setUp(t, { sources: sourceOf("github", { legacy: true }), endpoint: AS_SOURCE });
    const texts = ['{"n":1}', JSON.stringify({ pad: "x".repeat(2_500_000) })];
    const send = (body, more) => {
      const headers = { "x-hub-signature-256": `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}` };
      return gateway.fetch("/in/main", { method: "POST", body, headers: { ...headers, ...more } });
    };
    await send(gzipSync(texts[0]), { "content-encoding": "gzip" });
    await origin.received(1);
    await send(texts[1]);
    for (const [index, { headers, body }] of (await origin.received(2)).entries()) {
      const mac = (hash) => `${hash}=${createHmac(hash, AS_SOURCE.secret).update(texts[index]).digest("hex")}`;
      assert.ok(String(body) === texts[index] && !headers["content-encoding"]);
      assert.deepEqual([headers["x-hub-signature"], headers["x-hub-signature-256"]], [mac("sha1"), mac("sha256")]);
    }
  });

  test("signs inside a multipart form, and keeps its files", async (t) => {
    const { gateway, origin } = await setUp(t, { sources: sourceOf("mailgun"), endpoint: AS_SOURCE });
    const mac = (secret, time) => createHmac("sha256", secret).update(`${time}token-1`).digest("hex");
    const [form, time] = [new FormData(), String(Math.floor(Date.now() / 1000) - 3600)];
    for (const [name, value] of Object.entries({ timestamp: time, token: "token-1", signature: mac(SECRET, time) }))
      form.set(name, value);
    form.set("attachment-1", new Blob([Uint8Array.of(0, 255, 13, 10)]), "a.bin");
    await gateway.fetch("/in/main", { method: "POST", body: form });
    const [{ headers, body }] = await origin.received(1);
    const got = await new Response(body, { headers }).formData();
    assert.ok(got.get("timestamp") > time);
    assert.equal(got.get("signature"), mac(AS_SOURCE.secret, got.get("timestamp")));
    assert.deepEqual(await got.get("attachment-1").bytes(), Uint8Array.of(0, 255, 13, 10));
  });

  test("says when it is saved that a sender has a private key, and never sends that sender's events", async (t) => {
    const keys = generateKeyPairSync("ed25519");
    const [secret, seed] = [
      keys.publicKey.export({ format: "jwk" }).x,
      keys.privateKey.export({ format: "jwk" }).d,
    ].map((key) => Buffer.from(key, "base64url").toString("hex"));
    const { gateway, origin } = await setUp(t, {
      sources: sourceOf("stripe"),
      endpoint: { ...AS_SOURCE, retry: "none" },
    });
    const added = await gateway.ok("PUT", "/api/sources/chat", { provider: "discord", secret });
    const put = (sources) =>
      gateway.api("PUT", "/api/endpoints/other", {
        format: "source",
        url: origin.url,
        secret,
        sources,
        enabled: false,
      });
    const [named, only, some] = [await put(["main", "chat"]), await put(["ch*"]), await put(["*"])];
    assert.deepEqual([named.status, only.status, some.status], [400, 400, 200]);
    for (const text of [added.warnings[0], named.body.error.message, some.body.warnings[0]]) {
      assert.match(text, /cannot sign as the source chat. discord signs with its own private key/);
    }
    await gateway.fetch("/in/chat", {
      method: "POST",
      ...sign({ provider: "discord", secret: seed, body: '{"type":2,"id":"1"}' }),
    });
    assert.match((await gateway.settled("failed")).deliveries[0].attempts[0].error, /private key/);
    assert.equal(origin.requests.length, 0);

    assert.equal((await gateway.ok("POST", "/api/endpoints/app/test")).delivered, true);
    assert.equal(serverOf("stripe").verify(origin.requests[0]).events[0].type, "hooksieve.test");
  });

  test("signs an event as the provider that it came from, after the source has changed or gone", async (t) => {
    const { gateway, origin } = await setUp(t, { sources: sourceOf("stripe"), endpoint: AS_SOURCE });
    await post(gateway, "stripe", '{"id":"evt_1"}');
    const { id } = await gateway.settled("delivered");
    for (const [index, sources] of [sourceOf("github"), {}].entries()) {
      await gateway.restart({ sources });
      await gateway.ok("POST", `/api/events/${id}/replay`);
      assert.equal(serverOf("stripe").verify((await origin.received(2 + index)).at(-1)).dedupKey, "stripe:id:evt_1");
    }
  });
});

describe("a handler behind the gateway", () => {
  test("is told the source, staleness and tests, drops copies, and believes no header that is not signed", async (t) => {
    const { gateway, origin, secret } = await setUp(t, { sources: { main: SOURCE }, endpoint: { ordered: true } });
    const seen = [];
    const handler = webhookHandler({ provider: "hooksieve", secret, store: memoryStore(), onError() {} }, (event) => {
      seen.push([event.source, event.senderId, event.type, event.stale, event.test]);
    });
    const call = ({ headers, body }, more) =>
      handler(new Request(origin.url, { method: "POST", body, headers: { ...headers, ...more } }));
    origin.handler = async (request) => (await call(request)).status;
    for (const day of [2, 1]) {
      const event = { type: "email.sent", created_at: `2026-01-0${day}T00:00:00Z`, data: { email_id: "m1" } };
      await gateway.send("main", event, { id: `msg_${day}` });
    }
    await until(async () => (await gateway.events("status=delivered")).length === 2);
    await gateway.ok("POST", "/api/endpoints/app/test");
    await call(origin.requests[0]);
    assert.deepEqual(seen, [
      ["main", "msg_2", "email.sent", false, false],
      ["main", "msg_1", "email.sent", true, false],
      ["hooksieve", undefined, "hooksieve.test", false, true],
    ]);

    const [request] = origin.requests;
    const facts = request.headers["hooksieve-facts"];
    assert.equal((await call(request, { "hooksieve-facts": facts.replace("main", "other") })).status, 401);
    const headers = {
      ...request.headers,
      "hooksieve-source": "x",
      "hooksieve-event-type": "x",
      "hooksieve-test": "true",
    };
    const { events, signed } = createVerifier({ provider: "hooksieve", secret }).verify({ ...request, headers });
    assert.deepEqual([events[0].source, events[0].type, events[0].test], ["main", "email.sent", false]);
    assert.deepEqual(signed, { body: true, timestamp: true, id: true });
    assert.equal(createVerifier({ provider: "svix", secret }).verify(request).events[0].source, undefined);
  });
});
