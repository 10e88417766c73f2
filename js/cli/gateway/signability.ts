// What the gateway would say of `format: "source"`, where it cannot be asked yet.
import { type ProviderInfo, sign, WebhookError } from "hooksieve";
import { isKeyPair } from "../keys.ts";

/** Why nobody can sign as this sender with this secret. Without one, only whether anybody can. */
export function signingFault({ name, title, key }: ProviderInfo, secret: string | undefined): string | undefined {
  if (isKeyPair(key)) return `${title} signs with its own private key, which nobody else has.`;
  try {
    if (secret !== undefined) sign({ provider: name, secret, body: "{}" });
  } catch (error) {
    if (!(error instanceof WebhookError)) throw error;
    // Any other fault is that of this made-up request.
    if (error.code === "invalid_secret") return error.message;
  }
  return undefined;
}
