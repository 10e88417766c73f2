import { count, fromNow, fullTime, sentence, tagText } from "../lib/format.ts";
import { links } from "../lib/router.ts";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

const TONES: Record<string, Tone> = {
  delivered: "good",
  opened: "good",
  clicked: "good",
  on: "good",
  ready: "good",
  done: "good",
  pending: "info",
  queueing: "info",
  sending: "info",
  sent: "info",
  parked: "warn",
  delayed: "warn",
  off: "warn",
  waiting: "warn",
  slowed: "warn",
  failed: "bad",
  bounced: "bad",
  complained: "bad",
  misconfigured: "bad",
};

export function toneOf(status: string): Tone {
  return TONES[status] ?? "plain";
}

export function Status({ is, tone = toneOf(is) }: { is: string; tone?: Tone }) {
  return <span class={`badge ${tone}`}>{sentence(is)}</span>;
}

export function Time({ at, full }: { at: string; full?: boolean }) {
  return (
    <time dateTime={at} title={full ? at : fullTime(at)}>
      {full ? fullTime(at) : fromNow(at)}
    </time>
  );
}

export function Tags({ of }: { of: Record<string, string> }) {
  return (
    <span class="tags">
      {Object.entries(of).map(([name, value]) => (
        <a key={name} class="tag" href={links.search(tagText(name, value))}>
          {tagText(name, value)}
        </a>
      ))}
    </span>
  );
}

/** A cell whose label shows on a phone, where the table has no headings. */
export function CountCell({ label, value, isTrouble }: { label: string; value: number; isTrouble?: boolean }) {
  return (
    <td class={`number ${value === 0 ? "muted" : isTrouble ? "alarming" : ""}`} data-label={label}>
      {count(value)}
    </td>
  );
}
