import type { Counts, SourceList, Stats } from "../../gateway-api.ts";
import { get } from "../lib/api.ts";
import { count, countSoFar, duration, estimatedDuration, plural } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { links, redirect } from "../lib/router.ts";
import { Segments } from "../ui/button.tsx";
import { FilterSelect } from "../ui/fields.tsx";
import { PageHeader, Tile } from "../ui/layout.tsx";
import { Loaded } from "../ui/states.tsx";
import { Attention } from "./attention.tsx";
import { EndpointTotals, SourceTotals } from "./breakdown.tsx";
import { Chart, type Series } from "./chart.tsx";

// Seconds between reads. Each reads a row for every hour of the range, in every shard.
const EVERY = { "1h": 15, "24h": 15, "7d": 120, "30d": 600 };
const RANGES = Object.keys(EVERY) as (keyof typeof EVERY)[];

export function OverviewPage({ query }: { query: Record<string, string> }) {
  const range = RANGES.find((range) => range === query.range) ?? "24h";
  const { source } = query;
  const stats = useResource(`${range} ${source}`, () => get<Stats>("/stats", { range, source }), EVERY[range]);
  const sources = useResource("sources", () => get<SourceList>("/sources"), 30);
  return (
    <>
      <PageHeader title="Overview">
        <FilterSelect
          label="Source"
          value={source}
          options={sources.data?.data.map(({ name }) => name) ?? []}
          onChange={(source) => redirect(links.overview({ range, source }))}
        />
        <Segments
          label="Range"
          options={RANGES}
          value={range}
          onChange={(range) => redirect(links.overview({ range, source }))}
        />
      </PageHeader>
      <Attention
        sources={sources.data}
        endpoints={stats.data?.endpoints}
        hasEndpoints={!!source || stats.data?.endpoints.length !== 0}
      />
      <Loaded from={stats}>
        {(stats) => (
          <>
            <Totals stats={stats} source={source} />
            <Charts stats={stats} />
            <div class="halves">
              <EndpointTotals of={stats} />
              <SourceTotals of={stats} />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

/** A tile has a link only if that list holds exactly what the tile counts. */
function Totals({ stats, source }: { stats: Stats; source: string | undefined }) {
  const { totals, backlog, events, range, from, allStored } = stats;
  const waiting = `${count(backlog.pending)} pending, ${count(backlog.parked)} parked`;
  const isOneEach = backlog.pending + backlog.parked === events.backlog;
  return (
    <div class="card tiles">
      <Tile
        label="Failed"
        value={countSoFar(events.failed, events.exact)}
        note="Out of attempts now"
        href={links.events({ source, status: "failed" })}
        isAlarming={events.failed > 0}
      />
      <Tile
        label="Backlog"
        value={countSoFar(events.backlog, events.exact)}
        note={isOneEach ? waiting : `Deliveries: ${waiting}`}
        href={links.events({ source, status: "backlog" })}
      />
      <Tile
        label="Accepted"
        value={count(totals.accepted)}
        note={`In ${range}; ${plural(totals.duplicates, "duplicate")} dropped`}
        href={allStored ? links.events({ source, from }) : undefined}
      />
      <Tile label="Refused" value={count(totals.refused)} note={`In ${range}; never forwarded`} />
      <Tile label="Successful attempts" value={count(totals.delivered)} note={`In ${range}`} />
      <Tile
        label="Median latency"
        value={estimatedDuration(totals.latency.p50Ms)}
        note="Estimate, accepted to delivered"
      />
    </div>
  );
}

function Charts({ stats: { series: steps, totals, stepSeconds } }: { stats: Stats }) {
  const shared = { times: steps.map(({ at }) => at), stepSeconds };
  const whole = (value: number | null) => count(value ?? 0);
  const series = (label: string, color: string, read: (counts: Counts) => number | null): Series => {
    return { label, color, values: steps.map(read), summary: read(totals) };
  };
  const incoming = [
    series("Accepted", "indigo", (counts) => counts.accepted),
    series("Duplicate", "grey", (counts) => counts.duplicates),
    series("Refused", "amber", (counts) => counts.refused),
  ];
  const outgoing = [
    series("Delivered", "green", (counts) => counts.delivered),
    series("To retry", "amber", (counts) => counts.retried),
    series("Exhausted", "red", (counts) => counts.failed),
  ];
  const latency = [
    series("Median", "indigo", (counts) => counts.latency.p50Ms),
    series("95th percentile", "grey", (counts) => counts.latency.p95Ms),
  ];
  return (
    <div class="thirds">
      <Chart title="Incoming" shape="bars" series={incoming} format={whole} {...shared} />
      <Chart title="Deliveries" shape="bars" series={outgoing} format={whole} {...shared} />
      <Chart title="Latency, estimated" shape="lines" series={latency} format={duration} {...shared} />
    </div>
  );
}
