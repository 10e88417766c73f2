import type { Endpoint, EndpointStats } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { CancelDialog } from "../bulk/cancel-dialog.tsx";
import { ReplayDialog } from "../bulk/replay-dialog.tsx";
import { EventTable } from "../events/event-table.tsx";
import { useLiveEvents } from "../events/live-events.ts";
import { withoutReordering } from "../lib/payload-text.ts";
import { get } from "../lib/api.ts";
import { count, countSoFar, duration, estimatedDuration } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { links } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Card, Facts, PageHeader, Tile } from "../ui/layout.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { Time } from "../ui/values.tsx";
import { DeleteDialog, EndpointSwitch, RotateDialog, TestDialog, TestSourceDialog } from "./endpoint-actions.tsx";
import { EditEndpointDialog } from "./endpoint-form.tsx";
import { GoneNotice, HoldNotice } from "./holds.tsx";
import { describeConcurrency, describePatterns, describeRetry, describeTarget, FORMATS } from "./labels.ts";
import { useEndpointStats } from "./stats.ts";

export function EndpointPage({ name }: { name: string }) {
  const endpoint = useResource(name, () => get<Endpoint>(path`/endpoints/${name}`), 30);
  const back = { href: "#/endpoints", label: "Endpoints" };
  return (
    <Loaded from={endpoint} back={back}>
      {(endpoint) => (
        <>
          <PageHeader
            title={name}
            badge={<EndpointSwitch of={endpoint} />}
            back={back}
            about={describeTarget(endpoint)}
          >
            <Button
              needs="admin"
              onClick={() =>
                openDialog(
                  endpoint.format === "source" && !endpoint.queue ? (
                    <TestSourceDialog of={endpoint} />
                  ) : (
                    <TestDialog of={endpoint} />
                  ),
                )
              }
            >
              Send test event
            </Button>
            <Button needs="operate" onClick={() => openDialog(<CancelDialog filter={{ endpoint: name }} />)}>
              Cancel backlog…
            </Button>
            <Button
              needs="operate"
              icon="replay"
              onClick={() => openDialog(<ReplayDialog filter={{ endpoint: name, status: "failed" }} />)}
            >
              Replay failed…
            </Button>
            <Button needs="admin" kind="primary" onClick={() => openDialog(<EditEndpointDialog of={endpoint} />)}>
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
                <Button needs="admin" onClick={() => openDialog(<DeleteDialog of={endpoint} />)}>
                  Delete endpoint…
                </Button>
              </div>
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Progress({ of: endpoint }: { of: Endpoint }) {
  const { data, error } = useEndpointStats();
  const stats = data?.endpoints.find(({ name }) => name === endpoint.name);
  return (
    <>
      {endpoint.enabled ? <HoldNotice of={stats} /> : <GoneNotice of={endpoint} />}
      {error && <Notice tone="warn">Its figures could not be brought up to date. {error.message}</Notice>}
      <Totals name={endpoint.name} totals={stats} isExact={data?.events.exact ?? true} />
    </>
  );
}

function Totals({ name, totals, isExact }: { name: string; totals: EndpointStats | undefined; isExact: boolean }) {
  const shown = (read: (totals: EndpointStats) => string) => (totals ? read(totals) : "–");
  const list = (status: string) => links.events({ endpoint: name, status });
  return (
    <div class="card tiles">
      <Tile
        label="Failed"
        value={shown(({ failedNow }) => countSoFar(failedNow, isExact))}
        note="Out of attempts"
        href={list("failed")}
        isAlarming={!!totals?.failedNow}
      />
      <Tile
        label="Pending"
        value={shown(({ pending }) => count(pending))}
        note="Due or retrying"
        href={list("pending")}
      />
      <Tile
        label="Parked"
        value={shown(({ parked }) => count(parked))}
        note="Held while it is off"
        href={list("parked")}
      />
      <Tile label="Successful attempts" value={shown(({ delivered }) => count(delivered))} note="Since it was added" />
      <Tile
        label="Median response"
        value={estimatedDuration(totals?.responseTime.p50Ms ?? null)}
        note="Estimate, of your server"
      />
      <Tile
        label="Median latency"
        value={estimatedDuration(totals?.latency.p50Ms ?? null)}
        note="Estimate, accepted to delivered"
      />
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
            <EventTable events={items} endpoint={name} />
          ) : (
            <Empty icon="events" title="No recent events">
              It gets those that arrive from now on and match its settings.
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
          Filter: endpoint.filter && <pre>{withoutReordering(endpoint.filter)}</pre>,
          Transform: endpoint.transform && <pre>{withoutReordering(endpoint.transform)}</pre>,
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
  const rotate = (
    <Button needs="admin" onClick={() => openDialog(<RotateDialog of={endpoint} />)}>
      Rotate…
    </Button>
  );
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
