// Why an endpoint's backlog is not moving, when the cause is its server and not an operator.
import type { ComponentChildren } from "preact";
import type { Endpoint, EndpointStats } from "../../gateway-api.ts";
import { Notice } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";

/** Waiting comes first: a server that is both gets nothing at all. An older gateway reports neither. */
export function holdOf(stats: EndpointStats | undefined): "waiting" | "slowed" | undefined {
  if (stats?.pausedUntil) return "waiting";
  return stats?.slowed ? "slowed" : undefined;
}

export function HoldBadge({ of: stats }: { of: EndpointStats | undefined }) {
  const hold = holdOf(stats);
  return hold ? <Status is={hold} /> : null;
}

/** For an endpoint that is on. */
export function HoldText({ of: { name, pausedUntil } }: { of: EndpointStats }) {
  if (pausedUntil) {
    return (
      <>
        <b>{name} is waiting, as its server asked.</b> It answered 429, or 503 with Retry-After, and gets nothing until{" "}
        <Time at={pausedUntil} full />. Delivery then goes on by itself.
      </>
    );
  }
  return (
    <>
      <b>{name} is slowed, because its server keeps failing.</b> Its last 20 attempts or more got a 5xx or no answer. It
      gets about five requests a second until one succeeds.
    </>
  );
}

export function HoldNotice({ of: stats, action }: { of: EndpointStats | undefined; action?: ComponentChildren }) {
  if (!stats || !holdOf(stats)) return null;
  return (
    <Notice tone="warn" action={action}>
      <HoldText of={stats} />
    </Notice>
  );
}

export function GoneNotice({ of: { name, goneAt } }: { of: Endpoint }) {
  if (!goneAt) return null;
  return (
    <Notice tone="bad">
      <b>{name} was switched off, because its server answered 410 Gone</b> on <Time at={goneAt} full />. Its events are
      parked. Mend the server or the URL, then switch it on to send them.
    </Notice>
  );
}
