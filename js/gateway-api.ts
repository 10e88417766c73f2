// The gateway's API as docs/openapi.json describes it, for the CLI and the dashboard.
import type { EmailKind } from "./types.ts";

export const EVENT_STATUSES = ["pending", "parked", "delivered", "failed", "unrouted"] as const;
export const RETRY_PRESETS = ["default", "day", "none"] as const;

export type EventStatus = (typeof EVENT_STATUSES)[number];
export type RetryPreset = (typeof RETRY_PRESETS)[number];

export type EventFilter = Partial<
  Record<
    | "source"
    | "type"
    | "status"
    | "endpoint"
    | "subject"
    | "senderId"
    | "from"
    | "to"
    | "messageId"
    | "recipient"
    | "tag",
    string
  >
>;

export interface List<Item> {
  data: Item[];
}

export interface Page<Item> extends List<Item> {
  next: string;
  /** A filtered page can be short or empty and still have more. */
  more: boolean;
}

export interface EventPage extends Page<StoredEvent> {
  /** As `since`, it leads to what arrives from now on. */
  latest: string;
  /** Differs whenever a delivery's status may have changed. */
  changes: string;
  /** How many events were looked at for this page. */
  examined: number;
}

/** The answer to a change that was made, but perhaps not in full yet. */
export interface Warned {
  warnings?: string[];
}

export interface EndpointSettings {
  url: string;
  service: string | null;
  sources: string[];
  types: string[];
  enabled: boolean;
  retry: RetryPreset | number[];
  timeout: number;
  ordered: boolean;
  format: "standard-webhooks" | "timestamped-hmac";
  rateLimit: number | null;
}

export interface EndpointInput extends Partial<EndpointSettings> {
  secret?: string;
  headers?: Record<string, string>;
}

export interface Endpoint extends EndpointSettings, Warned {
  name: string;
  headerNames: string[];
  /** Only in the answer that generated or rotated it. */
  secret?: string;
  previousSecretExpiresAt: string | null;
  createdAt: string;
  updatedAt: string;
}

export interface Attempt {
  number: number;
  at: string;
  durationMs: number;
  status: number | null;
  error: string | null;
  response: string;
  replay: boolean;
}

export interface TestResult {
  delivered: boolean;
  attempt: Attempt;
}

export interface Delivery {
  endpoint: string;
  status: Exclude<EventStatus, "unrouted"> | "cancelled";
  nextAttemptAt: string | null;
  attempts: Attempt[];
}

export interface EmailFacts {
  kind: EmailKind;
  recipients: string[];
  permanent: boolean | null;
  reason: string | null;
}

export interface StoredEvent {
  id: string;
  source: string;
  type: string | null;
  senderId: string | null;
  subject: string | null;
  dedupKey: string;
  receivedAt: string;
  occurredAt: string | null;
  contentType: string | null;
  size: number;
  status: EventStatus;
  email: (EmailFacts & { messageId: string | null; tags: Record<string, string> }) | null;
}

export interface EventDetail extends StoredEvent {
  method: "POST" | "GET";
  /** Without the parameters that hold secrets. */
  query: string | null;
  headers: Record<string, string>;
  deliveries: Delivery[];
}

export interface ReplayCount {
  count: number;
  exact: boolean;
}

export interface Replay {
  id: string;
  filter: EventFilter;
  createdAt: string;
  status: "queueing" | "sending" | "done";
  events: number;
  queued: number;
  delivered: number;
  failed: number;
  pending: number;
}

export interface Source {
  name: string;
  url: string;
  provider: string | null;
  mode: "store" | "proxy";
  shards: number;
  secrets: { name: string; set: boolean }[];
  error: string | null;
  /** Mistakes that do not stop it. */
  warnings: string[];
  /** Which of the sender's requests need the server's own answer, which a stored source cannot give. */
  ownAnswer: string | null;
  setupToken: { token: string; at: string } | null;
}

export interface SourceList extends List<Source> {
  errors: string[];
}

export interface Refusal {
  at: string;
  source: string;
  code: string;
  message: string;
  status: number;
  count: number;
  causes: { cause: string; message: string }[];
}

export interface Alert {
  kind: "failure_rate" | "attempts_exhausted" | "refusal_spike" | "storage";
  subject: string;
  message: string;
  openedAt: string;
  resolvedAt: string | null;
}

export interface Latency {
  count: number;
  p50Ms: number | null;
  p95Ms: number | null;
  p99Ms: number | null;
}

export interface Counts {
  accepted: number;
  duplicates: number;
  refused: number;
  delivered: number;
  retried: number;
  failed: number;
  latency: Latency;
}

export interface Backlog {
  pending: number;
  parked: number;
}

export interface EndpointStats extends Backlog, Pick<Counts, "delivered" | "retried" | "failed" | "latency"> {
  name: string;
  responseTime: Latency;
}

export interface SourceStats extends Counts {
  name: string;
  storageBytes: number;
  storageUsed: number;
}

export interface Stats {
  stepSeconds: number;
  totals: Counts;
  series: (Counts & { at: string })[];
  backlog: Backlog;
  sources: SourceStats[];
  endpoints: EndpointStats[];
}

export interface Message {
  id: string;
  source: string;
  status: EmailKind;
  recipients: string[];
  tags: Record<string, string>;
  updatedAt: string;
  timeline: (EmailFacts & { eventId: string; at: string; type: string | null })[];
}

export interface Suppression {
  address: string;
  reason: "bounced" | "complained" | "manual";
  detail: string | null;
  source: string | null;
  eventId: string | null;
  messageId: string | null;
  createdAt: string;
}

export type Query = Record<string, string | number | null | undefined>;

/** A query string, with its `?`, of the values that are set. */
export function queryString(query: Query): string {
  const pairs = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return pairs.length > 0 ? `?${new URLSearchParams(pairs as [string, string][])}` : "";
}

/** A tag for paths: each value becomes one path segment, whatever it holds. */
export function path(literals: TemplateStringsArray, ...segments: string[]): string {
  return String.raw(literals, ...segments.map(encodeURIComponent));
}

/** A token as it was meant, without the spaces, quotes or `Bearer` that get pasted with it. */
export function pastedToken(text: string): string {
  return text
    .trim()
    .replace(/^(Bearer\s+|ADMIN_TOKEN\s*=\s*)/, "")
    .replace(/^(["'])(.*)\1$/, "$2")
    .trim();
}

/** The items of a list that is typed with commas. */
export function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}
