import { path } from "../../gateway-helpers.ts";
import { answerOf, request, requestUrl } from "../lib/api.ts";
import type { Capability, PortalSession } from "../lib/sending-api.ts";
import type { Need } from "../lib/site.ts";
import { Store } from "../lib/store.ts";
import { link } from "./link.ts";

export type Ending = "no_link" | "refused" | "signed_out";

/** Undefined until the server has said whose the link is. */
export const session = new Store<PortalSession | undefined>(undefined);
export const ending = new Store<Ending | undefined>(link.token ? undefined : "no_link");

export async function openSession(): Promise<void> {
  session.set(await answerOf(await requestUrl("/portal/session")));
}

/** The first cause stands: requests that were on their way at a sign-out are refused too. */
export function end(cause: Ending): void {
  ending.set(ending.value ?? cause);
}

export async function signOut(): Promise<void> {
  await request("/v1/auth/logout", { method: "POST" });
  ending.set("signed_out");
}

/** A token's capabilities never change, so a component need not subscribe to this. */
export function may(needed: Need): boolean {
  return session.value?.capabilities.includes(needed as Capability) ?? false;
}

/** A tag for paths under the customer's application. */
export function own(literals: TemplateStringsArray, ...segments: string[]): string {
  return path`/v1/app/${session.value!.application.id}` + path(literals, ...segments);
}
