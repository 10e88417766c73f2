// What the CLI and the dashboard share to call the gateway's API, beside the generated types of gateway-api.ts.
import { type Added, type Endpoint, type EventPage, MAX_CONCURRENCY, type ReplayFilter } from "./gateway-api.ts";

/** A filter as a user gave it. The gateway checks the values. */
export type EventFilter = Partial<Record<keyof ReplayFilter, string>>;

export interface List<Item> {
  data: Item[];
}

export type Page<Item> = List<Item> & Pick<EventPage, "next" | "more" | "warnings">;

/** The answer to a change that was made, but perhaps not in full yet. */
export type Warned = Pick<Endpoint, "warnings">;

export type Query = Record<string, string | number | null | undefined>;

/** A query string, with its `?`, of the values that are set. */
export function queryString(query: Query): string {
  const pairs = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return pairs.length > 0 ? `?${new URLSearchParams(pairs as [string, string][])}` : "";
}

/** A tag for paths: each value becomes one path segment, whatever it holds. */
export function path(literals: TemplateStringsArray, ...segments: string[]): string {
  return String.raw(literals, ...segments.map(encodeURIComponent));
}

/** A token as it was meant, without the spaces, quotes or `Bearer` that get pasted with it. */
export function pastedToken(text: string): string {
  return text
    .trim()
    .replace(/^(Bearer\s+|ADMIN_TOKEN\s*=\s*)/, "")
    .replace(/^(["'])(.*)\1$/, "$2")
    .trim();
}

/** The items of a list that is typed with commas. */
export function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

/** As they are copied from a mail client's To line or a spreadsheet's column. The gateway cleans and checks each. */
export function splitAddresses(text: string): string[] {
  const items = text.replace(/"[^"@\n]*"\s*</g, "<").split(/[,;\t\r\n]/);
  return items.map((item) => item.trim()).filter(Boolean);
}

export function describeAdded({ added, alreadyListed }: Added): string {
  const known =
    alreadyListed > 0 ? `; ${alreadyListed} ${alreadyListed === 1 ? "was" : "were"} on the list already` : "";
  return `Suppressed ${added} ${added === 1 ? "address" : "addresses"}${known}.`;
}

/** Whether typed text is a number that an endpoint's `concurrency` can be. */
export function isConcurrency(text: string): boolean {
  return /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MAX_CONCURRENCY;
}
