// The types of `hooksieve/gateway`. They name no package of Cloudflare's, so that they need none.

/** The Worker. Export it as the default, or a class that extends it. */
export default class Gateway<Env = unknown> {
  constructor(ctx: { waitUntil(work: Promise<unknown>): void }, env: Env);
  protected readonly ctx: { waitUntil(work: Promise<unknown>): void };
  protected readonly env: Env;
  /** Answers `/in/*`, `/api/*`, `/health`, `/portal` and `/portal/session`. */
  fetch(request: Request): Promise<Response>;
  /** The sweep, which the cron must reach. */
  scheduled(event: { cron: string; scheduledTime: number }): Promise<void>;
}

/** The Durable Object that stores events, or one customer's endpoints and messages. Export it under this name. */
export declare const Shard: new (state: never, env: unknown) => object;

/** The Durable Object that stores sources, endpoints, tokens and the list of customers. Export it under this name. */
export declare const Control: new (state: never, env: unknown) => object;

/** What an endpoint with a `queue` is sent for each event. */
export interface QueueMessage {
  /** What `webhook-id` would be. Drop copies by it. */
  id: string;
  /** The event's id in the API. It differs from `id` in a forced replay. */
  eventId: string;
  source: string;
  type: string | null;
  /** The sender's own id for the event. */
  senderId: string | null;
  subject: string | null;
  occurredAt: string | null;
  /** From 1. */
  attempt: number;
  stale: boolean;
  test: boolean;
  contentType: string | null;
  headers: Record<string, string>;
  /** The exact text, where the body is UTF-8. */
  body?: string;
  /** Otherwise, the exact bytes. */
  bodyBase64?: string;
}
