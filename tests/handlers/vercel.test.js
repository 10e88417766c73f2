// Vercel's `(request, response)` functions, whose body has been read before they are called.
import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { describe, it } from "node:test";
import { webhookHandler } from "../../dist/node.js";
import { listen, outcome, secret, signed } from "./support.js";

/** Leaves a request as @vercel/node does: drained, with a copy for later listeners and a `body` that parses when read. */
async function asOnVercel(request) {
  const bytes = await buffer(request);
  const copy = new PassThrough().end(bytes);
  const { on } = request;
  request.read = (size) => copy.read(size);
  request.on = (name, listener) =>
    /^(data|end)$/.test(name) ? copy.on(name, listener) : on.call(request, name, listener);
  Object.defineProperty(request, "body", { get: () => JSON.parse(bytes) });
}

async function deliver(t, init, { before = () => {}, ...options } = {}) {
  const [bodies, errors] = [[], []];
  const settings = { provider: "stripe", secret, onError: ({ message }) => errors.push(message), ...options };
  const endpoint = webhookHandler(settings, ({ body }) => bodies.push(Buffer.from(body)));
  const { port, close } = await listen(async (request, response) => {
    await asOnVercel(request);
    await before(request);
    await endpoint(request, response).catch(() => response.destroy());
  });
  t.after(close);
  return { answer: await outcome(fetch(`http://127.0.0.1:${port}`, init)), bodies, errors };
}

describe("a Vercel function", { timeout: 60_000 }, () => {
  const genuine = {
    JSON: '{ "name": "Zoë" }',
    "a body on which the getter throws": new Uint8Array([0, 255, 254]),
    "an empty body": "",
    "a large body": JSON.stringify({ text: "x".repeat(1 << 20) }),
  };
  for (const [name, body] of Object.entries(genuine)) {
    it(`verifies ${name}`, async (t) => {
      const { answer, bodies } = await deliver(t, signed("stripe", body));
      assert.equal(answer.status, 200);
      assert.ok(Buffer.concat(bodies).equals(Buffer.from(body)));
    });
  }

  it("verifies after other code has read `body`", async (t) => {
    const { answer } = await deliver(t, signed("stripe", {}), { before: (request) => request.body });
    assert.equal(answer.status, 200);
  });

  it("refuses a changed body, and one over the limit", async (t) => {
    assert.equal((await deliver(t, { ...signed("stripe", {}), body: "{" })).answer.code, "signature_mismatch");
    assert.equal(
      (await deliver(t, signed("stripe", "x".repeat(91)), { maxBodyBytes: 90 })).answer.code,
      "body_too_large",
    );
  });

  it("names the fix, without waiting, when the copy has been read too", async (t) => {
    const before = (request) => new Promise((resolve) => request.on("data", () => {}).on("end", resolve));
    for (const body of ["{}", "{"]) {
      const { answer, errors } = await deliver(t, signed("stripe", body), { before, bodyTimeout: 3600 });
      assert.deepEqual(answer, { status: 500, code: "body_not_raw" });
      assert.match(errors[0], /Vercel/);
    }
  });
});
