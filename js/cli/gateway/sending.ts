// What the commands read of /api/v1, and those objects as text for a terminal.
import type { ApplicationStanding } from "../../gateway-api.ts";
import { counted, table } from "../output.ts";
import { describeTags, fields } from "./describe.ts";
import { explainAge } from "./older.ts";

export interface Application {
  id: string;
  uid: string | null;
  name: string;
  metadata: Record<string, string>;
  createdAt: string;
}

export interface CustomerEndpoint {
  id: string;
  uid: string | null;
  url: string;
  disabled: boolean;
  eventTypes: string[] | null;
  channels: string[] | null;
  failingSince: string | null;
  switchedOff: { reason: "failing" | "gone"; at: string } | null;
  backlog: number;
}

export interface PublishedMessage {
  id: string;
  eventId: string | null;
  eventType: string;
  timestamp: string;
  /** Null if no endpoint wanted it. */
  deliveryStatus?: string | null;
}

export const explainSendingAge = explainAge("sending to customers");

export function describeCustomers(customers: ApplicationStanding[]): string {
  const rows = customers.map((one) => [one.id, one.uid ?? "-", one.name, describeTrouble(one)]);
  return table([["ID", "UID", "NAME", "TROUBLE"], ...rows]);
}

function describeTrouble(customer: ApplicationStanding): string {
  const { failingEndpoints, failingSince, switchedOffEndpoints, storageShort } = customer;
  const troubles = [
    failingEndpoints > 0 && `${counted(failingEndpoints, "endpoint")} failing since ${failingSince}`,
    switchedOffEndpoints > 0 && `${counted(switchedOffEndpoints, "endpoint")} switched off`,
    storageShort && "short of storage",
  ];
  return troubles.filter(Boolean).join("; ") || "-";
}

export function describeCustomer({ id, uid, name, metadata, createdAt }: Application): string {
  return fields({ Name: name, Id: id, Uid: uid, Metadata: describeTags(metadata), Created: createdAt });
}

export function describeCustomerEndpoints(endpoints: CustomerEndpoint[]): string {
  if (endpoints.length === 0) return "No endpoints yet. The customer adds them in the portal.";
  const rows = endpoints.map((endpoint) => {
    const { id, uid, disabled, url, eventTypes, channels, backlog } = endpoint;
    const wants = [eventTypes, channels].map((names) => names?.join(",") ?? "*");
    return [uid ?? id, disabled ? "off" : "on", url, ...wants, `${backlog}`, noteOn(endpoint)];
  });
  return table([["ENDPOINT", "STATE", "URL", "TYPES", "CHANNELS", "BACKLOG", "NOTE"], ...rows]);
}

function noteOn({ switchedOff, failingSince }: CustomerEndpoint): string {
  if (!switchedOff) return failingSince ? `failing since ${failingSince}` : "";
  const cause = switchedOff.reason === "gone" ? "answered 410 Gone" : "kept failing";
  return `switched off at ${switchedOff.at}, as its server ${cause}`;
}

export function describeMessages(messages: PublishedMessage[]): string {
  const rows = messages.map(({ deliveryStatus, timestamp, id, eventType, eventId }) => {
    return [deliveryStatus ?? "unrouted", timestamp, id, eventType, eventId ?? "-"];
  });
  return table([["STATUS", "PUBLISHED", "ID", "TYPE", "EVENT ID"], ...rows]);
}
