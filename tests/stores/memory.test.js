import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { memoryStore } from "../../dist/memory.js";
import { hold, never, newEvent, nothing, storeContract } from "./contract.js";
import { drivers } from "./drivers.js";
import { forgetByFactsContract, forgetContract } from "./forget.js";

describe("memory", () => {
  const opened = drivers.memory();
  storeContract(() => opened);
  forgetContract(() => opened);
  forgetByFactsContract(() => opened);

  it("gives a forgotten event's place to another, and still drops the oldest first", async () => {
    const store = memoryStore({ maxKeys: 3 });
    const once = (dedupKey) => store.once(newEvent({ dedupKey }), nothing);
    for (const key of "abcd") await once(key);
    assert.equal(await store.forget(["a", "b"]), 1);
    for (const key of "be") assert.equal(await once(key), "processed");
    for (const key of "dbe") assert.equal(await once(key), "duplicate");
    assert.equal(await once("c"), "processed");
  });

  it("forgets the oldest finished events at its limit, and never one in progress", async () => {
    const store = memoryStore({ maxKeys: 3 });
    const slow = newEvent();
    const work = await hold(store, slow);
    const events = Array.from({ length: 100 }, () => newEvent());
    for (const event of events) await store.once(event, nothing);

    assert.equal(await store.once(slow, never), "busy");
    for (const event of events.slice(-3)) assert.equal(await store.once(event, never), "duplicate");
    assert.equal(await store.once(events.at(-4), nothing), "processed");
    await work.finish();
  });

  it("lets a retry in after 15 minutes, whose claim a late failure leaves alone", async (t) => {
    t.mock.timers.enable({ apis: ["Date"] });
    const [store, event] = [memoryStore(), newEvent()];
    const stuck = await hold(store, event);
    t.mock.timers.tick(899_999);
    assert.equal(await store.once(event, never), "busy");
    t.mock.timers.tick(1);
    const retry = await hold(store, event);
    await assert.rejects(stuck.fail(new Error("late")), /late/);
    assert.equal(await store.once(event, never), "busy");
    assert.equal(await retry.finish(), "processed");
  });

  it("counts a late success, even if the retry then fails", async (t) => {
    t.mock.timers.enable({ apis: ["Date"] });
    const [store, event] = [memoryStore({ maxHold: 1 }), newEvent()];
    const slow = await hold(store, event);
    t.mock.timers.tick(1000);
    const retry = await hold(store, event);
    assert.equal(await slow.finish(), "processed");
    await assert.rejects(retry.fail(new Error("declined")), /declined/);
    assert.equal(await store.once(event, never), "duplicate");
  });

  it("holds an event without end if told to", async (t) => {
    t.mock.timers.enable({ apis: ["Date"] });
    const [store, event] = [memoryStore({ maxHold: Infinity }), newEvent()];
    await hold(store, event);
    t.mock.timers.tick(1e12);
    assert.equal(await store.once(event, never), "busy");
  });

  it("refuses a limit that would keep nothing", () => {
    for (const maxKeys of [0, NaN, "10"]) assert.throws(() => memoryStore({ maxKeys }), { code: "invalid_config" });
    for (const maxHold of [0, NaN, "10"]) assert.throws(() => memoryStore({ maxHold }), { code: "invalid_config" });
  });
});
