import { useState } from "preact/hooks";
import type { Email, Message, StoredEvent, TimelineStep } from "../../gateway-api.ts";
import type { EventFilter } from "../../gateway-helpers.ts";
import { plural, sentence } from "../lib/format.ts";
import { usePaged } from "../lib/paging.ts";
import { links } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { Loaded, ShowMore } from "../ui/states.tsx";
import { Time, toneOf } from "../ui/values.tsx";

const EVENTS_A_STEP = 500;

interface TimelineProps {
  of: Pick<Message, "timeline" | "timelineTruncated">;
  /** Finds all its events. */
  filter: EventFilter;
}

export function EmailOutcome({ of: { kind, permanent } }: { of: Pick<Email, "kind" | "permanent"> }) {
  const lasting = kind === "bounced" || kind === "failed" ? permanent : null;
  return <>{sentence(kind) + (lasting === null ? "" : lasting ? " permanently" : " for now")}</>;
}

export function Timeline({ of: { timeline, timelineTruncated }, filter }: TimelineProps) {
  const [isOpened, setOpened] = useState(false);
  if (isOpened) return <WholeTimeline filter={filter} />;
  return (
    <>
      <Steps of={timeline} />
      {timelineTruncated && (
        <div class="show-more">
          <p class="muted">These are only {plural(timeline.length, "event")} of more.</p>
          <Button onClick={() => setOpened(true)}>Show more events</Button>
        </div>
      )}
    </>
  );
}

function WholeTimeline({ filter }: { filter: EventFilter }) {
  const events = usePaged<StoredEvent>("/events", filter, EVENTS_A_STEP);
  const stepOf = ({ id, type, email, occurredAt, receivedAt }: StoredEvent): TimelineStep[] =>
    email
      ? [{ ...email, recipientCount: email.recipients.length, eventId: id, type, at: occurredAt ?? receivedAt }]
      : [];
  return (
    <>
      <Loaded from={events}>
        {({ items }) => <Steps of={items.flatMap(stepOf).sort((a, b) => a.at.localeCompare(b.at))} />}
      </Loaded>
      <ShowMore of={events}>Show more events</ShowMore>
    </>
  );
}

function Steps({ of: steps }: { of: TimelineStep[] }) {
  return (
    <ol class="timeline">
      {steps.map((step) => (
        <li key={step.eventId} class={toneOf(step.kind)}>
          <a href={links.event(step.eventId)}>
            <EmailOutcome of={step} />
          </a>
          {step.recipientCount === 0 && <small>The provider does not say for which recipient.</small>}
          {step.recipientCount > 1 && <small>Reported for {step.recipientCount} recipients together.</small>}
          <Time at={step.at} full />
          {step.reason && <p>{step.reason}</p>}
        </li>
      ))}
    </ol>
  );
}
