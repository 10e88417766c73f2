import { links } from "../lib/router.ts";
import { CopyButton } from "../ui/button.tsx";
import { Card, Facts, PageHeader } from "../ui/layout.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Status, Tags, Time } from "../ui/values.tsx";
import { useLiveMessage } from "./live-messages.ts";
import { addressees } from "./message-card.tsx";
import { Suppressed } from "./suppressed.tsx";
import { Timeline } from "./timeline.tsx";

export function MessagePage({ id }: { id: string }) {
  const message = useLiveMessage(id, 10);
  return (
    <Loaded from={message}>
      {({ message }) => (
        <>
          <PageHeader
            title={addressees(message)}
            badge={<Status is={message.status} />}
            back={{ href: "#/emails", label: "Emails" }}
          />
          {/* An older gateway does not say. */}
          {message.complete === false && (
            <Notice tone="warn">
              <b>This message has too many events to read them all.</b> Its status and recipients come from the first
              and last of them, and from its latest bounce, failure and complaint.{" "}
              <a href={links.events({ messageId: message.id })}>See all its events</a>.
            </Notice>
          )}
          <Suppressed among={message.recipients} />
          <div class="main-and-side">
            <Card title="Timeline" actions={<a href={links.events({ messageId: message.id })}>See its events</a>}>
              <Timeline of={message} />
            </Card>
            <Card title="Details" actions={<CopyButton text={message.id} what="the message's id" />}>
              <Facts
                of={{
                  Id: <code>{message.id}</code>,
                  To: message.recipients.map((recipient) => (
                    <p key={recipient}>
                      <a href={links.search(recipient)}>{recipient}</a>
                    </p>
                  )),
                  Source: message.source,
                  "Last event": <Time at={message.updatedAt} full />,
                  Tags: Object.keys(message.tags).length > 0 && <Tags of={message.tags} />,
                }}
              />
            </Card>
          </div>
        </>
      )}
    </Loaded>
  );
}
