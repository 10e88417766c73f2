import type { Stats } from "../../gateway-api.ts";
import { bytes, estimatedDuration } from "../lib/format.ts";
import { links } from "../lib/router.ts";
import { Card, Table } from "../ui/layout.tsx";
import { CountCell } from "../ui/values.tsx";

export function EndpointTotals({ of: { endpoints, events } }: { of: Stats }) {
  if (endpoints.length === 0) return null;
  return (
    <Card title="Endpoints" actions={<small>Now</small>}>
      <Table class="totals" columns={["Name", "#Failed", "#Pending", "#Parked", "#Response"]}>
        {endpoints.map(({ name, failedNow, pending, parked, responseTime }) => (
          <tr key={name}>
            <td class="lead">
              <a class="row-link" href={links.endpoint(name)}>
                {name}
              </a>
            </td>
            <CountCell label="Failed" value={failedNow} isExact={events.exact} isTrouble />
            <CountCell label="Pending" value={pending} />
            <CountCell label="Parked" value={parked} />
            <td class="number muted wide-only">{estimatedDuration(responseTime.p50Ms)}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

export function SourceTotals({ of: { sources, from } }: { of: Stats }) {
  if (sources.length === 0) return null;
  return (
    <Card title="Sources" actions={<small>In this range</small>}>
      <Table class="totals" columns={["Name", "#Accepted", "#Duplicate", "#Refused", "#Stored"]}>
        {sources.map(({ name, accepted, duplicates, refused, storageBytes }) => (
          <tr key={name}>
            <td class="lead">
              <a class="row-link" href={links.events({ source: name, from })}>
                {name}
              </a>
            </td>
            <CountCell label="Accepted" value={accepted} />
            <CountCell label="Duplicate" value={duplicates} />
            <CountCell label="Refused" value={refused} />
            <td class="number muted wide-only">{bytes(storageBytes)}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
