import { useEffect, useState } from "preact/hooks";
import type { StoredEvent } from "../../gateway-api.ts";
import type { EventFilter } from "../../gateway-helpers.ts";
import { ERASURE } from "../bulk/actions.ts";
import { EraseButton } from "../bulk/erase-dialog.tsx";
import { ExportButton } from "../bulk/export-dialog.tsx";
import { RecentRuns } from "../bulk/progress.tsx";
import { distinctEmails, RecipientCards, useEmails } from "../email/recipient-cards.tsx";
import { Suppressed } from "../email/suppressed.tsx";
import { EventTable } from "../events/event-table.tsx";
import { Examined } from "../events/examined.tsx";
import { describeFilter } from "../events/filters.tsx";
import { plural } from "../lib/format.ts";
import { usePaged } from "../lib/paging.ts";
import { useResource } from "../lib/resource.ts";
import { links, redirect } from "../lib/router.ts";
import { remembered } from "../lib/trail.ts";
import { Button } from "../ui/button.tsx";
import { Card, PageHeader } from "../ui/layout.tsx";
import { Empty, Loaded, ShowMore } from "../ui/states.tsx";
import { findEverything, type Findings } from "./find.ts";

export function SearchPage({ text }: { text: string }) {
  return text ? <Search key={text} text={text} /> : <Hints title="What are you looking for?" />;
}

function Search({ text }: { text: string }) {
  const findings = useResource(text, () => findEverything(text));
  const data = remembered(`search ${text}`, findings.data);
  const eventId = data?.eventId;
  useEffect(() => void (eventId && redirect(links.event(eventId))), [eventId]);
  return (
    <>
      <PageHeader title={`Results for ${text}`} />
      <div class="card runs">
        <RecentRuns of={ERASURE} onlyRunning />
      </div>
      <Loaded from={{ ...findings, data }}>{(findings) => !eventId && <Results {...findings} />}</Loaded>
    </>
  );
}

function Results({ emails, events, similar, address, contains, unfinished }: Findings) {
  const isFound = emails.length + events.length + similar.length > 0;
  // Bodies have no index, so the everyday search for an email does not read them unasked.
  const [isAsked, setAsked] = useState(false);
  const readsBodies = remembered("reads bodies", isAsked || undefined) ?? emails.length === 0;
  return (
    <>
      {address && <Suppressed among={[address]} />}
      {emails.map((filter) => (
        <EmailResults key={links.events(filter)} filter={filter} />
      ))}
      {events.map((filter) => (
        <EventResults key={links.events(filter)} filter={filter} />
      ))}
      {similar.length > 0 && (
        <>
          <p class="muted">
            No exact match. {plural(similar.length, "email")} to a similar address, among the most recent.
          </p>
          <RecipientCards of={similar} />
        </>
      )}
      {!contains ? (
        !isFound && <NothingFound isUnfinished={unfinished.length > 0} />
      ) : readsBodies ? (
        <BodyResults contains={contains} isAlone={!isFound} isUnfinished={unfinished.length > 0} />
      ) : (
        <div>
          <Button icon="search" onClick={() => setAsked(true)}>
            Search every event's body too
          </Button>
        </div>
      )}
      {unfinished.length > 0 && (
        <p class="tags muted">
          There may be more. Look through the events by
          {unfinished.map((filter) => (
            <a key={links.events(filter)} class="tag" href={links.events(filter)}>
              {describeFilter(filter)}
            </a>
          ))}
        </p>
      )}
    </>
  );
}

function EmailResults({ filter }: { filter: EventFilter }) {
  const emails = useEmails(filter);
  return (
    <>
      <Loaded from={emails}>
        {({ items, more }) => (
          <>
            {!filter.recipient && <Suppressed among={items.map(({ recipient }) => recipient)} />}
            <Tally amount={plural(distinctEmails(items).length, "email")} more={more} filter={filter} />
            <RecipientCards of={items} />
          </>
        )}
      </Loaded>
      <ShowMore of={emails}>Load older emails</ShowMore>
    </>
  );
}

function EventResults({ filter }: { filter: EventFilter }) {
  const events = usePaged<StoredEvent>("/events", { ...filter, order: "desc" }, 50);
  return (
    <Loaded from={events}>
      {({ items, more }) => (
        <>
          <Tally amount={plural(items.length, "event")} more={more} filter={filter} />
          <Card>
            <EventTable events={items} />
            <ShowMore of={events}>Load older events</ShowMore>
          </Card>
        </>
      )}
    </Loaded>
  );
}

function BodyResults({
  contains,
  isAlone,
  isUnfinished,
}: {
  contains: string;
  isAlone: boolean;
  isUnfinished: boolean;
}) {
  const filter = { contains };
  const events = usePaged<StoredEvent>("/events", { ...filter, order: "desc" }, 50);
  const { items, more = false } = events.data ?? {};
  const actions = (
    <>
      <a href={links.events(filter)}>Filter further</a>
      {!!items?.length && <ExportButton filter={filter} />}
      {/* Also with no event, since a quarantined request may hold the text. */}
      <EraseButton filter={filter} />
    </>
  );
  return (
    <>
      {isAlone && items?.length === 0 && <NothingFound isUnfinished={isUnfinished || more} />}
      <Card
        title={items ? `In the bodies of ${plural(items.length, "event")}${more ? " so far" : ""}` : "In bodies"}
        actions={actions}
      >
        <Loaded from={events}>{({ items }) => items.length > 0 && <EventTable events={items} />}</Loaded>
        <Examined in={events} />
      </Card>
    </>
  );
}

function NothingFound({ isUnfinished }: { isUnfinished: boolean }) {
  return <Hints title={isUnfinished ? "Nothing recent matches" : "No email or event matches"} />;
}

function Tally({ amount, more, filter }: { amount: string; more: boolean; filter: EventFilter }) {
  return (
    <div class="tally">
      <p class="muted">
        {amount}
        {more && " so far"}, latest first. {describeFilter(filter)}
      </p>
      <EraseButton filter={filter} />
    </div>
  );
}

function Hints({ title }: { title: string }) {
  return (
    <Card>
      <Empty icon="search" title={title}>
        Search takes an email address, a tag such as <code>order = 1042</code>, a message id or subject line, an event's
        id, subject or type, or any text in a body. If an email was never sent, the webhook that should have prompted it
        may have <a href={links.events({ status: "failed" })}>failed</a>, be{" "}
        <a href={links.events({ status: "backlog" })}>waiting</a>, or have been <a href="#/sources">refused</a>.
      </Empty>
    </Card>
  );
}
