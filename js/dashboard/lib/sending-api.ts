// The parts of /api/v1 that the portal and the Customers page read.

export type Capability =
  "ViewBase" | "ViewEndpointSecret" | "ManageEndpointSecret" | "ManageEndpoint" | "CreateAttempts";

export interface IteratorPage<Item> {
  data: Item[];
  iterator: string | null;
  /** Leads to what is newer. */
  prevIterator?: string | null;
  done: boolean;
}

export interface PortalSession {
  application: { id: string; uid: string | null; name: string };
  capabilities: Capability[];
  expiresAt: string;
}

export interface EndpointSettings {
  url: string;
  description: string;
  /** Null for all. */
  eventTypes: string[] | null;
  channels: string[] | null;
  throttleRate: number | null;
  format: "standard-webhooks" | "timestamped-hmac";
}

export interface CustomerEndpoint extends EndpointSettings {
  id: string;
  disabled: boolean;
  createdAt: string;
  failingSince: string | null;
  switchedOff: { reason: "failing" | "gone"; at: string } | null;
  backlog: number;
}

export interface EndpointHeaders {
  headers: Record<string, string>;
  /** The names of those whose values are never shown. */
  sensitive: string[];
}

export interface EndpointCounts extends Record<Outcome, number> {
  exact: boolean;
}

/** By the number that is a delivery's `status`. */
export const OUTCOMES = ["success", "pending", "fail", "sending", "canceled"] as const;
export type Outcome = (typeof OUTCOMES)[number];
type OutcomeNumber = 0 | 1 | 2 | 3 | 4;

export interface PublishedMessage {
  id: string;
  eventType: string;
  eventId: string | null;
  channels: string[] | null;
  tags: string[] | null;
  timestamp: string;
  /** The worst over its endpoints, or null if it has none. */
  deliveryStatus?: Outcome | null;
  /** In the list of one endpoint's messages. */
  status?: OutcomeNumber;
}

/** An endpoint, and how one message stands there. */
export interface Destination extends Pick<CustomerEndpoint, "id" | "url" | "disabled"> {
  status: OutcomeNumber;
  nextAttempt: string | null;
}

export interface MessageAttempt {
  id: string;
  endpointId: string;
  url: string;
  /** 0 if there was no answer, and `response` is then the cause. */
  responseStatusCode: number;
  response: string;
  responseDurationMs: number;
  status: OutcomeNumber;
  /** 1 after a resend or a recovery. */
  triggerType: 0 | 1;
  timestamp: string;
}

export interface EventType {
  name: string;
  description: string;
  deprecated: boolean;
  groupName?: string | null;
  /** By version. */
  schemas?: Record<string, { examples?: unknown[]; example?: unknown } | null> | null;
}
