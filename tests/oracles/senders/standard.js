// Standard Webhooks, Svix, and the senders that use them.
import { sign } from "node:crypto";
import { verifyWebhook as verifyClerk } from "@clerk/backend/webhooks";
import { webhooks as polar } from "@polar-sh/sdk/2026-10";
import OpenAI from "openai";
import { validateWebhook as validateReplicate } from "replicate";
import { Resend } from "resend";
import { Webhook, WebhookAsymmetric, WebhookAsymmetricSigner } from "standardwebhooks";
import { Webhook as Svix } from "svix";
import { ed25519Key, textKey, whsecKey } from "../keys.js";
import { hmac, seconds, unlessThrown } from "./shapes.js";

export const ENDPOINT_ID = "ep_orders";

const content = (m) => `${m.id}.${m.time}.${m.body}`;
const sentAt = (m) => new Date(m.time * 1000);

const v1 = (prefix) => ({
  key: whsecKey,
  time: seconds,
  window: 300,
  signature: (m, key) => `v1,${hmac("sha256", key.bytes ?? key.secret, content(m), "base64")}`,
  headers: (m, signature) => ({
    [`${prefix}-id`]: m.id,
    [`${prefix}-timestamp`]: m.time,
    [`${prefix}-signature`]: signature,
  }),
  join: (first, second) => `${first} ${second}`,
});

export const keyPair = (random) => ed25519Key(random, "base64", ["whpk_", "whsk_"]);

const v1a = (prefix) => ({
  ...v1(prefix),
  variant: "v1a",
  key: keyPair,
  signature: (m, key) => `v1a,${sign(null, Buffer.from(content(m)), key.privateKey).toString("base64")}`,
});

const openaiClient = new OpenAI({ apiKey: "unused" });
const resendClient = new Resend("re_unused");

const openai = {
  ...v1("webhook"),
  provider: "openai",
  sdk: "openai",
  accepts: unlessThrown(({ body, headers }, key) => openaiClient.webhooks.verifySignature(body, headers, key.secret)),
  scenarios: {
    "a signature without its version": ({ message, signature, request }) => request(message, signature.slice(3)),
  },
};

const polarSender = {
  ...v1("webhook"),
  provider: "polar",
  sdk: "@polar-sh/sdk",
  accepts: unlessThrown(({ body, headers }, key) => polar.validateEvent(body, headers, key.secret)),
  scenarios: {
    "an event of a new type": ({ message, send }) => send({ ...message, body: '{"type":"new.type","data":{}}' }),
  },
};

const FACTS = "source=billing&type=invoice.paid";

// From the table of headers in docs/gateway.md.
const gateway = {
  ...v1("webhook"),
  provider: "hooksieve",
  signature: (m, key) =>
    `v1,${hmac("sha256", key.bytes, ["hooksieve", m.id, m.time, FACTS, m.body].join("\n"), "base64")}`,
  headers: (m, signature) => ({
    "webhook-id": m.id,
    "webhook-timestamp": m.time,
    "hooksieve-facts": FACTS,
    "hooksieve-facts-signature": signature,
  }),
};

export default [
  gateway,
  {
    ...v1("webhook"),
    provider: "standard-webhooks",
    sdk: "standardwebhooks",
    signature: (m, key) => new Webhook(key.secret).sign(m.id, sentAt(m), m.body),
    accepts: unlessThrown(({ body, headers }, key) =>
      new Webhook(key.secret).verify(body, headers, { jsonParse: false }),
    ),
    scenarios: {
      "a body that is not text": ({ message, random, send }) => send({ ...message, body: random.bytes(300) }),
    },
  },
  {
    ...v1("webhook"),
    provider: "standard-webhooks",
    variant: "v2a",
    options: { endpointId: ENDPOINT_ID },
    key: keyPair,
    sdk: "standardwebhooks",
    signature: (m, key) => new WebhookAsymmetricSigner(key.signing).sign(ENDPOINT_ID, m.id, sentAt(m), m.body),
    accepts: unlessThrown(({ body, headers }, key) =>
      new WebhookAsymmetric(ENDPOINT_ID, [key.secret]).verify(body, headers),
    ),
    scenarios: {
      "signed for another endpoint": ({ message: m, key, request }) =>
        request(m, new WebhookAsymmetricSigner(key.signing).sign("ep_other", m.id, sentAt(m), m.body)),
    },
  },
  { ...v1a("webhook"), provider: "standard-webhooks" },
  {
    ...v1("svix"),
    provider: "svix",
    sdk: "svix",
    signature: (m, key) => new Svix(key.secret).sign(m.id, sentAt(m), m.body),
    accepts: unlessThrown(({ body, headers }, key) => new Svix(key.secret).verify(body, headers)),
    scenarios: {
      "white-labelled headers": ({ message, signature, request }) => ({
        ...request(message, signature),
        headers: v1("webhook").headers(message, signature),
      }),
    },
  },
  { ...v1a("svix"), provider: "svix" },
  { ...v1("svix"), provider: "rasket" },
  {
    ...v1("svix"),
    provider: "resend",
    sdk: "resend",
    accepts: unlessThrown(({ body, headers }, key) =>
      resendClient.webhooks.verify({
        payload: body,
        headers: { id: headers["svix-id"], timestamp: headers["svix-timestamp"], signature: headers["svix-signature"] },
        webhookSecret: key.secret,
      }),
    ),
  },
  {
    ...v1("svix"),
    provider: "clerk",
    sdk: "@clerk/backend",
    accepts: unlessThrown(({ url, body, headers }, key) =>
      verifyClerk(new Request(url, { method: "POST", body, headers }), { signingSecret: key.secret }),
    ),
  },
  openai,
  { ...openai, variant: "text secret", key: textKey },
  polarSender,
  { ...polarSender, variant: "text key", key: (random) => ({ ...whsecKey(random), bytes: undefined }) },
  { ...polarSender, variant: "older secret", key: (random) => textKey(random, "polar_whs_") },
  {
    ...v1("webhook"),
    provider: "supabase",
    key: (random) => whsecKey(random, "v1,whsec_"),
    join: (first, second) => `${first}, ${second}`,
  },
  {
    ...v1("webhook"),
    provider: "replicate",
    sdk: "replicate",
    accepts: ({ body, headers }, key) => validateReplicate({ body, headers }, key.secret),
  },
  { ...v1("webhook"), provider: "brex", key: (random) => whsecKey(random, "") },
  { ...v1("webhook"), provider: "gitlab" },
  {
    provider: "gitlab",
    variant: "plain token",
    signature: (_, key) => key.secret,
    headers: (m, token) => ({ "x-gitlab-token": token, "idempotency-key": m.id }),
  },
];
