import { useState } from "preact/hooks";
import { Checkbox, Choice, Field, VERBATIM } from "../../ui/fields.tsx";
import { Loaded } from "../../ui/states.tsx";
import { useCatalogue } from "../catalogue/catalogue.ts";
import { TypeList } from "../catalogue/type-list.tsx";
import { LABELS } from "./labels.ts";

const SUBSCRIPTIONS = { all: "All, and any added later", some: "Only those that I choose" };

export function TypesField({ initial }: { initial: string[] | null }) {
  const [isAll, setAll] = useState(initial === null);
  const [chosen, setChosen] = useState(initial ?? []);
  return (
    <>
      <Field label={LABELS.eventTypes}>
        <Choice
          name="subscription"
          value={isAll ? "all" : "some"}
          options={SUBSCRIPTIONS}
          onChange={(choice) => setAll(choice === "all")}
        />
      </Field>
      {/* These are what is saved, so that a type which the search hides, or the catalogue lacks, stays chosen. */}
      {chosen.map((name) => (
        <input key={name} type="hidden" name="eventType" value={name} />
      ))}
      {!isAll && <Picker initial={initial ?? []} chosen={chosen} onChange={setChosen} />}
    </>
  );
}

interface PickerProps {
  initial: string[];
  chosen: string[];
  onChange(chosen: string[]): void;
}

function Picker({ initial, chosen, onChange }: PickerProps) {
  const catalogue = useCatalogue();
  const box = (name: string) => (
    <Checkbox
      key={name}
      name="listed"
      checked={chosen.includes(name)}
      onChange={(isOn) => onChange(isOn ? [...chosen, name] : chosen.filter((other) => other !== name))}
    >
      {name}
    </Checkbox>
  );
  return (
    <Loaded from={catalogue}>
      {(types) => (
        <>
          {types.length > 0 && <TypeList types={types}>{box}</TypeList>}
          {initial.filter((name) => types.every((type) => type.name !== name)).map(box)}
          <Field label="Other event types" hint="Any that are not listed, with commas between.">
            <input name="otherTypes" {...VERBATIM} />
          </Field>
        </>
      )}
    </Loaded>
  );
}
