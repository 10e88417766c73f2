// Mailgun and PayPal sign a token rather than the event, so each token is held to the content that it first came with.
import type { Delivery } from "hooksieve";
import type { Store } from "../stores/store.ts";

export interface Binding {
  /** False if the token first came with other content. */
  isOwn: boolean;
  /** The key under which the token's first event is recorded, if the first release of the store bound the token. */
  formerKey?: string;
}

export async function bindNonce<Tx>(store: Store<Tx>, delivery: Delivery): Promise<Binding> {
  const { nonce, contentHash, formerDedupKey: formerKey } = delivery;
  if (nonce === undefined || contentHash === undefined || formerKey === undefined) return { isOwn: true };
  if (await store.bindNonce(nonce, contentHash)) return { isOwn: true };
  // The first release bound a token to a key, which leaves most of the body free. Its content is bound from now on.
  if (!(await store.bindNonce(nonce, formerKey))) return { isOwn: false };
  return { isOwn: await store.bindNonce(`content:${nonce}`, contentHash), formerKey };
}
