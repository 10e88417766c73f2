// A message as a whole, which may have gone to many people.
import type { EmailKind, Message } from "../../gateway-api.ts";
import { countSoFar } from "../lib/format.ts";
import { Status, toneOf } from "../ui/values.tsx";

/** The statuses that someone looking at a send most needs to see, the gravest first. */
export const MISHAPS: EmailKind[] = ["complained", "bounced", "failed"];

export function addressees({ recipients, complete }: Message): string {
  const [first = "Unknown recipient", ...others] = recipients;
  return others.length > 0 ? `${first} and ${countSoFar(others.length, complete)} more` : first;
}

export function distinct(messages: Message[]): Message[] {
  return [...new Map(messages.map((message) => [message.id, message])).values()];
}

/** One recipient's bounce is not the status of the others, so with several it counts who has each. */
export function Outcomes({ of: { status, recipients, outcomes, complete } }: { of: Message }) {
  if (recipients.length < 2) return <Status is={status} />;
  const kinds = [...new Set([...MISHAPS, ...Object.keys(outcomes)])].filter((kind) => kind in outcomes);
  return (
    <span class="outcomes">
      {kinds.map((kind) => (
        <span key={kind} class={`badge ${toneOf(kind)}`}>
          {complete ? outcomes[kind] : "Some"} {kind}
        </span>
      ))}
      {!(status in outcomes) && MISHAPS.includes(status) && <span class="badge bad">Someone {status}</span>}
    </span>
  );
}
