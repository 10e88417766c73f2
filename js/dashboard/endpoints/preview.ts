// Tries the form's programs on stored events.
import { useRef } from "preact/hooks";
import type { Check, Endpoint, EventPage, Preview, StoredEvent } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { type ApiError, ask, get } from "../lib/api.ts";
import { type Trial, useTrial } from "../lib/resource.ts";
import { inclusions, selects } from "../../gateway-patterns.ts";

const MOST_TRIED = 5;
/** A listing takes one source and one type, so a list of them takes a search for each. */
const MOST_SEARCHES = 4;
const SEARCHED_EVENTS = 25;

/** What the form holds now, as far as its hints depend on it. */
export interface Draft extends Pick<Endpoint, "name" | "sources" | "types" | "format"> {
  filter: string;
  transform: string;
}

export interface Tried extends Preview {
  event: StoredEvent;
}

/** With nothing stored to try them on, the result is empty, and a mistake is found all the same. */
export function usePreview(draft: Draft): Trial<Tried[]> {
  const { sources, types, format } = draft;
  const programs = { filter: programOf(draft.filter), transform: programOf(draft.transform) };
  const routing = JSON.stringify([sources, types]);
  const found = useRef<{ routing: string; events: StoredEvent[] } | undefined>(undefined);

  async function load(isWanted: () => boolean): Promise<Tried[]> {
    if (found.current?.routing !== routing || found.current.events.length === 0) {
      found.current = { routing, events: await latestEvents(draft) };
    }
    const [first, ...rest] = found.current.events;
    const tryOn = (event: StoredEvent) => preview(event, { ...programs, format });
    // One first, since a program that is half typed has the same mistake on every event.
    const tried = first && isWanted() ? await tryOn(first) : [];
    if (!isWanted()) return [];
    tried.push(...(await Promise.all(rest.map(tryOn))).flat());
    if (tried.length === 0) await checkEndpoint(draft.name, programs);
    return tried;
  }
  const hasProgram = programs.filter !== null || programs.transform !== null;
  return useTrial(hasProgram ? JSON.stringify([routing, programs, format]) : null, load);
}

/** As it was typed, so that a mistake's line and column are the field's. */
export function programOf(text: string): string | null {
  return text.trim() === "" ? null : text;
}

/** Asks about these settings alone, so that a name or a URL that is yet to be typed does not hide the answer. */
export function checkEndpoint(name: string, settings: object): Promise<Check> {
  // A warning names it, and so reads "The endpoint here cannot…".
  return ask(path`/endpoints/${name || "here"}/check`, { url: "https://example.com/", ...settings });
}

/** Nothing for an event that has expired or been erased since it was listed. */
function preview(event: StoredEvent, input: object): Promise<Tried[]> {
  return ask<Preview>(path`/events/${event.id}/preview`, input).then(
    (answer) => [{ ...answer, event }],
    (error: ApiError) => (error.status === 404 || error.status === 410 ? [] : Promise.reject(error)),
  );
}

async function latestEvents({ sources, types }: Draft): Promise<StoredEvent[]> {
  const each = (values: string[], most: number) => (values.length > 0 && values.length <= most ? values : [undefined]);
  const byType = each(inclusions(types), MOST_SEARCHES);
  const named = inclusions(sources).some((source) => source.includes("*")) ? [] : inclusions(sources);
  const searches = each(named, MOST_SEARCHES / byType.length).flatMap((source) =>
    byType.map((type) => get<EventPage>("/events", { source, type, order: "desc", limit: SEARCHED_EVENTS })),
  );
  const events = (await Promise.all(searches)).flatMap(({ data }) => data);
  return [...new Map(events.map((event) => [event.id, event])).values()]
    .filter(({ source, type, erased }) => !erased && selects(sources, source) && selects(types, type ?? ""))
    .sort((one, other) => (one.id < other.id ? 1 : -1))
    .slice(0, MOST_TRIED);
}
