import type { Counts, SourceList, Stats } from "../../gateway-api.ts";
import { get } from "../lib/api.ts";
import { count, duration, plural } from "../lib/format.ts";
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
  const sources = useResource("sources", () => get<SourceList>("/sources"));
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
              <EndpointTotals of={stats.endpoints} />
              <SourceTotals of={stats.sources} />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function Totals({ stats: { totals, backlog }, source }: { stats: Stats; source: string | undefined }) {
  const isOnlyParked = backlog.pending === 0 && backlog.parked > 0;
  return (
    <div class="card tiles">
      <Tile
        label="Accepted"
        value={count(totals.accepted)}
        note={`${plural(totals.duplicates, "duplicate")} dropped`}
        href={links.events({ source })}
      />
      <Tile label="Refused" value={count(totals.refused)} note="Never stored" href="#/sources" />
      <Tile
        label="Delivered"
        value={count(totals.delivered)}
        note={plural(totals.retried, "retry", "retries")}
        href={links.events({ source, status: "delivered" })}
      />
      <Tile
        label="Failed"
        value={count(totals.failed)}
        note="Out of attempts"
        href={links.events({ source, status: "failed" })}
        isAlarming={totals.failed > 0}
      />
      <Tile
        label="Backlog"
        value={count(backlog.pending + backlog.parked)}
        note={`${count(backlog.pending)} pending, ${count(backlog.parked)} parked`}
        href={links.events({ source, status: isOnlyParked ? "parked" : "pending" })}
      />
      <Tile label="Median latency" value={duration(totals.latency.p50Ms)} note="Accepted to delivered" />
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
    series("Retried", "amber", (counts) => counts.retried),
    series("Failed", "red", (counts) => counts.failed),
  ];
  const latency = [
    series("Median", "indigo", (counts) => counts.latency.p50Ms),
    series("95th percentile", "grey", (counts) => counts.latency.p95Ms),
  ];
  return (
    <div class="thirds">
      <Chart title="Incoming" shape="bars" series={incoming} format={whole} {...shared} />
      <Chart title="Deliveries" shape="bars" series={outgoing} format={whole} {...shared} />
      <Chart title="Latency" shape="lines" series={latency} format={duration} {...shared} />
    </div>
  );
}
