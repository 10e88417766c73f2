import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { TYPING_PAUSE_MS } from "../lib/pace.ts";

interface FieldProps {
  label: string;
  hint?: ComponentChildren;
  /** What is wrong with what it holds now. */
  error?: string | false;
  children: ComponentChildren;
}

/** For identifiers and addresses, which a phone must not correct. */
export const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: false } as const;

export function Field({ label, hint, error, children }: FieldProps) {
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {error && (
        <small class="alarming" role="alert" ref={reveal}>
          {error}
        </small>
      )}
      {hint && <small>{hint}</small>}
    </div>
  );
}

/** A field at the bottom of a dialog would have its error just out of sight. */
function reveal(element: HTMLElement | null): void {
  if (element?.parentElement?.contains(document.activeElement)) element.scrollIntoView({ block: "nearest" });
}

interface CheckboxProps {
  name: string;
  value?: string;
  checked?: boolean;
  /** With this, `checked` is its present state and not its first. */
  onChange?(isChecked: boolean): void;
  hint?: ComponentChildren;
  children: ComponentChildren;
}

export function Checkbox({ name, value = "on", checked, onChange, hint, children }: CheckboxProps) {
  const state = onChange ? { checked } : { defaultChecked: checked };
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        name={name}
        value={value}
        {...state}
        onChange={(event) => onChange?.(event.currentTarget.checked)}
      />
      <span>
        {children}
        {hint && <small> {hint}</small>}
      </span>
    </label>
  );
}

export function CheckboxGroup({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <fieldset class="checkboxes">
      <legend>{label}</legend>
      {children}
    </fieldset>
  );
}

interface ChoiceProps<Value extends string> {
  name: string;
  value: string;
  options: Record<Value, string>;
  onChange?(value: Value): void;
}

/** A select in a form, from its values to their labels. */
export function Choice<Value extends string>({ name, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <select name={name} onChange={(event) => onChange?.(event.currentTarget.value as Value)}>
      {Object.entries<string>(options).map(([option, label]) => (
        <option key={option} value={option} selected={option === value}>
          {label}
        </option>
      ))}
    </select>
  );
}

interface FilterSelectProps {
  label: string;
  value: string | undefined;
  options: readonly string[];
  /** What an option is shown as, if not as itself. */
  describe?(option: string): string;
  onChange(value: string): void;
}

export function FilterSelect({ label, value = "", options, describe = String, onChange }: FilterSelectProps) {
  // A shared link may name something that is gone.
  const all = [...new Set([...options, value])].filter(Boolean);
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      <option value="">Any {label.toLowerCase()}</option>
      {all.map((option) => (
        <option key={option} value={option}>
          {describe(option)}
        </option>
      ))}
    </select>
  );
}

/** A filter's text as it is typed. The link follows once the typing pauses, and it follows a link changed otherwise. */
export function useTypedFilter(applied: string, apply: (text: string) => void): [string, (text: string) => void] {
  const [typed, setTyped] = useState(applied);
  useEffect(() => setTyped((typed) => (typed.trim() === applied ? typed : applied)), [applied]);
  useEffect(() => {
    if (typed.trim() === applied) return;
    const timer = setTimeout(() => apply(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  });
  return [typed, setTyped];
}

export function TextFilter({ label, value, apply }: { label: string; value: string; apply(text: string): void }) {
  const [typed, setTyped] = useTypedFilter(value, apply);
  return (
    <input
      aria-label={label}
      placeholder={label}
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
      {...VERBATIM}
    />
  );
}

export function formText(form: FormData, name: string): string {
  return String(form.get(name) ?? "").trim();
}

export const NAME_HINT = "Letters, digits, dots, dashes and underscores. It cannot be changed later.";

export function isName(text: string): boolean {
  return /^[a-z\d][\w.-]*$/i.test(text);
}

/** Checked here, since a name such as `..` would change the request's path before the gateway saw it. */
export function readName(form: FormData): string {
  const name = formText(form, "name");
  if (isName(name)) return name;
  throw new Error("The name must start with a letter or digit, and have only those, dots, dashes and underscores.");
}
