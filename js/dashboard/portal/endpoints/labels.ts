import type { CustomerEndpoint } from "../../lib/sending-api.ts";

export const LABELS = {
  url: "URL",
  description: "Description",
  eventTypes: "Event types",
  filterTypes: "Event types",
  channels: "Channels",
  throttleRate: "Rate limit",
  rateLimit: "Rate limit",
  format: "Signature",
  headers: "Extra headers",
  key: "New secret",
  since: "Since",
};

export const FORMATS: Record<CustomerEndpoint["format"], string> = {
  "standard-webhooks": "Standard Webhooks",
  "timestamped-hmac": "X-Webhook-Signature",
};

export const FORMAT_HINTS: Record<CustomerEndpoint["format"], string> = {
  "standard-webhooks": "Verify it with a Standard Webhooks or Svix library.",
  "timestamped-hmac": "The header is t=<seconds>,v1=<hex>: HMAC-SHA256 of the time, a dot and the body.",
};
