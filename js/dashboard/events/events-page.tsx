import { useState } from "preact/hooks";
import { links, redirect } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { useTypedFilter } from "../ui/fields.tsx";
import { Card, PageHeader } from "../ui/layout.tsx";
import { Empty, Loaded, ShowMore, Warnings } from "../ui/states.tsx";
import { EventTable } from "./event-table.tsx";
import { Filters, readFilter } from "./filters.tsx";
import { useLiveEvents } from "./live-events.ts";
import { ReplayDialog } from "./replay-dialog.tsx";
import { RecentReplays } from "./replay-progress.tsx";

export function EventsPage({ query }: { query: Record<string, string> }) {
  const applied = readFilter(query);
  const [typed, setTyped] = useTypedFilter(applied.type ?? "", (type) => redirect(links.events({ ...applied, type })));
  const filter = readFilter({ ...query, type: typed.trim() });
  const isFiltered = Object.keys(filter).length > 0;
  const [isPaused, setPaused] = useState(false);
  const events = useLiveEvents(applied, 50, isPaused ? null : 3);
  const isLive = !isPaused && !events.isExpanded;

  function switchLive() {
    setPaused(isLive);
    if (!isLive) events.collapse();
  }
  return (
    <>
      <PageHeader title="Events">
        <button
          type="button"
          class={`button live ${events.error ? "broken" : ""}`}
          aria-pressed={isLive}
          onClick={switchLive}
        >
          {!isLive ? "Paused" : events.error ? "Not updating" : "Live"}
        </button>
        <Button icon="replay" onClick={() => openDialog(<ReplayDialog filter={filter} />)}>
          {isFiltered ? "Replay these…" : "Replay all…"}
        </Button>
      </PageHeader>
      <Filters filter={filter} listed={events.data?.items ?? []} typed={typed} onType={setTyped} />
      <Warnings of={events.data?.warnings} />
      <RecentReplays />
      <Card>
        <Loaded from={events}>
          {({ items, more }) =>
            items.length > 0 ? (
              <EventTable events={items} endpoint={applied.endpoint} />
            ) : isFiltered ? (
              <Empty icon="search" title={more ? "No recent events match" : "No events match"}>
                {more
                  ? "Older events have not been searched yet."
                  : "Filters match exactly. In a type, * is a wildcard."}
              </Empty>
            ) : (
              <Empty icon="events" title="No events yet">
                Paste a <a href="#/sources">source's URL</a> at your provider. Events appear here as they arrive.
              </Empty>
            )
          }
        </Loaded>
        <ShowMore of={events}>Load older events</ShowMore>
      </Card>
    </>
  );
}
