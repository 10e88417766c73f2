// What Cloudflare would bill for one event over its life, from the runtime's own counters.
import { sign } from "hooksieve";
import { PROBE, SECRET, sendMany } from "../../tests/gateway/harness.js";
import { eventOfSize } from "../library/fixtures.ts";
import { markdownTable } from "../markdown.ts";
import { COST_COLUMNS, EVENTS, costOverLife } from "./billing.ts";
import { type Gateway, withGateway } from "./load.ts";
import { targetTable } from "./targets.ts";

const [MOST_ROWS, MOST_REQUESTS] = [8, 2];

const padding = eventOfSize(1700);
const plain = (n: number): object => ({ type: "invoice.paid", data: { id: `in_${n}` }, padding });
const email = (n: number): object => ({
  type: "email.delivered",
  data: { email_id: `m_${n}`, to: [`customer${n}@example.com`], tags: { order: `${n}` } },
  padding,
});

function cost(payload: (n: number) => object, isBurst: boolean): Promise<string[]> {
  return withGateway({ main: PROBE }, (gateway, origin) =>
    costOverLife(gateway, origin, {
      object: "main/0",
      send: (n) => gateway.send("main", payload(n)),
      sendAtOnce: isBurst ? (count) => sendMany(gateway, count, payload) : undefined,
      storedBytes: async () => (await gateway.ok("GET", "/api/stats")).sources[0].storageBytes,
    }),
  );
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

/** What `act` costs in one object each time, without its expiry. */
function costIn(object: string, act: (gateway: Gateway, n: number) => Promise<unknown>): Promise<string[]> {
  return withGateway({ main: PROBE }, async (gateway) => {
    await act(gateway, -1);
    const before = await gateway.probe(object);
    for (let n = 0; n < EVENTS; n++) await act(gateway, n);
    const after = await gateway.probe(object);
    const each = (meter: string): string => ((after[meter] - before[meter]) / EVENTS).toFixed(1);
    return [...["rowsWritten", "rowsRead", "calls"].map(each), ""];
  });
}

const forge = (gateway: Gateway, n: number) => gateway.send("main", plain(n), { secret: `whsec_${"A".repeat(32)}` });
// A write that changes nothing else in the control object.
const write = (gateway: Gateway) => gateway.ok("POST", "/api/quarantine/discard", { source: "main" });

const lone = await cost(plain, false);
const rows = [
  ["With a subject, alone", ...lone],
  ["With a subject, in a burst", ...(await cost(plain, true))],
  ["An email event with one tag, alone", ...(await cost(email, false))],
  ["A Mailgun or PayPal token adds", ...(await tokenCost())],
  ["Refused and quarantined, before it expires", ...(await costIn("~quarantine/main/0", forge))],
  ["The audit entry of a write to the API, likewise", ...(await costIn("control", write))],
];
console.log(markdownTable(["A 2 KB event", ...COST_COLUMNS], rows));

// Judged as shown, to a tenth: that leaves out the one sweep and the hour's row of history, which are no event's own.
const atMost = (name: string, measured: string, most: number) => ({
  name: `A lone event's ${name}, over all objects`,
  measured,
  target: `at most ${most}`,
  isMet: Number(measured) <= most,
});
console.log(
  targetTable([atMost("rows written", lone[0]!, MOST_ROWS), atMost("object requests", lone[2]!, MOST_REQUESTS)]),
);
