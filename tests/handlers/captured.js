// Genuine requests of the senders that sign a token, and what their captor can make of them. Only node:crypto signs.
import { createHmac, createSign } from "node:crypto";
import { readFileSync } from "node:fs";
import { crc32 } from "node:zlib";

export const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");

export function mailgunSignature(secret, token, timestamp = String(Math.floor(Date.now() / 1000))) {
  return { timestamp, token, signature: createHmac("sha256", secret).update(`${timestamp}${token}`).digest("hex") };
}

/** An event whose id and time, and so whose dedup key, do not depend on `messageId`. */
export function mailgunEvent(signature, messageId, id = "event-1") {
  const event = { id, event: "delivered", timestamp: 1, message: { headers: { "message-id": messageId } } };
  const body = JSON.stringify({ signature, "event-data": event });
  return { method: "POST", headers: { "content-type": "application/json" }, body };
}

/** Routed mail with an attachment. */
export function mailgunMail(signature, boundary, attachment = "hello") {
  const part = (name, value) => `--${boundary}\r\nContent-Disposition: form-data; name=${name}\r\n\r\n${value}\r\n`;
  const fields = Object.entries({ sender: "ann@example.org", "Message-Id": "<1@example.org>", ...signature });
  const parts = [...fields.map(([name, value]) => part(`"${name}"`, value)), part('"a"; filename="a.txt"', attachment)];
  const headers = { "content-type": `multipart/form-data; boundary=${boundary}` };
  return { method: "POST", headers, body: `${parts.join("")}--${boundary}--\r\n` };
}

/** Routed mail without an attachment. */
function mailgunForm(signature, text) {
  const body = new URLSearchParams({ sender: "ann@example.org", ...signature, "body-plain": text }).toString();
  return { method: "POST", headers: { "content-type": "application/x-www-form-urlencoded" }, body };
}

/** Each way in which Mailgun sends, as a function of the signature's fields and some content. */
export const mailgunShapes = {
  json: mailgunEvent,
  form: mailgunForm,
  multipart: (signature, text) => mailgunMail(signature, "boundary", text),
};

export function paypalEvent(webhookId, transmission, payload) {
  const [body, time] = [JSON.stringify(payload), new Date().toISOString()];
  const content = [transmission, time, webhookId, crc32(body)].join("|");
  const headers = {
    "paypal-transmission-id": transmission,
    "paypal-transmission-time": time,
    "paypal-transmission-sig": createSign("sha256").update(content).sign(fixture("rsa-private.pem"), "base64"),
  };
  return { method: "POST", headers, body };
}

/** `json` with trailing spaces and tabs that give it the CRC-32 of `genuine`. A CRC is linear, so this solves for them. */
export function withSameCrc(genuine, json) {
  const padded = (tabs) =>
    json + Array.from({ length: 64 }, (_, at) => ((tabs >> BigInt(at)) & 1n ? "\t" : " ")).join("");
  const basis = [];
  const reduce = (row) =>
    basis.reduce(
      (left, by) =>
        (left.change ^ by.change) < left.change ? { change: left.change ^ by.change, tabs: left.tabs ^ by.tabs } : left,
      row,
    );
  const changeTo = (text) => BigInt(crc32(text)) ^ BigInt(crc32(padded(0n)));
  for (let tabs = 1n; tabs < 1n << 64n; tabs <<= 1n) {
    const row = reduce({ change: changeTo(padded(tabs)), tabs });
    if (row.change) basis.push(row);
  }
  return padded(reduce({ change: changeTo(genuine), tabs: 0n }).tabs);
}
