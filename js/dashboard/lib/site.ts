// What the parts that the dashboard and the portal share must know of the one that they are in. The parts never import
// either's session, so neither token can reach the other's requests.
import type { Capability } from "./sending-api.ts";

/** A scope of an operator's token, or a capability of a customer's. */
export type Need = "read" | "operate" | "send" | "admin" | Capability;

export interface Site {
  /** Ends each page's title. */
  name: string;
  /** What its users call the server, as a sentence starts. */
  server: string;
  /** What its forms call the API's fields. */
  labels: Record<string, string>;
  token(): string | null;
  may(needed: Need): boolean;
  /** The token is no longer accepted. */
  onUnauthorized(): void;
}

export let site: Site;

/** Before anything is drawn. */
export function setSite(chosen: Site): void {
  site = chosen;
}

/** The API names a field in backticks. */
export function inFormWords(message: string): string {
  return message.replace(/`(\w+)`/g, (whole, name: string) =>
    Object.hasOwn(site.labels, name) ? `“${site.labels[name]}”` : whole,
  );
}
