interface Emitter {
  on?(event: "error", listener: typeof logIfUnheard): unknown;
  removeListener?(event: "error", listener: typeof logIfUnheard): unknown;
  listenerCount?(event: "error"): number;
}

/** Drivers announce a lost connection as an `error` event, which ends the process if nothing listens for it. */
export function surviveConnectionErrors(driver: object): void {
  const emitter = driver as Emitter;
  // A store may be made for each request, on one client.
  emitter.removeListener?.("error", logIfUnheard);
  emitter.on?.("error", logIfUnheard);
}

function logIfUnheard(this: Emitter | undefined, error: { message?: string; code?: string } | undefined): void {
  if ((this?.listenerCount?.("error") ?? 1) > 1) return;
  // Not the whole error, to which `pg` attaches the client and its settings.
  console.error("hooksieve: the store's connection failed:", error?.message || error?.code);
}
