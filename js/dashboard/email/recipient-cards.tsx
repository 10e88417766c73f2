// What became of a message for one recipient, and lists of those.
import type { RecipientEmail } from "../../gateway-api.ts";
import type { Query } from "../../gateway-helpers.ts";
import { type Paged, usePaged } from "../lib/paging.ts";
import { links } from "../lib/router.ts";
import { Card } from "../ui/layout.tsx";
import { Status, Tags } from "../ui/values.tsx";
import { Timeline } from "./timeline.tsx";

const EMAILS_A_STEP = 50;

export function useEmails(query: Query): Paged<RecipientEmail> {
  return usePaged<RecipientEmail>("/emails", query, EMAILS_A_STEP);
}

/** One with very many events can be on two pages. */
export function distinctEmails(emails: RecipientEmail[]): RecipientEmail[] {
  return [...new Map(emails.map((email) => [keyOf(email), email])).values()];
}

export function RecipientCards({ of: emails }: { of: RecipientEmail[] }) {
  return distinctEmails(emails).map((email) => <RecipientCard key={keyOf(email)} of={email} />);
}

function RecipientCard({ of: email }: { of: RecipientEmail }) {
  const { messageId, recipient, status, certain, subjectLine, reason, tags, timeline } = email;
  const href = messageId ? links.message(messageId, recipient) : links.event(timeline[0]!.eventId);
  const title = (
    <>
      <a class="row-link" href={href}>
        {recipient}
      </a>
      {certain ? <Status is={status} /> : <Status is={`perhaps_${status}`} tone="warn" />}
      {subjectLine && <span class="subject-line">{subjectLine}</span>}
    </>
  );
  return (
    <Card title={title} actions={<Tags of={tags} />}>
      {reason && !timeline.some((step) => step.reason === reason) && <p class="card-note">{reason}</p>}
      <Timeline of={email} filter={{ messageId: messageId ?? undefined, recipient }} />
    </Card>
  );
}

function keyOf({ messageId, recipient, timeline }: RecipientEmail): string {
  return `${messageId ?? timeline[0]!.eventId} ${recipient}`;
}
