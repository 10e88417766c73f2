// What a batch does when one item breaks its transaction, or the database fails under it.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { it } from "node:test";
import { webhookHandler } from "../../dist/fetch.js";
import { generateKeys } from "../../js/cli/keys.ts";
import { outcome, signed } from "../handlers/support.js";

const keys = generateKeys("ecdsa-p256");

/** Returns a function that sends one batch, of the items a, b and c, and says which of them ran. */
export function batchEndpoint(store, handler) {
  const items = ["a", "b", "c"].map((name) => ({ name, event: "open", sg_event_id: randomUUID() }));
  let ran, errors;
  const options = { provider: "sendgrid", secret: keys.publicKey, store, onError: () => (errors += 1) };
  const handle = webhookHandler(options, ({ payload: { name } }, { tx }) => (ran.push(name), handler(name, tx)));
  return async () => {
    [ran, errors] = [[], 0];
    const request = new Request("https://shop.example/hooks", signed("sendgrid", items, { secret: keys.secret }));
    const { status } = await outcome(handle(request));
    return { status, ran, errors };
  };
}

/** Each of `breakages` is SQL that the first item runs, swallowing any error, and that then fails the store. */
export function batchContract(current, breakages) {
  for (const [name, statements] of Object.entries(breakages)) {
    it(`finishes the rest of a batch after ${name}`, async () => {
      const { store, sql, effect, effects } = current();
      const id = randomUUID();
      const send = batchEndpoint(store, async (item, tx) => {
        await effect(tx, id + item);
        if (item === "a") await sql(statements, tx).catch(() => {});
      });
      assert.deepEqual(await send(), { status: 503, ran: ["a", "b", "c"], errors: 1 });
      assert.deepEqual(await send(), { status: 503, ran: ["a"], errors: 1 });
      assert.deepEqual([await effects(`${id}a`), await effects(`${id}b`), await effects(`${id}c`)], [0, 1, 1]);
    });
  }

  it("finishes a batch, once, although an item commits by itself", async () => {
    const { store, sql } = current();
    const send = batchEndpoint(store, (item, tx) => item === "a" && sql("COMMIT", tx));
    assert.deepEqual((await send()).ran, ["a", "b", "c"]);
    assert.deepEqual(await send(), { status: 200, ran: [], errors: 0 });
  });
}
