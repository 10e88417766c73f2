// Each sender's request goes through the gateway in workerd, to two servers. One knows only that sender, and checks with
// its SDK. The other has `provider: "hooksieve"`. Both must see the events that they would have got directly.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setUp, until } from "../gateway/harness.js";
import { build, createVerifier, providers } from "../library/package.js";
import { seeded } from "./random.js";
import { newRound, receive } from "./round.js";
import { senders } from "./senders/index.js";

/** With `app`, they stay within a gateway's 50 endpoints. */
const SENDERS_PER_GATEWAY = 49;

const isShared = (key) => key.secret === key.signing;
const infoOf = ({ provider }) => providers.find(({ name }) => name === provider);
const factsOf = ({ type, subject, occurredAt, email }) => ({ type, subject, occurredAt, email });

function sourceFor({ sender, key, message }) {
  const { origin, pathname } = new URL(message.url);
  return {
    provider: sender.provider,
    ...sender.options,
    secret: key.secret ?? key.certificate,
    publicUrl: origin + pathname,
  };
}

async function sendThrough(gateway, name, round) {
  const sent = await (round.sender.scenarios?.["as sent"]?.(round) ?? round.send(round.message));
  const headers = { "content-type": typeOf(sent.body), ...sent.headers };
  const answer = await gateway.fetch(`/in/${name}${new URL(sent.url).search}`, {
    method: "POST",
    body: sent.body,
    headers,
  });
  assert.ok(answer.status < 300, `${answer.status} ${answer.bytes}`);
  return { sent, direct: (await receive(round, { ...sent, headers, now: Date.now() })).events };
}

const typeOf = (body) => (/^[\w%]+=/.test(body) ? "application/x-www-form-urlencoded" : "application/json");

const groups = Object.values(Object.groupBy(senders, (_, index) => Math.floor(index / SENDERS_PER_GATEWAY)));

describe("through the gateway", { skip: build !== "node" && "the gateway has one build" }, () => {
  for (const group of groups) {
    test(`${group[0].name} to ${group.at(-1).name}`, async (t) => {
      const { gateway, origin, secret } = await setUp(t, { sources: {} });
      const behind = createVerifier({ provider: "hooksieve", secret });
      const now = Math.floor(Date.now() / 1000) * 1000;
      const rounds = await Promise.all(group.map((sender) => newRound(sender, seeded(sender.name), now)));
      const answers = [];
      for (const [index, round] of rounds.entries()) {
        await gateway.ok("PUT", `/api/sources/s${index}`, sourceFor(round));
        const { secret = round.otherKey.certificate } = round.otherKey;
        const endpoint = { url: `${origin.url}/s${index}?own=1`, format: "source", sources: [`s${index}`], secret };
        answers.push(await gateway.api("PUT", `/api/endpoints/s${index}`, endpoint));
      }

      for (const [index, round] of rounds.entries()) {
        const { sender, otherKey } = round;
        await t.test(`${sender.name} against ${sender.sdk ?? "hooksieve's verifier"}`, async () => {
          const { sent, direct } = await sendThrough(gateway, `s${index}`, round);
          const arrived = (isWanted) =>
            until(() => {
              const found = origin.requests.filter(isWanted);
              return found.length === direct.length && found;
            }, 10_000);
          const inAnyOrder = (events, pick) => new Set(events.map(pick));

          const handled = (
            await arrived(({ url, headers }) => url === "/" && headers["hooksieve-source"] === `s${index}`)
          ).flatMap((request) => behind.verify(request).events);
          assert.deepEqual(
            inAnyOrder(handled, (event) => ({ ...factsOf(event), id: event.senderId, payload: event.payload })),
            inAnyOrder(direct, (event) => ({ ...factsOf(event), id: event.id, payload: event.payload })),
          );

          if (!isShared(otherKey)) return assert.match(answers[index].body.error.message, /cannot sign as the source/);
          assert.equal(answers[index].status, 200, answers[index].bytes);
          const resigned = [];
          for (const { url, headers, body } of await arrived(({ url }) => url.startsWith(`/s${index}?own=1`))) {
            const request = { url: origin.url + url, headers, body: String(body) };
            if (sender.accepts) assert.equal(await sender.accepts(request, otherKey), true);
            const missing = Object.keys(sent.headers).filter((name) => !(name.toLowerCase() in headers));
            // The endpoint has one key, where this sender had two.
            assert.deepEqual(missing, sender.name === "docusign, second key" ? ["x-docusign-signature-2"] : []);
            resigned.push(...(await receive({ sender, key: otherKey }, { ...request, now: Date.now() })).events);
          }
          const keyOf = (event) => infoOf(sender).dedup !== "none" && event.dedupKey;
          const summary = (event) => ({ type: event.type, subject: event.subject, key: keyOf(event) });
          assert.deepEqual(inAnyOrder(resigned, summary), inAnyOrder(direct, summary));
        });
      }
    });
  }
});
