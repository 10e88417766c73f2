import type { Attempt, Delivery, EndpointStats, EventDetail } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { holdOf, HoldText } from "../endpoints/holds.tsx";
import { useEndpointStats } from "../endpoints/stats.ts";
import { change } from "../lib/api.ts";
import { duration } from "../lib/format.ts";
import { links } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/layout.tsx";
import { Empty } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { Status, Time } from "../ui/values.tsx";

/** To one endpoint, or to all that want it. */
export async function replayEvent(id: string, endpoint?: string): Promise<void> {
  const { endpoints } = await change<{ endpoints: string[] }>("POST", path`/events/${id}/replay`, { endpoint });
  toast(`Queued for ${endpoints.join(", ")}`);
}

export function Deliveries({ of: { id, deliveries } }: { of: EventDetail }) {
  const stats = useEndpointStats(deliveries.some(({ status }) => status === "pending"));
  if (deliveries.length === 0) {
    return (
      <Card title="Deliveries">
        <Empty icon="endpoints" title="No endpoint wanted this event">
          <a href="#/endpoints">Add an endpoint</a> or widen one's sources and types, then replay it.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      {deliveries.map((delivery) => (
        <Card
          key={delivery.endpoint}
          title={
            <>
              <span>
                To <a href={links.endpoint(delivery.endpoint)}>{delivery.endpoint}</a>
              </span>
              <Status is={delivery.status} />
            </>
          }
          actions={
            deliveries.length > 1 &&
            delivery.status !== "cancelled" && (
              <Button kind="quiet" icon="replay" onClick={() => replayEvent(id, delivery.endpoint)}>
                Send again
              </Button>
            )
          }
        >
          <Outlook for={delivery} stats={stats.data?.endpoints.find(({ name }) => name === delivery.endpoint)} />
          {delivery.attempts.toReversed().map((attempt, index) => (
            <AttemptRow key={attempt.number} attempt={attempt} isOpen={index === 0} />
          ))}
        </Card>
      ))}
    </>
  );
}

export function AttemptRow({ attempt, isOpen }: { attempt: Attempt; isOpen: boolean }) {
  const { number, status, error, response, replay, durationMs, at } = attempt;
  const isAccepted = status !== null && status >= 200 && status < 300;
  return (
    <details class="attempt" open={isOpen}>
      <summary>
        <span class={`badge code ${isAccepted ? "good" : "bad"}`}>{status ?? "No answer"}</span>
        <b>
          Attempt {number}
          {replay && <span class="muted"> · replay</span>}
        </b>
        <small>{duration(durationMs)}</small>
        <small>
          <Time at={at} full />
        </small>
      </summary>
      {error || response ? <pre>{error ?? response}</pre> : <p class="muted">No response body was recorded.</p>}
    </details>
  );
}

function Outlook({ for: { status, nextAttemptAt }, stats }: { for: Delivery; stats: EndpointStats | undefined }) {
  if (status === "parked") return <p class="card-note">The endpoint is off. This is sent once it is switched on.</p>;
  if (status === "cancelled") return <p class="card-note">The endpoint was deleted before this was delivered.</p>;
  if (status === "failed") return <p class="card-note">No attempts are left. Fix the endpoint, then replay.</p>;
  if (status === "delivered") return null;
  // Times in this one format sort as text.
  const earliest = [nextAttemptAt, stats?.pausedUntil].filter(Boolean).sort().at(-1);
  const isLater = earliest && Date.parse(earliest) > Date.now() + 1000;
  return (
    <p class="card-note">
      Next attempt {isLater ? <Time at={earliest} /> : "as soon as possible"}.{" "}
      {stats && holdOf(stats) && <HoldText of={stats} />}
    </p>
  );
}
