import type { EventDetail } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { EmailOutcome } from "../email/timeline.tsx";
import { get } from "../lib/api.ts";
import { bytes } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { links } from "../lib/router.ts";
import { Button, CopyButton } from "../ui/button.tsx";
import { Card, Facts, PageHeader } from "../ui/layout.tsx";
import { Loaded } from "../ui/states.tsx";
import { Status, Tags, Time } from "../ui/values.tsx";
import { Deliveries, replayEvent } from "./deliveries.tsx";
import { Payload } from "./payload.tsx";
import { withoutReordering } from "./payload-text.ts";

export function EventPage({ id }: { id: string }) {
  const isMoving = (event?: EventDetail) => event?.deliveries.some(({ status }) => status === "pending");
  const every = (event?: EventDetail) => (isMoving(event) ? 2 : 15);
  const event = useResource(id, () => get<EventDetail>(path`/events/${id}`), every);
  return (
    <Loaded from={event}>
      {(event) => (
        <>
          <PageHeader
            title={event.type || "Event with no type"}
            badge={<Status is={event.status} />}
            back={{ href: links.events(), label: "Events" }}
          >
            <Button kind="primary" icon="replay" onClick={() => replayEvent(event.id)}>
              Replay
            </Button>
          </PageHeader>
          <div class="main-and-side">
            <div class="stack">
              <Deliveries of={event} />
              <Payload of={event} />
            </div>
            <div class="stack">
              {event.email && <EmailCard of={event.email} />}
              <Details of={event} />
              <Headers of={event} />
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Details({ of: event }: { of: EventDetail }) {
  const { id, source, subject, senderId, occurredAt, method, query } = event;
  return (
    <Card title="Details" actions={<CopyButton text={id} what="the event's id" />}>
      <Facts
        of={{
          Id: <code>{id}</code>,
          Source: <a href={links.events({ source })}>{source}</a>,
          Received: <Time at={event.receivedAt} full />,
          Occurred: occurredAt && <Time at={occurredAt} full />,
          Subject: subject && <a href={links.events({ subject })}>{subject}</a>,
          "Sender's id": senderId && <code>{senderId}</code>,
          "Dedup key": <code>{event.dedupKey}</code>,
          Method: method === "GET" && "GET, with its query kept as the payload",
          Query: query && <code>{withoutReordering(query)}</code>,
          Size: bytes(event.size),
        }}
      />
    </Card>
  );
}

function Headers({ of: { contentType, headers } }: { of: EventDetail }) {
  const all = Object.entries({ ...(contentType !== null && { "content-type": contentType }), ...headers });
  return (
    <Card title="Headers">
      {all.length > 0 && <pre class="code-block">{all.map((header) => header.join(": ")).join("\n")}</pre>}
      <p class="card-note">Signatures and credentials are not kept.</p>
    </Card>
  );
}

function EmailCard({ of: email }: { of: NonNullable<EventDetail["email"]> }) {
  return (
    <Card title="Email" actions={email.messageId && <a href={links.message(email.messageId)}>See the timeline</a>}>
      <Facts
        of={{
          Outcome: <EmailOutcome of={email} />,
          To: email.recipients.join(", "),
          Reason: email.reason,
          Tags: Object.keys(email.tags).length > 0 && <Tags of={email.tags} />,
        }}
      />
    </Card>
  );
}
