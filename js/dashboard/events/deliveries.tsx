import type { Delivery, EndpointStats, EventDetail } from "../../gateway-api.ts";
import { holdOf, HoldText } from "../endpoints/holds.tsx";
import { useEndpointStats } from "../endpoints/stats.ts";
import { links } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/layout.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";
import { AttemptRow } from "./attempt.tsx";
import { CancelButton } from "./cancel-one.tsx";
import { FilteredOut } from "./filtered.tsx";
import { replayEvent, useEndpoints } from "./replay-one.tsx";

export function Deliveries({ of: event }: { of: EventDetail }) {
  const { id, deliveries, erased = false } = event;
  const stats = useEndpointStats(deliveries.some(({ status }) => status === "pending"));
  const endpoints = useEndpoints().data?.data;
  const filterErrors = new Map(Object.entries(event.filterErrors));
  const unsent = event.filteredOut.filter((name) => deliveries.every(({ endpoint }) => endpoint !== name));
  if (deliveries.length === 0 && unsent.length === 0 && !erased) {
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
      {deliveries.map((delivery) => {
        const { endpoint, endpointDeleted, status } = delivery;
        const title = (
          <>
            <span>To {endpointDeleted ? endpoint : <a href={links.endpoint(endpoint)}>{endpoint}</a>}</span>
            <Status is={status} />
          </>
        );
        const sendAgain = (
          <Button
            needs="operate"
            kind="quiet"
            icon="replay"
            onClick={() => replayEvent(id, [endpoint], `again to ${endpoint}`)}
          >
            Send again
          </Button>
        );
        const actions = (
          <>
            {(status === "pending" || status === "parked") && <CancelButton of={event} endpoint={endpoint} />}
            {deliveries.length > 1 && sendAgain}
          </>
        );
        return (
          <Card key={endpoint} title={title} actions={!endpointDeleted && !erased && actions}>
            {filterErrors.has(endpoint) && (
              <Notice tone="warn">
                <b>Its filter failed on this event, and so let it through:</b> <code>{filterErrors.get(endpoint)}</code>
              </Notice>
            )}
            {event.filteredOut.includes(endpoint) && (
              <p class="card-note">Its filter kept the event from it on arrival. A replay has sent it since.</p>
            )}
            {!erased && <Outlook for={delivery} stats={stats.data?.endpoints.find(({ name }) => name === endpoint)} />}
            <Attempts
              of={delivery}
              isErased={erased}
              isQueue={!!endpoints?.find(({ name }) => name === endpoint)?.queue}
            />
          </Card>
        );
      })}
      <FilteredOut of={event} names={unsent} endpoints={endpoints} />
    </>
  );
}

function Attempts({ of: delivery, ...flags }: { of: Delivery; isErased: boolean; isQueue: boolean }) {
  const { attempts, formerAttempts } = delivery;
  const rows = attempts.map((attempt, index) => (
    <AttemptRow key={attempt.at + attempt.number} attempt={attempt} isOpen={index === attempts.length - 1} {...flags} />
  ));
  return (
    <>
      {rows.slice(formerAttempts).reverse()}
      {formerAttempts > 0 && <p class="card-note">Before an endpoint of this name was deleted:</p>}
      {rows.slice(0, formerAttempts).reverse()}
    </>
  );
}

function Outlook({ for: delivery, stats }: { for: Delivery; stats: EndpointStats | undefined }) {
  const { status, nextAttemptAt, endpointDeleted } = delivery;
  if (status === "parked") return <p class="card-note">The endpoint is off. This is sent once it is switched on.</p>;
  if (status === "cancelled") {
    const sequel = endpointDeleted ? ", and the endpoint has been deleted" : ". A replay sends it";
    return <p class="card-note">This was cancelled before it was delivered{sequel}.</p>;
  }
  if (endpointDeleted) return <p class="card-note">The endpoint has been deleted since.</p>;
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
