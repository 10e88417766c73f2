// Email providers as sources, for tests of sends to several people.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { sign } from "../../dist/index.js";
import { generateKeys } from "../../js/cli/keys.ts";
import { SOURCE } from "./harness.js";

const keys = generateKeys("ecdsa-p256");
const LOGIN = "shop:a-long-password";

export const MAIL_SOURCES = {
  sources: {
    main: SOURCE,
    grid: { provider: "sendgrid", secret: "GRID_KEY", shards: 2 },
    postmark: { provider: "postmark", secret: "LOGIN" },
  },
  secrets: { GRID_KEY: keys.publicKey, LOGIN },
};

let clock = Math.floor(Date.now() / 1000) - 86_400;

/** One recipient's event of a SendGrid send, a second after the last that was made. */
export function gridEvent(event, messageId, email, more = {}) {
  const sg_message_id = messageId && `${messageId}.recvd-${email.length}-1.0`;
  return { event, email, sg_event_id: randomUUID(), sg_message_id, timestamp: ++clock, ...more };
}

export async function sendGrid(gateway, events) {
  const { headers, body } = sign({ provider: "sendgrid", secret: keys.secret, body: JSON.stringify(events) });
  const answer = await gateway.fetch("/in/grid", { method: "POST", headers, body });
  assert.equal(answer.body.accepted, events.length);
}

export async function sendPostmark(gateway, event) {
  const headers = { authorization: `Basic ${btoa(LOGIN)}`, "content-type": "application/json" };
  const answer = await gateway.fetch("/in/postmark", { method: "POST", headers, body: JSON.stringify(event) });
  assert.equal(answer.body.accepted, 1);
}

/** Three people with an order each, of whom the second bounces. */
export function sendToThree(gateway) {
  const to = (name, order, ...events) =>
    events.map((event) =>
      gridEvent(event, "three", `${name}@example.com`, { order, category: "receipt", reason: "550 No such user" }),
    );
  return sendGrid(gateway, [
    ...to("ann", 3041, "processed", "delivered"),
    ...to("bo", 3042, "processed", "bounce"),
    ...to("cy", 3043, "processed", "delivered", "open"),
  ]);
}

/** Each is sent it and gets it, but for one, whose bounce comes in that one's turn. */
export function sendToMany(gateway, messageId, count, bouncer) {
  const each = (event) => Array.from({ length: count }, (_, n) => event(n, `${messageId}${n}@example.com`));
  return sendGrid(gateway, [
    ...each((_, to) => gridEvent("processed", messageId, to)),
    ...each((n, to) =>
      gridEvent(n === bouncer ? "bounce" : "delivered", messageId, to, { reason: "550 Mailbox closed" }),
    ),
  ]);
}
