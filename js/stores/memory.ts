import { BoundedMap } from "../bounded-map.ts";
import { scopedKey, storableKey } from "./keys.ts";
import { holdSeconds, positive } from "./options.ts";
import type { Store } from "./store.ts";

export type { Outcome, Store } from "./store.ts";

export interface MemoryStoreOptions {
  /** How many finished events to remember; the oldest are forgotten first. 100,000 by default. */
  maxKeys?: number | undefined;
  /** Seconds after which a handler that has not ended no longer keeps a retry out. 900 by default. */
  maxHold?: number | undefined;
}

/** Remembers events in this process only: a restart or a second instance runs them again. */
export function memoryStore({ maxKeys = 100_000, maxHold = 900 }: MemoryStoreOptions = {}): Store {
  const finished = new BoundedMap<string, true>(positive("maxKeys", maxKeys));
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
      if (finished.has(key)) return "duplicate";
      const now = Date.now();
      dropExpiredClaims(now);
      if (claims.has(key)) return "busy";
      const claim = { expires: now + holdMs };
      claims.set(key, claim);
      try {
        await work(undefined);
        finished.obtain(key, () => true);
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
  };
}
