import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Field, VERBATIM } from "../ui/fields.tsx";
import { CUSTOM, isSameName, type Preset, searchPresets } from "./preset.ts";

interface PickerProps {
  /** Undefined while the user is searching. */
  value: Preset | undefined;
  onChange(preset: Preset | undefined): void;
}

export function ProviderPicker({ value, onChange }: PickerProps) {
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const list = useRef<HTMLUListElement>(null);
  const id = useId();
  const found = value ? [] : searchPresets(text);
  useLayoutEffect(() => void list.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active, text]);

  function search(text: string) {
    setText(text);
    setActive(0);
    onChange(undefined);
  }
  function onKeyDown(event: KeyboardEvent) {
    const preset = found[active];
    if (!preset || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step || event.key === "Enter") event.preventDefault();
    if (step) setActive((active + step + found.length) % found.length);
    const isSpeltOut = text !== "" && [preset.name, preset.title].some((name) => isSameName(name, text));
    if (event.key === "Enter" || (event.key === "Tab" && isSpeltOut)) onChange(preset);
  }
  return (
    <div class="field">
      <Field label="Provider">
        <input
          role="combobox"
          aria-autocomplete="list"
          aria-expanded={!value}
          aria-controls={id}
          aria-activedescendant={value ? undefined : `${id}-${active}`}
          placeholder="Search, such as Stripe"
          value={value?.title ?? text}
          onInput={(event) => search(event.currentTarget.value)}
          onFocus={(event) => event.currentTarget.select()}
          onKeyDown={onKeyDown}
          {...VERBATIM}
        />
      </Field>
      {/* Pressing an option leaves the focus in the field, since the option is about to go. */}
      <ul
        ref={list}
        id={id}
        class="options"
        role="listbox"
        aria-label="Senders"
        tabIndex={-1}
        hidden={!!value}
        onMouseDown={(event) => event.preventDefault()}
      >
        {found.map((preset, index) => (
          <li
            key={preset.name}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === active}
            onClick={() => onChange(preset)}
          >
            {preset.title}
            <small aria-hidden="true">{preset === CUSTOM ? "for any other sender" : preset.name}</small>
          </li>
        ))}
      </ul>
    </div>
  );
}
