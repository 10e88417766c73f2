// A list of messages that keeps its first step current. While nothing is sent, a poll reads no message.
import { get } from "../../lib/api.ts";
import { collect, type Listing, type Paged, usePaged } from "../../lib/paging.ts";
import type { IteratorPage, PublishedMessage } from "../../lib/sending-api.ts";
import type { MessageFilter } from "../links.ts";
import { own } from "../session.ts";
import { FIRST_WAIT_SECONDS, nextWait } from "../settling.ts";
import { isUnsettled, outcomeOf } from "./outcome.tsx";

const POLL_SECONDS = 10;

type Page = IteratorPage<PublishedMessage>;

interface Top extends Listing<PublishedMessage> {
  /** Leads to what has been sent since. */
  newer: string | null | undefined;
  readAt: number;
  /** Seconds until it is read again for its unsettled rows. */
  wait: number;
}

export function useLiveMessages({ endpoint, type, failing }: MessageFilter, size: number): Paged<PublishedMessage> {
  const path = endpoint ? own`/endpoint/${endpoint}/msg` : own`/msg`;
  const query = { event_types: type, failing, with_content: "false" };

  async function read(wait = FIRST_WAIT_SECONDS): Promise<Top> {
    const readAt = Date.now();
    const { items, more, next, pages } = await collect<PublishedMessage, Page & { next: null }>(path, query, size);
    const isMoving = items.map(outcomeOf).some(isUnsettled);
    return { items, more, next, newer: pages[0]?.prevIterator, readAt, wait: isMoving ? wait : Infinity };
  }
  async function update(top: Top): Promise<Top> {
    if (Date.now() >= top.readAt + top.wait * 1000) return read(nextWait(top.wait));
    const { data, prevIterator } = await get<Page>(path, { ...query, iterator: top.newer, limit: 1 });
    // With a busy sender there is news at every poll, which must not bring back the quick reads each time.
    return data.length > 0 ? read(POLL_SECONDS) : { ...top, newer: prevIterator };
  }
  return usePaged(path, query, size, { read, update, every: (top) => Math.min(top?.wait ?? Infinity, POLL_SECONDS) });
}
