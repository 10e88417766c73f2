// One contract, kept by every framework over a real connection.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { memoryStore } from "../../dist/memory.js";
import { servers } from "./servers.js";
import { outcome, PATH, rawPost, secret, signed } from "./support.js";

const ACCEPTED = { status: 200, accepted: 1, duplicates: 0 };
const DUPLICATE = { status: 200, accepted: 0, duplicates: 1 };
const FORM = { "content-type": "application/x-www-form-urlencoded" };
const paid = { id: "evt_1", type: "invoice.paid" };

for (const [name, framework] of Object.entries(servers)) {
  async function start(t, options = {}, handler = () => {}, setUp = {}) {
    const [events, errors] = [[], []];
    const server = await framework.start(
      { provider: "stripe", secret, store: memoryStore(), onError: (error) => errors.push(error), ...options },
      (event, context) => (events.push(event), handler(event, context)),
      setUp,
    );
    t.after(server.close);
    const origin = `http://127.0.0.1:${server.port}`;
    const send = (init, path = PATH) => fetch(origin + path, init);
    return { events, errors, origin, port: server.port, send, post: (...args) => outcome(send(...args)) };
  }

  describe(name, { timeout: 120_000 }, () => {
    it("handles a genuine delivery once", async (t) => {
      const { post, events } = await start(t);
      assert.deepEqual(await post(signed("stripe", paid)), ACCEPTED);
      assert.deepEqual(await post(signed("stripe", paid)), DUPLICATE);
      assert.deepEqual(
        events.map(({ payload }) => payload),
        [paid],
      );
    });

    it("hands over the exact bytes, whatever they are and whatever their type", async (t) => {
      const { post, events } = await start(t);
      const text = (value) => new TextEncoder().encode(value);
      const bodies = [
        text('\uFEFF{\r\n "é": 1\r\n}\n'),
        new Uint8Array([0, 255, 254]),
        text(""),
        text("a=1"),
        new Uint8Array(3 << 20),
      ];
      const types = [
        "application/json",
        "application/octet-stream",
        "application/json",
        FORM["content-type"],
        undefined,
      ];
      for (const [index, body] of bodies.entries()) {
        const request = signed("stripe", body);
        if (types[index]) request.headers["content-type"] = types[index];
        else delete request.headers["content-type"];
        assert.deepEqual(await post(request), ACCEPTED);
        assert.ok(Buffer.from(events[index].body).equals(body));
      }
    });

    it("reads a body that comes in chunks", async (t) => {
      const { post } = await start(t);
      const request = signed("stripe", paid);
      const body = ReadableStream.from([...request.body].map((character) => Buffer.from(character)));
      assert.deepEqual(await post({ ...request, body, duplex: "half" }), ACCEPTED);
    });

    it("refuses forged, stale and unsigned requests without running the handler", async (t) => {
      const { post, events, errors } = await start(t);
      assert.deepEqual(await post({ ...signed("stripe", paid), body: "{}" }), {
        status: 401,
        code: "signature_mismatch",
      });
      assert.deepEqual(await post(signed("stripe", paid, { now: 1e12 })), { status: 401, code: "timestamp_too_old" });
      for (const request of [{ method: "POST", body: "{}" }, { method: "GET" }]) {
        const { status, code } = await post(request);
        assert.ok(status === 400 || status === 401);
        assert.equal(code, "missing_header");
      }
      assert.deepEqual([events, errors], [[], []]);
    });

    it("answers 500 when the handler throws, tells only the developer why, and takes the retry", async (t) => {
      const error = new Error("password authentication failed");
      const { send, post, events, errors } = await start(t, {}, () => events.length > 1 || Promise.reject(error));
      const response = await send(signed("stripe", paid));
      assert.equal(response.status, 500);
      assert.doesNotMatch(await response.text(), /password/);
      assert.deepEqual(errors, [error]);
      assert.deepEqual(await post(signed("stripe", paid)), ACCEPTED);
    });

    it("tells a copy that arrives in mid-work to come back", async (t) => {
      const [started, gate] = [Promise.withResolvers(), Promise.withResolvers()];
      const { send, post } = await start(t, {}, () => (started.resolve(), gate.promise));
      const first = post(signed("stripe", paid));
      await Promise.race([started.promise, first]);
      const copy = await send(signed("stripe", paid));
      assert.equal(copy.headers.get("retry-after"), "5");
      assert.deepEqual(await outcome(copy), { status: 503, code: "in_progress" });
      gate.resolve();
      assert.deepEqual(await first, ACCEPTED);
    });

    it("sends the response that the handler returns", async (t) => {
      const replies = [
        new Response("<Response/>", { headers: { "content-type": "text/xml" } }),
        new Response(null, { status: 204 }),
        Response.json({ type: 4 }),
      ];
      const { send } = await start(t, { store: undefined }, () => replies.shift());
      const answers = [];
      while (replies.length > 0) {
        const response = await send(signed("stripe", paid));
        answers.push([response.status, response.headers.get("content-type")?.split(";")[0], await response.text()]);
      }
      assert.deepEqual(answers, [
        [200, "text/xml", "<Response/>"],
        [204, undefined, ""],
        [200, "application/json", '{"type":4}'],
      ]);
    });

    it("answers handshakes that come as POST, GET and HEAD", async (t) => {
      const slack = await start(t, { provider: "slack" });
      assert.match(
        await (await slack.send(signed("slack", { type: "url_verification", challenge: "c-1" }))).text(),
        /c-1/,
      );

      const meta = await start(t, { provider: "meta", verifyToken: () => "open sesame" });
      const challenge = (token) =>
        meta.send({}, `${PATH}?hub.mode=subscribe&hub.challenge=42&hub.verify_token=${token}`);
      assert.equal(await (await challenge("open%20sesame")).text(), "42");
      assert.equal((await challenge("guess")).status, 401);

      const mandrill = await start(t, { provider: "mandrill" });
      assert.equal((await mandrill.send({ method: "HEAD" })).status, 200);
      assert.deepEqual([slack.events, meta.events, mandrill.events], [[], [], []]);
    });

    it("checks a signed URL as it was called, or as `publicUrl` says", async (t) => {
      const path = `${PATH}?order=1%202`;
      const message = (origin) => signed("twilio", "MessageSid=SM1&Body=Hi", { url: origin + path, headers: FORM });
      const direct = await start(t, { provider: "twilio" });
      assert.equal(await (await direct.send(message(direct.origin), path)).text(), "<Response/>");
      assert.equal((await direct.post(message("https://shop.example"), path)).status, 401);
      const proxied = await start(t, { provider: "twilio", publicUrl: "https://shop.example" });
      assert.equal((await proxied.send(message("https://shop.example"), path)).status, 200);
      assert.deepEqual([direct.events.length, proxied.events.length], [1, 1]);
    });

    it("challenges for Basic credentials", async (t) => {
      const { send, post } = await start(t, { provider: "postmark", secret: "user:password" });
      const refused = await send({ method: "POST", body: "{}" });
      assert.equal(refused.status, 401);
      assert.match(refused.headers.get("www-authenticate"), /^Basic/);
      assert.deepEqual(
        await post({ method: "POST", body: "{}", headers: { authorization: `Basic ${btoa("user:password")}` } }),
        ACCEPTED,
      );
    });

    it("gives each tenant its own secret and keys", async (t) => {
      const secrets = { acme: "whsec_acme_secret", globex: "whsec_globex_secret" };
      const { tenantOf } = framework;
      const { post } = await start(t, { secret: async (...args) => secrets[tenantOf(...args)], namespace: tenantOf });
      const from = (tenant) => signed("stripe", paid, { secret: secrets[tenant] });
      assert.deepEqual(await post(from("acme"), "/hooks/acme"), ACCEPTED);
      assert.deepEqual(await post(from("globex"), "/hooks/globex"), ACCEPTED);
      assert.deepEqual(await post(from("globex"), "/hooks/globex"), DUPLICATE);
      assert.equal((await post(from("acme"), "/hooks/globex")).status, 401);
      assert.deepEqual(await post(from("acme"), "/hooks/initech"), { status: 500, code: "invalid_secret" });
    });

    it("names this framework's fix when a parser read the body first", async (t) => {
      const { post, errors } = await start(t, {}, undefined, { parsed: true });
      assert.deepEqual(await post(signed("stripe", paid)), { status: 500, code: "body_not_raw" });
      assert.match(errors[0].message, framework.fix);
    });

    it("takes a body at the limit and refuses one byte more", async (t) => {
      const { post } = await start(t, { maxBodyBytes: 100 });
      assert.deepEqual(await post(signed("stripe", "x".repeat(100))), ACCEPTED);
      assert.deepEqual(await post(signed("stripe", "x".repeat(101))), { status: 413, code: "body_too_large" });
    });

    it("refuses a declared length over the limit before any of the body", async (t) => {
      const { socket, status } = rawPost((await start(t)).port, "content-length: 9000000000");
      assert.equal(await status, 413);
      socket.destroy();
    });

    it("refuses an endless body and hangs up", async (t) => {
      const { socket, status, closed } = rawPost(
        (await start(t, { maxBodyBytes: 10_000 })).port,
        "transfer-encoding: chunked",
      );
      for (let sent = 0; !socket.destroyed && sent < 3000; sent++) {
        socket.write(`1000\r\n${"x".repeat(0x1000)}\r\n`);
        await sleep(10);
      }
      assert.equal(await status, 413);
      assert.ok(socket.destroyed);
      await closed;
    });

    it("refuses a body that stalls", async (t) => {
      const { socket, status } = rawPost((await start(t, { bodyTimeout: 0.1 })).port, "content-length: 100");
      socket.write("{");
      assert.equal(await status, 408);
      socket.destroy();
    });

    it("carries on after a sender hangs up in mid-body", async (t) => {
      const refused = Promise.withResolvers();
      const reached = Promise.withResolvers();
      const options = { onRefusal: refused.resolve, secret: () => (reached.resolve(), secret) };
      const { port, post, errors } = await start(t, options);
      const { socket, status } = rawPost(port, "content-length: 100");
      socket.write("{");
      await Promise.race([reached.promise, status]);
      socket.destroy();
      assert.equal((await refused.promise).code, "malformed_body");
      assert.deepEqual(await post(signed("stripe", paid)), ACCEPTED);
      assert.deepEqual(errors, []);
    });
  });
}
