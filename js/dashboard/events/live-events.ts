// The newest events that match a filter, kept current. Finding them can take a search through thousands of events, at
// about five rows read for each, so a poll asks only for what has arrived, and follows statuses within a budget.
import type { EventDetail, EventPage, StoredEvent } from "../../gateway-api.ts";
import { type EventFilter, path } from "../../gateway-helpers.ts";
import { find } from "../lib/api.ts";
import { collect, type Listing, type Paged, usePaged } from "../lib/paging.ts";

/** A search that examined more events than this is never repeated on a timer. */
const MOST_REEXAMINED = 500;
/** What a poll adds to the budget for repeating a search, in events examined. */
const BUDGET_A_POLL = 10;
/** Each costs a request. */
const MOST_CHECKED_A_POLL = 5;

interface Top extends Listing<StoredEvent> {
  /** Leads to what arrives next. */
  latest: string;
  changes: string;
  /** The events that reading it again would examine. */
  cost: number;
  /** Where the arrivals begin whose status is still followed, and how many events they are. */
  recent: { since: string; cost: number };
  budget: number;
  /** Whether a status may have changed since the last search. */
  isStale: boolean;
  /** The unsettled events to look up in the coming polls. */
  unchecked: string[];
}

export function useLiveEvents(filter: EventFilter, size: number, every: number | null): Paged<StoredEvent> {
  return usePaged<StoredEvent, Top>("/events", { ...filter, order: "desc" }, size, {
    // Each poll could repeat the search.
    every: filter.contains ? null : every,
    read: () => readTop(filter, size),
    update: (top) => update(top, filter, size),
  });
}

async function readTop(filter: EventFilter, size: number, requests?: number): Promise<Top> {
  const { pages, ...listing } = await collect<StoredEvent, EventPage>(
    "/events",
    { ...filter, order: "desc" },
    size,
    requests,
  );
  const { latest, changes } = pages[0]!;
  const recent = { since: latest, cost: 0 };
  return { ...listing, latest, changes, cost: listing.examined, recent, budget: 0, isStale: false, unchecked: [] };
}

async function update(before: Top, filter: EventFilter, size: number): Promise<Top> {
  const arrived = await readSince(before.latest, filter, size);
  // A whole list has arrived, so this search ends among the new events.
  if (arrived.more && arrived.items.length === size) return readTop(filter, size);

  const hasChanged = arrived.changes !== before.changes;
  const top: Top = {
    ...withOnTop({ ...before, cost: before.cost + arrived.cost }, arrived.items, size),
    latest: arrived.next,
    changes: arrived.changes,
    recent: { ...before.recent, cost: before.recent.cost + arrived.cost },
    budget: before.budget + BUDGET_A_POLL,
    isStale: before.isStale || hasChanged,
  };
  const isCheap = top.cost <= MOST_REEXAMINED;
  // One request, since the search may have grown deep with the statuses that changed.
  if (top.isStale && isCheap && top.budget >= top.cost) return readTop(filter, size, 1);

  if (hasChanged) {
    const old = top.items.filter((event) => !arrived.items.includes(event));
    const unsettled = old.filter((event) => Object.values(event.statusByEndpoint).some(isOpen)).map(({ id }) => id);
    // The next search covers the rest of a cheap list.
    top.unchecked = isCheap ? unsettled.slice(0, MOST_CHECKED_A_POLL) : [...new Set([...top.unchecked, ...unsettled])];
  }
  const checked = await checkUnsettled(top, filter);
  const mayHaveJoined = filter.status !== undefined && top.isStale && !isCheap;
  return mayHaveJoined ? searchRecent(checked, filter, size) : checked;
}

/** Looks a few events up by id, and drops those that have expired or no longer have the filter's status. */
async function checkUnsettled(top: Top, filter: EventFilter): Promise<Top> {
  const unchecked = top.unchecked.filter((id) => top.items.some((event) => event.id === id));
  const ids = unchecked.splice(0, MOST_CHECKED_A_POLL);
  const details = await Promise.all(ids.map((id) => find<EventDetail>(path`/events/${id}`)));
  const items = top.items.flatMap((event) => {
    if (!ids.includes(event.id)) return [event];
    const detail = details[ids.indexOf(event.id)];
    if (!detail || !hasStatus(detail, filter)) return [];
    if (detail.erased) return [detail];
    return [{ ...event, status: detail.status, statusByEndpoint: detail.statusByEndpoint }];
  });
  return { ...top, items, unchecked };
}

function hasStatus(event: StoredEvent, { status, endpoint }: EventFilter): boolean {
  const own = endpoint ? event.statusByEndpoint[endpoint] : undefined;
  if (status === "backlog") return own ? isOpen(own) : Object.values(event.statusByEndpoint).some(isOpen);
  return !status || status === (own ?? event.status);
}

function isOpen(status: string): boolean {
  return status === "pending" || status === "parked";
}

/** An event arrives pending, and so may match a filter on status only after a poll has passed over it. */
async function searchRecent(top: Top, filter: EventFilter, size: number): Promise<Top> {
  if (top.budget < Math.min(top.recent.cost, MOST_REEXAMINED)) return top;
  const found = await readSince(top.recent.since, filter, size, 1);
  const isOutgrown = found.more || found.cost > MOST_REEXAMINED;
  const recent = isOutgrown ? { since: found.next, cost: 0 } : { ...top.recent, cost: found.cost };
  return { ...withOnTop(top, found.items, size), recent, budget: 0, isStale: found.more };
}

async function readSince(since: string, filter: EventFilter, size: number, requests?: number) {
  const { items, more, pages, examined } = await collect<StoredEvent, EventPage>(
    "/events",
    { ...filter, since },
    size,
    requests,
  );
  return { items, more, next: pages.at(-1)!.next, changes: pages[0]!.changes, cost: examined };
}

function withOnTop(top: Top, events: StoredEvent[], size: number): Top {
  const byId = new Map([...top.items, ...events].map((event) => [event.id, event]));
  const items = [...byId.values()].sort((a, b) => (a.id < b.id ? 1 : -1));
  const dropped = items.splice(size).length;
  return { ...top, items, ...(dropped > 0 && { more: true, next: items.at(-1)!.id, cost: top.cost - dropped }) };
}
