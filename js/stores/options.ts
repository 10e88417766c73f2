import { WebhookError } from "hooksieve";

export function positive(name: string, value: number): number {
  if (Number.isFinite(value) && value > 0) return value;
  throw new WebhookError("invalid_config", `\`${name}\` must be a number above 0.`);
}

/** The `maxHold` option, where `Infinity` means no limit. */
export function holdSeconds(maxHold: number): number {
  return maxHold === Infinity ? maxHold : positive("maxHold", maxHold);
}
