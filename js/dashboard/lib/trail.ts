// The pages that led to this one, so that going back to a list finds it as it was left.
import type { Route } from "./router.ts";

const MOST_KEPT = 20;

interface Visit {
  route: Route;
  link: string;
  scrollY: number;
  /** What its lists had loaded. */
  shown: Map<string, unknown>;
}

/** Ends with the page that is on show. */
const trail: Visit[] = [];

history.scrollRestoration = "manual";

export function noteVisit(route: Route, link: string): void {
  const left = trail.at(-1);
  if (left) left.scrollY = scrollY;
  // Only a filter has changed.
  if (left?.route.section === route.section && left.route.id === route.id) trail.pop();
  const isFromDetail = left?.route.id !== undefined || left?.route.section === "search";
  const earlier = isFromDetail ? trail.findLastIndex((visit) => visit.link === link) : -1;
  if (earlier >= 0) trail.length = earlier + 1;
  else trail.push({ route, link, scrollY: 0, shown: new Map() });
  trail.splice(0, trail.length - MOST_KEPT);
}

export function formerScroll(): number {
  return trail.at(-1)!.scrollY;
}

/** The section's list, with the filters that it had. */
export function listLink(section: string): string {
  return trail.findLast(({ route }) => route.section === section && route.id === undefined)?.link ?? `#/${section}`;
}

/** Keeps what this page shows under a key. Until it has been read again, gives what was shown before. */
export function remembered<Data>(key: string, data: Data | undefined): Data | undefined {
  const { shown } = trail.at(-1)!;
  if (data !== undefined) shown.set(key, data);
  return shown.get(key) as Data | undefined;
}
