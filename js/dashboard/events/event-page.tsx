import type { Email, EventDetail } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { EmailOutcome } from "../email/timeline.tsx";
import { get } from "../lib/api.ts";
import { bytes } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { links } from "../lib/router.ts";
import { may } from "../lib/session.ts";
import { listLink } from "../lib/trail.ts";
import { CopyButton } from "../ui/button.tsx";
import { Card, Facts, PageHeader } from "../ui/layout.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Status, Tags, Time } from "../ui/values.tsx";
import { Deliveries } from "./deliveries.tsx";
import { Payload } from "./payload.tsx";
import { withoutReordering } from "../lib/payload-text.ts";
import { ReplayButtons } from "./replay-one.tsx";
import { Replayers } from "./replayers.tsx";

export function EventPage({ id }: { id: string }) {
  const isMoving = (event?: EventDetail) => event?.deliveries.some(({ status }) => status === "pending");
  const every = (event?: EventDetail) => (isMoving(event) ? 2 : 15);
  const event = useResource(id, () => get<EventDetail>(path`/events/${id}`), every);
  const back = { href: listLink("events"), label: "Events" };
  return (
    <Loaded from={event} back={back}>
      {(event) => (
        <>
          <PageHeader
            title={event.erased ? "Erased event" : event.type || "Event with no type"}
            badge={<Status is={event.status} />}
            back={back}
          >
            {may("operate") && !event.erased && <ReplayButtons of={event} />}
          </PageHeader>
          {event.erased && (
            <Notice tone="warn">
              <b>This event was erased.</b> Only its dedup key and the outcomes of its deliveries are left, so it cannot
              be read or replayed.
            </Notice>
          )}
          <div class="main-and-side">
            <div class="stack">
              <Deliveries of={event} />
              {!event.erased && <Payload of={event} />}
            </div>
            <div class="stack">
              {event.email && <EmailFacts of={event.email} heading={event.heading} />}
              <Details of={event} />
              <Replayers of={event} />
              {!event.erased && <Headers of={event} />}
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
          Size: !event.erased && bytes(event.size),
        }}
      />
    </Card>
  );
}

function Headers({ of: { contentType, headers, requestHeaders, requestHeadersTruncated } }: { of: EventDetail }) {
  const kept = requestHeaders ?? { ...(contentType !== null && { "content-type": contentType }), ...headers };
  const lines = Object.entries(kept).map((header) => withoutReordering(header.join(": ")));
  const forwarded = Object.keys(kept).filter((name) => name === "content-type" || name in headers);
  return (
    <Card title="Headers">
      {lines.length > 0 && <pre class="code-block">{lines.join("\n")}</pre>}
      <p class="card-note">
        {requestHeaders
          ? `Signatures and credentials are not kept. Endpoints get ${forwarded.length > 0 ? `only ${forwarded.join(", ")}` : "none of these"}.`
          : "When this event arrived, only the headers that endpoints get were kept."}
        {requestHeadersTruncated && " Some are missing, since only 8 KiB are kept."}
      </p>
    </Card>
  );
}

function EmailFacts({ of: email, heading }: { of: Email; heading: EventDetail["heading"] }) {
  const [only, another] = email.recipients;
  const timeline = email.messageId && links.message(email.messageId, another ? undefined : only);
  return (
    <Card title="Email" actions={timeline && <a href={timeline}>See the timeline</a>}>
      <Facts
        of={{
          Outcome: <EmailOutcome of={email} />,
          To: email.recipients.join(", ") || (heading?.addressees && `One of ${heading.addressees.join(", ")}`),
          "Subject line": heading?.subjectLine,
          Reason: email.reason,
          Tags: Object.keys(email.tags).length > 0 && <Tags of={email.tags} />,
        }}
      />
    </Card>
  );
}
