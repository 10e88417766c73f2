import { useEffect, useRef } from "preact/hooks";
import type { EmailKind, Message } from "../../gateway-api.ts";
import { countSoFar } from "../lib/format.ts";
import { links } from "../lib/router.ts";
import { listLink } from "../lib/trail.ts";
import { CopyButton } from "../ui/button.tsx";
import { Card, Facts, PageHeader } from "../ui/layout.tsx";
import { Loaded, Notice, ShowMore } from "../ui/states.tsx";
import { Tags, Time } from "../ui/values.tsx";
import { useLiveMessage } from "./live-messages.ts";
import { addressees, MISHAPS, Outcomes } from "./message.tsx";
import { RecipientCards, useEmails } from "./recipient-cards.tsx";
import { Suppressed } from "./suppressed.tsx";
import { Timeline } from "./timeline.tsx";

/** With `recipient`, a send to several is shown as it concerns that one. */
export function MessagePage({ id, recipient }: { id: string; recipient: string | undefined }) {
  const message = useLiveMessage(id, 10);
  const back = { href: listLink("emails"), label: "Emails" };
  return (
    <Loaded from={message} back={back}>
      {({ message }) => {
        const isAlone =
          message.recipients.length < 2 && [undefined, message.recipients[0]].includes(recipient?.toLowerCase());
        const only = isAlone ? undefined : recipient;
        const everyone = only && <a href={links.message(message.id)}>See all who were sent this</a>;
        return (
          <>
            <PageHeader
              title={only ?? addressees(message)}
              badge={!only && <Outcomes of={message} />}
              about={everyone}
              back={back}
            />
            {message.complete === false && !only && (
              <Notice tone="warn">
                <b>This message has too many events to read them all.</b> Its status and recipients come from the first
                and last of them, and from its latest bounce, failure and complaint.{" "}
                <a href={links.events({ messageId: message.id })}>See all its events</a>.
              </Notice>
            )}
            <Suppressed among={only ? [only] : message.recipients} />
            <div class="main-and-side">
              <div class="stack">
                {isAlone ? <OnlyTimeline of={message} /> : <Recipients of={message} only={only} />}
              </div>
              <Details of={message} />
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

function OnlyTimeline({ of: message }: { of: Message }) {
  const filter = { messageId: message.id };
  return (
    <Card title="Timeline" actions={<a href={links.events(filter)}>See its events</a>}>
      <Timeline of={message} filter={filter} />
    </Card>
  );
}

/** Those who did not get it come first, wherever their events lie among the others'. */
function Recipients({ of: message, only }: { of: Message; only: string | undefined }) {
  const mishaps = only ? [] : MISHAPS.filter((kind) => kind in message.outcomes);
  return (
    <>
      {mishaps.map((status) => (
        <Group key={status} message={message} status={status} />
      ))}
      <Group message={message} recipient={only} except={mishaps} />
    </>
  );
}

interface GroupProps {
  message: Message;
  status?: EmailKind;
  recipient?: string;
  except?: EmailKind[];
}

function Group({ message, status, recipient, except = [] }: GroupProps) {
  const emails = useEmails({ messageId: message.id, status, recipient });
  const version = JSON.stringify([message.updatedAt, message.outcomes, message.timeline.length]);
  const shownVersion = useRef(version);
  useEffect(() => {
    if (shownVersion.current !== version) emails.reload();
    shownVersion.current = version;
  }, [version]);
  return (
    <>
      <Loaded from={emails}>
        {({ items, more }) =>
          recipient && items.length === 0 && !more ? (
            <Notice tone="warn">No event of this message is about {recipient}.</Notice>
          ) : (
            <RecipientCards of={items.filter((email) => !except.includes(email.status))} />
          )
        }
      </Loaded>
      <ShowMore of={emails}>{status ? `Show more that ${status}` : "Show more recipients"}</ShowMore>
    </>
  );
}

function Details({ of: { id, recipients, complete, subjectLine, source, updatedAt, sharedTags } }: { of: Message }) {
  const [first, second] = recipients;
  return (
    <Card title="Details" actions={<CopyButton text={id} what="the message's id" />}>
      <Facts
        of={{
          Id: <code>{id}</code>,
          To: second
            ? `${countSoFar(recipients.length, complete)} recipients`
            : first && <a href={links.search(first)}>{first}</a>,
          "Subject line": subjectLine,
          Source: source,
          "Last event": <Time at={updatedAt} full />,
          Tags: Object.keys(sharedTags).length > 0 && <Tags of={sharedTags} />,
        }}
      />
    </Card>
  );
}
