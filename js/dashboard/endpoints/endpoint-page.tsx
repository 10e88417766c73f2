import type { Endpoint, EndpointStats } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { EventTable } from "../events/event-table.tsx";
import { useLiveEvents } from "../events/live-events.ts";
import { ReplayDialog } from "../events/replay.tsx";
import { get } from "../lib/api.ts";
import { count, duration, plural } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { links } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Card, Facts, PageHeader, Tile } from "../ui/layout.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/values.tsx";
import { DeleteDialog, EndpointSwitch, RotateDialog, sendTestEvent } from "./endpoint-actions.tsx";
import { EndpointForm } from "./endpoint-form.tsx";
import { GoneNotice, HoldNotice } from "./holds.tsx";
import { describeConcurrency, describePatterns, describeRetry, FORMATS } from "./labels.ts";
import { useEndpointStats } from "./stats.ts";

export function EndpointPage({ name }: { name: string }) {
  const endpoint = useResource(name, () => get<Endpoint>(path`/endpoints/${name}`), 30);
  return (
    <Loaded from={endpoint}>
      {(endpoint) => (
        <>
          <PageHeader
            title={name}
            badge={<EndpointSwitch of={endpoint} />}
            back={{ href: "#/endpoints", label: "Endpoints" }}
            about={endpoint.url}
          >
            <Button onClick={() => sendTestEvent(endpoint)}>Send test event</Button>
            <Button
              icon="replay"
              onClick={() => openDialog(<ReplayDialog filter={{ endpoint: name, status: "failed" }} />)}
            >
              Replay failed…
            </Button>
            <Button kind="primary" onClick={() => openDialog(<EndpointForm existing={endpoint} />)}>
              Edit
            </Button>
          </PageHeader>
          <Progress of={endpoint} />
          <div class="main-and-side">
            <RecentEvents name={name} />
            <div class="stack">
              <Settings of={endpoint} />
              <Secret of={endpoint} />
              <div>
                <Button onClick={() => openDialog(<DeleteDialog of={endpoint} />)}>Delete endpoint…</Button>
              </div>
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Progress({ of: endpoint }: { of: Endpoint }) {
  const stats = useEndpointStats().data?.endpoints.find(({ name }) => name === endpoint.name);
  return (
    <>
      {endpoint.enabled ? <HoldNotice of={stats} /> : <GoneNotice of={endpoint} />}
      <Totals name={endpoint.name} totals={stats} />
    </>
  );
}

function Totals({ name, totals }: { name: string; totals: EndpointStats | undefined }) {
  const tile = (label: string, status: "delivered" | "failed" | "pending" | "parked", note: string) => (
    <Tile
      label={label}
      value={totals ? count(totals[status]) : "–"}
      note={note}
      href={links.events({ endpoint: name, status })}
      isAlarming={status === "failed" && !!totals?.failed}
    />
  );
  return (
    <div class="card tiles">
      {tile("Delivered", "delivered", plural(totals?.retried ?? 0, "retry", "retries"))}
      {tile("Failed", "failed", "Out of attempts")}
      {tile("Pending", "pending", "Due or retrying")}
      {tile("Parked", "parked", "Held while it is off")}
      <Tile label="Median response" value={duration(totals?.responseTime.p50Ms ?? null)} note="Of your server" />
      <Tile label="Median latency" value={duration(totals?.latency.p50Ms ?? null)} note="Accepted to delivered" />
    </div>
  );
}

function RecentEvents({ name }: { name: string }) {
  const events = useLiveEvents({ endpoint: name }, 10, 10);
  return (
    <Card title="Recent events" actions={<a href={links.events({ endpoint: name })}>See all</a>}>
      <Loaded from={events}>
        {({ items }) =>
          items.length > 0 ? (
            <EventTable events={items} />
          ) : (
            <Empty icon="events" title="No recent events">
              It gets those that arrive from now on and match its sources and types.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function Settings({ of: endpoint }: { of: Endpoint }) {
  return (
    <Card title="Settings">
      <Facts
        of={{
          Sources: describePatterns(endpoint.sources),
          Types: describePatterns(endpoint.types),
          Retries: describeRetry(endpoint.retry),
          "Time-out": duration(endpoint.timeout * 1000),
          Order: endpoint.ordered ? "One at a time for each subject" : "Any",
          "Rate limit": endpoint.rateLimit && `${endpoint.rateLimit} a second`,
          Concurrency: describeConcurrency(endpoint.concurrency),
          Service: endpoint.service,
          Headers: endpoint.headerNames.join(", "),
        }}
      />
    </Card>
  );
}

function Secret({ of: endpoint }: { of: Endpoint }) {
  const { format, previousSecretExpiresAt: until } = endpoint;
  const rotate = <Button onClick={() => openDialog(<RotateDialog of={endpoint} />)}>Rotate…</Button>;
  return (
    <Card title="Signing secret" actions={rotate}>
      <Facts
        of={{
          Signature: FORMATS[format],
          "Old secret": until && (
            <>
              Also signs until <Time at={until} full />
            </>
          ),
        }}
      />
    </Card>
  );
}
