// What Cloudflare would bill for one event over its life, from the runtime's own counters.
import { setTimeout as sleep } from "node:timers/promises";
import { sign } from "hooksieve";
import { PROBE, SECRET, sendMany, until } from "../../tests/gateway/harness.js";
import { eventOfSize } from "../library/fixtures.ts";
import { markdownTable } from "../markdown.ts";
import { withGateway } from "./load.ts";

const EVENTS = 200;

const padding = eventOfSize(1700);
const plain = (n: number): object => ({ type: "invoice.paid", data: { id: `in_${n}` }, padding });
const email = (n: number): object => ({
  type: "email.delivered",
  data: { email_id: `m_${n}`, to: [`customer${n}@example.com`], tags: { order: `${n}` } },
  padding,
});

function cost(payload: (n: number) => object, isBurst: boolean): Promise<string[]> {
  return withGateway({ main: PROBE }, async (gateway, origin) => {
    const usage = async (): Promise<number[]> => {
      await until(async () => (await gateway.probe("main/0")).alarm === null);
      const { rowsWritten, alarmsSet, rowsRead, calls } = await gateway.probe("main/0");
      return [rowsWritten + alarmsSet, rowsRead, calls + alarmsSet];
    };
    await gateway.send("main", payload(-1));
    await origin.received(1);
    const before = await usage();
    if (isBurst) await sendMany(gateway, EVENTS, payload);
    for (let n = 0; n < EVENTS && !isBurst; n++) {
      await gateway.send("main", payload(n));
      await origin.received(n + 2);
      await sleep(5);
    }
    await origin.received(EVENTS + 1);
    const after = await usage();
    const { storageBytes } = (await gateway.ok("GET", "/api/stats")).sources[0];

    await gateway.restart({ vars: { RETENTION_DAYS: 1e-8 } });
    await gateway.probe("cron");
    await until(async () => (await gateway.probe("main/0", { sql: "SELECT 1 FROM events" })).rows.length === 0);
    const expiry = await usage();
    const each = after.map((count, index) => ((count - before[index]! + expiry[index]!) / EVENTS).toFixed(1));
    return [...each, `${(storageBytes / EVENTS / 1000).toFixed(1)} KB`];
  });
}

/** What a signed token adds, in the objects that hold tokens. New tokens are what deletes old ones. */
function tokenCost(): Promise<string[]> {
  const sources = { main: { provider: "mailgun", secret: "SECRET" } };
  return withGateway({ main: PROBE, sources }, async (gateway) => {
    const askAll = (request = {}) =>
      Promise.all(Array.from({ length: 8 }, (_, index) => gateway.probe(`~tokens/${index}`, request)));
    const usage = async (): Promise<number[]> => {
      const objects = await askAll();
      return ["rowsWritten", "rowsRead", "calls"].map((meter) => objects.reduce((sum, used) => sum + used[meter], 0));
    };
    const sendAll = async (): Promise<void> => {
      for (let n = 0; n < EVENTS; n++) {
        const body = JSON.stringify({ "event-data": { id: crypto.randomUUID() } });
        const request = sign({ provider: "mailgun", secret: SECRET, id: crypto.randomUUID(), body });
        const answer = await gateway.fetch("/in/main", { method: "POST", ...request });
        if (answer.body.accepted !== 1) throw new Error(`Not accepted: ${answer.bytes}`);
      }
    };
    await sendAll();
    // Ages the tokens, and the objects too: in its first hour an object also has the source's shards asked.
    await askAll({ sql: "UPDATE nonces SET at = 0; UPDATE meta SET value = '0' WHERE name = 'first_used_at'" });
    const before = await usage();
    await sendAll();
    return [...(await usage()).map((count, index) => ((count - before[index]!) / EVENTS).toFixed(1)), ""];
  });
}

const rows = [
  ["With a subject, alone", ...(await cost(plain, false))],
  ["With a subject, in a burst", ...(await cost(plain, true))],
  ["An email event with one tag, alone", ...(await cost(email, false))],
  ["A Mailgun or PayPal token adds", ...(await tokenCost())],
];
console.log(markdownTable(["A 2 KB event", "Rows written", "Rows read", "Object requests", "Stored"], rows));
