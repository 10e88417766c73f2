import type { Alert, EndpointStats, Source, SourceList } from "../../gateway-api.ts";
import type { List } from "../../gateway-helpers.ts";
import { HoldNotice } from "../endpoints/holds.tsx";
import { get } from "../lib/api.ts";
import { plural, sentence } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { links, navigateAndWait } from "../lib/router.ts";
import { may } from "../lib/session.ts";
import { useKept } from "../quarantine/summary.tsx";
import { AddSourceDialog } from "../sources/source-form.tsx";
import { troubleOf } from "../sources/trouble.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/states.tsx";
import { Time } from "../ui/values.tsx";

/** More are told as one, so that they do not bury the rest. */
const MOST_CUSTOMER_ALERTS = 3;

interface AttentionProps {
  sources: SourceList | undefined;
  endpoints: EndpointStats[] | undefined;
  hasEndpoints: boolean;
}

/** Open alerts, backlogs that are held back, and what is missing from the set-up. */
export function Attention({ sources, endpoints = [], hasEndpoints }: AttentionProps) {
  const alerts = useResource("alerts", () => get<List<Alert>>("/alerts"), 15);
  const broken = sources?.data.filter(troubleOf) ?? [];
  const isToldBySource = ({ kind, subject }: Alert) =>
    kind === "source_refusing" && broken.some(({ name }) => name === subject);
  const open = alerts.data?.data.filter((alert) => alert.resolvedAt === null && !isToldBySource(alert)) ?? [];
  const aboutCustomers = open.filter(isAboutCustomer);
  const isCrowd = aboutCustomers.length > MOST_CUSTOMER_ALERTS;
  const listed = isCrowd ? open.filter((alert) => !isAboutCustomer(alert)) : open;
  // An endpoint that is off has nothing pending: its backlog is parked.
  const owed = endpoints.filter(({ pending }) => pending > 0);
  return (
    <div class="notices">
      {listed.map((alert) => (
        <Notice key={alert.kind + alert.subject} tone="bad" action={<Remedy for={alert} />}>
          <b>
            {alert.kind === "customer_switched_off" ? "A customer's endpoint was switched off" : sentence(alert.kind)}.
          </b>{" "}
          {alert.message}{" "}
          <span class="muted">
            Opened <Time at={alert.openedAt} />.
          </span>
        </Notice>
      ))}
      {isCrowd && (
        <Notice tone="bad" action={<Go to={links.customers({ failing: "true" })}>See who is in trouble</Go>}>
          <b>{aboutCustomers.length} alerts are open about customers.</b> Each has had an endpoint switched off, or is
          short of storage.
        </Notice>
      )}
      {alerts.error && alerts.data === undefined && <Notice tone="warn">Alerts could not be loaded.</Notice>}
      {owed.map((stats) => (
        <HoldNotice key={stats.name} of={stats} action={<Go to={links.endpoint(stats.name)}>See the endpoint</Go>} />
      ))}
      {sources?.errors.map((error) => (
        <Notice key={error} tone="bad">
          {error}
        </Notice>
      ))}
      {broken.map((source) => (
        <SourceNotice key={source.name} of={source} />
      ))}
      {sources?.data.flatMap(({ name, warnings }) =>
        warnings.map((warning) => (
          <Notice key={name + warning} tone="warn" action={<Go to="#/sources">See sources</Go>}>
            <b>The source {name} needs attention.</b> {warning}
          </Notice>
        )),
      )}
      {sources?.data.length === 0 && (
        <Notice
          tone="warn"
          action={
            <Button needs="admin" kind="primary" onClick={() => addSource(sources)}>
              Add a source
            </Button>
          }
        >
          <b>There is no source yet.</b> A source is a sender of webhooks, such as Stripe, and is the first step.
        </Notice>
      )}
      {!hasEndpoints && !!sources?.data.length && (
        <Notice tone="warn" action={may("admin") && <Go to="#/endpoints">Add an endpoint</Go>}>
          <b>There is no endpoint yet.</b> Events are stored, and can be replayed to one later.
        </Notice>
      )}
    </div>
  );
}

async function addSource(sources: SourceList): Promise<void> {
  await navigateAndWait("#/sources");
  openDialog(<AddSourceDialog to={sources} />);
}

function SourceNotice({ of: source }: { of: Source }) {
  const [kept] = useKept(source.name).data ?? [];
  const action = kept?.requests ? (
    <Go to={links.quarantine(source.name)}>See the quarantine</Go>
  ) : (
    <Go to="#/sources">See sources</Go>
  );
  return (
    <Notice tone="warn" action={action}>
      <b>
        The source {source.name} {source.error ? "cannot accept" : "is not accepting"} events.
      </b>{" "}
      {troubleOf(source)}{" "}
      {!!kept?.requests &&
        `Its quarantine ${kept.full ? "is full, with" : "holds"} ${plural(kept.requests, "request")}.`}
    </Notice>
  );
}

function isAboutCustomer({ kind }: Alert): boolean {
  return kind === "customer_switched_off" || kind === "customer_storage";
}

function Remedy({ for: alert }: { for: Alert }) {
  const { kind, subject } = alert;
  if (isAboutCustomer(alert)) return <Go to={links.customers({ search: subject })}>See the customer</Go>;
  if (kind === "source_refusing") return <Go to={links.quarantine(subject)}>See the quarantine</Go>;
  if (kind === "attempts_exhausted") {
    return <Go to={links.events({ endpoint: subject, status: "failed" })}>See failed events</Go>;
  }
  return kind === "failure_rate" || kind === "endpoint_gone" ? (
    <Go to={links.endpoint(subject)}>See the endpoint</Go>
  ) : (
    <Go to="#/sources">See sources</Go>
  );
}

function Go({ to, children }: { to: string; children: string }) {
  return (
    <a class="button" href={to}>
      {children}
    </a>
  );
}
