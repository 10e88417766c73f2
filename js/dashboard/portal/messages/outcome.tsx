import { type Outcome, OUTCOMES, type PublishedMessage } from "../../lib/sending-api.ts";
import { Status, type Tone } from "../../ui/values.tsx";

const BADGES: Record<Outcome, { is: string; tone?: Tone }> = {
  success: { is: "delivered" },
  pending: { is: "pending" },
  fail: { is: "failed" },
  sending: { is: "retrying", tone: "warn" },
  canceled: { is: "cancelled" },
};

/** In one endpoint's list, a message's outcome is the one that it has there. */
export function outcomeOf({ status, deliveryStatus = null }: PublishedMessage): Outcome | null {
  return status === undefined ? deliveryStatus : OUTCOMES[status];
}

export function isUnsettled(outcome: Outcome | null): boolean {
  return outcome === "pending" || outcome === "sending";
}

export function OutcomeBadge({ of: outcome }: { of: Outcome | null }) {
  return outcome ? <Status {...BADGES[outcome]} /> : <Status is="no_endpoint" tone="plain" />;
}
