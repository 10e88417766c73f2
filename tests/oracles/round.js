// One random message from one sender, and the means to send it, change it and judge it.
import { makeSample } from "../../js/samples/index.ts";
import { WebhookError, createVerifier, providers } from "../library/package.js";
import { payloads } from "./payloads.js";

export const NOW = Date.UTC(2026, 5, 15, 12);

export const payloadOf = (sender) => payloads[sender.name] ?? payloads[sender.provider];

/** The preset's own sample, with the message's random text in it where it is a JSON object. */
function sampleOf({ provider, options }, { id, ms, note }) {
  const { headers, body } = makeSample(provider, undefined, { ...options, seed: id, time: ms });
  return { headers, payload: body.startsWith("{") ? { ...JSON.parse(body), note } : body };
}

export async function newRound(sender, random, now = NOW) {
  const key = sender.key(random);
  const indent = sender.compact ? 0 : random.pick([0, 0, 2]);
  const ms = now - random.between(0, 3) * 1000;
  const facts = {
    id: random.word(random.between(8, 50)),
    subject: random.word(20),
    // Both sides of the length from which the host's hash is used.
    note: random.text(random.pick([0, random.between(1, 200), random.between(1, 200), random.between(500, 9000)])),
    url: `https://example.com/hooks/${random.word(6)}${random.pick(["", `?tenant=${random.word(4)}`])}`,
    attempt: 0,
    keyName: key.name,
    time: sender.time?.(ms),
    ms,
    seconds: ms / 1000,
    iso: new Date(ms).toISOString(),
  };

  function compose(changes = {}) {
    const message = { ...facts, ...changes };
    const sample = payloadOf(sender) ? undefined : sampleOf(sender, message);
    message.sampleHeaders = sample?.headers;
    const payload = sample ? sample.payload : payloadOf(sender).build(message);
    const isText = typeof payload === "string" || payload instanceof URLSearchParams;
    return { ...message, body: isText ? String(payload) : JSON.stringify(payload, null, indent) };
  }

  const request = (message, signature) => ({
    url: sender.url?.(message) ?? message.url,
    headers: { ...message.sampleHeaders, ...sender.headers(message, signature) },
    body: sender.body?.(message, signature) ?? message.body,
  });

  const message = compose();
  return {
    sender,
    random,
    key,
    otherKey: sender.key(random),
    tolerance: sender.window ?? providers.find(({ name }) => name === sender.provider).tolerance,
    message,
    signature: await sender.signature(message, key),
    compose,
    request,
    send: async (sent) => request(sent, await sender.signature(sent, key)),
  };
}

export function receive({ sender, key }, request) {
  const secret = key.certificate ? { fetch: async () => new Response(key.certificate) } : { secret: key.secret };
  return createVerifier({ provider: sender.provider, ...secret, ...sender.options }).verifyAsync({
    now: NOW,
    ...request,
  });
}

/** Only a refusal of the request counts. A crash, or a fault in the set-up, fails the test. */
export async function weAccept(round, request) {
  try {
    await receive(round, request);
    return true;
  } catch (error) {
    if (error instanceof WebhookError && /^(missing|malformed|timestamp|signature)_/.test(error.code)) return false;
    throw error;
  }
}

export async function sdkAccepts({ sender, key }, request) {
  try {
    return await sender.accepts(request, key);
  } catch {
    return false;
  }
}
