// Senders that sign something put together from the request, under a shared secret.
import { createHash } from "node:crypto";
import querystring from "node:querystring";
import { hmac, milliseconds, seconds, unlessThrown } from "../../oracles/senders/shapes.js";

const UPPER_CASE = "A hex signature in upper case";
const NO_TIME_CHECK = "A time outside the tolerance";
const RESPELT_TIME = "A time respelt with a leading zero";

const fields = (form) => Object.fromEntries(new URLSearchParams(form));
const changed = (genuine, change) => (round) => ({
  ...round.request(round.message, round.signature),
  ...change(round.request(round.message, round.signature)),
  genuine,
});

const dataId = (m) => JSON.parse(m.body).data?.id;

const mercadoPago = {
  provider: "mercado-pago",
  time: seconds,
  url: (m) => (dataId(m) ? `${m.url}${m.url.includes("?") ? "&" : "?"}data.id=${dataId(m)}` : m.url),
  signature(m, key) {
    const parts = Object.entries({ id: m.signedId ?? dataId(m), "request-id": m.id, ts: m.time });
    return hmac("sha256", key.secret, parts.map(([name, value]) => (value ? `${name}:${value};` : "")).join(""));
  },
  headers: (m, signature) => ({ "x-signature": `ts=${m.time},v1=${signature}`, "x-request-id": m.id }),
  scenarios: {
    "another body": changed(true, ({ body }) => ({ body: body.replace("updated", "created") })),
    "another id in the body": changed(false, ({ body }) => ({ body: body.replace(/(?<="id": ?")/, "1") })),
    "no ids": async ({ message, send }) => ({ ...(await send({ ...message, id: "", body: "{}" })), genuine: true }),
    "a time in milliseconds": async ({ message, send }) => ({
      ...(await send({ ...message, time: `${message.ms}` })),
      genuine: true,
    }),
    "an id in upper case": async ({ message, send }) => ({
      ...(await send({ ...message, body: '{"data":{"id":"ORD1"}}' })),
      genuine: true,
    }),
    "an id signed in lower case": async ({ message, send }) => ({
      ...(await send({ ...message, body: '{"data":{"id":"ORD1"}}', signedId: "ord1" })),
      genuine: true,
    }),
  },
  sdk: "mercadopago",
  async withSdk(load) {
    const { WebhookSignatureValidator } = await load("mercadopago");
    const validate = ({ url, headers }, { secret }) =>
      WebhookSignatureValidator.validate({
        xSignature: headers["x-signature"],
        xRequestId: headers["x-request-id"],
        dataId: new URL(url).searchParams.get("data.id"),
        secret,
      });
    return { accepts: unlessThrown(validate) };
  },
  differences: [
    UPPER_CASE,
    NO_TIME_CHECK,
    {
      accepted: false,
      what: "A body whose `data.id` is not the signed one",
      reason: "The SDK never sees the body.",
      scenarios: ["another id in the body"],
    },
    {
      accepted: true,
      what: "An id that is signed in lower case",
      reason: "Mercado Pago's documentation signs it so, and its SDK leaves that to the caller.",
      scenarios: ["an id signed in lower case"],
    },
  ],
};

const target = (url) => url.replace(/^https?:\/\/[^/]+/, "");

const contentful = {
  provider: "contentful",
  key(random) {
    const secret = random.word(64);
    return { secret, signing: secret };
  },
  time: milliseconds,
  signature(m, key) {
    const [path, query] = target(m.url).split("?");
    const all = { ...m.sampleHeaders, "x-contentful-timestamp": m.time };
    const signed = all["x-contentful-signed-headers"].split(",").map((name) => `${name}:${all[name]}`);
    const escaped = encodeURI(query ? `${path}?${encodeURIComponent(query)}` : path);
    return hmac("sha256", key.secret, ["POST", escaped, signed.join(";"), m.body].join("\n"));
  },
  headers: (m, signature) => ({ "x-contentful-signature": signature, "x-contentful-timestamp": m.time }),
  scenarios: {
    "another topic": changed(false, ({ headers }) => ({ headers: { ...headers, "x-contentful-topic": "other" } })),
    "escapes in the URL": async ({ message, send }) => ({
      ...(await send({ ...message, url: "https://example.com/a%20b/@c;d,[e]?f=g%2Fh&i=it's+(j)" })),
      genuine: true,
    }),
  },
  sdk: "@contentful/node-apps-toolkit",
  async withSdk(load) {
    const { verifyRequest } = await load("@contentful/node-apps-toolkit");
    // The SDK's limit is exclusive.
    const accepts = ({ url, headers, body }, key) =>
      verifyRequest(key.secret, { method: "POST", path: target(url), headers, body }, 301);
    return { accepts };
  },
  differences: [UPPER_CASE, RESPELT_TIME, "A time too far ahead"],
};

const btPayload = (m) => `${Buffer.from(m.body).toString("base64")}\n`;
const btPair = (payload, key) => `public|${hmac("sha1", createHash("sha1").update(key.secret).digest(), payload)}`;
const btForm = (change) => (sent) => ({ body: `${new URLSearchParams({ ...fields(sent.body), ...change(sent) })}` });

const braintree = {
  provider: "braintree",
  options: { publicKey: "public" },
  signature: (m, key) => btPair(btPayload(m), key),
  headers: () => ({ "content-type": "application/x-www-form-urlencoded" }),
  body: (m, signature) => `${new URLSearchParams({ bt_signature: signature, bt_payload: btPayload(m) })}`,
  accepts: ({ body }, key) => fields(body).bt_signature === btPair(fields(body).bt_payload, key),
  scenarios: {
    "another body": ({ message, signature, request }) => ({
      ...request({ ...message, body: message.body.replace("10.42", "10.43") }, signature),
      genuine: false,
    }),
    "the last line end lost": changed(
      true,
      btForm(({ body }) => ({ bt_payload: fields(body).bt_payload.trimEnd() })),
    ),
    "another key's pair first": changed(
      true,
      btForm(({ body }) => ({ bt_signature: `other|${"0".repeat(40)}&${fields(body).bt_signature}` })),
    ),
  },
  sdk: "braintree",
  async withSdk(load) {
    const { BraintreeGateway, Environment } = (await load("braintree")).default;
    const gateway = (privateKey) =>
      new BraintreeGateway({ environment: Environment.Sandbox, merchantId: "shop", publicKey: "public", privateKey });
    return {
      signature: (m, key) => gateway(key.secret).webhookTesting.sampleSignature(btPayload(m)),
      accepts: unlessThrown(({ body }, key) =>
        gateway(key.secret).webhookNotification.parse(fields(body).bt_signature, fields(body).bt_payload),
      ),
    };
  },
  differences: [UPPER_CASE],
};

const signEvent = (time, type, key) => hmac("sha256", key.secret, time + type);

async function callback({ body, headers }) {
  return JSON.parse((await new Response(body, { headers }).formData()).get("json"));
}

const dropboxSign = {
  provider: "dropbox-sign",
  time: seconds,
  signature: (m, key) => signEvent(m.time, JSON.parse(m.body).event.event_type, key),
  headers: () => ({ "content-type": "multipart/form-data; boundary=----cut" }),
  body(m, signature) {
    const whole = JSON.parse(m.body);
    Object.assign(whole.event, { event_time: m.time, event_hash: signature });
    return `------cut\r\nContent-Disposition: form-data; name="json"\r\n\r\n${JSON.stringify(whole)}\r\n------cut--\r\n`;
  },
  async accepts(request, key) {
    const { event } = await callback(request);
    return event.event_hash === signEvent(event.event_time, event.event_type, key);
  },
  sdk: "@dropbox/sign",
  async withSdk(load) {
    const { EventCallbackHelper, EventCallbackRequest } = (await load("@dropbox/sign")).default;
    const accepts = async (request, key) =>
      EventCallbackHelper.isValid(key.secret, EventCallbackRequest.init(await callback(request)));
    return { accepts };
  },
  differences: [UPPER_CASE, NO_TIME_CHECK],
};

function inOrder(form, between) {
  const pairs = [...new URLSearchParams(form)].map((pair) => pair.join("\0"));
  return pairs.sort().map((pair) => pair.replace("\0", between));
}

const sentAs = (changes, method) => async (round) => ({
  ...(await round.send({ ...round.message, ...changes(round.message) })),
  method,
  genuine: true,
});

const plivo = {
  provider: "plivo",
  signature(m, key) {
    const [address, query] = m.url.split("?");
    const parts = [inOrder(query, "=").join("&"), inOrder(m.body, "").join("")].filter(Boolean);
    return hmac("sha256", key.secret, `${address}${parts.length ? "?" : ""}${parts.join(".")}.${m.id}`, "base64");
  },
  headers: (m, signature) => ({ "x-plivo-signature-v3": signature, "x-plivo-signature-v3-nonce": m.id }),
  join: (first, second) => `${first},${second}`,
  scenarios: {
    "a GET": sentAs((m) => ({ url: `https://example.com/answer?z=1&${m.body}`, body: "" }), "GET"),
    "nothing but a URL": sentAs(() => ({ url: "https://example.com/answer", body: "" })),
    "a field that is repeated": sentAs((m) => ({ body: `${m.body}&A=2&A=1&A=2&Text=caf%C3%A9+au+lait` })),
  },
  sdk: "plivo",
  async withSdk(load) {
    const { validateV3Signature } = await load("plivo/dist/utils/v3Security.js");
    const accepts = ({ method = "POST", url, headers, body }, key) => {
      const [nonce, signature] = [headers["x-plivo-signature-v3-nonce"], headers["x-plivo-signature-v3"]];
      return validateV3Signature(method, url, nonce, key.secret, signature, querystring.parse(body));
    };
    return { accepts };
  },
};

const hygraph = {
  provider: "hygraph",
  time: milliseconds,
  signature({ body, environment = "master", time }, key) {
    const signed = `{"Body":${JSON.stringify(body)},"EnvironmentName":"${environment}","TimeStamp":${time}}`;
    return hmac("sha256", key.secret, signed, "base64");
  },
  headers: ({ environment = "master", time }, signature) => ({
    "gcms-signature": `sign=${signature}, env=${environment}, t=${time}`,
  }),
  scenarios: {
    "signed for another environment": sentAs(() => ({ environment: "staging" })),
    "moved to another environment": ({ message, signature, request }) => ({
      ...request({ ...message, environment: "staging" }, signature),
      genuine: false,
    }),
  },
  sdk: "@hygraph/utils",
  async withSdk(load) {
    const { verifyWebhookSignature } = await load("@hygraph/utils");
    const accepts = ({ headers, body }, { secret }) =>
      verifyWebhookSignature({ rawPayload: body, signature: headers["gcms-signature"], secret });
    return { accepts };
  },
  differences: [NO_TIME_CHECK, RESPELT_TIME],
};

export default [mercadoPago, contentful, braintree, dropboxSign, plivo, hygraph];
