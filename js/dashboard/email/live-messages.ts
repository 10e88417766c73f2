// Messages, kept current. A timeline changes only when an event arrives, so a poll asks only whether one has.
import type { EventPage, Message } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { find, get } from "../lib/api.ts";
import { collect, type Listing, type Paged, usePaged } from "../lib/paging.ts";
import { type Resource, useResource } from "../lib/resource.ts";
import { distinct } from "./message.tsx";

/** Each costs a request. Past this many, the list is read as a whole. */
const MOST_LOOKED_UP = 5;
const ARRIVALS_A_POLL = 100;

interface Top extends Listing<Message> {
  /** Leads to the events that arrive next. */
  latest: string;
}

export function useLiveMessages(size: number, every: number): Paged<Message> {
  async function read(): Promise<Top> {
    const latest = await now();
    return { ...(await collect<Message>("/messages", {}, size)), latest };
  }
  async function update(top: Top): Promise<Top> {
    const { data, more, next } = await get<EventPage>("/events", { since: top.latest, limit: ARRIVALS_A_POLL });
    const ids = new Set(data.toReversed().flatMap(({ email }) => email?.messageId ?? []));
    if (more || ids.size > MOST_LOOKED_UP) return read();
    const found = await Promise.all([...ids].map((id) => find<Message>(path`/messages/${id}`)));
    const items = distinct([
      ...found.flatMap((message) => message ?? []),
      ...top.items.filter(({ id }) => !ids.has(id)),
    ]);
    const isCut = items.splice(size).length > 0;
    return { ...top, items, latest: next, ...(isCut && { more: true, next: null }) };
  }
  return usePaged<Message, Top>("/messages", {}, size, { every, read, update });
}

export function useLiveMessage(id: string, every: number): Resource<{ message: Message; latest: string }> {
  async function load(shown: { message: Message; latest: string } | undefined) {
    const arrived = shown && (await get<EventPage>("/events", { messageId: id, since: shown.latest, limit: 1 }));
    if (arrived?.data.length === 0) return { ...shown!, latest: arrived.next };
    const latest = arrived?.latest ?? (await now());
    return { message: await get<Message>(path`/messages/${id}`), latest };
  }
  return useResource(id, load, every, ({ message }) => message);
}

async function now(): Promise<string> {
  return (await get<EventPage>("/events", { since: "now", limit: 1 })).latest;
}
