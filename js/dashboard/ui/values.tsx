import { countSoFar, fromNow, fullTime, sentence, tagText } from "../lib/format.ts";
import { links } from "../lib/router.ts";

interface CountCellProps {
  label: string;
  value: number;
  isExact?: boolean;
  isTrouble?: boolean;
}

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
  running: "info",
  stopping: "warn",
  stopped: "warn",
  interrupted: "warn",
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
  refusing: "bad",
  no_endpoint: "bad",
  unavailable: "bad",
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

/** Our own Markdown, of which only code is marked. */
export function Prose({ text }: { text: string }) {
  const plain = text.replace(/\[([^\]]+)\]\([^)]+\)/g, "$1").replaceAll("**", "");
  return <>{plain.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

export function Tags({ of, most }: { of: Record<string, string>; most?: number }) {
  const all = Object.entries(of);
  const shown = all.slice(0, most);
  return (
    <span class="tags">
      {shown.map(([name, value]) => (
        <a key={name} class="tag" href={links.search(tagText(name, value))}>
          {tagText(name, value)}
        </a>
      ))}
      {all.length > shown.length && <small>and {all.length - shown.length} more</small>}
    </span>
  );
}

/** It stands above its row's link, for the sake of its tooltip, and so must be that link too. */
export function TimeCell({ at, href }: { at: string; href: string }) {
  return (
    <td class="number muted">
      <a class="row-time" href={href} tabIndex={-1}>
        <Time at={at} />
      </a>
    </td>
  );
}

/** A cell whose label shows on a phone, where the table has no headings. */
export function CountCell({ label, value, isExact = true, isTrouble }: CountCellProps) {
  return (
    <td class={`number ${value === 0 ? "muted" : isTrouble ? "alarming" : ""}`} data-label={label}>
      {countSoFar(value, isExact)}
    </td>
  );
}
