import type { StoredEvent } from "../../gateway-api.ts";
import { links } from "../lib/router.ts";
import { Table } from "../ui/layout.tsx";
import { Status, TimeCell } from "../ui/values.tsx";

/** Under an endpoint, an event's status is the one that it has there. */
export function EventTable({ events, endpoint }: { events: StoredEvent[]; endpoint?: string }) {
  return (
    <Table class="events" columns={["Type", "Status", "About", "Source", "#Received"]}>
      {events.map((event) => (
        <tr key={event.id}>
          <td class="lead">
            <a class="row-link" href={links.event(event.id)}>
              {event.erased ? <span class="muted">(erased)</span> : event.type || "(no type)"}
            </a>
          </td>
          <td class="corner">
            <Status is={(endpoint && event.statusByEndpoint[endpoint]) || event.status} />
          </td>
          <td class="fill muted">{event.email?.recipients.join(", ") || event.subject || event.senderId}</td>
          <td class="muted">{event.source}</td>
          <TimeCell at={event.receivedAt} href={links.event(event.id)} />
        </tr>
      ))}
    </Table>
  );
}
