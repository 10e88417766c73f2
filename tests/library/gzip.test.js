import assert from "node:assert/strict";
import { createHmac, randomBytes } from "node:crypto";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { createVerifier, verify } from "./package.js";
import { refusal, secret, stripeHeaders, svixHeaders } from "./support.js";

const GZIP = { "content-encoding": "gzip" };
const event = { id: "evt_1", type: "invoice.paid" };
const json = JSON.stringify(event);
const stripe = createVerifier({ provider: "stripe", secret });
const sent = (body, signedText = body, headers) => ({
  body,
  headers: { ...stripeHeaders(signedText), ...GZIP, ...headers },
});

test("a gzipped body has its key, facts and payload, whether it was signed before or after compression", () => {
  const large = JSON.stringify({ ...event, padding: randomBytes(100_000).toString("hex") });
  for (const text of [json, large]) {
    const body = gzipSync(text);
    for (const request of [sent(body), sent(body, text)]) {
      const delivery = stripe.verify(request);
      const [{ type, payload }] = delivery.events;
      assert.deepEqual([delivery.dedupKey, type, payload], ["stripe:id:evt_1", "invoice.paid", JSON.parse(text)]);
      assert.deepEqual(delivery.body, body);
    }
  }
  assert.deepEqual(verify(gzipSync(json), { ...svixHeaders(gzipSync(json)), ...GZIP }, secret), event);
});

test("a form and a batch are read from inside it too", () => {
  const form = stripe.verify(sent(gzipSync("id=7"), "id=7", { "content-type": "application/x-www-form-urlencoded" }));
  assert.deepEqual([form.dedupKey, form.payload], ["stripe:id:7", { id: "7" }]);
  const provider = { header: "x-signature", batch: "", id: "/id" };
  const body = gzipSync('[{"id":1},{"id":2}]');
  const headers = { ...GZIP, "x-signature": createHmac("sha256", secret).update(body).digest("hex") };
  const { events } = createVerifier({ provider, secret }).verify({ body, headers });
  assert.deepEqual(
    events.map((item) => `${Buffer.from(item.body)}`),
    ['{"id":1}', '{"id":2}'],
  );
});

test("the optional fields of its header change no key", () => {
  const plain = gzipSync("{}");
  const optional = Buffer.from("\x02\x00abname\x00comment\x00cc", "latin1");
  const named = Buffer.concat([plain.subarray(0, 10).with(3, 2 | 4 | 8 | 16), optional, plain.subarray(10)]);
  assert.equal(stripe.verify(sent(named)).dedupKey, stripe.verify(sent(plain)).dedupKey);
});

test("nothing can be added to a body that was signed before compression", () => {
  const body = gzipSync(json);
  const secondMember = gzipSync(json.replace("paid", "void"));
  for (const altered of [Buffer.concat([body, secondMember]), Buffer.concat([body, body.subarray(-8)]), secondMember]) {
    assert.throws(() => stripe.verify(sent(altered, json)), refusal("signature_mismatch"));
  }
});

test("signed fields in its header do not vouch for what it inflates to", () => {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac("sha256", secret).update(`${timestamp}t`).digest("hex");
  const forged = gzipSync('{"signature":{"token":"fresh"},"event-data":{"id":"forged"}}');
  const comment = Buffer.from(`&${new URLSearchParams({ timestamp, token: "t", signature })}&\0`);
  const body = Buffer.concat([forged.subarray(0, 10).with(3, 16), comment, forged.subarray(10)]);
  const { nonce, events } = createVerifier({ provider: "mailgun", secret }).verify({ body, headers: GZIP });
  assert.deepEqual([nonce, events[0].id], ["t", undefined]);
});

test("the body limit holds for what it inflates to", () => {
  const limited = createVerifier({ provider: "stripe", secret, maxBodyBytes: 1000 });
  const ofSize = (size) => sent(gzipSync(json.padEnd(size)));
  assert.equal(limited.verify(ofSize(1000)).dedupKey, "stripe:id:evt_1");
  assert.throws(() => limited.verify(ofSize(1001)), refusal("body_too_large"));
});

test("genuine bytes that do not inflate still verify, under their hash", () => {
  const body = gzipSync(json.padEnd(2000));
  const understated = Buffer.from(body).fill(1, body.length - 3, body.length - 2);
  for (const broken of [body.subarray(0, 20), body.with(body.length - 5, ~body.at(-5)), understated]) {
    const { dedupKey, payload } = stripe.verify(sent(broken));
    assert.deepEqual([dedupKey.split(":")[1], payload], ["sha256", undefined]);
  }
});

test("a refusal names compression where that may be its cause", () => {
  assert.throws(() => stripe.verify(sent(json, gzipSync(json))), refusal("signature_mismatch", /inflates it first/));
  const huge = json.padEnd(2 ** 20 + 1);
  assert.throws(() => stripe.verify(sent(gzipSync(huge), huge)), refusal("signature_mismatch", /over 1 MiB/));
  assert.equal(stripe.verify(sent(gzipSync(huge))).dedupKey, "stripe:id:evt_1");
});
