import type { AuditEntry } from "../../gateway-api.ts";
import { actionOfId } from "../bulk/actions.ts";
import { ProgressDialog } from "../bulk/progress.tsx";
import { usePaged } from "../lib/paging.ts";
import { links, redirect } from "../lib/router.ts";
import { openDialog } from "../ui/dialog.tsx";
import { TextFilter } from "../ui/fields.tsx";
import { Card, PageHeader, Table } from "../ui/layout.tsx";
import { Empty, Loaded, ShowMore } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";

/** Such a target starts with the customer's uid or id. */
const linkToCustomer = (target: string) => links.customers({ search: target.split("/")[0] });

/** By the first part of an action's name. */
const TARGET_LINKS = new Map<string | undefined, (target: string) => string>([
  ["event", links.event],
  ["endpoint", links.endpoint],
  ["source", (source) => links.events({ source })],
  ["quarantine", links.quarantine],
  ["suppression", links.suppressions],
  ["suppressions", () => links.suppressions()],
  ["token", (token) => links.audit({ token })],
  ["application", linkToCustomer],
  ["application_endpoint", linkToCustomer],
  ["message", linkToCustomer],
  ["attempt", linkToCustomer],
  ["portal", linkToCustomer],
]);

/** Their targets are gone. */
const DELETIONS = new Set(["endpoint.delete", "application.delete"]);

/** Fields that guard a change, and are no part of it. */
const GUARDS = new Set(["snapshot", "expect", "merge"]);

export function AuditPage(filter: { token: string; target: string }) {
  const entries = usePaged<AuditEntry>("/audit", filter, 50);
  const isFiltered = filter.token !== "" || filter.target !== "";
  return (
    <>
      <PageHeader
        title="Audit"
        about="Each change made through the API, and the token that made it. Publishing, and what customers do in their portals, are left out."
      />
      <div class="toolbar">
        <TextFilter
          label="Token's name"
          value={filter.token}
          apply={(token) => redirect(links.audit({ ...filter, token }))}
        />
        <TextFilter
          label="Target: an id or a name"
          value={filter.target}
          apply={(target) => redirect(links.audit({ ...filter, target }))}
        />
        {isFiltered && <a href={links.audit({})}>Clear</a>}
      </div>
      <Card>
        <Loaded from={entries}>
          {({ items }) =>
            items.length > 0 ? (
              <Table class="audit" columns={["Action", "Token", "Target", "Details", "Time"]}>
                {items.map((entry) => (
                  <Row key={entry.id} of={entry} />
                ))}
              </Table>
            ) : (
              <Empty icon="audit" title={isFiltered ? "No entries match" : "Nothing has been changed yet"}>
                {isFiltered && "Both filters match exactly."}
              </Empty>
            )
          }
        </Loaded>
        <ShowMore of={entries}>Load older entries</ShowMore>
      </Card>
    </>
  );
}

function Row({ of: entry }: { of: AuditEntry }) {
  return (
    <tr>
      <td class="lead">
        <b>{entry.action}</b> {entry.outcome === "unknown" && <Status is="outcome_unknown" tone="warn" />}
      </td>
      <td class="corner">
        <a href={links.audit({ token: entry.token })}>{entry.token}</a>
      </td>
      <td class="target">
        <Target of={entry} />
      </td>
      <td class="fill muted">{describeFields(entry)}</td>
      <td class="muted">
        <Time at={entry.at} full />
      </td>
    </tr>
  );
}

function Target({ of: { action, target } }: { of: AuditEntry }) {
  const bulkAction = /\.(start|stop)$/.test(action) && actionOfId(target);
  if (bulkAction) {
    const show = () => openDialog(<ProgressDialog action={bulkAction} id={target} />);
    return (
      <button type="button" class="tag" onClick={show}>
        {target}
      </button>
    );
  }
  const linkTo = DELETIONS.has(action) ? undefined : TARGET_LINKS.get(action.split(".")[0]);
  return linkTo ? <a href={linkTo(target)}>{target}</a> : <>{target}</>;
}

/** Of a field that could hold a secret or a person's data, the gateway keeps only the name. */
function describeFields({ fields, details }: AuditEntry): string {
  const told = fields.filter((name) => !GUARDS.has(name));
  return told.map((name) => (Object.hasOwn(details, name) ? `${name}: ${details[name]}` : name)).join(" · ");
}
