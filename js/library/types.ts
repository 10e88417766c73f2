import type { PresetName, PresetParameters } from "../generated/presets.ts";
import type {
  CustomCredentials,
  CustomMessageSignature,
  CustomSignature,
  CustomToken,
  Dedup,
} from "./custom-scheme.ts";

export type { PresetName, PresetParameters };
export type {
  CustomCredentials,
  CustomMessageSignature,
  CustomSignature,
  CustomToken,
  Locator,
} from "./custom-scheme.ts";

/**
 * The request body exactly as it arrived. A string stands for its UTF-8 bytes.
 * Bytes are not copied and are read late, so they must not change while their `Delivery` is in use.
 */
export type RawBody = string | Uint8Array | ArrayBuffer;

type HeaderValue = string | number | readonly string[] | null | undefined;

/** `Headers`, a plain object in any letter case, or pairs. */
export type RequestHeaders =
  Iterable<readonly [string, HeaderValue] | string[]> | { readonly [name: string]: HeaderValue };

export interface WebhookRequest {
  body: RawBody;
  headers: RequestHeaders;
  /** The full URL. Needed only where it is signed, or holds the secret or a handshake. */
  url?: string | undefined;
  /** `POST` by default. */
  method?: string | undefined;
  /** The clock by default. */
  now?: Date | number | undefined;
}

/** One secret, or several during a rotation. `undefined` is allowed so that an unset variable gets a clear error. */
export type Secret = string | undefined | readonly (string | undefined)[];

/** Letter case and what stands between words do not count in a preset's name. */
type Letters<Name extends string> = Name extends `${infer Start}-${infer End}`
  ? Letters<`${Start}${End}`>
  : Name extends `${infer Start}_${infer End}`
    ? Letters<`${Start}${End}`>
    : Name extends `${infer Start} ${infer End}`
      ? Letters<`${Start}${End}`>
      : Lowercase<Name>;

type Spelling<Name extends string> = Name extends unknown
  ? {} extends Record<Name, 0>
    ? "right"
    : Letters<Name> extends Letters<PresetName>
      ? "right"
      : "wrong"
  : never;

/**
 * A name that is written out must be a preset's. One that is known only at run time is checked then.
 * This is a look-up because a caller's own type parameter could never be assigned to a conditional type.
 */
type CheckedName<Name extends string> = Name & { right: string; wrong: never }[Spelling<Name>];

export type Provider<Name extends string = string> =
  PresetName | CheckedName<Name> | CustomSignature | CustomCredentials | CustomToken | CustomMessageSignature;

interface ProviderOptions<Name extends string> extends PresetParameters {
  provider: Provider<Name>;
  /** Accept, or make, the provider's superseded scheme. */
  legacy?: boolean | undefined;
}

export interface VerifierOptions<Name extends string = string> extends ProviderOptions<Name> {
  /** For public-key schemes, the key, key set or certificate. Where `secretOptional`, it may be left out. */
  secret?: Secret;
  /** Seconds, in both directions. */
  tolerance?: number | undefined;
  /** 25 MiB by default. */
  maxBodyBytes?: number | undefined;
  /** Your own dedup key: a JSON pointer, a header's name, `"body"` for the body's hash, or a list that count together. `false` keeps every copy. */
  dedup?: Dedup | { pointer: string } | { header: string } | undefined;
  /** The URL that the sender calls, or only its origin, for when a proxy changes it. */
  publicUrl?: string | undefined;
  /** Used for signing certificates and keys. */
  fetch?: typeof fetch | undefined;
}

export interface SignOptions<Name extends string = string> extends ProviderOptions<Name> {
  /** For public-key schemes, the private key. */
  secret: Secret;
  body: RawBody;
  /** The delivery's id, where it travels in a header. Random by default. */
  id?: string | undefined;
  url?: string | undefined;
  method?: string | undefined;
  now?: Date | number | undefined;
  /** Headers to send along, such as `x-github-event`. */
  headers?: Record<string, string> | undefined;
}

export interface SignedRequest<Body extends string | Uint8Array = string | Uint8Array> {
  headers: Record<string, string>;
  /** A string if you gave one. It differs from yours only where the signature goes in the body. */
  body: Body;
  /** The URL to call, if you gave one. Twilio adds a parameter to it for JSON. */
  url?: string;
}

export type EmailKind =
  | "queued"
  | "sent"
  | "delivered"
  | "delayed"
  | "bounced"
  | "complained"
  | "opened"
  | "clicked"
  | "unsubscribed"
  | "failed"
  | "received";

/** What happened to an email, in one form for every email provider. */
export interface EmailEvent {
  messageId: string | undefined;
  kind: EmailKind;
  recipients: string[];
  /** For a bounce: true if the address will never accept mail, false if it may later. */
  permanent: boolean | undefined;
  reason: string | undefined;
  tags: Record<string, string>;
}

export interface WebhookEvent<Payload = unknown> {
  /** The sender's own id, as exact text. */
  id: string | undefined;
  /** The same for every copy of this event. */
  dedupKey: string;
  type: string | undefined;
  occurredAt: Date | undefined;
  /** What the event is about: the email, the subscription. */
  subject: string | undefined;
  /** The parsed JSON or form, computed when first read; `undefined` for anything else. */
  payload: Payload;
  /** The delivery's bytes or, in a batch, this item's. Where the body is a token or holds the secret, the JSON of `payload`. */
  body: Uint8Array;
  email: EmailEvent | undefined;
  /** With `provider: "hooksieve"`: the gateway's source that received it. */
  source?: string;
  /** With `provider: "hooksieve"`, where `id` is the gateway's: the id that the sender gave it. */
  senderId?: string | undefined;
  /** With `provider: "hooksieve"`: an ordered endpoint has already taken a later event about its subject. */
  stale?: boolean;
  /** With `provider: "hooksieve"`: the gateway made it up, to test the endpoint. */
  test?: boolean;
}

/** What the signature really covers. `id` is true when the dedup key is made only from signed data. */
export interface Signed {
  readonly body: boolean;
  readonly timestamp: boolean;
  readonly id: boolean;
}

/** The answer to a handshake or a probe. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
  /** `aws-sns`: GET this URL, which is checked to be Amazon's, to confirm the subscription. */
  confirmUrl?: string;
  /** `notion`, `asana`: the secret that the sender hands over, for a person to set. Anyone can send one, so it is never adopted. */
  setupToken?: string;
}

/** How a sender must be answered. */
export interface Answers {
  /** The answer to an accepted request; `undefined` where any 2xx will do. */
  acknowledgement: Reply | undefined;
  /** The status that makes it try again; `undefined` where a 5xx does. */
  retryStatus: number | undefined;
  /** Present where a 401 must have no body. */
  emptyRefusal?: true;
  /** Which of its requests need your server's own answer, as a sentence. */
  ownAnswer: string | undefined;
}

export interface Delivery<Payload = unknown> {
  /** The exact bytes. Empty for a handshake that is not signed. */
  readonly body: Uint8Array;
  /** The parsed JSON or form, computed when first read; `undefined` for anything else. Of a token, its claims. A secret in it is blank. */
  readonly payload: Payload;
  /** The same for every retry of this delivery. */
  readonly dedupKey: string;
  /** One entry, one per item of a batch, or none for a handshake. */
  readonly events: WebhookEvent<Payload>[];
  readonly signed: Signed;
  /** Which secret matched; -1 when none was needed (a key that is fetched or built in, a handshake that is not signed). */
  readonly secretIndex: number;
  readonly reply: Reply | undefined;
  /** `mailgun`, `paypal`: the signed token. It covers no event, so accept it only ever with one `contentHash`. */
  readonly nonce: string | undefined;
  /** Where there is a `nonce`: a hash of the body that is the same for each retry. */
  readonly contentHash?: string | undefined;
  /** Where there is a `nonce`: the key to which a store bound it before there was a `contentHash`. */
  readonly formerDedupKey?: string | undefined;
}

export type Cause =
  | "body_reformatted"
  | "body_base64"
  | "line_endings"
  | "bom_stripped"
  | "secret_encoding"
  | "wrong_provider"
  | "url_differs"
  | "clock_skew"
  | "unknown";

export interface Diagnosis {
  cause: Cause;
  message: string;
}

/** `Payload` is your word for what the sender sends, such as `Stripe.Event`. Nothing checks it. */
export interface Verifier<Payload = unknown> {
  readonly maxBodyBytes: number;
  /** Returns the delivery if it is genuine, and throws a `WebhookError` if not. */
  verify(request: WebhookRequest): Delivery<Payload>;
  /** As `verify`, and also fetches the signing certificate or keys where the provider needs that. */
  verifyAsync(request: WebhookRequest): Promise<Delivery<Payload>>;
  /** As `verifyAsync`, reading the body from a Fetch `Request` under the size limit. */
  verifyRequest(request: Request, options?: { now?: Date | number | undefined }): Promise<Delivery<Payload>>;
  /** Why a request is refused. Each cause is proved by making the signature match. Empty if it verifies. */
  diagnose(request: WebhookRequest): Diagnosis[];
}

export interface ProviderInfo {
  readonly name: string;
  readonly title: string;
  /** What kind of secret `sign` takes; `verify` takes the public half of a key pair. */
  readonly key:
    | "text"
    | "whsec"
    | "hex"
    | "base64"
    | "basic"
    | "ed25519-hex"
    | "ed25519-base64"
    | "ecdsa-p256"
    | "ecdsa-p384"
    | "ecdsa-p521"
    | "rsa"
    | "certificate-chain";
  readonly algorithm: string;
  /** What is signed, as a template. */
  readonly content: string;
  readonly signed: Signed;
  /** What the dedup key is made of; `none` where every copy is kept. */
  readonly dedup: string;
  /** How old a signed time may be by default, in seconds; absent where no time is signed. */
  readonly tolerance?: number;
  readonly batch: boolean;
  readonly handshake: boolean;
  readonly needsUrl: boolean;
  /** The best proof that the preset is right. */
  readonly evidence: readonly (
    "vendor vector" | "third-party vector" | "vendor SDK" | "vendor code" | "documentation" | "third party"
  )[];
  /** Its scheme rests on a third party's account, and not on anything of the vendor's. */
  readonly unconfirmed: boolean;
  /** Without a secret, it fetches its keys or has one built in. */
  readonly secretOptional: boolean;
  readonly parameters: readonly ParameterInfo[];
}

/** An option of one provider's own. */
export interface ParameterInfo {
  readonly name: string;
  readonly about: string;
  /** `to-fetch`: only where no secret is given. */
  readonly needed: "always" | "to-fetch" | "never";
  readonly list: boolean;
  readonly secret: boolean;
  /** Empty where there is none. */
  readonly example: string;
}
