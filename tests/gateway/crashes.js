// Kills the runtime again and again while it receives and publishes, with an origin that fails, hangs and redirects.
// @ts-nocheck: a test helper, though the benchmarks import it too.
import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { SOURCE, startGateway, startOrigin, until } from "./harness.js";

const RETRY = Array(50).fill(0.2);
const CUSTOMERS = ["a", "b", "c", "d", "e"];

/**
 * Resolves to how many `events` and `messages` were acknowledged, and to `faults`: lists that must all be empty.
 * @param {{ kills: number, seed: number, onKill?: (kill: number, events: number, messages: number) => void }} options
 */
export async function crashRepeatedly({ kills, seed, onKill }) {
  let draws = 0;
  const random = () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt16BE() / 65_536;
  const [events, messages] = [new Ledger(), new Ledger()];
  const misdirected = [];
  let isStormy = true;

  const origin = await startOrigin(({ url, headers, body }) => {
    if (url === "/elsewhere") return 200;
    const { n } = JSON.parse(body);
    const ledger = url === "/" ? events : messages;
    if (ledger === messages && url !== `/${customerOf(n)}`) misdirected.push(n);
    ledger.seenAs(n, headers["webhook-id"]);
    const luck = isStormy ? random() : 1;
    if (luck < 0.02) return "hang";
    if (luck < 0.1) return { status: 307, headers: { location: "/elsewhere" } };
    if (luck < 0.25) return 500;
    ledger.taken.add(n);
    return 200;
  });
  const gateway = await startGateway({
    sources: { main: { ...SOURCE, shards: 2 } },
    vars: { ALLOW_PRIVATE_URLS: true, SEND_RETRY: RETRY },
  });
  try {
    await gateway.ok("PUT", "/api/endpoints/app", { url: origin.url, retry: RETRY, timeout: 1, ordered: true });
    for (const uid of CUSTOMERS) {
      await gateway.ok("POST", "/api/v1/app", { name: uid, uid });
      await gateway.ok("POST", `/api/v1/app/${uid}/endpoint`, { url: `${origin.url}/${uid}` });
    }

    // As real senders do, it sends the same request again until it is acknowledged, even once the storm is over.
    const sender = async (ledger, newRequest) => {
      while (isStormy) {
        const n = ledger.next++;
        const request = newRequest(gateway, n);
        const offer = async () => {
          const answer = await request().catch(() => {});
          return answer?.status < 500 && answer;
        };
        ledger.answered(n, await until(offer).catch(() => ({ status: "none" })));
      }
    };
    const senders = Array.from({ length: 8 }, () => [sender(events, newEvent), sender(messages, newMessage)]).flat();
    for (let kill = 1; kill <= kills; kill++) {
      const before = [events, messages].map(({ acknowledged }) => acknowledged.size);
      await until(() => [events, messages].every(({ acknowledged }, index) => acknowledged.size > before[index] + 5));
      await sleep(random() * 800);
      await gateway.restart();
      origin.requests.length = 0;
      onKill?.(kill, events.acknowledged.size, messages.acknowledged.size);
    }
    isStormy = false;
    await Promise.all(senders);

    const patience = 60_000 + 20 * (events.acknowledged.size + messages.acknowledged.size);
    await until(() => events.lost.length + messages.lost.length === 0, patience).catch(() => {});
    const copies = await storedCopies(gateway);
    const faults = {
      refusedEvents: events.refused,
      lostEvents: events.lost,
      renamedEvents: events.renamed,
      refusedMessages: messages.refused,
      lostMessages: messages.lost,
      renamedMessages: messages.renamed,
      misdirectedMessages: misdirected,
      messagesNotStoredOnce: [...messages.acknowledged].filter((n) => copies.get(n) !== 1),
    };
    return { events: events.acknowledged.size, messages: messages.acknowledged.size, faults };
  } finally {
    isStormy = false;
    origin.stop();
    await gateway.stop();
  }
}

/** What became of each payload `{ n }` of one kind. */
class Ledger {
  next = 0;
  acknowledged = new Set();
  refused = [];
  /** Those that the origin answered with 200. */
  taken = new Set();
  #ids = new Map();

  answered(n, { status, body }) {
    if (status === 200 || status === 202) this.acknowledged.add(n);
    else this.refused.push({ n, status });
    if (status === 202) this.seenAs(n, body.id);
  }

  seenAs(n, id) {
    this.#ids.set(n, (this.#ids.get(n) ?? new Set()).add(id));
  }

  get lost() {
    return [...this.acknowledged].filter((n) => !this.taken.has(n));
  }

  /** Those that had several ids. */
  get renamed() {
    return [...this.#ids].filter(([, ids]) => ids.size > 1).map(([n]) => n);
  }
}

const customerOf = (n) => CUSTOMERS[n % CUSTOMERS.length];

function newEvent(gateway, n) {
  return () => gateway.send("main", { n, data: { email_id: `subject${n % 50}` } }, { id: `msg_${n}` });
}

/** An SDK's key and a chosen one, each with an `eventId` and without, since the four are recognised in different ways. */
function newMessage(gateway, n) {
  const headers = { "idempotency-key": n % 2 === 0 ? `auto_${randomUUID()}` : `key_${n}` };
  const message = { eventType: "thing.done", payload: { n }, eventId: n % 4 < 2 ? `event_${n}` : undefined };
  return () => gateway.api("POST", `/api/v1/app/${customerOf(n)}/msg`, message, headers);
}

/** How many messages the applications list for each `n`. */
async function storedCopies(gateway) {
  const copies = new Map();
  for (const uid of CUSTOMERS) {
    for (let page; !page?.done;) {
      const from = page ? `&iterator=${encodeURIComponent(page.iterator)}` : "";
      page = await gateway.ok("GET", `/api/v1/app/${uid}/msg?limit=250${from}`);
      for (const { payload } of page.data) copies.set(payload.n, (copies.get(payload.n) ?? 0) + 1);
    }
  }
  return copies;
}
