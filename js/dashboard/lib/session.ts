import type { Holder } from "../../gateway-api.ts";
import type { Need } from "./site.ts";
import { Store } from "./store.ts";

const KEY = "hooksieve.token";

interface Session {
  token: string | null;
  /** Whose it is. After a reload, the gateway has yet to say. */
  holder?: Holder;
  /** Why the last session ended, if the user did not end it. */
  notice?: string;
}

export const session = new Store<Session>({ token: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) });

export function signIn(token: string, holder: Holder, remember: boolean): void {
  (remember ? localStorage : sessionStorage).setItem(KEY, token);
  session.set({ token, holder });
}

export function signOut(notice?: string): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
  session.set({ token: null, notice });
}

/** A token's scopes never change, so a component need not subscribe to this. */
export function may(needed: Need): boolean {
  const includesIt = (scope: string) =>
    scope === needed || scope === "admin" || (scope === "operate" && needed === "read");
  return session.value.holder?.scopes.some(includesIt) ?? false;
}

// Signing out of a remembered session ends it in the other tabs too.
addEventListener("storage", ({ key, newValue }) => {
  if (key === KEY && newValue === null) signOut();
});
