import { unwrap } from "../error.ts";
import { encoder, toBytes, toText } from "../utf8.ts";
import type { VerifierCalls } from "../wasm/editions.ts";
import type { Slot } from "../wasm/slot.ts";
import { toReply, type ReplyRecord } from "./answers.ts";
import { withLazy } from "./lazy.ts";
import { type Pairs, otherPayload, parseJson } from "./payload.ts";
import type { Facts, PlainEventReader } from "./plain-event.ts";
import { METHOD_TAG } from "./request-text.ts";
import type { Delivery, EmailEvent, Reply, Signed, WebhookEvent } from "./types.ts";

/** The proof of a handshake that is not signed, whose body is nobody's word. */
const UNSIGNED = 0;

/** A larger body is parsed only if its payload is read, since the parsed form takes many times the memory. */
const MAX_EARLY_PARSE_BYTES = 1024 * 1024;

/** What the deliveries of one verifier share. */
export interface Source {
  readonly slot: Slot<
    VerifierCalls,
    { maxBodyBytes: number; hasHandshake: boolean; hasNonce: boolean; opensBodies: boolean }
  >;
  readonly plainEvents: PlainEventReader | undefined;
}

/** All that the core has to say about a delivery. */
export interface DeliveryRecord {
  dedupKey: string;
  events: EventRecord[];
  signature: SignatureRecord;
  reply?: ReplyRecord;
  fields?: Pairs;
  gateway?: Pairs;
}

interface SignatureRecord {
  signed: Signed;
  secretIndex?: number;
  nonce?: string;
  contentHash?: string;
  formerDedupKey?: string;
}

interface EventRecord extends Facts {
  item?: string;
  email?: EmailRecord;
}

type EmailRecord = Omit<EmailEvent, "tags"> & { tags: Pairs };

/** Everything is worked out when it is first read, since parsing costs more than verifying. */
export class LazyDelivery implements Delivery {
  readonly #source: Source;
  readonly #text: string;
  readonly #raw: string | Uint8Array;
  readonly #proof: number;
  #record: DeliveryRecord | undefined;
  #plainFacts: Facts | undefined;
  #body: Uint8Array | undefined;
  #payload: { value: unknown } | undefined;
  #dedupKey: string | undefined;
  #events: WebhookEvent[] | undefined;
  #signature: SignatureRecord | undefined;
  #reply: Reply | undefined;

  constructor(source: Source, text: string, raw: string | Uint8Array, proof: number, record?: DeliveryRecord) {
    this.#source = source;
    this.#text = text;
    this.#raw = raw;
    this.#proof = proof;
    this.#record = record;
  }

  get body(): Uint8Array {
    return (this.#body ??= this.#proof === UNSIGNED ? new Uint8Array() : toBytes(this.#raw));
  }

  get payload(): unknown {
    return (this.#payload ??= { value: this.#proof === UNSIGNED ? undefined : this.#parse() }).value;
  }

  get dedupKey(): string {
    if (this.#dedupKey === undefined && this.#source.plainEvents?.hasParsed) this.#parseEarly();
    return (this.#dedupKey ??= (this.#plainFacts ?? this.#record)?.dedupKey ?? this.#ask("dedupKey"));
  }

  get events(): WebhookEvent[] {
    if (this.#events) return this.#events;
    this.#parseEarly();
    const records = this.#plainFacts ? [this.#plainFacts] : this.#readRecord().events;
    return (this.#events = records.map((record) => this.#toEvent(record)));
  }

  get signed(): Signed {
    return this.#readSignature().signed;
  }

  get secretIndex(): number {
    return this.#readSignature().secretIndex ?? -1;
  }

  get nonce(): string | undefined {
    return this.#readNonce()?.nonce;
  }

  get contentHash(): string | undefined {
    return this.#readNonce()?.contentHash;
  }

  get formerDedupKey(): string | undefined {
    return this.#readNonce()?.formerDedupKey;
  }

  get reply(): Reply | undefined {
    const record = this.#source.slot.description.hasHandshake || this.#mayBeProbe() ? this.#readRecord() : undefined;
    return record?.reply && (this.#reply ??= toReply(record.reply));
  }

  /** What `JSON.stringify` and `console.log` show, since getters are hidden from both. */
  toJSON(): object {
    const { dedupKey, signed, secretIndex } = this;
    return { dedupKey, signed, secretIndex, events: this.events.map((event) => ({ ...event, body: undefined })) };
  }

  /** Only a method other than POST is passed to the core, and only such a request can be a probe. */
  #mayBeProbe(): boolean {
    return this.#text.includes(METHOD_TAG);
  }

  #ask(question: "describe" | "dedupKey" | "signature" | "payload"): string {
    return this.#source.slot.ask(this.#text, this.#raw, (calls, ...staged) => calls[question](...staged, this.#proof));
  }

  #readRecord(): DeliveryRecord {
    return (this.#record ??= unwrap<DeliveryRecord>(this.#ask("describe")));
  }

  #readSignature(): SignatureRecord {
    return (this.#signature ??= this.#record?.signature ?? unwrap<SignatureRecord>(this.#ask("signature")));
  }

  #readNonce(): SignatureRecord | undefined {
    return this.#source.slot.description.hasNonce ? this.#readSignature() : undefined;
  }

  #parse(): unknown {
    if (this.#source.slot.description.opensBodies) {
      const opened = otherPayload(unwrap(this.#ask("payload")));
      if (opened !== undefined) return opened;
    }
    const json = toText(this.#raw);
    const value = parseJson(json);
    // Now, since the caller may change the payload. A key that the core has given already stands.
    const facts = this.#mayBeProbe() ? undefined : this.#source.plainEvents?.read(value, json, this.#text);
    const given = this.#dedupKey ?? this.#record?.dedupKey;
    if (given === undefined || given === facts?.dedupKey) this.#plainFacts = facts;
    if (value !== undefined) return value;
    return otherPayload(this.#record?.fields ? this.#record : unwrap(this.#ask("payload")));
  }

  /** Where the facts can be read from the payload, parsing it saves the core from doing so too. */
  #parseEarly(): void {
    if (this.#record || !this.#source.plainEvents || this.#raw.length > MAX_EARLY_PARSE_BYTES) return;
    try {
      void this.payload;
    } catch {
      // It is nested too deeply, which is an error only for whoever reads it.
    }
  }

  #toEvent({ id, dedupKey, type, occurredAt, subject, item, email }: EventRecord): WebhookEvent {
    const isEncoded = item === undefined && typeof this.#raw !== "string";
    const event: Omit<WebhookEvent, "body" | "payload"> & Partial<WebhookEvent> = {
      id,
      dedupKey,
      type,
      occurredAt: occurredAt === undefined ? undefined : new Date(occurredAt),
      subject,
      email: email && toEmail(email),
    };
    if (this.#record?.gateway) {
      const { source, senderId, stale, test } = Object.fromEntries(this.#record.gateway);
      Object.assign(event, { source, senderId, stale: !!stale, test: !!test });
    }
    if (isEncoded) event.body = this.body;
    else if (item === undefined) withLazy(event, "body", () => this.body);
    else event.body = encoder.encode(item);
    if (item === undefined && this.#payload) event.payload = this.#payload.value;
    else withLazy(event, "payload", () => (item === undefined ? this.payload : parseJson(item)));
    return event as WebhookEvent;
  }
}

/** Not written in the class, since a bundler keeps any class that has a computed name, used or not. */
export function showInConsole(): void {
  const prototype: { toJSON(): object; [name: symbol]: unknown } = LazyDelivery.prototype as never;
  prototype[Symbol.for("nodejs.util.inspect.custom")] ??= prototype.toJSON;
}

function toEmail({ messageId, kind, recipients, permanent, reason, tags }: EmailRecord): EmailEvent {
  return { messageId, kind, recipients, permanent, reason, tags: Object.fromEntries(tags) };
}
