import type { Scope } from "../../gateway-api.ts";

export const SCOPE_MEANINGS: Record<Scope, string> = {
  read: "Sees and exports events with their bodies, emails, settings and the audit. Changes nothing.",
  operate: "Reads, and also replays, cancels, retries a quarantine and switches endpoints on or off.",
  "suppressions:read": "Only asks which addresses are suppressed, as a mailer does. Cannot sign in here.",
  send: "Publishes webhooks, manages customers and event types, and opens their portals. Alone, it cannot sign in here.",
  admin: "Does everything, which includes changing endpoints, erasing and making tokens.",
};
