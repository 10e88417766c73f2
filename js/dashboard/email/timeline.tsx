import type { Email, Message } from "../../gateway-api.ts";
import { sentence } from "../lib/format.ts";
import { links } from "../lib/router.ts";
import { Time, toneOf } from "../ui/values.tsx";

export function EmailOutcome({ of: { kind, permanent } }: { of: Pick<Email, "kind" | "permanent"> }) {
  const lasting = kind === "bounced" || kind === "failed" ? permanent : null;
  return <>{sentence(kind) + (lasting === null ? "" : lasting ? " permanently" : " for now")}</>;
}

export function Timeline({ of: { timeline, recipients } }: { of: Message }) {
  return (
    <ol class="timeline">
      {timeline.map((entry) => (
        <li key={entry.eventId} class={toneOf(entry.kind)}>
          <a href={links.event(entry.eventId)}>
            <EmailOutcome of={entry} />
          </a>
          {recipients.length > 1 && <small>{entry.recipients.join(", ")}</small>}
          <Time at={entry.at} full />
          {entry.reason && <p>{entry.reason}</p>}
        </li>
      ))}
    </ol>
  );
}
