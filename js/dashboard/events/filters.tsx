import { useState } from "preact/hooks";
import { type Endpoint, type SourceList, STATUS_FILTERS, type StoredEvent } from "../../gateway-api.ts";
import type { EventFilter, List } from "../../gateway-helpers.ts";
import { useSeenTypes } from "../endpoints/routing-fields.tsx";
import { get } from "../lib/api.ts";
import { fullTime } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { links, redirect } from "../lib/router.ts";
import { FILTER_LABELS as LABELS } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Field, FilterSelect, formText, VERBATIM } from "../ui/fields.tsx";
import { Icon } from "../ui/icon.tsx";

type Name = keyof EventFilter;

const NAMES = Object.keys(LABELS) as Name[];
const IN_DIALOG = NAMES.slice(NAMES.indexOf("from"));

/** The filters among a link's parameters. A cancellation or an erasure refuses a blank one, so a list drops it too. */
export function readFilter(query: Record<string, string>): EventFilter {
  return Object.fromEntries(NAMES.filter((name) => query[name]?.trim()).map((name) => [name, query[name]]));
}

export function describeFilter(filter: EventFilter): string[] {
  return NAMES.filter((name) => filter[name]).map((name) => describe(name, filter[name]!));
}

export function FilterTags({ of: filter }: { of: EventFilter }) {
  const parts = describeFilter(filter);
  return (
    <span class="tags">
      {(parts.length > 0 ? parts : ["Every stored event"]).map((part) => (
        <span key={part} class="tag">
          {part}
        </span>
      ))}
    </span>
  );
}

interface FiltersProps {
  /** With the type as it stands in its field, which may not be in the link yet. */
  filter: EventFilter;
  /** They may name sources and endpoints that have been deleted. */
  listed: StoredEvent[];
  typed: string;
  onType(text: string): void;
}

export function Filters({ filter, listed, typed, onType }: FiltersProps) {
  const sources = useResource("sources", () => get<SourceList>("/sources"));
  const endpoints = useResource("endpoints", () => get<List<Endpoint>>("/endpoints"));
  const [hasFocused, setFocused] = useState(false);
  const names = (list: List<{ name: string }> | undefined) => list?.data.map(({ name }) => name) ?? [];
  const namesInList = listed.flatMap(({ statusByEndpoint }) => Object.keys(statusByEndpoint));
  const set = (name: Name) => (value: string) => redirect(links.events({ ...filter, [name]: value }));
  return (
    <div class="toolbar">
      <input
        aria-label="Type"
        placeholder="Type, such as invoice.*"
        list="seen-types"
        value={typed}
        onFocus={() => setFocused(true)}
        onInput={(event) => onType(event.currentTarget.value)}
        onKeyDown={({ key }) => key === "Enter" && redirect(links.events(filter))}
        {...VERBATIM}
      />
      <datalist id="seen-types">{hasFocused && <SeenTypes source={filter.source} />}</datalist>
      <FilterSelect label="Status" value={filter.status} options={STATUS_FILTERS} onChange={set("status")} />
      <FilterSelect
        label="Source"
        value={filter.source}
        options={[...names(sources.data), ...listed.map(({ source }) => source)]}
        onChange={set("source")}
      />
      <FilterSelect
        label="Endpoint"
        value={filter.endpoint}
        options={[...new Set([...names(endpoints.data), ...namesInList])]}
        onChange={set("endpoint")}
      />
      <Button icon="plus" onClick={() => openDialog(<MoreFilters filter={filter} />)}>
        More filters
      </Button>
      {IN_DIALOG.filter((name) => filter[name]).map((name) => (
        <a key={name} class="tag" title="Remove this filter" href={links.events({ ...filter, [name]: "" })}>
          {describe(name, filter[name]!)}
          <Icon name="close" />
        </a>
      ))}
      {Object.keys(filter).length > 0 && (
        <a href={links.events()} onClick={() => onType("")}>
          Clear
        </a>
      )}
    </div>
  );
}

function SeenTypes({ source }: { source: string | undefined }) {
  return useSeenTypes(source).map((type) => <option key={type} value={type} />);
}

function MoreFilters({ filter }: { filter: EventFilter }) {
  async function run(form: FormData) {
    const entries = IN_DIALOG.map((name) => {
      const text = formText(form, name);
      return [name, isTime(name) && text ? new Date(text).toISOString() : text];
    });
    const chosen: EventFilter = { ...filter, ...Object.fromEntries(entries) };
    checkPeriod(chosen);
    redirect(links.events(chosen));
  }
  return (
    <Dialog title="More filters" submit={{ label: "Apply", run }}>
      <div class="field-pairs">
        {IN_DIALOG.map((name) => (
          <Field key={name} label={LABELS[name]}>
            {isTime(name) ? (
              <input name={name} type="datetime-local" step="any" defaultValue={localTime(filter[name])} />
            ) : (
              <input name={name} defaultValue={filter[name]} {...VERBATIM} />
            )}
          </Field>
        ))}
      </div>
    </Dialog>
  );
}

export function checkPeriod({ from, to }: EventFilter): void {
  if (from && to && from >= to) throw new Error(`“${LABELS.from}” must be earlier than “${LABELS.to}”.`);
}

function describe(name: Name, value: string): string {
  return `${LABELS[name]}: ${isTime(name) ? fullTime(value) : value}`;
}

function isTime(name: Name): boolean {
  return name === "from" || name === "to";
}

/** As a datetime-local input takes it. */
function localTime(time = ""): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 19) ?? "";
}
