import type { PublishedMessage } from "../../lib/sending-api.ts";
import { Table } from "../../ui/layout.tsx";
import { TimeCell } from "../../ui/values.tsx";
import { links } from "../links.ts";
import { OutcomeBadge, outcomeOf } from "./outcome.tsx";

export function MessageTable({ messages }: { messages: PublishedMessage[] }) {
  return (
    <Table class="messages" columns={["Event type", "Status", "Id", "#Sent"]}>
      {messages.map((message) => (
        <tr key={message.id}>
          <td class="lead">
            <a class="row-link" href={links.message(message.id)}>
              {message.eventType}
            </a>
          </td>
          <td class="corner">
            <OutcomeBadge of={outcomeOf(message)} />
          </td>
          <td class="fill muted">{message.eventId ?? message.id}</td>
          <TimeCell at={message.timestamp} href={links.message(message.id)} />
        </tr>
      ))}
    </Table>
  );
}
