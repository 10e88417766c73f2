import { type List, type Query, queryString, type Warned } from "../../gateway-helpers.ts";
import { type Gateway, warn } from "./client.ts";

export const MAX_LISTED = 100_000;

const LARGEST_SENDING_PAGE = 250;

interface AnyPage<Item> extends List<Item>, Warned {
  next: string | null;
  more?: boolean;
  total?: number | null;
}

interface IteratedPage<Item> extends List<Item> {
  iterator: string | null;
  done: boolean;
}

/** Follows `next` until there are `limit` items, and says on standard error if the list may go on. */
export async function readPages<Item, Extra = unknown>(gateway: Gateway, route: string, query: Query, limit: number) {
  const read = (since: string | null, limit: number) =>
    gateway.call<AnyPage<Item> & Extra>("GET", route + queryString({ ...query, since, limit }));
  const hasMore = ({ more, next }: AnyPage<Item>) => more ?? next !== null;
  let page = await read(null, limit);
  const { data, total } = page;
  warn(page);
  while (data.length < limit && hasMore(page)) {
    page = await read(page.next, limit - data.length);
    data.push(...page.data);
  }
  if (hasMore(page)) sayMore(data);
  return { data, total, lastPage: page };
}

/** The same under /api/v1, which pages by `iterator`. */
export async function readIterated<Item>(gateway: Gateway, route: string, query: Query, limit: number) {
  let page: IteratedPage<Item> = { data: [], iterator: null, done: false };
  const data: Item[] = [];
  while (data.length < limit && !page.done) {
    const rest = { iterator: page.iterator, limit: Math.min(limit - data.length, LARGEST_SENDING_PAGE) };
    page = await gateway.call("GET", route + queryString({ ...query, ...rest }));
    data.push(...page.data);
  }
  if (!page.done) sayMore(data);
  return data;
}

function sayMore({ length }: unknown[]): void {
  console.error(`There may be more than these ${length}: raise --limit.`);
}
