import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import Ioredis from "ioredis";
import { createClient, createCluster } from "redis";
import { redisStore } from "../../dist/redis.js";
import * as contract from "./contract.js";
import { drivers, LEASE_SECONDS } from "./drivers.js";
import { forgetContract } from "./forget.js";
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
    forgetContract(() => opened);

    it("refuses to forget by what it does not record", async () => {
      const event = newEvent({ type: "paid", subject: "in_1" });
      await opened.store.once(event, nothing);
      for (const [name, value] of Object.entries({ type: "paid", subject: "in_1", from: new Date(), to: new Date() })) {
        const refusal = { code: "invalid_config", message: new RegExp(`does not record what \`${name}\``) };
        await assert.rejects(opened.store.forget({ dedupKey: event.dedupKey, [name]: value }), refusal);
      }
      assert.equal(await opened.store.once(event, never), "duplicate");
    });

    it("forgets a namespace under its own prefix only, whatever characters that has", async () => {
      const stores = ["p*:", "p?:", "p[x]:", "p\\x:", "p%é:", "px:"].map((prefix) =>
        redisStore(opened.client, { prefix }),
      );
      for (const store of stores) await store.once(newEvent(), nothing, { namespace: "n" });
      for (const store of stores) assert.equal(await store.forget({ namespace: "n" }), 1);
    });

    it("forgets a namespace that takes several scans to find", async () => {
      const keys = Array.from({ length: 1500 }, (_, index) => `hooksieve:v1:event:large:${index}`);
      await Promise.all(keys.map((key) => opened.client.set(key, "done")));
      assert.equal(await opened.store.forget({ namespace: "large" }), keys.length);
    });

    it("forgets a namespace through a client that has a prefix of its own", async (t) => {
      const keyPrefix = "app[1]:";
      const client =
        driver === "redis"
          ? await createClient({ url: server.url, keyPrefix }).connect()
          : new Ioredis(server.url, { keyPrefix });
      t.after(() => client.quit());
      const [store, event] = [redisStore(client), newEvent()];
      await store.once(event, nothing, { namespace: "prefixed" });
      assert.equal(await store.forget({ namespace: "prefixed" }), 1);
      assert.equal(await store.once(event, nothing, { namespace: "prefixed" }), "processed");
    });

    it("refuses to search a cluster for a namespace", async () => {
      const cluster =
        driver === "redis"
          ? createCluster({ rootNodes: [{ url: server.url }] })
          : new Ioredis.Cluster([server.url], { lazyConnect: true });
      await assert.rejects(redisStore(cluster).forget({ namespace: "n" }), {
        code: "invalid_config",
        message: /cluster/,
      });
    });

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
