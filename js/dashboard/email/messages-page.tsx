import type { Message } from "../../gateway-api.ts";
import { links } from "../lib/router.ts";
import { Card, PageHeader, Table } from "../ui/layout.tsx";
import { Empty, Loaded, ShowMore } from "../ui/states.tsx";
import { Tags, TimeCell } from "../ui/values.tsx";
import { useLiveMessages } from "./live-messages.ts";
import { addressees, distinct, Outcomes } from "./message.tsx";

export function MessagesPage() {
  const messages = useLiveMessages(25, 15);
  return (
    <>
      <PageHeader title="Emails" about="What became of each message, from your email provider's events." />
      <Card>
        <Loaded from={messages}>
          {({ items, more }) =>
            items.length > 0 ? (
              <MessageTable messages={distinct(items)} />
            ) : (
              <Empty icon="emails" title={more ? "No recent emails" : "No emails yet"}>
                Messages appear here once a <a href="#/sources">source</a> receives events from an email provider, such
                as Resend, Postmark or SendGrid.
              </Empty>
            )
          }
        </Loaded>
        <ShowMore of={messages}>Load older emails</ShowMore>
      </Card>
    </>
  );
}

function MessageTable({ messages }: { messages: Message[] }) {
  return (
    <Table class="emails" columns={["To", "Status", "Tags", "Source", "#Last event"]}>
      {messages.map((message) => (
        <tr key={message.id}>
          <td class="lead">
            <a class="row-link" href={links.message(message.id)}>
              {addressees(message)}
            </a>
          </td>
          <td class="corner">
            <Outcomes of={message} />
          </td>
          <td class="fill">
            <Tags of={message.sharedTags} most={4} />
          </td>
          <td class="muted wide-only">{message.source}</td>
          <TimeCell at={message.updatedAt} href={links.message(message.id)} />
        </tr>
      ))}
    </Table>
  );
}
