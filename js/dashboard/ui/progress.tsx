import type { ComponentChildren } from "preact";
import { Status, type Tone } from "./values.tsx";

interface ProgressProps {
  label: string;
  value: number;
  /** Without it, the bar says only that there is more to do. */
  max: number | undefined;
  isBad?: boolean;
  status: string;
  tone?: Tone;
  /** The figures in words. */
  children: ComponentChildren;
}

export function Progress({ label, value, max, isBad, status, tone, children }: ProgressProps) {
  return (
    <div class="progress">
      {max === undefined ? (
        <progress key="unknown" aria-label={label} />
      ) : (
        <progress aria-label={label} class={isBad ? "bad" : undefined} max={Math.max(max, 1)} value={value} />
      )}
      <span>{children}</span>
      <Status is={status} tone={tone} />
    </div>
  );
}
