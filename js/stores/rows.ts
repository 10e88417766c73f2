// What the SQL stores share: names, and events to and from rows.
import { WebhookError } from "hooksieve";
import { isNestedTooDeeply } from "../nesting.ts";
import { readBody } from "../read-body.ts";
import { storableKey } from "./keys.ts";
import type { StorableEvent, StoredEvent } from "./store.ts";

const DAY = 86_400_000;
// The default of `maxBodyBytes`. A small body can unpack to a thousand times its size.
const MAX_UNPACKED_BYTES = 25 * 1024 * 1024;
// Short enough that every name derived from it fits in PostgreSQL's 63 bytes.
const TABLE_NAME = /^(?:[a-z_]\w{0,62}\.)?[a-z_]\w{0,45}$/i;

export function tableNames(table = "hooksieve_events") {
  if (!TABLE_NAME.test(table)) {
    throw new WebhookError("invalid_config", "`table` must be up to 46 letters, digits and underscores.");
  }
  const quoted = (name: string) => `"${name.replace(".", '"."')}"`;
  const bare = table.slice(table.indexOf(".") + 1);
  return {
    events: quoted(table),
    nonces: quoted(`${table}_nonces`),
    index: (suffix: string) => quoted(`${bare}_${suffix}`),
  };
}

export interface Row {
  namespace: string;
  key: string;
  type: string | null;
  subject: string | null;
  occurredAt: Date | null;
  body: Uint8Array;
}

export async function toRow(event: StorableEvent, namespace = ""): Promise<Row> {
  const year = event.occurredAt?.getUTCFullYear() ?? NaN;
  return {
    namespace: await storableKey(namespace),
    key: await storableKey(event.dedupKey),
    type: storableType(event.type) ?? null,
    subject: event.subject === undefined ? null : await storableKey(event.subject),
    // A time that the database would refuse must not cost the event.
    occurredAt: year >= 1 && year <= 9999 ? event.occurredAt! : null,
    body: event.body,
  };
}

export function storableType(type: string | undefined): string | undefined {
  return type?.replaceAll("\0", "\uFFFD");
}

/** Times are milliseconds, in whichever numeric form the driver is set to give. */
export interface ListedRow {
  dedup_key: string;
  type: string | null;
  occurred_ms: number | bigint | string | null;
  received_ms: number | bigint | string;
  body: Uint8Array;
}

export async function fromRows<Payload>(rows: ListedRow[], subject: string): Promise<StoredEvent<Payload>[]> {
  const events = [];
  // In turn, so that only one body is being unpacked at a time.
  for (const row of rows) events.push(await fromRow(row, subject));
  return events as StoredEvent<Payload>[];
}

async function fromRow(row: ListedRow, subject: string): Promise<StoredEvent> {
  const body = new Uint8Array(row.body);
  return {
    dedupKey: row.dedup_key,
    type: row.type ?? undefined,
    subject,
    occurredAt: row.occurred_ms === null ? undefined : new Date(Number(row.occurred_ms)),
    receivedAt: new Date(Number(row.received_ms)),
    body,
    payload: await parseJson(body),
  };
}

export function ageInMilliseconds(olderThanDays: number): number {
  if (Number.isFinite(olderThanDays) && olderThanDays >= 0) return olderThanDays * DAY;
  throw new WebhookError("invalid_config", "Give `prune` an age, as in `prune({ olderThanDays: 35 })`.");
}

export function transactionEnded(): Error {
  return new Error("The handler ended the store's transaction. Leave COMMIT and ROLLBACK to the store.");
}

async function parseJson(body: Uint8Array<ArrayBuffer>): Promise<unknown> {
  try {
    const json = body[0] === 0x1f && body[1] === 0x8b ? await gunzip(body) : body;
    const text = new TextDecoder().decode(json);
    return isNestedTooDeeply(text) ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

function gunzip(body: Uint8Array<ArrayBuffer>): Promise<Uint8Array | undefined> {
  const unpacked = new Blob([body]).stream().pipeThrough(new DecompressionStream("gzip"));
  return readBody(new Response(unpacked), MAX_UNPACKED_BYTES);
}
