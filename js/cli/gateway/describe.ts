// The API's objects as text for a terminal.
import type { Attempt, Endpoint, EndpointStats, EventDetail, StoredEvent } from "../../gateway-api.ts";
import { type BodyStart, bodyText } from "../../stored-body.ts";
import { printable, table } from "../output.ts";
import { holdOf } from "./holds.ts";

export function eventColumns(event: StoredEvent): string[] {
  const about = event.erased ? "(erased)" : event.email?.recipients.join(", ") || event.subject;
  return [event.receivedAt, event.id, event.source, event.type ?? "-", about ?? "-"];
}

export function describeEvent(event: EventDetail): string {
  const { email } = event;
  const facts = fields({
    Id: event.id,
    Status: event.status,
    Source: event.source,
    Type: event.type,
    "Sender's id": event.senderId,
    Subject: event.subject,
    Received: event.receivedAt,
    Occurred: event.occurredAt,
    Method: event.method === "GET" ? event.method : null,
    Query: event.query,
    Body: event.erased ? "erased" : `${event.size} bytes of ${event.contentType ?? "no stated type"}`,
    Encoding: event.headers["content-encoding"],
    Email: email && `${email.kind}${email.permanent ? " permanently" : ""}: ${email.recipients.join(", ")}`,
    Reason: email?.reason,
    "Subject line": event.heading?.subjectLine,
    Tags: describeTags(email?.tags ?? {}),
  });
  const deliveries = event.deliveries.map(({ endpoint, endpointDeleted, status, nextAttemptAt, attempts }) => {
    const heading = `To ${endpoint}${endpointDeleted ? " (deleted)" : ""}: ${status}${nextAttemptAt ? `, next attempt at ${nextAttemptAt}` : ""}`;
    const rows = attempts.map((attempt) => {
      const forced = attempt.webhookId ? `forced, as ${attempt.webhookId}: ` : "";
      return [`${attempt.number}.`, attempt.at, forced + describeAttempt(attempt)];
    });
    return `${printable(heading)}\n${table(rows, "  ")}`.trimEnd();
  });
  const headers = Object.entries(event.requestHeaders ?? {});
  const heading = event.requestHeadersTruncated ? "Headers, as many as fit in 8 KiB:" : "Headers:";
  return [facts, ...deliveries, ...(headers.length > 0 ? [`${heading}\n${table(headers, "  ")}`] : [])].join("\n\n");
}

export function describeTags(tags: Record<string, string>): string {
  return Object.entries(tags)
    .map((tag) => tag.join("="))
    .join(", ");
}

/** A filter or a request's fields, as `name=value` pairs. */
export function describePairs(pairs: object): string {
  return Object.entries(pairs)
    .map(([name, value]) => `${name}=${value}`)
    .join(" ");
}

export function describeBody(start: BodyStart): string {
  const text = bodyText(start);
  if (text === undefined) return "The payload is not UTF-8 text. --body gives its bytes.";
  const notes = [start.decodedFrom && "decompressed", start.isPartial && `its first ${start.bytes.length} bytes`];
  const lines = text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => `  ${printable(line.replaceAll("\t", "  "))}`);
  return [`${["Payload", ...notes].filter(Boolean).join(", ")}:`, ...lines].join("\n");
}

export function describeAttempt(attempt: Omit<Attempt, "number" | "at" | "replay">): string {
  const { status, error, durationMs, response, truncated, pageText, location } = attempt;
  const redirect = location ? `redirects to ${location}, which is not followed  ` : "";
  const answer = `${redirect}${pageText ?? response.trim()}${truncated ? " [cut]" : ""}`;
  // An answer has an error when it came from Cloudflare, whose page says less.
  const detail = status !== null && error ? error : answer;
  return printable(`${status ?? error} in ${durationMs} ms  ${detail}`.trim());
}

export function describeEndpoint(endpoint: Endpoint, stats?: EndpointStats): string {
  const { retry, rateLimit, concurrency, secret } = endpoint;
  const hold = holdOf(endpoint, stats);
  return fields({
    Name: endpoint.name,
    State: endpoint.enabled ? "on" : "off; its events are parked",
    ...(hold && { [hold.label]: hold.explanation }),
    Backlog: stats && `${stats.pending} pending, ${stats.parked} parked`,
    URL: endpoint.url,
    Service: endpoint.service,
    Sources: endpoint.sources.join(", "),
    Types: endpoint.types.join(", "),
    Retry: Array.isArray(retry) ? retry.map((wait) => `${wait}s`).join(", ") : retry,
    Timeout: `${endpoint.timeout}s`,
    Order: endpoint.ordered ? "by subject" : "none",
    "Rate limit": rateLimit === null ? null : `${rateLimit} a second`,
    Concurrency: concurrency ? `${concurrency} at once` : null,
    Format: endpoint.format,
    Headers: endpoint.headerNames.join(", "),
    "Old secret signs until": endpoint.previousSecretExpiresAt,
    "Secret, shown only now": secret,
  });
}

function fields(values: Record<string, string | null | undefined>): string {
  return table(Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}
