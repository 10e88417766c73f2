import { BoundedMap } from "../bounded-map.ts";
import { toSelection, type Selection } from "./filter.ts";
import { scopedKey, scopePrefix, storableKey } from "./keys.ts";
import { holdSeconds, positive } from "./options.ts";
import type { Forgetting, Store } from "./store.ts";

export type { ForgetFilter, Forgetting, Outcome, Store } from "./store.ts";

export interface MemoryStoreOptions {
  /** How many finished events to remember; the oldest are forgotten first. 100,000 by default. */
  maxKeys?: number | undefined;
  /** Seconds after which a handler that has not ended no longer keeps a retry out. 900 by default. */
  maxHold?: number | undefined;
}

/** What `forget` selects by. Texts are in their stored form, which bounds their length. */
interface Facts {
  type: string | undefined;
  subject: string | undefined;
  receivedAt: number;
}

/** Remembers events in this process only: a restart or a second instance runs them again. */
export function memoryStore(options?: MemoryStoreOptions): Store & Forgetting;
/** The last signature is the one that `ReturnType` reads, so a stand-in of that type needs no `forget`. */
export function memoryStore({ maxKeys, maxHold }?: MemoryStoreOptions): Store;
export function memoryStore({ maxKeys = 100_000, maxHold = 900 }: MemoryStoreOptions = {}): Store & Forgetting {
  const finished = new BoundedMap<string, Facts>(positive("maxKeys", maxKeys));
  const nonces = new BoundedMap<string, string>(maxKeys);
  const holdMs = holdSeconds(maxHold) * 1000;
  const claims = new Map<string, { expires: number }>();

  /** A handler may hang, or be stopped by its host without reaching `finally`. The oldest claims come first. */
  function dropExpiredClaims(now: number) {
    for (const [key, { expires }] of claims) {
      if (expires > now) return;
      claims.delete(key);
    }
  }

  return {
    async once(event, work, { namespace = "" } = {}) {
      const key = await scopedKey(namespace, event.dedupKey);
      const type = event.type && (await storableKey(event.type));
      const subject = event.subject && (await storableKey(event.subject));
      if (finished.has(key)) return "duplicate";
      const now = Date.now();
      dropExpiredClaims(now);
      if (claims.has(key)) return "busy";
      const claim = { expires: now + holdMs };
      claims.set(key, claim);
      try {
        await work(undefined);
        finished.obtain(key, () => ({ type, subject, receivedAt: now }));
        return "processed";
      } finally {
        // After an expiry, the claim there may be a retry's.
        if (claims.get(key) === claim) claims.delete(key);
      }
    },

    async bindNonce(nonce, dedupKey) {
      const [name, key] = await Promise.all([storableKey(nonce), storableKey(dedupKey)]);
      return nonces.obtain(name, () => key) === key;
    },

    async forget(...args) {
      const selection = await toSelection(args);
      const wanted = { ...selection, type: selection.type && (await storableKey(selection.type)) };
      const scope = await scopePrefix(wanted.namespace);
      let count = 0;
      for (const key of wanted.keys?.map((each) => scope + each) ?? finished.keys()) {
        const facts = finished.get(key);
        if (facts && key.startsWith(scope) && matches(facts, wanted) && finished.delete(key)) count += 1;
      }
      return count;
    },
  };
}

function matches(facts: Facts, { type, subject, from = -Infinity, to = Infinity }: Selection): boolean {
  return (
    (type === undefined || type === facts.type) &&
    (subject === undefined || subject === facts.subject) &&
    facts.receivedAt >= from &&
    facts.receivedAt < to
  );
}
