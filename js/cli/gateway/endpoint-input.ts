// An endpoint's settings, from the command line.
import { type EndpointPatch, MAX_CONCURRENCY, RETRY_PRESETS } from "../../gateway-api.ts";
import { isConcurrency, splitList } from "../../gateway-helpers.ts";
import { CliError, type Options, type Values } from "../command.ts";
import { readSecrets, SECRET_OPTIONS } from "../secrets.ts";
import { parseDuration, parseHeaders, refuseBlanks } from "../values.ts";
import { PROGRAM_OPTIONS, readPrograms } from "./programs.ts";

export const SETTING_OPTIONS = {
  url: { type: "string", value: "<url>", help: "Where to deliver" },
  queue: { type: "string", value: "<binding>", help: "Deliver to this Cloudflare Queue instead, or none" },
  sources: {
    type: "string",
    multiple: true,
    value: "<list>",
    help: "Source names, with commas; * is a wildcard, and ! excludes",
  },
  types: { type: "string", multiple: true, value: "<list>", help: "Event types, likewise" },
  ...PROGRAM_OPTIONS,
  retry: { type: "string", value: "<schedule>", help: `${RETRY_PRESETS.join(", ")}, or waits such as 5s,1m,2h` },
  timeout: { type: "string", value: "<duration>", help: "How long to wait for an answer" },
  ordered: { type: "boolean", help: "Deliver a subject's events one at a time, in order" },
  unordered: { type: "boolean", help: "Undo --ordered" },
  format: {
    type: "string",
    value: "<format>",
    help: "How to sign: standard-webhooks, timestamped-hmac, or source, as the sender does",
  },
  "rate-limit": { type: "string", value: "<number>", help: "The most attempts a second, or none" },
  concurrency: {
    type: "string",
    value: "<number>",
    help: `The most attempts at once, up to ${MAX_CONCURRENCY}, or default: 20 from each shard`,
  },
  service: { type: "string", value: "<binding>", help: "Deliver through this service binding, or none" },
  header: { type: "string", short: "H", multiple: true, value: '<"Name: value">', help: "Replaces all extra headers" },
  "set-header": { type: "string", multiple: true, value: '<"Name: value">', help: "Sets one, and keeps the others" },
  "remove-header": { type: "string", multiple: true, value: "<name>", help: "Removes one, and keeps the others" },
} as const satisfies Options;

export const OWN_SECRET_OPTIONS = {
  ...SECRET_OPTIONS,
  "secret-env": { ...SECRET_OPTIONS["secret-env"], help: "The variable that holds a secret of your own" },
} as const satisfies Options;

/** Settings that were not given are undefined, which JSON leaves out. */
export async function readSettings(values: Values<typeof SETTING_OPTIONS>): Promise<EndpointPatch> {
  refuseBlanks(values, ["queue"]);
  if (values.ordered && values.unordered) throw new CliError("Choose --ordered or --unordered.");
  const given = <Value>(text: string | undefined, parse: (text: string) => Value) =>
    text === undefined ? undefined : parse(text.trim());
  const edits = {
    ...Object.fromEntries(values["remove-header"]?.map((name) => [name.trim().toLowerCase(), null]) ?? []),
    ...parseHeaders("--set-header", values["set-header"] ?? []),
  };
  return {
    url: values.url?.trim(),
    sources: values.sources?.flatMap(splitList),
    types: values.types?.flatMap(splitList),
    retry: given(values.retry, parseRetry),
    timeout: given(values.timeout, (text) => parseDuration("--timeout", text)),
    ordered: values.unordered ? false : values.ordered,
    format: values.format as EndpointPatch["format"],
    rateLimit: given(values["rate-limit"], parseRate),
    concurrency: given(values.concurrency, parseConcurrency),
    service: given(values.service, parseBinding),
    queue: given(values.queue, parseBinding),
    ...(await readPrograms(values)),
    headers: values.header && parseHeaders("--header", values.header),
    setHeaders: Object.keys(edits).length > 0 ? edits : undefined,
  };
}

/** Only a secret that an option names: the default variable more likely holds a provider's. */
export async function readOwnSecret(values: Values<typeof OWN_SECRET_OPTIONS>): Promise<string | undefined> {
  if (!values["secret-env"] && !values["secret-file"]) return undefined;
  const [secret, another] = await readSecrets(values);
  if (another !== undefined) throw new CliError("An endpoint has one secret. `rotate` makes two overlap.");
  return secret;
}

function parseBinding(text: string): string | null {
  return text === "none" ? null : text;
}

function parseRetry(text: string): EndpointPatch["retry"] {
  const preset = RETRY_PRESETS.find((name) => name === text);
  if (preset) return preset;
  if (!/^\d/.test(text)) throw new CliError(`--retry takes ${SETTING_OPTIONS.retry.help}.`);
  return splitList(text).map((wait) => parseDuration("--retry", wait));
}

function parseRate(text: string): number | null {
  if (text === "none") return null;
  if (/^\d*\.?\d+$/.test(text)) return Number(text);
  throw new CliError("--rate-limit takes a number of attempts a second, or none.");
}

function parseConcurrency(text: string): number | null {
  // `none` is what unsets the options beside it.
  if (text === "default" || text === "none") return null;
  if (isConcurrency(text)) return Number(text);
  throw new CliError(`--concurrency takes a whole number from 1 to ${MAX_CONCURRENCY}, or default.`);
}
