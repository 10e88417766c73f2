import { DatabaseSync } from "node:sqlite";
import { webhookHandler } from "hooksieve/fetch";
import { memoryStore, type Forgetting, type Store } from "hooksieve/memory";
import { postgresStore, type PostgresClient, type PostgresPool } from "hooksieve/postgres";
import { redisStore, type RedisClient } from "hooksieve/redis";
import { sqliteStore, type SqlStore } from "hooksieve/sqlite";
import { typeOf } from "./expect.js";

declare const client: RedisClient;
declare const pool: PostgresPool<PostgresClient>;
const [memory, redis] = [memoryStore(), redisStore(client)];
const [sqlite, postgres] = [sqliteStore(new DatabaseSync("")), postgresStore(pool)];

// A store of the user's own needs no `forget`.
const own: Store = { once: async () => "processed", bindNonce: async () => true };
declare const ownSql: Pick<SqlStore<DatabaseSync>, "once" | "bindNonce" | "schema" | "list" | "prune">;
webhookHandler({ provider: "stripe", store: own }, () => {});
ownSql satisfies SqlStore<DatabaseSync>;
ownSql satisfies ReturnType<typeof sqliteStore<DatabaseSync>>;
own satisfies ReturnType<typeof memoryStore>;
own satisfies ReturnType<typeof redisStore>;

// A variable that starts as one of these may be given the other.
memory satisfies typeof redis;
redis satisfies typeof memory;
webhookHandler({ provider: "stripe", store: Math.random() ? memory : redis }, (_event, { tx }) =>
  typeOf(tx).is<undefined>(),
);

for (const store of [memory, sqlite, postgres] satisfies Forgetting[]) {
  typeOf(store.forget("key")).is<Promise<number>>();
  void store.forget({ from: new Date(), to: Date.now(), type: "a", subject: "b", namespace: "c", dedupKey: ["d"] });
}
void redis.forget({ dedupKey: ["a", "b"] as const, namespace: "c" });
// @ts-expect-error: Redis does not record types.
void redis.forget({ dedupKey: "a", type: "invoice.paid" });
// @ts-expect-error
void sqlite.forget();
// @ts-expect-error
void sqlite.forget({ typ: "invoice.paid" });
// @ts-expect-error
void sqlite.forget({ from: "2026-03-01" });
