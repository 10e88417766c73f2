import type { Endpoint, Stats } from "../../gateway-api.ts";
import type { List } from "../../gateway-helpers.ts";
import { get } from "../lib/api.ts";
import { useResource } from "../lib/resource.ts";
import { links } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Card, PageHeader, Table } from "../ui/layout.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { CountCell, Status } from "../ui/values.tsx";
import { EndpointSwitch } from "./endpoint-actions.tsx";
import { AddEndpointDialog } from "./endpoint-form.tsx";
import { HoldBadge } from "./holds.tsx";
import { describeTarget } from "./labels.ts";
import { useEndpointStats } from "./stats.ts";

export function EndpointsPage() {
  const endpoints = useResource("endpoints", () => get<List<Endpoint>>("/endpoints"), 30);
  const stats = useEndpointStats();
  return (
    <>
      <PageHeader
        title="Endpoints"
        about="Your servers. Each gets the events that it asks for, signed with its own secret."
      >
        <Button needs="admin" kind="primary" icon="plus" onClick={() => openDialog(<AddEndpointDialog />)}>
          Add endpoint
        </Button>
      </PageHeader>
      <Card>
        <Loaded from={endpoints}>
          {({ data }) =>
            data.length > 0 ? (
              <Table class="endpoints" columns={["Name", "State", "URL", "#Failed", "#Backlog"]}>
                {data.map((endpoint) => (
                  <Row key={endpoint.name} endpoint={endpoint} stats={stats.data} />
                ))}
              </Table>
            ) : (
              <Empty icon="endpoints" title="No endpoints yet">
                Add the URL of your webhook handler. It gets the events that arrive from then on, and you can replay
                earlier ones to it.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function Row({ endpoint, stats }: { endpoint: Endpoint; stats: Stats | undefined }) {
  const counts = stats?.endpoints.find(({ name }) => name === endpoint.name);
  return (
    <tr>
      <td class="lead">
        <a class="row-link" href={links.endpoint(endpoint.name)}>
          {endpoint.name}
        </a>
      </td>
      <td class="corner">
        <div class="endpoint-state">
          <EndpointSwitch of={endpoint} />
          {endpoint.enabled && <HoldBadge of={counts} />}
          {endpoint.goneAt && <Status is="410 Gone" tone="bad" />}
        </div>
      </td>
      <td class="fill muted">{describeTarget(endpoint)}</td>
      {counts ? (
        <>
          <CountCell label="Failed" value={counts.failedNow} isExact={stats?.events.exact} isTrouble />
          <CountCell label="Backlog" value={counts.pending + counts.parked} />
        </>
      ) : (
        <td colSpan={2} />
      )}
    </tr>
  );
}
