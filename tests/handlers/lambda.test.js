import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { webhookHandler } from "../../dist/lambda.js";
import { secret, signed } from "./support.js";

const domainName = "abc123.execute-api.eu-west-1.amazonaws.com";
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

// Events as API Gateway documents them, for a call to /prod/hooks.
const formats = {
  "1.0": ({ method, headers = {}, body = null }, query = "") => {
    const parameters = Object.fromEntries(new URLSearchParams(query));
    const asSent = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toUpperCase(), value]));
    return {
      httpMethod: method,
      path: "/hooks",
      headers: asSent,
      multiValueHeaders: mapValues(asSent, (value) => [value]),
      queryStringParameters: query ? parameters : null,
      multiValueQueryStringParameters: query ? mapValues(parameters, (value) => [value]) : null,
      requestContext: { domainName, path: "/prod/hooks", stage: "prod" },
      body,
      isBase64Encoded: false,
    };
  },
  "2.0": ({ method, headers = {}, body }, query = "") => ({
    version: "2.0",
    rawPath: "/prod/hooks",
    rawQueryString: query,
    headers,
    requestContext: { domainName, http: { method } },
    body,
    isBase64Encoded: false,
  }),
};

for (const [version, toEvent] of Object.entries(formats)) {
  describe(`payload format ${version}`, () => {
    const stripe = { provider: "stripe", secret, onError() {} };
    const code = ({ statusCode, body }) => [statusCode, JSON.parse(body).error?.code];
    const base64 = (event) => ({ ...event, body: Buffer.from(event.body).toString("base64"), isBase64Encoded: true });

    it("verifies text and base64 bodies, and refuses a changed one", async () => {
      const bodies = [];
      const handler = webhookHandler(stripe, ({ body }) => bodies.push(Buffer.from(body)));
      const [text, binary] = ['{ "name": "Zoë" }', Buffer.from([0, 255, 254])];
      assert.equal((await handler(toEvent(signed("stripe", text)))).statusCode, 200);
      assert.equal((await handler(base64(toEvent(signed("stripe", binary))))).statusCode, 200);
      assert.deepEqual(code(await handler({ ...toEvent(signed("stripe", text)), body: "{}" })), [
        401,
        "signature_mismatch",
      ]);
      assert.deepEqual(bodies, [Buffer.from(text), binary]);
    });

    it("applies the size limit to the decoded bytes", async () => {
      const handler = webhookHandler({ ...stripe, maxBodyBytes: 90 }, () => {});
      assert.equal((await handler(base64(toEvent(signed("stripe", "x".repeat(90)))))).statusCode, 200);
      assert.deepEqual(code(await handler(base64(toEvent(signed("stripe", "x".repeat(91)))))), [413, "body_too_large"]);
    });

    it("rebuilds a signed URL with its stage and query", async () => {
      const request = signed("square", { event_id: "e1" }, { url: `https://${domainName}/prod/hooks?shop=a%20b` });
      const handler = webhookHandler({ provider: "square", secret }, () => {});
      assert.equal((await handler(toEvent(request, "shop=a%20b"))).statusCode, 200);
    });

    it("answers a GET handshake", async () => {
      const handler = webhookHandler({ provider: "meta", secret, verifyToken: "a&b" }, assert.fail);
      const result = await handler(
        toEvent({ method: "GET" }, "hub.mode=subscribe&hub.challenge=42&hub.verify_token=a%26b"),
      );
      assert.deepEqual([result.statusCode, result.body], [200, "42"]);
    });

    it("returns a binary response as base64", async () => {
      const handler = webhookHandler(stripe, () => new Response(new Uint8Array([255, 0])));
      const { body, isBase64Encoded } = await handler(toEvent(signed("stripe", {})));
      assert.deepEqual([body, isBase64Encoded], ["/wA=", true]);
    });

    it("names the fix for a parsed body, and for an event that is no request", async () => {
      const errors = [];
      const handler = webhookHandler({ ...stripe, onError: ({ message }) => errors.push(message) }, assert.fail);
      assert.deepEqual(code(await handler({ ...toEvent(signed("stripe", {})), body: {} })), [500, "body_not_raw"]);
      assert.deepEqual(code(await handler({ id: "evt_1" })), [500, "invalid_config"]);
      assert.match(errors[0], /middy/);
      assert.match(errors[1], /proxy integration/);
    });
  });
}

it("verifies a signed URL whose API mapping format 2.0 leaves out, given `publicUrl`", async () => {
  const url = `https://${domainName}/mapping/prod/hooks`;
  const event = formats["2.0"](signed("square", { event_id: "e1" }, { url }));
  const status = async (options) =>
    (await webhookHandler({ provider: "square", secret, ...options }, () => {})(event)).statusCode;
  assert.deepEqual([await status({}), await status({ publicUrl: url })], [401, 200]);
});

describe("a load balancer", () => {
  const { method, headers, body } = signed(
    "square",
    { event_id: "e1" },
    { url: "https://shop.example/hooks?shop=a%20b" },
  );
  const common = { requestContext: { elb: { targetGroupArn: "arn" } }, httpMethod: method, path: "/hooks", body };
  const [sent, query] = [{ ...headers, host: "shop.example" }, { shop: "a%20b" }];
  const handler = webhookHandler({ provider: "square", secret }, () => Response.json({}));

  it("does not have its query encoded twice", async () => {
    const result = await handler({ ...common, headers: sent, queryStringParameters: query });
    assert.deepEqual(
      [result.statusCode, result.headers, result.multiValueHeaders],
      [200, { "content-type": "application/json" }, undefined],
    );
  });

  it("is read and answered with multi-value headers when it sends them", async () => {
    const lists = (object) => mapValues(object, (value) => [value]);
    const result = await handler({
      ...common,
      multiValueHeaders: lists(sent),
      multiValueQueryStringParameters: lists(query),
    });
    assert.deepEqual([result.statusCode, result.multiValueHeaders], [200, { "content-type": ["application/json"] }]);
  });
});
