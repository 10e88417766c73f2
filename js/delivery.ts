import { toReply, type ReplyRecord } from "./answers.ts";
import { unwrap } from "./error.ts";
import { Question } from "./generated/core.js";
import { parseJson, withLazyPayload } from "./payload.ts";
import { METHOD_TAG } from "./request-text.ts";
import type { Slot } from "./slot.ts";
import type { Delivery, EmailEvent, Reply, Signed, WebhookEvent } from "./types.ts";
import { decoder, encoder, toBytes } from "./utf8.ts";

/** The proof of a handshake that is not signed, whose body is nobody's word. */
const UNSIGNED = 0;

type Pairs = [string, string][];
type EmailRecord = Omit<EmailEvent, "tags"> & { tags: Pairs };

interface Facts {
  signed: Signed;
  secretIndex?: number;
  nonce?: string;
  contentHash?: string;
  formerDedupKey?: string;
}

interface EventRecord {
  id?: string;
  dedupKey: string;
  type?: string;
  occurredAt?: number;
  subject?: string;
  item?: string;
  email?: EmailRecord;
}

/** Everything is worked out when it is first read, since parsing costs more than verifying. */
export class LazyDelivery implements Delivery {
  readonly #slot: Slot;
  readonly #text: string;
  readonly #raw: string | Uint8Array;
  readonly #proof: number;
  #body: Uint8Array | undefined;
  #payload: { value: unknown } | undefined;
  #dedupKey: string | undefined;
  #events: WebhookEvent[] | undefined;
  #facts: Facts | undefined;
  #reply: { value: Reply | undefined } | undefined;

  constructor(slot: Slot, text: string, raw: string | Uint8Array, proof: number) {
    this.#slot = slot;
    this.#text = text;
    this.#raw = raw;
    this.#proof = proof;
  }

  get body(): Uint8Array {
    return (this.#body ??= this.#proof === UNSIGNED ? new Uint8Array() : toBytes(this.#raw));
  }

  get payload(): unknown {
    return (this.#payload ??= { value: this.#proof === UNSIGNED ? undefined : this.#parse() }).value;
  }

  get dedupKey(): string {
    return (this.#dedupKey ??= this.#ask(Question.DedupKey));
  }

  get events(): WebhookEvent[] {
    return (this.#events ??= unwrap<EventRecord[]>(this.#ask(Question.Events)).map((event) => this.#toEvent(event)));
  }

  get signed(): Signed {
    return this.#readFacts().signed;
  }

  get secretIndex(): number {
    return this.#readFacts().secretIndex ?? -1;
  }

  get nonce(): string | undefined {
    return this.#readFacts().nonce;
  }

  get contentHash(): string | undefined {
    return this.#readFacts().contentHash;
  }

  get formerDedupKey(): string | undefined {
    return this.#readFacts().formerDedupKey;
  }

  get reply(): Reply | undefined {
    // Only a method other than POST is passed to the core, and only such a request can be a probe.
    const mayHaveOne = this.#slot.description.hasHandshake || this.#text.includes(METHOD_TAG);
    return mayHaveOne ? (this.#reply ??= { value: this.#readReply() }).value : undefined;
  }

  /** What `JSON.stringify` and `console.log` show, since getters are hidden from both. */
  toJSON(): object {
    const { dedupKey, signed, secretIndex } = this;
    return { dedupKey, signed, secretIndex, events: this.events.map((event) => ({ ...event, body: undefined })) };
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return this.toJSON();
  }

  #ask(question: Question): string {
    return this.#slot.describe(this.#text, this.#raw, this.#proof, question);
  }

  #parse(): unknown {
    const raw = this.#raw;
    const value = parseJson(typeof raw === "string" ? raw : decoder.decode(raw));
    if (value !== undefined) return value;
    const { fields, inflated } = unwrap<{ fields?: Pairs; inflated?: string }>(this.#ask(Question.Payload));
    if (fields) return formObject(fields);
    return inflated === undefined ? undefined : parseJson(inflated);
  }

  #readFacts(): Facts {
    return (this.#facts ??= unwrap<Facts>(this.#ask(Question.Facts)));
  }

  #readReply(): Reply | undefined {
    const { reply } = unwrap<{ reply?: ReplyRecord }>(this.#ask(Question.Reply));
    return reply && toReply(reply);
  }

  #toEvent({ id, dedupKey, type, occurredAt, subject, item, email }: EventRecord): WebhookEvent {
    const parse = () => (item === undefined ? this.payload : parseJson(item));
    const event = {
      id,
      dedupKey,
      type,
      occurredAt: occurredAt === undefined ? undefined : new Date(occurredAt),
      subject,
      body: item === undefined ? this.body : encoder.encode(item),
      email: email && toEmail(email),
    };
    return withLazyPayload(event, parse);
  }
}

function toEmail({ messageId, kind, recipients, permanent, reason, tags }: EmailRecord): EmailEvent {
  return { messageId, kind, recipients, permanent, reason, tags: Object.fromEntries(tags) };
}

/** A name that is repeated gets a list. */
function formObject(fields: Pairs): Record<string, string | string[]> {
  const lists = new Map<string, string[]>();
  for (const [name, value] of fields)
    lists
      .set(name, lists.get(name) ?? [])
      .get(name)!
      .push(value);
  return Object.fromEntries(Array.from(lists, ([name, list]) => [name, list.length === 1 ? list[0]! : list]));
}
