// One text, looked up as everything that it could be. Its shape cannot tell: a message id may hold @, an address =.
import type { RecipientEmail } from "../../gateway-api.ts";
import { type EventFilter, type List, path, type Query } from "../../gateway-helpers.ts";
import { find, get } from "../lib/api.ts";
import { collect } from "../lib/paging.ts";

// Each costs a request.
const MAX_GUESSED_TAGS = 10;
const MAX_CONTAINS_BYTES = 512;

export interface Findings {
  /** Of the event that has this as its id in the gateway. */
  eventId?: string;
  address?: string;
  /** What to look for in bodies, unless it is too long for that. */
  contains?: string;
  /** The filters under which there are emails, and other events. */
  emails: EventFilter[];
  events: EventFilter[];
  /** If nothing matched exactly: recent emails to an address that holds the text. */
  similar: RecipientEmail[];
  /** The look-ups that were not made, or that found nothing and stopped before the oldest event. */
  unfinished: EventFilter[];
}

export async function findEverything(typed: string): Promise<Findings> {
  const text = typed.replace(/^(["'`])(.+)\1$/, "$2");
  // From `<id@host>`, `Ada <ada@example.com>` or a mailto: link.
  const bare = (/<([^<>]+)>$/.exec(text)?.[1] ?? text).replace(/^mailto:/i, "").trim();
  const address = bare.includes("@") ? bare : undefined;
  const needle = (address ?? text).trim();
  const contains = new Blob([needle]).size <= MAX_CONTAINS_BYTES ? needle : undefined;
  const none: Findings = { address, contains, emails: [], events: [], similar: [], unfinished: [] };
  if (/^evt_[0-9a-f]{18}$/.test(text) && (await find(path`/events/${text}`))) return { ...none, eventId: text };

  const tag = text.replace(/=\s*(["'])(.*)\1$/, "=$2");
  const exact = await probe("/emails", [{ messageId: bare }, { tag }, ...(address ? [{ recipient: address }] : [])]);
  // A word that is a tag may well be in subject lines too.
  const unasked = text.includes("=") ? [] : [{ subjectLine: text }];
  const isTag = exact.found.some((filter) => filter.tag);
  if (exact.found.length > 0) return { ...none, emails: exact.found, unfinished: isTag ? unasked : [] };

  const recent = (await get<List<RecipientEmail>>("/emails", { limit: 100 })).data;
  const byTag = await probe(
    "/emails",
    guessTags(text, recent).map((tag) => ({ tag })),
  );
  if (byTag.found.length > 0) return { ...none, emails: byTag.found, unfinished: unasked };

  // So far there was an index for each. For a subject line or a type, events have to be read through.
  const [bySubjectLine, byEvent] = await Promise.all([
    probe("/emails", [{ subjectLine: text }]),
    probe("/events", [{ senderId: text }, { subject: text }, ...(text.startsWith("!") ? [] : [{ type: text }])], {
      order: "desc",
    }),
  ]);
  const unfinished = [...bySubjectLine.unfinished, ...byEvent.unfinished];
  const isFound = bySubjectLine.found.length + byEvent.found.length > 0;
  const similar = isFound ? [] : recent.filter(({ recipient }) => recipient.includes(bare.toLowerCase()));
  return { ...none, emails: bySubjectLine.found, events: byEvent.found, similar, unfinished };
}

/** The API takes a tag's exact name and value. For `1042` or `Order #1042`, names are taken from recent emails. */
function guessTags(text: string, recent: RecipientEmail[]): string[] {
  const names = [...new Set(recent.flatMap(({ tags }) => Object.keys(tags).filter((name) => tags[name] !== "")))];
  const [, typedName, value] = /^([^\s:=#]+)[\s:=#]+(.+)$/.exec(text) ?? [];
  const named = names.filter((name) => name.toLowerCase() === typedName?.toLowerCase());
  if (named.length > 0) return named.map((name) => `${name}=${value}`);
  return names.slice(0, MAX_GUESSED_TAGS).map((name) => `${name}=${text.replace(/^#/, "")}`);
}

async function probe(route: string, filters: EventFilter[], query: Query = {}) {
  const listings = await Promise.all(filters.map((filter) => collect(route, { ...filter, ...query }, 1)));
  return {
    found: filters.filter((_, index) => listings[index]!.items.length > 0),
    unfinished: filters.filter((_, index) => listings[index]!.items.length === 0 && listings[index]!.more),
  };
}
