// Bodies that a parser has read, but whose bytes are still to be had.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import express from "express";
import express4 from "express4";
import Fastify from "fastify";
import { webhookPlugin } from "../../dist/fastify.js";
import { verify } from "../../dist/index.js";
import { webhookHandler } from "../../dist/node.js";
import { listen, outcome, secret, signed } from "./support.js";

const options = { provider: "stripe", secret, onError() {} };
const pretty = JSON.stringify({ id: "evt_1", name: "Zoë" }, null, 2);

async function through(t, app, parser, body = pretty) {
  const { port, close } = await listen(app.use(parser).use(webhookHandler(options, () => {})));
  t.after(close);
  return outcome(fetch(`http://127.0.0.1:${port}`, signed("stripe", body)));
}

const parsers = {
  "express.raw": express.raw({ type: "*/*" }),
  "express.text": express.text({ type: "*/*" }),
  "a parser that keeps rawBody": express.json({ verify: (request, _response, bytes) => (request.rawBody = bytes) }),
};
for (const [name, parser] of Object.entries(parsers)) {
  it(`verifies after ${name}`, async (t) => assert.equal((await through(t, express(), parser)).accepted, 1));
}

const advice = {
  async "the adapter's error"(t) {
    let message;
    const endpoint = webhookHandler({ ...options, onError: (error) => ({ message } = error) }, () => {});
    const { port, close } = await listen(express().use(express.json(), endpoint));
    t.after(close);
    await outcome(fetch(`http://127.0.0.1:${port}`, signed("stripe", pretty)));
    return message;
  },
  "the verifier's error": () => Promise.try(verify, {}, {}, secret).catch(({ message }) => message),
  "the docs": () => readFileSync(new URL("../../docs/handlers.md", import.meta.url), "utf8"),
};
for (const [name, read] of Object.entries(advice)) {
  it(`takes a body of the default limit after the parser advised by ${name}`, async (t) => {
    const [, settings] = /express\.raw\((.*?)\)/.exec(await read(t));
    for (const framework of [express, express4]) {
      const parser = framework.raw(JSON.parse(settings.replace(/(\w+):/g, '"$1":')));
      assert.equal((await through(t, framework(), parser, "x".repeat(25 << 20))).accepted, 1);
    }
  });
}

it("verifies after an Express 4 parser that set `body` and read nothing", async (t) => {
  assert.equal((await through(t, express4(), express4.urlencoded({ extended: false }))).accepted, 1);
});

it("blames the set-up, not the sender, when a text parser changed the bytes", async (t) => {
  const answer = await through(t, express(), parsers["express.text"], `\uFEFF${pretty}`);
  assert.deepEqual(answer, { status: 500, code: "body_not_raw" });
});

it("leaves Fastify's parsing on for other routes, and works under `inject`", async () => {
  const app = Fastify()
    .register(
      webhookPlugin(options, () => {}),
      { prefix: "/hooks" },
    )
    .post("/echo", async ({ body }) => body.name);
  const request = signed("stripe", pretty);
  assert.equal((await app.inject({ ...request, url: "/hooks" })).json().accepted, 1);
  assert.equal((await app.inject({ ...request, url: "/echo" })).body, "Zoë");
});
