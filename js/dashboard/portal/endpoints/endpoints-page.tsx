import { plural } from "../../lib/format.ts";
import { withoutReordering } from "../../lib/payload-text.ts";
import type { CustomerEndpoint } from "../../lib/sending-api.ts";
import { Button } from "../../ui/button.tsx";
import { openDialog } from "../../ui/dialog.tsx";
import { Card, PageHeader, Table } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { CountCell } from "../../ui/values.tsx";
import { links } from "../links.ts";
import { may } from "../session.ts";
import { AddEndpointDialog } from "./endpoint-form.tsx";
import { useEndpoints } from "./endpoints.ts";
import { StandingBadge } from "./standing.tsx";

export function EndpointsPage() {
  const endpoints = useEndpoints(30);
  return (
    <>
      <PageHeader
        title="Endpoints"
        about="Your servers. Each gets the messages that it asks for, signed with its own secret."
      >
        <Button needs="ManageEndpoint" kind="primary" icon="plus" onClick={() => openDialog(<AddEndpointDialog />)}>
          Add endpoint
        </Button>
      </PageHeader>
      <Card>
        <Loaded from={endpoints}>
          {(endpoints) =>
            endpoints.length > 0 ? (
              <Table class="own-endpoints" columns={["URL", "State", "Event types", "#Waiting"]}>
                {endpoints.map((endpoint) => (
                  <Row key={endpoint.id} of={endpoint} />
                ))}
              </Table>
            ) : (
              <Empty icon="endpoints" title="No endpoints yet">
                {may("ManageEndpoint")
                  ? "Add the URL of your webhook handler. It gets the messages that are sent from then on."
                  : "This link cannot add one."}
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function Row({ of: endpoint }: { of: CustomerEndpoint }) {
  const { id, url, description, eventTypes, backlog } = endpoint;
  return (
    <tr>
      <td class="lead">
        <a class="row-link" href={links.endpoint(id)}>
          {withoutReordering(url)}
        </a>
        {description && <small>{withoutReordering(description)}</small>}
      </td>
      <td class="corner">
        <StandingBadge of={endpoint} />
      </td>
      <td class="fill muted">
        {!eventTypes
          ? "All event types"
          : eventTypes.length > 2
            ? plural(eventTypes.length, "event type")
            : eventTypes.join(", ")}
      </td>
      <CountCell label="Waiting" value={backlog} />
    </tr>
  );
}
