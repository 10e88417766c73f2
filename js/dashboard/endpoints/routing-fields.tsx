// The fields that say which events an endpoint wants.
import { useState } from "preact/hooks";
import type { SeenType, SourceList } from "../../gateway-api.ts";
import { type List, splitList } from "../../gateway-helpers.ts";
import { get } from "../lib/api.ts";
import { useOnce } from "../lib/resource.ts";
import { ENDPOINT_LABELS } from "../lib/words.ts";
import { Checkbox, CheckboxGroup, Field, VERBATIM } from "../ui/fields.tsx";
import { matches } from "../../gateway-patterns.ts";

const MOST_SUGGESTED = 12;

export function useSeenTypes(source?: string): string[] {
  const seen = useOnce(`types ${source}`, () => get<List<SeenType>>("/event-types", { source }));
  return [...new Set(seen.data?.data.map(({ type }) => type))];
}

interface PatternsProps {
  chosen: string[];
  onChange(patterns: string[]): void;
}

export function SourcesField({ chosen, onChange }: PatternsProps) {
  const sources = useOnce("sources", () => get<SourceList>("/sources"));
  const [initial] = useState(chosen);
  const configured = sources.data?.data.map(({ name }) => name) ?? [];
  // The API and the CLI can also set wildcards, exclusions and names that are gone.
  const options = [...new Set(["*", ...configured, ...initial])];
  const isUnknown = (option: string) => sources.data && !configured.includes(option) && !/[*!]/.test(option);

  function choose(option: string, isChecked: boolean) {
    // "All" and a name cannot both be meant, while an exclusion goes with either.
    const clashes = (other: string) => !`${option} ${other}`.includes("!") && (option === "*" || other === "*");
    onChange(
      isChecked ? [...chosen.filter((other) => !clashes(other)), option] : chosen.filter((other) => other !== option),
    );
  }
  return (
    <CheckboxGroup label={ENDPOINT_LABELS.sources}>
      {options.map((option) => (
        <Checkbox
          key={option}
          name="sources"
          value={option}
          checked={chosen.includes(option)}
          onChange={(isChecked) => choose(option, isChecked)}
        >
          {option === "*" ? "All, and any added later" : option}
          {isUnknown(option) && <span class="alarming"> (no such source)</span>}
        </Checkbox>
      ))}
      {sources.error && <small class="alarming">The sources could not be loaded.</small>}
    </CheckboxGroup>
  );
}

export function TypesField({ initial, onChange }: { initial: string } & Pick<PatternsProps, "onChange">) {
  const seen = useSeenTypes();
  const [text, keepText] = useState(initial);
  function setText(text: string) {
    keepText(text);
    onChange(splitList(text));
  }
  const patterns = splitList(text);
  const last = text.split(",").at(-1)!.trim();
  const isWhole = last.includes("*") || seen.includes(last.replace(/^!/, ""));
  const [finished, begun] = isWhole || last === "" ? [patterns, ""] : [patterns.slice(0, -1), last];
  const sign = begun.startsWith("!") ? "!" : "";
  const fits = (type: string) => type.toLowerCase().includes(begun.slice(sign.length).toLowerCase());
  const suggested = seen.filter((type) => fits(type) && !finished.includes(type) && !type.includes(","));
  const unseen =
    seen.length > 0 ? patterns.filter((pattern) => !seen.some((type) => matches(pattern.replace(/^!/, ""), type))) : [];
  return (
    <div class="field">
      <Field
        label={ENDPOINT_LABELS.types}
        hint="With commas between, such as invoice.*, !invoice.draft. Empty for all."
      >
        <input
          name="types"
          placeholder="All"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          {...VERBATIM}
        />
      </Field>
      <div class="tags">
        {suggested.slice(0, MOST_SUGGESTED).map((type) => (
          <button
            key={type}
            type="button"
            class="tag"
            onClick={() => setText(`${[...finished, sign + type].join(", ")}, `)}
          >
            {type}
          </button>
        ))}
        {suggested.length > MOST_SUGGESTED && (
          <small>and {suggested.length - MOST_SUGGESTED} more: type to narrow</small>
        )}
      </div>
      {unseen.length > 0 && <small class="caution">No event so far matches: {unseen.join(", ")}</small>}
    </div>
  );
}
