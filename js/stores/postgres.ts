import { WebhookError } from "hooksieve";
import { withDeadline } from "./deadline.ts";
import { surviveConnectionErrors } from "./connection-errors.ts";
import { toSelection } from "./filter.ts";
import { storableKey } from "./keys.ts";
import { holdSeconds } from "./options.ts";
import {
  ageInMilliseconds,
  fromRows,
  storableType,
  tableNames,
  toRow,
  transactionEnded,
  type ListedRow,
  type Row,
} from "./rows.ts";
import type { Forgetting, Outcome, SqlStore, SqlStoreOptions } from "./store.ts";

export type {
  ForgetFilter,
  Forgetting,
  ListOptions,
  Outcome,
  SqlStore,
  SqlStoreOptions,
  Store,
  StoredEvent,
} from "./store.ts";

/** The part of `pg`'s `PoolClient` that the store uses. */
export interface PostgresClient {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[]; rowCount: number | null }>;
  release(destroy?: boolean): void;
  on(event: "error", listener: () => void): unknown;
  removeListener(event: "error", listener: () => void): unknown;
}

/** A `pg` pool. Both of its overloads are named so that TypeScript infers the real type of `tx`. */
export interface PostgresPool<Client> {
  connect(): Promise<Client>;
  connect(callback: never): void;
}

export interface PostgresStoreOptions extends SqlStoreOptions {
  /** Seconds after which a handler that has not ended loses its connection, and so its writes. No limit by default. */
  maxHold?: number | undefined;
}

/** The handler is still running, and still has the client. */
class HeldTooLong extends Error {}

/** Records each event in the transaction that it hands to the handler, so both commit or neither does. */
export function postgresStore<Client extends PostgresClient, Payload = unknown>(
  pool: PostgresPool<Client>,
  options?: PostgresStoreOptions,
): SqlStore<Client, Payload> & Forgetting;
/** The last signature is the one that `ReturnType` reads, so a stand-in of that type needs no `forget`. */
export function postgresStore<Client extends PostgresClient, Payload = unknown>(
  pool: PostgresPool<Client>,
  { table, maxHold }?: PostgresStoreOptions,
): SqlStore<Client, Payload>;
export function postgresStore<Client extends PostgresClient, Payload = unknown>(
  pool: PostgresPool<Client>,
  { table, maxHold = Infinity }: PostgresStoreOptions = {},
): SqlStore<Client, Payload> & Forgetting {
  if (typeof pool?.connect !== "function") {
    throw new WebhookError("invalid_config", "`postgresStore` takes a pool: `postgresStore(new pg.Pool())`.");
  }
  const { events, nonces, index } = tableNames(table);
  holdSeconds(maxHold);
  surviveConnectionErrors(pool);
  const schema = `CREATE TABLE IF NOT EXISTS ${events} (
  namespace text NOT NULL,
  dedup_key text NOT NULL,
  type text,
  subject text,
  occurred_at timestamptz,
  received_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  processed_at timestamptz,
  body bytea NOT NULL,
  format smallint NOT NULL DEFAULT 1,
  PRIMARY KEY (namespace, dedup_key)
);
CREATE INDEX IF NOT EXISTS ${index("subject")} ON ${events} (namespace, subject) WHERE subject IS NOT NULL;
CREATE INDEX IF NOT EXISTS ${index("age")} ON ${events} (received_at);
CREATE TABLE IF NOT EXISTS ${nonces} (
  nonce text PRIMARY KEY,
  dedup_key text NOT NULL,
  received_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX IF NOT EXISTS ${index("nonces_age")} ON ${nonces} (received_at);
`;
  let tablesExist = false;

  async function withClient<T>(use: (client: Client) => Promise<T>): Promise<T> {
    const client = await pool.connect();
    let broken = false;
    // With no listener, a connection lost while the handler runs would end the process.
    const markBroken = () => (broken = true);
    client.on("error", markBroken);
    try {
      if (!tablesExist) await createTables(client);
      return await use(client);
    } catch (error) {
      // Closing rolls back too. After a ROLLBACK, the handler's next write would commit by itself.
      if (error instanceof HeldTooLong) markBroken();
      else await client.query("ROLLBACK").catch(markBroken);
      throw error;
    } finally {
      client.removeListener("error", markBroken);
      client.release(broken);
    }
  }

  async function createTables(client: Client) {
    // Looking first lets a role that may not create tables use ones from a migration.
    const found = await client.query("SELECT WHERE to_regclass($1) IS NOT NULL AND to_regclass($2) IS NOT NULL", [
      events,
      nonces,
    ]);
    if (!found.rowCount) {
      await client.query("BEGIN");
      // IF NOT EXISTS alone fails when two processes start together.
      await client.query("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", [events]);
      await client.query(schema);
      await client.query("COMMIT");
    }
    tablesExist = true;
  }

  /** Takes the event for this transaction, or says why not. */
  async function claim(client: Client, row: Row): Promise<Outcome | undefined> {
    // The unique key alone would make copies wait, each holding a connection, until the pool ran dry.
    const lock = await client.query("SELECT WHERE pg_try_advisory_xact_lock(hashtextextended($1, 0))", [
      JSON.stringify([events, row.namespace, row.key]),
    ]);
    if (!lock.rowCount) return "busy";
    const inserted = await client.query(
      `INSERT INTO ${events} AS event (namespace, dedup_key, type, subject, occurred_at, body)
       VALUES ($1, $2, $3, $4, $5, $6)
       ON CONFLICT (namespace, dedup_key) DO UPDATE SET body = excluded.body WHERE event.processed_at IS NULL`,
      [row.namespace, row.key, row.type, row.subject, row.occurredAt?.toISOString() ?? null, row.body],
    );
    return inserted.rowCount ? undefined : "duplicate";
  }

  function withinHold(working: unknown): unknown {
    if (maxHold === Infinity) return working;
    const message = `The handler had not ended after ${maxHold} s (\`maxHold\`), so its transaction was rolled back.`;
    return withDeadline(Promise.resolve(working), maxHold, () => new HeldTooLong(message));
  }

  return {
    schema,

    async once(event, work, { namespace } = {}) {
      const row = await toRow(event, namespace);
      const id = [row.namespace, row.key];
      const isThisEvent = "namespace = $1 AND dedup_key = $2";
      return withClient(async (client) => {
        const done = await client.query(`SELECT FROM ${events} WHERE ${isThisEvent} AND processed_at IS NOT NULL`, id);
        if (done.rowCount) return "duplicate";
        await client.query("BEGIN");
        const refusal = await claim(client, row);
        if (refusal) {
          await client.query("ROLLBACK");
          return refusal;
        }
        await withinHold(work(client));
        // Marked last, so that a handler which commits early and then fails leaves the event open. This also fails
        // in a transaction that a swallowed error has aborted, where COMMIT would roll back without a word.
        const marked = await client.query(
          `UPDATE ${events} SET processed_at = clock_timestamp() WHERE ${isThisEvent}`,
          id,
        );
        if (!marked.rowCount) throw transactionEnded();
        await client.query("COMMIT");
        return "processed";
      });
    },

    async bindNonce(nonce, dedupKey) {
      const values = [await storableKey(nonce), await storableKey(dedupKey)];
      const { rowCount } = await withClient((client) =>
        client.query(
          `INSERT INTO ${nonces} AS bound (nonce, dedup_key) VALUES ($1, $2)
           ON CONFLICT (nonce) DO UPDATE SET dedup_key = bound.dedup_key WHERE bound.dedup_key = excluded.dedup_key`,
          values,
        ),
      );
      return rowCount === 1;
    },

    async list(subject, { namespace = "", tx } = {}) {
      const values = [await storableKey(namespace), await storableKey(subject)];
      const select = (client: Client) =>
        client.query(
          `SELECT dedup_key, type, body,
             round(extract(epoch FROM occurred_at) * 1000) AS occurred_ms,
             round(extract(epoch FROM received_at) * 1000) AS received_ms
           FROM ${events} WHERE namespace = $1 AND subject = $2 ${tx ? "" : "AND processed_at IS NOT NULL"}
           ORDER BY coalesce(occurred_at, received_at), received_at`,
          values,
        );
      const { rows } = await (tx ? select(tx) : withClient(select));
      return fromRows(rows as ListedRow[], subject);
    },

    async forget(...args) {
      const { namespace, keys, type, subject, from, to } = await toSelection(args);
      const times = [from, to].map((time) => (time === undefined ? undefined : new Date(time).toISOString()));
      const values = [await storableKey(namespace), keys, storableType(type), subject, ...times];
      // The half millisecond makes the bounds agree with the rounded `receivedAt` of `list`.
      const sql = `DELETE FROM ${events} WHERE namespace = $1 AND processed_at IS NOT NULL
        AND ($2::text[] IS NULL OR dedup_key = ANY ($2))
        AND ($3::text IS NULL OR type = $3)
        AND ($4::text IS NULL OR subject = $4)
        AND ($5::timestamptz IS NULL OR received_at >= $5 - interval '0.5 milliseconds')
        AND ($6::timestamptz IS NULL OR received_at < $6 - interval '0.5 milliseconds')`;
      return (await withClient((client) => client.query(sql, values))).rowCount ?? 0;
    },

    async prune({ olderThanDays }) {
      const age = [ageInMilliseconds(olderThanDays)];
      const isOld = "received_at <= now() - $1 * interval '1 millisecond'";
      return withClient(async (client) => {
        await client.query(`DELETE FROM ${nonces} WHERE ${isOld}`, age);
        return (await client.query(`DELETE FROM ${events} WHERE ${isOld}`, age)).rowCount ?? 0;
      });
    },
  };
}
