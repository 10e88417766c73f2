import type { QuarantinedRequest } from "../../gateway-api.ts";
import { bytes } from "../lib/format.ts";
import { usePaged } from "../lib/paging.ts";
import { Card, PageHeader, Table } from "../ui/layout.tsx";
import { Loaded, ShowMore, Warnings } from "../ui/states.tsx";
import { Time } from "../ui/values.tsx";
import { QuarantineSummary, useKept } from "./summary.tsx";

export function QuarantinePage({ source }: { source: string }) {
  const kept = useKept(source);
  const requests = usePaged<QuarantinedRequest>("/quarantine", { source }, 50);
  return (
    <>
      <PageHeader
        title={`Quarantine of ${source}`}
        back={{ href: "#/sources", label: "Sources" }}
        about="Requests that were refused for their signature or for the source's set-up. Mend the cause, then retry them. They are unverified, so what they say is not shown."
      />
      <Warnings of={requests.data?.warnings} />
      <div class="card padded">
        <Loaded from={kept}>{([kept]) => <QuarantineSummary source={source} kept={kept} />}</Loaded>
      </div>
      {requests.data?.items.length !== 0 && (
        <Card>
          <Loaded from={requests}>
            {({ items }) => (
              <Table class="quarantine" columns={["Received", "Refused for", "#Size"]}>
                {items.map(({ receivedAt, code, size }) => (
                  <tr>
                    <td class="lead">
                      <Time at={receivedAt} full />
                    </td>
                    <td class="fill">
                      <code>{code}</code>
                    </td>
                    <td class="number muted">{bytes(size)}</td>
                  </tr>
                ))}
              </Table>
            )}
          </Loaded>
          <ShowMore of={requests}>Load later requests</ShowMore>
        </Card>
      )}
    </>
  );
}
