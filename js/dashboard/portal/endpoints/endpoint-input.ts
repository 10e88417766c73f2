// The endpoint form's fields, and the changes that they make.
import { splitList } from "../../../gateway-helpers.ts";
import type { EndpointHeaders, EndpointSettings } from "../../lib/sending-api.ts";
import { parseHeaders, refuse } from "../../lib/typed.ts";
import { formText } from "../../ui/fields.tsx";

export function readSettings(form: FormData): EndpointSettings {
  const channels = readNames(form, "channels");
  return {
    url: readUrl(formText(form, "url")),
    description: formText(form, "description"),
    eventTypes: formText(form, "subscription") === "all" ? null : readTypes(form),
    channels: channels.length > 0 ? channels : null,
    throttleRate: readRate(formText(form, "throttleRate")),
    format: formText(form, "format") as EndpointSettings["format"],
  };
}

/** Only those that differ, so that what someone else has changed meanwhile stays. */
export function changedSettings(now: EndpointSettings, before: EndpointSettings): Partial<EndpointSettings> {
  const comparable = (value: unknown) => JSON.stringify(Array.isArray(value) ? [...value].sort() : value);
  const isChanged = ([name, value]: [string, unknown]) =>
    comparable(value) !== comparable(before[name as keyof EndpointSettings]);
  return Object.fromEntries(Object.entries(now).filter(isChanged));
}

export function headersText({ headers }: EndpointHeaders): string {
  return Object.entries(headers)
    .map((header) => header.join(": "))
    .join("\n");
}

export function readHeaders(form: FormData): Record<string, string> {
  return Object.fromEntries(parseHeaders(formText(form, "headers")));
}

/** Null removes a header. A hidden one stays unless it is ticked or typed again. */
export function changedHeaders(form: FormData, before: EndpointHeaders): Record<string, string | null> {
  const [typed, shown] = [new Map(parseHeaders(formText(form, "headers"))), new Map(parseHeaders(headersText(before)))];
  const dropped = [...shown.keys(), ...form.getAll("removeHeader").map(String)].filter((name) => !typed.has(name));
  const set = [...typed].filter(([name, value]) => shown.get(name) !== value);
  return Object.fromEntries([...dropped.map((name) => [name, null]), ...set]);
}

/** An address bar leaves out the scheme, and so do people. */
function readUrl(text: string): string {
  return /^[\w-]+(\.[\w-]+)+(:\d+)?([/?]|$)/.test(text) ? `https://${text}` : text;
}

function readTypes(form: FormData): string[] {
  const types = [...new Set([...form.getAll("eventType").map(String), ...readNames(form, "otherTypes")])];
  return types.length > 0 ? types : refuse("Choose an event type, or all of them.");
}

function readNames(form: FormData, field: string): string[] {
  return [...new Set(splitList(formText(form, field).replace(/\s+/g, ",")))];
}

function readRate(text: string): number | null {
  if (text === "") return null;
  return /^\d+$/.test(text) ? Number(text) : refuse(`The rate limit must be a whole number such as 10, not "${text}".`);
}
