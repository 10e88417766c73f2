import type { WebhookEvent } from "hooksieve";

/** `busy`: another copy is being worked on and may yet fail, so this one must not be acknowledged. */
export type Outcome = "processed" | "duplicate" | "busy";

export type StorableEvent = Pick<WebhookEvent, "dedupKey" | "body"> &
  Partial<Pick<WebhookEvent, "type" | "subject" | "occurredAt">>;

export interface Scope {
  /** Keeps the events of tenants or endpoints that share a store apart. Empty by default. */
  namespace?: string | undefined;
}

/** Runs work once per event. `Tx` is the transaction that the work shares with the record, if there is one. */
export interface Store<Tx = undefined> {
  /** Runs `work` unless the event is finished or in progress. If `work` throws, so does this, and the event stays open. */
  once(event: StorableEvent, work: (tx: Tx) => unknown, scope?: Scope): Promise<Outcome>;
  /** Ties a nonce to the first value that it comes with, which is a delivery's `contentHash`. False if it has another. */
  bindNonce(nonce: string, dedupKey: string): Promise<boolean>;
}

/** The filters of `forget` that every store can apply. */
export interface KeyFilter {
  /** One key, or any of a list. */
  dedupKey?: string | readonly string[];
  /** Left out, it is the default namespace, not all of them. Alone, it selects every event in it. */
  namespace?: string;
}

/** An event must match every filter given. One that is `undefined` or empty is an error. */
export interface ForgetFilter extends KeyFilter {
  /** One exact type. */
  type?: string;
  subject?: string;
  /** Received at or after this time. A number is Unix milliseconds. */
  from?: Date | number;
  /** Received before this time. */
  to?: Date | number;
}

/** What the built-in stores add to `Store`. A store of your own need not have it. */
export interface Forgetting<Filter = ForgetFilter> {
  /** Lets the finished events that match run once more, and returns their number. Claims and nonces stay. */
  forget(filter: string | readonly string[] | Filter): Promise<number>;
}

export interface StoredEvent<Payload = unknown> {
  dedupKey: string;
  type: string | undefined;
  subject: string;
  occurredAt: Date | undefined;
  receivedAt: Date;
  /** The exact bytes. */
  body: Uint8Array;
  /** The body as parsed JSON, gzipped or not; `undefined` for anything else, or if it is nested too deeply. */
  payload: Payload;
}

export interface ListOptions<Tx> extends Scope {
  /** A handler's transaction, so that the list includes the event in hand. */
  tx?: Tx | undefined;
}

/** `Payload` is your word for what `list` gives. Nothing checks it. */
export interface SqlStore<Tx, Payload = unknown> extends Store<Tx> {
  /** The statements that create the tables, for your own migrations. They run at first use if the tables are missing. */
  readonly schema: string;
  /** A subject's events by their own time, oldest first. One with no time stands where it was received. */
  list(subject: string, options?: ListOptions<Tx>): Promise<StoredEvent<Payload>[]>;
  /** Forgets what was received more than `olderThanDays` ago, in every namespace. Returns the number of events. */
  prune(options: { olderThanDays: number }): Promise<number>;
}

export interface SqlStoreOptions {
  /** `hooksieve_events` by default. Nonces go in a second table, with `_nonces` added to this name. */
  table?: string | undefined;
}
