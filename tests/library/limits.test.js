import assert from "node:assert/strict";
import { test } from "node:test";
import { createVerifier, verify } from "./package.js";
import { refusal, secret, stripeHeaders, svixHeaders } from "./support.js";

const svix = createVerifier({ provider: "svix", secret });
const stripe = createVerifier({ provider: "stripe", secret });
const batches = createVerifier({
  provider: { header: "stripe-signature", prefix: "v1=", timestamp: "t=", content: "{timestamp}.{body}", batch: "" },
  secret,
});

function withSignatures(count) {
  const headers = svixHeaders("{}");
  return { ...headers, "svix-signature": "v1,AAAA ".repeat(count - 1) + headers["svix-signature"] };
}

function assertStillWorks() {
  assert.deepEqual(verify('{"a":1}', svixHeaders('{"a":1}'), secret), { a: 1 });
  assert.throws(() => verify("{}", svixHeaders("[]"), secret), refusal("signature_mismatch"));
}

test("32 signatures are read, and more are refused", () => {
  assert.deepEqual(verify("{}", withSignatures(32), secret), {});
  assert.throws(() => verify("{}", withSignatures(33), secret), refusal("malformed_header", /32 signatures/));
  for (const count of [5_000, 500_000]) {
    assert.throws(() => verify("{}", withSignatures(count), secret), refusal("malformed_header", /over \d+ bytes/));
  }
  assertStillWorks();
});

test("a header that is read may have 8 KiB, and any other is left alone", () => {
  const withId = (size) => svixHeaders("{}", { id: "i".repeat(size) });
  assert.match(svix.verify({ body: "{}", headers: withId(8192) }).dedupKey, /^svix:id-sha256:\w{64}$/);
  assert.throws(() => svix.verify({ body: "{}", headers: withId(8193) }), refusal("malformed_header", /svix-id/));
  assert.deepEqual(verify("{}", { ...svixHeaders("{}"), cookie: "c".repeat(1 << 20) }, secret), {});
});

test("a million levels of nesting cost no stack", () => {
  const body = `{"data":${"[".repeat(1e6)}${"]".repeat(1e6)},"id":"evt_1"}`;
  assert.equal(stripe.verify({ body, headers: stripeHeaders(body) }).dedupKey, "stripe:id:evt_1");
  const unclosed = "[".repeat(1e6);
  assert.equal(stripe.diagnose({ body: unclosed, headers: stripeHeaders("{}") })[0].cause, "unknown");
  assertStillWorks();
});

test("a payload may be 1,000 levels deep, and brackets in strings or side by side do not count", () => {
  const payloadOf = (body) => stripe.verify({ body, headers: stripeHeaders(body) }).events[0].payload;
  const nested = (depth) => '{"a":['.repeat(depth / 2) + "]}".repeat(depth / 2);
  for (const body of [nested(1000), JSON.stringify([`\\"${"[{".repeat(2000)}`, Array(2000).fill({})])]) {
    assert.equal(JSON.stringify(payloadOf(body)), body);
  }
  for (const body of [`[${nested(1000)}]`, `\ufeff ["\\\\", ${nested(1000)}]`]) {
    assert.throws(() => payloadOf(body), refusal("body_too_large", /1000 levels/));
  }
});

test("an event whose payload is parsed late is still a plain object", () => {
  const body = '{"id":"evt_1"}';
  const [event] = stripe.verify({ body, headers: stripeHeaders(body) }).events;
  assert.deepEqual(event, { ...event, payload: { id: "evt_1" } });
  assert.deepEqual(structuredClone(event).payload, { id: "evt_1" });
  event.payload = "redacted";
  assert.equal(JSON.parse(JSON.stringify(event)).payload, "redacted");
});

test("a batch may have 10,000 items", () => {
  const batchOf = (count) => {
    const body = JSON.stringify(Array.from({ length: count }, (_, n) => ({ n })));
    return batches.verify({ body, headers: stripeHeaders(body) });
  };
  assert.equal(new Set(batchOf(10_000).events.map(({ dedupKey }) => dedupKey)).size, 10_000);
  assert.throws(() => batchOf(10_001), refusal("body_too_large", /10000/));
  assertStillWorks();
});

test("an endless body is dropped once it passes the limit", async () => {
  let [pulled, cancelled] = [0, false];
  const body = new ReadableStream({
    pull: (controller) => controller.enqueue(new Uint8Array(1000).fill(++pulled)),
    cancel: () => (cancelled = true),
  });
  const request = new Request("https://shop.example/", { method: "POST", body, duplex: "half" });
  const verifier = createVerifier({ provider: "svix", secret, maxBodyBytes: 10_000 });
  await assert.rejects(verifier.verifyRequest(request), refusal("body_too_large"));
  assert.ok(cancelled && pulled < 15, `${pulled} chunks were read`);
});

test("a Request whose body is gone, or that is none, is the receiver's fault", async () => {
  const request = new Request("https://shop.example/", { method: "POST", body: "{}", headers: svixHeaders("{}") });
  assert.deepEqual((await svix.verifyRequest(request)).payload, {});
  await assert.rejects(svix.verifyRequest(request), refusal("body_not_raw", /already read/));
  await assert.rejects(svix.verifyRequest({ body: "{}", headers: {} }), refusal("invalid_config", /verifyAsync/));
});

test("verifiers and deliveries outlast thousands of newer verifiers", () => {
  const body = '{"id":"evt_1","type":"invoice.paid"}';
  const delivery = stripe.verify({ body, headers: stripeHeaders(body) });
  const others = Array.from({ length: 3000 }, (_, n) => createVerifier({ provider: "stripe", secret: `tenant ${n}` }));
  assert.deepEqual([delivery.dedupKey, delivery.events[0].type], ["stripe:id:evt_1", "invoice.paid"]);
  for (const [n, verifier] of others.entries()) {
    assert.ok(verifier.verify({ body, headers: stripeHeaders(body, { signingKey: `tenant ${n}` }) }));
    const neighbours = stripeHeaders(body, { signingKey: `tenant ${n + 1024}` });
    assert.throws(() => verifier.verify({ body, headers: neighbours }), { code: "signature_mismatch" });
  }
});

test("deliveries that are read late and out of turn keep their own facts", () => {
  const sizes = [0, 1000, 100_000, 0];
  const deliveries = sizes.map((size, n) => {
    const body = JSON.stringify({ padding: "x".repeat(size), id: `evt_${n}` });
    return stripe.verify({ body, headers: stripeHeaders(body) });
  });
  assertStillWorks();
  for (const n of [2, 0, 3, 1]) {
    assert.deepEqual([deliveries[n].dedupKey, deliveries[n].events[0].id], [`stripe:id:evt_${n}`, `evt_${n}`]);
  }
});
