// The API's objects as text for a terminal.
import type { Attempt, Endpoint, EndpointStats, EventDetail, Source, StoredEvent } from "../../gateway-api.ts";
import { type BodyStart, bodyText } from "../../stored-body.ts";
import { indented, printable, printableLines, table } from "../output.ts";
import { UNCONFIRMED } from "../provider.ts";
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
    "Filtered out by": event.filteredOut?.join(", "),
  });
  const filterErrors = Object.entries(event.filterErrors ?? {}).map(([endpoint, error]) =>
    printable(`The filter of ${endpoint} failed, and so let it through: ${error}`),
  );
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
  return [
    facts,
    ...filterErrors,
    ...deliveries,
    ...(headers.length > 0 ? [`${heading}\n${table(headers, "  ")}`] : []),
  ].join("\n\n");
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
  return `${["Payload", ...notes].filter(Boolean).join(", ")}:\n${indented(text)}`;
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
    Queue: endpoint.queue,
    Service: endpoint.service,
    Sources: endpoint.sources.join(", "),
    Types: endpoint.types.join(", "),
    Filter: endpoint.filter && printableLines(endpoint.filter),
    Transform: endpoint.transform && printableLines(endpoint.transform),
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

export function describeSource(source: Source): string {
  const { name, setupToken } = source;
  const { provider, mode: _mode, shards: _shards, ...others } = source.settings ?? {};
  const settings = Object.entries({ ...(typeof provider === "object" && { provider }), ...others });
  return fields({
    Name: name,
    Status: source.status,
    Mistake: source.error,
    "URL for the sender": source.url,
    Password: source.needsPassword ? "give the sender that URL with user:password@ before its host" : null,
    Provider: source.provider && source.provider + (source.unconfirmed ? `; unconfirmed: ${UNCONFIRMED}` : ""),
    Mode: source.mode,
    "Needs proxy mode": source.ownAnswer,
    Shards: `${source.shards}`,
    Settings: settings.map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
    Secrets: source.secrets.map(({ name, set }) => (set ? name : `${name} (not set)`)).join(", "),
    "Old secret verifies until": source.previousSecretExpiresAt,
    Handshake: setupToken && `handed over a token at ${setupToken.at}; --json gives it as setupToken`,
    "Kept in": source.settings ? null : "wrangler.toml",
  });
}

/** A list has a row for each item. */
export function fields(values: Record<string, string | string[] | null | undefined>): string {
  const rowsOf = (name: string, lines: string[]) => lines.map((line, index) => [index === 0 ? name : "", line]);
  return table(Object.entries(values).flatMap(([name, value]) => (value ? rowsOf(name, [value].flat()) : [])));
}
