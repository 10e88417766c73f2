// How often pages ask the gateway again. On Cloudflare, each request spends daily quotas that senders need too.
import { Store } from "./store.ts";

const MOST_SLOWDOWN = 10;

/** Before what is typed is asked about. Each search reads rows, and may read thousands. */
export const TYPING_PAUSE_MS = 400;

/** When the user last did anything on the page. */
export const lastInput = new Store(Date.now());

for (const type of ["pointermove", "pointerdown", "keydown", "wheel", "visibilitychange"]) {
  document.addEventListener(type, () => lastInput.set(Date.now()), { capture: true, passive: true });
}

/** What a page's interval is multiplied by. It peaks after five quiet minutes, or an hour unattended even if busy. */
export function slowdown(lastNews: number): number {
  const unattended = Date.now() - lastInput.value;
  const quiet = Math.min(unattended, Date.now() - lastNews);
  return Math.min(Math.max(1, quiet / 30_000, unattended / 360_000), MOST_SLOWDOWN);
}
