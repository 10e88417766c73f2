import { useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Card, PageHeader } from "../ui/layout.tsx";
import { Empty, Loaded, ShowMore } from "../ui/states.tsx";
import { EventTable } from "./event-table.tsx";
import { Filters, readFilter } from "./filters.tsx";
import { useLiveEvents } from "./live-events.ts";
import { RecentReplays, ReplayDialog } from "./replay.tsx";

export function EventsPage({ query }: { query: Record<string, string> }) {
  const filter = readFilter(query);
  const isFiltered = Object.keys(filter).length > 0;
  const [isPaused, setPaused] = useState(false);
  const events = useLiveEvents(filter, 50, isPaused ? null : 3);
  const isLive = !isPaused && !events.isExpanded;

  function switchLive() {
    setPaused(isLive);
    if (!isLive) events.collapse();
  }
  return (
    <>
      <PageHeader title="Events">
        <button type="button" class="button live" aria-pressed={isLive} onClick={switchLive}>
          {isLive ? "Live" : "Paused"}
        </button>
        <Button icon="replay" onClick={() => openDialog(<ReplayDialog filter={filter} />)}>
          {isFiltered ? "Replay these…" : "Replay all…"}
        </Button>
      </PageHeader>
      <Filters filter={filter} />
      <RecentReplays />
      <Card>
        <Loaded from={events}>
          {({ items, more }) =>
            items.length > 0 ? (
              <EventTable events={items} />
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
