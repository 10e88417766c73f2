import { WebhookError } from "hooksieve";
import { withDeadline } from "./deadline.ts";
import { surviveConnectionErrors } from "./connection-errors.ts";
import { refuse, toSelection } from "./filter.ts";
import { scopedKey, scopePrefix, storableKey } from "./keys.ts";
import { holdSeconds, positive } from "./options.ts";
import type { Forgetting, KeyFilter, Store } from "./store.ts";

export type { Forgetting, KeyFilter, Outcome, Store } from "./store.ts";

/** A connected client from `redis` or `ioredis`. */
export interface RedisClient {
  eval(script: string, ...rest: never[]): Promise<unknown>;
}

export interface RedisStoreOptions {
  /** The start of every key. `hooksieve:` by default. */
  prefix?: string | undefined;
  /** Seconds for which a process that died still holds its event. A live one renews it. 30 by default. */
  lease?: number | undefined;
  /** Seconds after which the lease of a handler that has not ended is no longer renewed. Six hours by default. */
  maxHold?: number | undefined;
  /** How long a finished event is remembered. 35 by default, which is past every sender's resend window. */
  retentionDays?: number | undefined;
  /** Seconds to wait for Redis, whose clients queue commands without end while it is down. 5 by default. */
  timeout?: number | undefined;
}

const FORMAT = "v1";
const DONE = "done";
const KEYS_AT_ONCE = 500;

// Each script touches one key, so it works on a cluster too.
const SET_OR_GET = `
  if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return ARGV[1] end
  return redis.call('GET', KEYS[1])`;
const SET = `return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])`;
const RENEW = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('PEXPIRE', KEYS[1], ARGV[2]) end`;
const RELEASE = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end`;

// Gives the next cursor, then the rest of each key that starts with KEYS[1]. The pattern is made here because a client
// may put a prefix of its own before a key.
const SCAN = String.raw`
  local pattern = string.gsub(KEYS[1], '[%*%?%[%]\\]', '\\%0') .. '*'
  local page = redis.call('SCAN', ARGV[1], 'MATCH', pattern, 'COUNT', ARGV[2])
  local reply = { page[1] }
  for index, key in ipairs(page[2]) do reply[index + 1] = string.sub(key, #KEYS[1] + 1) end
  return reply`;

/** Holds a lease on an event while it is worked on, and marks it afterwards. A crash between the two repeats the work. */
export function redisStore(client: RedisClient, options?: RedisStoreOptions): Store & Forgetting<KeyFilter>;
/** The last signature is the one that `ReturnType` reads, so a stand-in of that type needs no `forget`. */
export function redisStore(
  client: RedisClient,
  { prefix, lease, maxHold, retentionDays, timeout }?: RedisStoreOptions,
): Store;
export function redisStore(
  client: RedisClient,
  { prefix = "hooksieve:", lease = 30, maxHold = 21_600, retentionDays = 35, timeout = 5 }: RedisStoreOptions = {},
): Store & Forgetting<KeyFilter> {
  if (typeof client?.eval !== "function") {
    throw new WebhookError("invalid_config", "`redisStore` takes a connected client from redis or ioredis.");
  }
  const leaseMs = Math.ceil(positive("lease", lease) * 1000);
  const retentionMs = Math.ceil(positive("retentionDays", retentionDays) * 86_400_000);
  const holdMs = holdSeconds(maxHold) * 1000;
  positive("timeout", timeout);
  surviveConnectionErrors(client);

  const eventPrefix = `${prefix}${FORMAT}:event:`;

  function evaluate(script: string, key: string, values: string[]): Promise<unknown> {
    const isIoredis = "defineCommand" in client;
    const rest = isIoredis ? [1, key, ...values] : [{ keys: [key], arguments: values }];
    const reply = client.eval(script, ...(rest as never[]));
    return withDeadline(reply, timeout, () => new Error(`Redis gave no answer in ${timeout} s.`));
  }

  async function run(script: string, key: string, value: string, milliseconds = 0): Promise<string> {
    return String(await evaluate(script, key, [value, String(milliseconds)]));
  }

  /** The dedup keys under `scope`, a page at a time, so that Redis serves others in between. */
  async function* scan(scope: string): AsyncGenerator<string[]> {
    if ("masters" in client || (client as { isCluster?: boolean }).isCluster) {
      refuse("On a Redis cluster it needs `dedupKey`, since a search would see only one node.");
    }
    let cursor = "0";
    do {
      const [next, ...keys] = (await evaluate(SCAN, scope, [cursor, String(KEYS_AT_ONCE)])) as unknown[];
      yield keys.map(String);
      cursor = String(next);
    } while (cursor !== "0");
  }

  return {
    async once(event, work, { namespace = "" } = {}) {
      const key = eventPrefix + (await scopedKey(namespace, event.dedupKey));
      const claim = `working:${crypto.randomUUID()}`;
      const release = () => run(RELEASE, key, claim).catch(ignore);
      const holder = await run(SET_OR_GET, key, claim, leaseMs).catch((error) => {
        // A claim that timed out may still be queued, and would block the retry for a whole lease.
        void release();
        throw error;
      });
      if (holder !== claim) return holder === DONE ? "duplicate" : "busy";

      const renewUntil = Date.now() + holdMs;
      const renewal = setInterval(() => {
        if (Date.now() < renewUntil) run(RENEW, key, claim, leaseMs).catch(ignore);
        else clearInterval(renewal);
      }, leaseMs / 3);
      try {
        await work(undefined);
      } catch (error) {
        await release();
        throw error;
      } finally {
        clearInterval(renewal);
      }
      // The work is done even if this fails. An error here would only make the sender repeat it.
      await run(SET, key, DONE, retentionMs).catch(ignore);
      return "processed";
    },

    async bindNonce(nonce, dedupKey) {
      const key = await storableKey(dedupKey);
      return (await run(SET_OR_GET, `${prefix}${FORMAT}:nonce:${await storableKey(nonce)}`, key, retentionMs)) === key;
    },

    async forget(...args) {
      const { namespace, keys } = await toSelection(args, ["dedupKey", "namespace"]);
      const scope = eventPrefix + (await scopePrefix(namespace));
      let count = 0;
      for await (const page of keys ? pages(keys) : scan(scope)) {
        // A key that holds a claim, and not DONE, is left alone.
        const replies = await Promise.all(page.map((key) => run(RELEASE, scope + key, DONE)));
        count += replies.filter((reply) => reply === "1").length;
      }
      return count;
    },
  };
}

/** Sent all at once, a long list would hold up the client's other commands and run into `timeout`. */
function* pages(keys: string[]): Generator<string[]> {
  for (let start = 0; start < keys.length; start += KEYS_AT_ONCE) yield keys.slice(start, start + KEYS_AT_ONCE);
}

/** For commands whose failure only lets a lease run out. */
function ignore(): void {}
