// The endpoint form's texts, and the change that they make.
import { type Endpoint, type EndpointPatch, MAX_CONCURRENCY, type RetryPreset } from "../../gateway-api.ts";
import { isConcurrency, splitList } from "../../gateway-helpers.ts";
import { parseHeaders, refuse } from "../lib/typed.ts";
import { formText } from "../ui/fields.tsx";
import { programOf } from "./preview.ts";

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
  filter: ({ filter }) => programOf(filter),
  transform: ({ transform }) => programOf(transform),
  queue: ({ queue }) => queue || null,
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
    filter: inTextarea(endpoint?.filter),
    transform: inTextarea(endpoint?.transform),
    queue: endpoint?.queue ?? "",
  };
}

/** Only the settings whose fields the user has changed. */
export function readChanges(form: FormData, before: Texts): EndpointPatch {
  const texts = Object.fromEntries(Object.keys(before).map((name) => [name, formText(form, name)])) as Texts;
  texts.sources = form.getAll("sources").sort().join("\n");
  for (const name of ["filter", "transform"] as const) texts[name] = inTextarea(String(form.get(name)));
  const isChanged = (name: Setting) =>
    texts[name] !== before[name] || (name === "retry" && texts.retry === "own" && texts.waits !== before.waits);
  const changed = (Object.keys(READERS) as Setting[]).filter(isChanged);
  const removed = form.getAll("removeHeader").map((name) => [name, null]);
  const headers = [...removed, ...parseHeaders(formText(form, "headers"))];
  const secret = formText(form, "secret");
  return {
    ...Object.fromEntries(changed.map((name) => [name, READERS[name](texts)])),
    ...(headers.length > 0 && { setHeaders: Object.fromEntries(headers) }),
    ...(secret !== "" && { secret }),
  };
}

/** What the user takes the things that they are changing to be. */
export function expectations({ setHeaders = {}, ...settings }: EndpointPatch, seen: Endpoint): EndpointPatch["expect"] {
  const versions = Object.keys(setHeaders).map((name) => [name, seen.headerVersions[name] ?? null]);
  // A secret cannot be read, so nothing is expected of it.
  const readable = Object.keys(settings).filter((name) => name !== "secret");
  return {
    ...Object.fromEntries(readable.map((name) => [name, seen[name as Setting]])),
    headerVersions: Object.fromEntries(versions),
  };
}

/** A textarea knows only one kind of line break. */
function inTextarea(text: string | null | undefined): string {
  return text?.replace(/\r\n?/g, "\n") ?? "";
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
