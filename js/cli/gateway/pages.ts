import { type List, type Query, queryString, type Warned } from "../../gateway-helpers.ts";
import { type Gateway, warn } from "./client.ts";

export const MAX_LISTED = 100_000;

interface AnyPage<Item> extends List<Item>, Warned {
  next: string | null;
  more?: boolean;
  total?: number | null;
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
  if (hasMore(page)) console.error(`There may be more than these ${data.length}: raise --limit.`);
  return { data, total, lastPage: page };
}
