// One text, looked up as everything that it could be. Its shape cannot tell: a message id may hold @, an address =.
import type { Message, StoredEvent } from "../../gateway-api.ts";
import { type EventFilter, type List, path } from "../../gateway-helpers.ts";
import { distinct } from "../email/message-card.tsx";
import { find, get } from "../lib/api.ts";
import { collect } from "../lib/paging.ts";

const SHOWN = 20;
// Each costs a request.
const MAX_GUESSED_TAGS = 10;

export interface Findings {
  /** The event that has this as its id in the gateway. */
  event: StoredEvent | null;
  messages: Message[];
  events: StoredEvent[];
  address: string | undefined;
  /** Set if nothing matched exactly, and these are recent emails to an address that holds the text. */
  isPartial?: boolean;
  /** The look-ups that stopped before the oldest event. */
  unfinished: EventFilter[];
}

export async function findEverything(typed: string): Promise<Findings> {
  const text = typed.replace(/^(["'`])(.+)\1$/, "$2");
  // From `<id@host>`, `Ada <ada@example.com>` or a mailto: link.
  const bare = (/<([^<>]+)>$/.exec(text)?.[1] ?? text).replace(/^mailto:/i, "").trim();
  const address = bare.includes("@") ? bare : undefined;
  const isEventId = /^evt_[0-9a-f]{18}$/.test(text);
  const event = isEventId ? await find<StoredEvent>(path`/events/${text}`) : null;
  if (event) return { event, messages: [], events: [], address, unfinished: [] };

  const exact = await searchEmails([
    { messageId: bare },
    { tag: text.replace(/=\s*(["'])(.*)\1$/, "=$2") },
    ...(address ? [{ recipient: address }] : []),
  ]);
  const none = { event, messages: [], events: [], address };
  if (exact.messages.length > 0) return { ...none, ...exact };

  const recent = (await get<List<Message>>("/messages", { limit: 100 })).data;
  const byTag = await searchEmails(guessTags(text, recent).map((tag) => ({ tag })));
  if (byTag.messages.length > 0) return { ...none, ...byTag };

  // Emails are found by index, while other events may have to be read through.
  const byEvent = await search<StoredEvent>("/events", [{ senderId: text }, { subject: text }, { type: text }], {
    order: "desc",
  });
  const events = [...new Map(byEvent.items.map((event) => [event.id, event])).values()];
  const unfinished = [...exact.unfinished, ...byEvent.unfinished];
  if (events.length > 0) return { ...none, events: events.sort((a, b) => b.id.localeCompare(a.id)), unfinished };

  const messages = recent.filter(({ recipients }) => recipients.some((to) => to.includes(bare.toLowerCase())));
  return { ...none, messages, isPartial: messages.length > 0, unfinished };
}

/** The API takes a tag's exact name and value. For `1042` or `Order #1042`, names are taken from recent emails. */
function guessTags(text: string, recent: Message[]): string[] {
  const names = [...new Set(recent.flatMap(({ tags }) => Object.keys(tags).filter((name) => tags[name] !== "")))];
  const [, typedName, value] = /^([^\s:=#]+)[\s:=#]+(.+)$/.exec(text) ?? [];
  const named = names.filter((name) => name.toLowerCase() === typedName?.toLowerCase());
  if (named.length > 0) return named.map((name) => `${name}=${value}`);
  return names.slice(0, MAX_GUESSED_TAGS).map((name) => `${name}=${text.replace(/^#/, "")}`);
}

async function searchEmails(filters: EventFilter[]) {
  const { items, unfinished } = await search<Message>("/messages", filters, {});
  return { messages: distinct(items).sort((a, b) => b.updatedAt.localeCompare(a.updatedAt)), unfinished };
}

async function search<Item>(route: string, filters: EventFilter[], query: Record<string, string>) {
  const listings = await Promise.all(filters.map((filter) => collect<Item>(route, { ...filter, ...query }, SHOWN)));
  return {
    items: listings.flatMap(({ items }) => items),
    unfinished: filters.filter((_, index) => listings[index]!.more),
  };
}
