import { WebhookError } from "hooksieve";
import { toSelection } from "./filter.ts";
import { storableKey } from "./keys.ts";
import { positive } from "./options.ts";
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
import { Connection, LockedError, type SqliteDatabase } from "./sqlite-connection.ts";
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
export type { SqliteDatabase };

export interface SqliteStoreOptions extends SqlStoreOptions {
  /** Seconds that an event waits for the database's one write lock before it fails with `store_unavailable`. 5 by default. */
  wait?: number | undefined;
}

/**
 * Records each event in a transaction on `db`, which the handler gets as `tx`, so both commit or neither does.
 * Give the store a connection of its own: whatever else runs on it meanwhile joins that transaction.
 */
export function sqliteStore<Database extends SqliteDatabase, Payload = unknown>(
  db: Database,
  options?: SqliteStoreOptions,
): SqlStore<Database, Payload> & Forgetting;
/** The last signature is the one that `ReturnType` reads, so a stand-in of that type needs no `forget`. */
export function sqliteStore<Database extends SqliteDatabase, Payload = unknown>(
  db: Database,
  { table, wait }?: SqliteStoreOptions,
): SqlStore<Database, Payload>;
export function sqliteStore<Database extends SqliteDatabase, Payload = unknown>(
  db: Database,
  { table, wait = 5 }: SqliteStoreOptions = {},
): SqlStore<Database, Payload> & Forgetting {
  if (typeof db?.prepare !== "function" || table?.includes(".")) {
    const message = "`sqliteStore` takes an open database from node:sqlite or better-sqlite3, and a plain table name.";
    throw new WebhookError("invalid_config", message);
  }
  const connection = new Connection(db, positive("wait", wait));
  const { events, nonces, index } = tableNames(table);
  const schema = `CREATE TABLE IF NOT EXISTS ${events} (
  namespace TEXT NOT NULL,
  dedup_key TEXT NOT NULL,
  type TEXT,
  subject TEXT,
  occurred_at INTEGER,
  received_at INTEGER NOT NULL,
  processed_at INTEGER,
  body BLOB NOT NULL,
  format INTEGER NOT NULL DEFAULT 1,
  PRIMARY KEY (namespace, dedup_key)
);
CREATE INDEX IF NOT EXISTS ${index("subject")} ON ${events} (namespace, subject) WHERE subject IS NOT NULL;
CREATE INDEX IF NOT EXISTS ${index("age")} ON ${events} (received_at);
CREATE TABLE IF NOT EXISTS ${nonces} (
  nonce TEXT PRIMARY KEY NOT NULL,
  dedup_key TEXT NOT NULL,
  received_at INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS ${index("nonces_age")} ON ${nonces} (received_at);
`;
  const isThisEvent = "namespace = ? AND dedup_key = ?";
  let created: Promise<unknown> | undefined;

  function createTables() {
    created ??= connection
      .transaction("schema", () => db.exec(schema))
      .catch((error) => {
        created = undefined;
        throw error;
      });
    return created;
  }

  /** What can be told without the write lock. */
  function peek(row: Row, label: string): Outcome | undefined {
    // Checked first, because this connection also sees its own uncommitted rows.
    if (connection.openTransaction === label) return "busy";
    const sql = `SELECT 1 FROM ${events} WHERE ${isThisEvent} AND processed_at IS NOT NULL`;
    return connection.all(sql, row.namespace, row.key).length > 0 ? "duplicate" : undefined;
  }

  function claim({ namespace, key, type, subject, occurredAt, body }: Row): boolean {
    // Some drivers bind an empty array as NULL.
    const sql = `INSERT INTO ${events} (namespace, dedup_key, type, subject, occurred_at, received_at, body)
      VALUES (?, ?, ?, ?, ?, ?, coalesce(?, x''))
      ON CONFLICT (namespace, dedup_key) DO UPDATE SET body = excluded.body WHERE processed_at IS NULL`;
    return connection.run(sql, namespace, key, type, subject, occurredAt?.getTime() ?? null, Date.now(), body) > 0;
  }

  return {
    schema,

    async once(event, work, { namespace } = {}) {
      const row = await toRow(event, namespace);
      const label = JSON.stringify([events, row.namespace, row.key]);
      let started = false;
      try {
        await createTables();
        const known = await connection.whenUnlocked(() => peek(row, label));
        if (known) return known;
        return await connection.transaction(label, async () => {
          if (!claim(row)) return "duplicate";
          started = true;
          await work(db);
          // Marked last, so that a handler which commits early and then fails leaves the event open.
          const mark = `UPDATE ${events} SET processed_at = ? WHERE ${isThisEvent}`;
          if (!connection.run(mark, Date.now(), row.namespace, row.key)) throw transactionEnded();
          return "processed";
        });
      } catch (error) {
        // Only a copy of this event makes it `busy`, and one may have taken the lock during the wait.
        if (error instanceof LockedError && !started && connection.openTransaction === label) return "busy";
        throw error;
      }
    },

    async bindNonce(nonce, dedupKey) {
      const [name, key] = await Promise.all([storableKey(nonce), storableKey(dedupKey), createTables()]);
      const sql = `INSERT INTO ${nonces} (nonce, dedup_key, received_at) VALUES (?, ?, ?)
        ON CONFLICT (nonce) DO UPDATE SET dedup_key = dedup_key WHERE dedup_key = excluded.dedup_key`;
      return connection.transaction("nonce", () => connection.run(sql, name, key, Date.now()) > 0);
    },

    async list(subject, { namespace = "", tx } = {}) {
      const [scope, key] = await Promise.all([storableKey(namespace), storableKey(subject), createTables()]);
      const sql = `SELECT dedup_key, type, body, occurred_at AS occurred_ms, received_at AS received_ms
        FROM ${events} WHERE namespace = ? AND subject = ? ${tx ? "" : "AND processed_at IS NOT NULL"}
        ORDER BY coalesce(occurred_at, received_at), rowid`;
      const rows = await connection.whenUnlocked(() => connection.all(sql, scope, key));
      return fromRows(rows as ListedRow[], subject);
    },

    async forget(...args) {
      const { namespace, keys, type, subject, from, to } = await toSelection(args);
      const conditions = Object.entries({
        "namespace = ?": await storableKey(namespace),
        // One parameter, since SQLite limits their number.
        "dedup_key IN (SELECT value FROM json_each(?))": keys && JSON.stringify(keys),
        "type = ?": storableType(type),
        "subject = ?": subject,
        "received_at >= ?": from,
        "received_at < ?": to,
      }).filter(([, value]) => value !== undefined);
      const where = conditions.map(([condition]) => condition).join(" AND ");
      const sql = `DELETE FROM ${events} WHERE processed_at IS NOT NULL AND ${where}`;
      await createTables();
      return connection.transaction("forget", () => connection.run(sql, ...conditions.map(([, value]) => value!)));
    },

    async prune({ olderThanDays }) {
      const cutOff = Date.now() - ageInMilliseconds(olderThanDays);
      await createTables();
      return connection.transaction("prune", () => {
        connection.run(`DELETE FROM ${nonces} WHERE received_at <= ?`, cutOff);
        return connection.run(`DELETE FROM ${events} WHERE received_at <= ?`, cutOff);
      });
    },
  };
}
