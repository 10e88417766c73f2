import type { Endpoint, RetryPreset } from "../../gateway-api.ts";
import { duration } from "../lib/format.ts";

export const RETRY_SCHEDULES: Record<RetryPreset, string> = {
  default: "Ten attempts in 72 hours",
  day: "Ten retries in about a day",
  none: "No retries",
};

export const FORMATS: Record<Endpoint["format"], string> = {
  "standard-webhooks": "Standard Webhooks",
  "timestamped-hmac": "X-Webhook-Signature",
  source: "The sender's own, for an unchanged app",
};

export const OVERLAPS = { 0: "None: it stops signing now", 3600: "1 hour", 86_400: "24 hours", 604_800: "7 days" };

export const DEFAULT_CONCURRENCY = "20 from each shard";

export function describeTarget({ url, queue }: Endpoint): string {
  return queue ? `Queue ${queue}` : url;
}

/** Nothing for an older gateway, which has no such setting. */
export function describeConcurrency(concurrency: Endpoint["concurrency"] | undefined): string | undefined {
  if (concurrency === undefined) return undefined;
  return concurrency === null ? DEFAULT_CONCURRENCY : `${concurrency} at once`;
}

export function describeRetry(retry: Endpoint["retry"]): string {
  if (!Array.isArray(retry)) return RETRY_SCHEDULES[retry];
  return retry.length > 0 ? `After ${retry.map((wait) => duration(wait * 1000)).join(", ")}` : RETRY_SCHEDULES.none;
}

export function describePatterns(patterns: string[]): string {
  const wanted = patterns.filter((pattern) => !pattern.startsWith("!"));
  const excluded = patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1));
  const exceptions = excluded.length > 0 ? `, except ${excluded.join(", ")}` : "";
  return (wanted.length === 0 || wanted.includes("*") ? "All" : wanted.join(", ")) + exceptions;
}
