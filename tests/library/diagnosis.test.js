import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import querystring from "node:querystring";
import { test } from "node:test";
import { createVerifier, sign } from "./package.js";
import { key, refusal, secret, seconds, stripeHeaders, svixHeaders } from "./support.js";

const stripe = createVerifier({ provider: "stripe", secret });
const event = { id: "evt_1", data: { name: "Zoë", lines: [1, 2] } };
const [compact, pretty] = [JSON.stringify(event), JSON.stringify(event, null, 2)];

const CASES = {
  "pretty JSON that was compacted": ["body_reformatted", compact, stripeHeaders(pretty)],
  "compact JSON that was re-spaced": ["body_reformatted", pretty, stripeHeaders(compact)],
  "changed escaping": ["body_reformatted", compact, stripeHeaders(compact.replace("ë", "\\u00eb"))],
  "UTF-8 read as Latin-1": ["body_reformatted", Buffer.from(compact).toString("latin1"), stripeHeaders(compact)],
  "JSON that was stringified twice": ["body_reformatted", JSON.stringify(compact), stripeHeaders(compact)],
  "a percent-encoded body": ["body_reformatted", encodeURIComponent(compact), stripeHeaders(compact)],
  "a form that was encoded again": ["body_reformatted", querystring.stringify({ a: "b *" }), stripeHeaders("a=b+%2A")],
  "a body that is still base64": ["body_base64", Buffer.from(compact).toString("base64"), stripeHeaders(compact)],
  "changed line ends": ["line_endings", `${compact}\n`, stripeHeaders(`${compact}\r\n`)],
  "a stripped byte-order mark": ["bom_stripped", compact, stripeHeaders(`\ufeff${compact}`)],
  "a secret that was decoded": ["secret_encoding", compact, stripeHeaders(compact, { signingKey: key })],
  "another provider's headers": ["wrong_provider", compact, svixHeaders(compact)],
  "a wrong clock": ["clock_skew", compact, stripeHeaders(compact, { time: seconds() - 1000 })],
  "a forgery": ["unknown", compact, stripeHeaders(compact, { signingKey: "another" })],
};

for (const [title, [cause, body, headers]] of Object.entries(CASES)) {
  test(`${title} is ${cause}, and stays refused`, () => {
    assert.deepEqual(
      stripe.diagnose({ body, headers }).map((found) => found.cause),
      [cause],
    );
    assert.throws(() => stripe.verify({ body, headers }), { status: 401 });
  });
}

test("a genuine request has nothing to diagnose", () => {
  assert.deepEqual(stripe.diagnose({ body: compact, headers: stripeHeaders(compact) }), []);
});

test("a proxy's URL is named in the refusal, diagnosed, and cured by `publicUrl`", () => {
  const signature = createHmac("sha1", "token").update("https://shop.example/sms?a=1BodyHi").digest("base64");
  const request = { body: "Body=Hi", headers: { "x-twilio-signature": signature }, url: "http://shop.example/sms?a=1" };
  const twilio = createVerifier({ provider: "twilio", secret: "token" });
  assert.throws(() => twilio.verify(request), refusal("signature_mismatch", /http:\/\/shop\.example\/sms.*publicUrl/));
  assert.equal(twilio.diagnose(request)[0].cause, "url_differs");
  const cured = createVerifier({ provider: "twilio", secret: "token", publicUrl: "https://shop.example" });
  assert.deepEqual(cured.verify({ ...request, url: "/sms?a=1" }).payload, { Body: "Hi" });
});

test("a signed URL verifies, under the same key, after each of Node's parsers has written it again", () => {
  const address = "https://shop.example/hook";
  const text = "O'Neill (ë) +1 a@b:c/d,e ~*!";
  const encoders = [
    (query) => new URL(`${address}?${query}`).search.slice(1),
    (query) => new URLSearchParams(query).toString(),
    (query) => querystring.stringify(querystring.parse(query)),
  ];
  const typed = `to=${encodeURI(text).replace("+", "%2B")}`;
  for (const provider of ["twilio", "hubspot", "square", { header: "x-sig", content: "{url}{body}" }]) {
    const verifier = createVerifier({ provider, secret });
    for (const signed of [typed, ...encoders.slice(1).map((encode) => encode(typed))]) {
      const sent = sign({ provider, secret, url: `${address}?${signed}`, body: "" });
      for (const encode of encoders) {
        const delivery = verifier.verify({ ...sent, url: `${address}?${encode(signed)}` });
        // HubSpot's own decoding accepts some spellings as they came, and those keep the keys they had.
        if (provider !== "hubspot") assert.equal(delivery.dedupKey, verifier.verify(sent).dedupKey);
      }
    }
  }
});

test("a refusal names a superseded header, and a body that was made a string", () => {
  const github = createVerifier({ provider: "github", secret });
  const old = sign({ provider: "github", secret, legacy: true, body: compact });
  assert.throws(() => github.verify(old), refusal("missing_header", /superseded.*`legacy`/));
  const stringified = { body: String(event), headers: stripeHeaders(compact) };
  assert.throws(() => stripe.verify(stringified), refusal("signature_mismatch", /\[object Object\]/));
});
