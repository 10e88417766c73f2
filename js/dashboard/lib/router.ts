// Routes live after the #, so a link can be shared without telling any server what it is about.
import { type EventFilter, path, type Query, queryString } from "../../gateway-helpers.ts";
import { Store } from "./store.ts";
import { noteVisit } from "./trail.ts";

export interface Route {
  section: string;
  /** What the page is about, if it is one thing. */
  id: string | undefined;
  query: Record<string, string>;
}

export const route = new Store(visit());
addEventListener("hashchange", () => route.set(visit()));

export const links = {
  overview: (query: Query = {}) => `#/${queryString(query)}`,
  events: (filter: EventFilter = {}) => `#/events${queryString(filter)}`,
  event: (id: string) => path`#/events/${id}`,
  message: (id: string, recipient?: string) => path`#/emails/${id}` + queryString({ recipient }),
  suppressions: (prefix?: string) => `#/suppressions${queryString({ prefix })}`,
  endpoint: (name: string) => path`#/endpoints/${name}`,
  customers: (filter: { search?: string; failing?: string } = {}) => `#/customers${queryString(filter)}`,
  quarantine: (source: string) => path`#/sources/${source}`,
  audit: (filter: { token?: string; target?: string }) => `#/audit${queryString(filter)}`,
  search: (q: string) => `#/search${queryString({ q })}`,
};

export function navigate(link: string): void {
  location.hash = link;
}

/** Resolves once the page that was on show has gone. */
export async function navigateAndWait(link: string): Promise<void> {
  if (location.hash === link) return;
  navigate(link);
  await new Promise((resolve) => addEventListener("hashchange", () => setTimeout(resolve), { once: true }));
}

/** Without a step in the browser's history. */
export function redirect(link: string): void {
  location.replace(link);
}

function visit(): Route {
  const visited = currentRoute();
  noteVisit(visited, location.hash);
  return visited;
}

function currentRoute(): Route {
  const [, section = "", id, query] = /^#?\/?([^/?]*)(?:\/([^?]+))?\/?(?:\?(.*))?$/s.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this reads a link that was cut off in the middle of an escape.
  const decoded = id && new URLSearchParams(`id=${id.replace(/[+&]/g, encodeURIComponent)}`).get("id")!;
  return { section, id: decoded, query: Object.fromEntries(new URLSearchParams(query)) };
}
