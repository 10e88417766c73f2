// The endpoint form's texts, and the change that they make.
import { type Endpoint, type EndpointPatch, MAX_CONCURRENCY, type RetryPreset } from "../../gateway-api.ts";
import { isConcurrency, splitList } from "../../gateway-helpers.ts";
import { formText } from "../ui/fields.tsx";

type Texts = ReturnType<typeof textsOf>;
type Setting = Exclude<keyof Texts, "waits">;

const READERS: { [Name in Setting]: (texts: Texts) => EndpointPatch[Name] } = {
  url: ({ url }) => url,
  sources: ({ sources }) => (sources ? sources.split("\n") : refuse("Choose a source, or all of them.")),
  types: ({ types }) => (splitList(types).length > 0 ? splitList(types) : ["*"]),
  retry: ({ retry, waits }) => (retry === "own" ? parseWaits(waits) : (retry as RetryPreset)),
  timeout: ({ timeout }) => parseNumber("The time-out", timeout || "10"),
  rateLimit: ({ rateLimit }) => (rateLimit ? parseNumber("The rate limit", rateLimit) : null),
  concurrency: ({ concurrency }) => (concurrency ? parseConcurrency(concurrency) : null),
  format: ({ format }) => format as Endpoint["format"],
  service: ({ service }) => service || null,
  ordered: ({ ordered }) => ordered !== "",
};

/** What each field holds when the form opens. */
export function textsOf(endpoint: Endpoint | undefined) {
  const { types = ["*"], retry = "default" } = endpoint ?? {};
  return {
    url: endpoint?.url ?? "",
    sources: [...new Set(endpoint?.sources ?? ["*"])].sort().join("\n"),
    types: types.join() === "*" ? "" : types.join(", "),
    retry: Array.isArray(retry) ? "own" : (retry as string),
    waits: Array.isArray(retry) ? retry.join(", ") : "",
    timeout: String(endpoint?.timeout ?? ""),
    rateLimit: String(endpoint?.rateLimit ?? ""),
    concurrency: String(endpoint?.concurrency ?? ""),
    format: (endpoint?.format ?? "standard-webhooks") as string,
    service: endpoint?.service ?? "",
    ordered: endpoint?.ordered ? "on" : "",
  };
}

/** Only the settings whose fields the user has changed. */
export function readChanges(form: FormData, before: Texts): EndpointPatch {
  const texts = Object.fromEntries(Object.keys(before).map((name) => [name, formText(form, name)])) as Texts;
  texts.sources = form.getAll("sources").sort().join("\n");
  const isChanged = (name: Setting) =>
    texts[name] !== before[name] || (name === "retry" && texts.retry === "own" && texts.waits !== before.waits);
  const changed = (Object.keys(READERS) as Setting[]).filter(isChanged);
  const removed = form.getAll("removeHeader").map((name) => [name, null]);
  const headers = [...removed, ...parseHeaders(formText(form, "headers"))];
  return {
    ...Object.fromEntries(changed.map((name) => [name, READERS[name](texts)])),
    ...(headers.length > 0 && { setHeaders: Object.fromEntries(headers) }),
  };
}

/** What the user takes the things that they are changing to be. */
export function expectations({ setHeaders = {}, ...settings }: EndpointPatch, seen: Endpoint): EndpointPatch["expect"] {
  const versions = Object.keys(setHeaders).map((name) => [name, seen.headerVersions[name] ?? null]);
  return {
    ...Object.fromEntries(Object.keys(settings).map((name) => [name, seen[name as Setting]])),
    headerVersions: Object.fromEntries(versions),
  };
}

function parseWaits(text: string): number[] {
  const waits = splitList(text).map((wait) => parseNumber("Each wait", wait));
  return waits.length > 0 ? waits : refuse('Give the waits of your schedule, or choose "No retries".');
}

function parseNumber(what: string, text: string): number {
  return /^\d*\.?\d+$/.test(text) ? Number(text) : refuse(`${what} must be a number such as 5 or 0.5, not "${text}".`);
}

function parseConcurrency(text: string): number {
  if (isConcurrency(text)) return Number(text);
  return refuse(`The concurrency must be a whole number from 1 to ${MAX_CONCURRENCY}, not "${text}".`);
}

function parseHeaders(text: string): [string, string][] {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  return lines.map((line) => {
    const colon = line.indexOf(":");
    if (colon < 1) refuse("Write each extra header as Name: value.");
    return [line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim()];
  });
}

function refuse(message: string): never {
  throw new Error(message);
}
