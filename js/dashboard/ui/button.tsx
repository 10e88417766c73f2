import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { copyText } from "../lib/clipboard.ts";
import { useAction } from "../lib/resource.ts";
import { type Need, site } from "../lib/site.ts";
import { Icon, type IconName } from "./icon.tsx";
import { toast } from "./toast.tsx";

interface ButtonProps {
  kind?: "primary" | "danger" | "quiet";
  icon?: IconName;
  /** The name of a button that shows only its icon. */
  label?: string;
  type?: "submit";
  busy?: boolean;
  disabled?: boolean;
  /** A token without this is not offered it. */
  needs?: Need;
  /** While what it returns is pending, the button is busy. A failure becomes a toast. */
  onClick?(): unknown;
  children?: ComponentChildren;
}

export function Button({ kind, icon, label, type, busy, disabled, needs, onClick, children }: ButtonProps) {
  const action = useAction(async () => {
    try {
      await onClick?.();
    } catch (error) {
      toast((error as Error).message, true);
    }
  });
  if (needs && !site.may(needs)) return null;
  return (
    <button
      type={type ?? "button"}
      class={`button ${kind ?? ""} ${children ? "" : "square"}`}
      aria-label={label}
      title={label}
      aria-busy={busy || action.busy}
      disabled={disabled}
      onClick={(event) => (isSecondClick(event) ? event.preventDefault() : void action.run())}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** The rest of a double click, by which time the button may mean something else, or be another button. */
export function isSecondClick({ detail }: MouseEvent): boolean {
  return detail > 1;
}

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [isCopied, setCopied] = useState(false);
  async function copy() {
    await copyText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return <Button kind="quiet" icon={isCopied ? "check" : "copy"} label={`Copy ${what}`} onClick={copy} />;
}

export function CopyField({ text, what }: { text: string; what: string }) {
  return (
    <div class="copy-field">
      <code>{text}</code>
      <CopyButton text={text} what={what} />
    </div>
  );
}

interface SwitchProps {
  label: string;
  isOn: boolean;
  /** A failure becomes a toast. */
  flip(): Promise<void>;
}

export function Switch({ label, isOn, flip }: SwitchProps) {
  return (
    <button
      type="button"
      class="switch"
      role="switch"
      aria-checked={isOn}
      aria-label={label}
      onClick={(event) => isSecondClick(event) || flip().catch((error: Error) => toast(error.message, true))}
    >
      {isOn ? "On" : "Off"}
    </button>
  );
}

interface SegmentsProps<Value> {
  label: string;
  options: readonly Value[];
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

export function Segments<Value extends string>({ label, options, value, onChange }: SegmentsProps<Value>) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}
