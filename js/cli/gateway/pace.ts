// How often to ask a gateway again. On Cloudflare, each request spends daily quotas that senders need too.

const LONGEST_SECONDS = 10;

/** Seconds to wait after this many without news: `shortest` at first, and the longest after five minutes. */
export function waitAfter(quietSeconds: number, shortest: number): number {
  return Math.max(shortest, Math.min(quietSeconds / 30, LONGEST_SECONDS));
}
