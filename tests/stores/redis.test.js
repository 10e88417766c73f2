import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { redisStore } from "../../dist/redis.js";
import * as contract from "./contract.js";
import { drivers, LEASE_SECONDS } from "./drivers.js";
import { startRedis } from "./servers.js";

const { hold, never, newEvent, nothing, retryWhileBusy } = contract;
const DAY = 86_400;

for (const driver of ["redis", "ioredis"]) {
  describe(driver, { timeout: 300_000 }, () => {
    let server, opened;
    before(async () => {
      server = await startRedis();
      opened = await drivers[driver](server.url);
    });
    after(async () => {
      await opened?.close();
      await server?.stop();
    });

    contract.storeContract(() => opened);
    contract.sharedStoreContract(() => opened, { driver, address: () => server.url, transactional: false });

    it("renews the lease of a handler that outlasts it", async () => {
      const event = newEvent();
      const work = await hold(opened.store, event);
      await sleep(LEASE_SECONDS * 1200);
      assert.equal(await opened.store.once(event, never), "busy");
      await work.finish();
    });

    it("stops renewing after `maxHold`, and a late failure leaves the retry's claim alone", async () => {
      const event = newEvent();
      const stuck = await hold(redisStore(opened.client, { lease: 0.3, maxHold: 0.3 }), event);
      const outcome = await retryWhileBusy(opened.store, event, async () => {
        await assert.rejects(stuck.fail(new Error("late")), /late/);
        assert.equal(await opened.store.once(event, never), "busy");
      });
      assert.equal(outcome, "processed");
    });

    it("does not reopen an event that another process finished after the lease was lost", async () => {
      const event = newEvent();
      const work = await hold(opened.store, event);
      await opened.client.del(`hooksieve:v1:event::${event.dedupKey}`);
      assert.equal(await opened.store.once(event, nothing), "processed");
      await assert.rejects(work.fail(new Error("declined")), /declined/);
      assert.equal(await opened.store.once(event, never), "duplicate");
    });

    it("gives up on a server that does not answer, and leaves the event open", async () => {
      const event = newEvent();
      // A blocking command holds up whatever follows it on the connection.
      const blocked = driver === "redis" ? opened.client.blPop("empty", 0.5) : opened.client.blpop("empty", 0.5);
      await assert.rejects(redisStore(opened.client, { timeout: 0.05 }).once(event, never), /no answer/);
      await blocked;
      assert.equal(await opened.store.once(event, nothing), "processed");
    });

    it("writes the released keys", async () => {
      const store = redisStore(opened.client, { prefix: "released:" });
      await store.once(newEvent({ dedupKey: "stripe:evt_1" }), nothing);
      await store.once(newEvent({ dedupKey: "a\0b" }), nothing, { namespace: "eu:7" });
      await store.bindNonce("token", "mailgun:1");
      const expected = {
        "released:v1:event::stripe:evt_1": "done",
        "released:v1:event:eu%3A7:~9db18af7360cd5d03bddf6a34395bcbe2a9a0c79ef7c495e5bd149c3c490defe": "done",
        "released:v1:nonce:token": "mailgun:1",
      };
      assert.deepEqual((await opened.client.keys("released:*")).sort(), Object.keys(expected));
      for (const [key, value] of Object.entries(expected)) {
        assert.equal(await opened.client.get(key), value);
        assert.equal(Math.round((await opened.client.ttl(key)) / DAY), 35);
      }
    });
  });
}
