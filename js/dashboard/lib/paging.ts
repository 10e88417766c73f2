import { useLayoutEffect, useState } from "preact/hooks";
import { type Query, queryString } from "../../gateway-helpers.ts";
import { changes, get } from "./api.ts";
import { type Every, type Resource, useResource } from "./resource.ts";
import type { IteratorPage } from "./sending-api.ts";
import { remembered } from "./trail.ts";

// A rare filter can return page after empty page. Past this many, the user decides whether to go on.
const MAX_REQUESTS_A_STEP = 8;
// One request of a search in bodies may examine thousands of events.
const MAX_BODY_SEARCHES_A_STEP = 2;
const LARGEST_ITERATOR_PAGE = 250;

export interface Listing<Item> {
  items: Item[];
  more: boolean;
  /** Leads to what follows the items. Without it, the list is read again from its top. */
  next: string | null;
  /** The events that were looked at to find the items. */
  examined?: number;
  /** As the first page gave them. */
  total?: number | null;
  warnings?: string[];
}

export interface Paged<Item> extends Resource<Listing<Item>> {
  showMore(): void;
  /** Back to the first step. */
  collapse(): void;
  isExpanded: boolean;
  isLoadingMore: boolean;
}

type Stepped<Item> = Listing<Item> & { steps: number; revision: number };

/** How a list's first step is kept current without reading it again and again. */
export interface Feed<Top> {
  every: Every<Top>;
  read(): Promise<Top>;
  update(top: Top): Promise<Top>;
}

interface AnyPage<Item> extends Pick<Listing<Item>, "total" | "warnings" | "examined"> {
  data: Item[];
  next: string | null;
  more?: boolean;
}

/** Follows `next` until there are `size` items, or the requests are spent. */
export async function collect<Item, Answer extends AnyPage<Item> = AnyPage<Item>>(
  path: string,
  query: Query,
  size: number,
  requests = requestsAStep(query),
): Promise<Listing<Item> & { pages: Answer[]; examined: number }> {
  const items: Item[] = [];
  const pages: Answer[] = [];
  let next: string | null = null;
  let more = true;
  while (more && pages.length < requests && items.length < size) {
    const page: Answer = await getPage(path, { ...query, since: next ?? query.since, limit: size - items.length });
    pages.push(page);
    items.push(...page.data);
    next = page.next;
    more = page.more ?? page.next !== null;
  }
  const examined = pages.reduce((sum, page) => sum + (page.examined ?? 0), 0);
  return { items, more, next, pages, examined, total: pages[0]?.total, warnings: pages[0]?.warnings };
}

/** The whole of a list in /api/v1 that is bounded, such as one customer's endpoints. */
export async function collectAll<Item>(path: string, query: Query = {}): Promise<Item[]> {
  const items: Item[] = [];
  let page: IteratorPage<Item> | undefined;
  while (!page?.done) {
    page = await get<IteratorPage<Item>>(path, { ...query, iterator: page?.iterator, limit: LARGEST_ITERATOR_PAGE });
    items.push(...page.data);
  }
  return items;
}

/** /api/v1 has its own words for a list's cursor and its end. */
async function getPage<Answer>(path: string, query: Query): Promise<Answer> {
  if (!path.startsWith("/v1/")) return get(path, query);
  const limit = Math.min(Number(query.limit), LARGEST_ITERATOR_PAGE);
  const page = await get<IteratorPage<unknown>>(path, { ...query, since: null, iterator: query.since, limit });
  return { ...page, next: page.iterator, more: !page.done } as Answer;
}

function requestsAStep(query: Query): number {
  return query.contains ? MAX_BODY_SEARCHES_A_STEP : MAX_REQUESTS_A_STEP;
}

/** A list that grows by `size` items a step. Only its first step is live, and only if it has a feed. */
export function usePaged<Item, Top extends Listing<Item> = Listing<Item>>(
  path: string,
  query: Query,
  size: number,
  feed?: Feed<Top>,
): Paged<Item> {
  const key = path + queryString(query);
  const [depth, setDepth] = useState({ key, steps: remembered<Stepped<Item>>(key, undefined)?.steps ?? 1 });
  const steps = depth.key === key ? depth.steps : 1;

  async function read(shown: Listing<Item> | undefined): Promise<Listing<Item>> {
    if (feed && steps === 1) return shown ? feed.update(shown as Top) : feed.read();
    if (!shown?.next) return collect(path, query, size * steps, requestsAStep(query) * steps);
    const older = await collect<Item>(path, { ...query, since: shown.next }, size);
    const examined = (shown.examined ?? 0) + older.examined;
    return { ...shown, examined, more: older.more, next: older.next, items: [...shown.items, ...older.items] };
  }
  const resource = useResource<Stepped<Item>>(
    key,
    async (shown) => {
      // Coming back from one of its results does not repeat a search in bodies, unless something was changed.
      const [kept, revision] = [remembered<Stepped<Item>>(key, undefined), changes.value];
      if (query.contains && kept?.steps === steps && kept.revision === revision) return kept;
      return { ...(await read(shown?.steps === 1 || steps > 1 ? shown : undefined)), steps, revision };
    },
    steps === 1 ? ((feed?.every ?? null) as Every<Listing<Item>>) : null,
    ({ items }) => items,
  );
  useLayoutEffect(() => (steps > 1 ? resource.update() : resource.reload()), [depth]);
  const data = remembered(key, resource.data);
  return {
    ...resource,
    data,
    showMore: () => setDepth({ key, steps: steps + 1 }),
    collapse: () => setDepth({ key, steps: 1 }),
    isExpanded: steps > 1,
    isLoadingMore: !resource.error && data?.steps !== steps,
  };
}
