import { useState } from "preact/hooks";
import { BULK_ACTIONS } from "../bulk/actions.ts";
import { canCancel, CancelDialog } from "../bulk/cancel-dialog.tsx";
import { EraseButton } from "../bulk/erase-dialog.tsx";
import { ExportButton } from "../bulk/export-dialog.tsx";
import { RecentRuns } from "../bulk/progress.tsx";
import { ReplayDialog } from "../bulk/replay-dialog.tsx";
import { links, redirect } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { useTypedFilter } from "../ui/fields.tsx";
import { Card, PageHeader } from "../ui/layout.tsx";
import { Empty, Loaded, ShowMore, Warnings } from "../ui/states.tsx";
import { Examined } from "./examined.tsx";
import { EventTable } from "./event-table.tsx";
import { Filters, readFilter } from "./filters.tsx";
import { useLiveEvents } from "./live-events.ts";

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
        {!applied.contains && (
          <button
            type="button"
            class={`button live ${events.error ? "broken" : ""}`}
            aria-pressed={isLive}
            onClick={switchLive}
          >
            {!isLive ? "Paused" : events.error ? "Not updating" : "Live"}
          </button>
        )}
        <ExportButton filter={filter} />
        <EraseButton filter={filter} />
        {canCancel(filter) && (
          <Button needs="operate" onClick={() => openDialog(<CancelDialog filter={filter} />)}>
            {isFiltered ? "Cancel these…" : "Cancel backlog…"}
          </Button>
        )}
        <Button needs="operate" icon="replay" onClick={() => openDialog(<ReplayDialog filter={filter} />)}>
          {isFiltered ? "Replay these…" : "Replay all…"}
        </Button>
      </PageHeader>
      <Filters filter={filter} listed={events.data?.items ?? []} typed={typed} onType={setTyped} />
      <Warnings of={events.data?.warnings} />
      <div class="card runs">
        {BULK_ACTIONS.map((action) => (
          <RecentRuns key={action.route} of={action} />
        ))}
      </div>
      <Card>
        <Loaded from={events}>
          {({ items, more }) =>
            items.length > 0 ? (
              <EventTable events={items} endpoint={applied.endpoint} />
            ) : isFiltered ? (
              <Empty icon="search" title={more ? "No recent events match" : "No events match"}>
                {more
                  ? "Older events have not been searched yet."
                  : applied.contains
                    ? "No stored body holds that text, under these filters."
                    : "Filters match exactly. In a type, * is a wildcard."}
              </Empty>
            ) : (
              <Empty icon="events" title="No events yet">
                Add a <a href="#/sources">source</a>, and paste its URL at your provider. Events appear here as they
                arrive.
              </Empty>
            )
          }
        </Loaded>
        {applied.contains ? <Examined in={events} /> : <ShowMore of={events}>Load older events</ShowMore>}
      </Card>
    </>
  );
}
