// Replaying every event that matches a filter.
import { useState } from "preact/hooks";
import type { ReplayCount } from "../../gateway-api.ts";
import type { EventFilter } from "../../gateway-helpers.ts";
import { FilterTags } from "../events/filters.tsx";
import { ForceCheckbox } from "../events/replay-one.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox } from "../ui/fields.tsx";
import { Loaded, Notice, Warnings } from "../ui/states.tsx";
import { REPLAY } from "./actions.ts";
import { amountOf, isNone, sharesOf, useCounted } from "./counted.tsx";

export function ReplayDialog({ filter }: { filter: EventFilter }) {
  const [backfill, setBackfill] = useState(false);
  const [force, setForce] = useState(false);
  const { found, start } = useCounted(REPLAY, { ...filter, backfill, merge: true });
  const disabled = !found.data || isNone(found.data);
  // These are about deliveries that exist, which leaves nothing to fill in.
  const canBackfill = filter.status !== "backlog" && !(filter.status === "failed" && filter.endpoint);
  const run = () => start(force ? { force } : {});
  return (
    <Dialog
      title="Replay events"
      submit={{ label: disabled ? "Replay" : `Replay ${amountOf(found.data!)}`, disabled, run }}
    >
      <FilterTags of={filter} />
      <Loaded from={found}>
        {(found) => <Outlook of={found} filter={filter} backfill={backfill} force={force} />}
      </Loaded>
      {canBackfill && (
        <Checkbox name="backfill" checked={backfill} onChange={setBackfill}>
          {filter.status === "failed"
            ? "Backfill: also send events whose endpoints have all been deleted, to those that now want them"
            : `Backfill: also send events that ${filter.endpoint ?? "an endpoint"} never had, but now wants`}
        </Checkbox>
      )}
      <ForceCheckbox checked={force} onChange={setForce} />
    </Dialog>
  );
}

interface OutlookProps {
  of: ReplayCount;
  filter: EventFilter;
  backfill: boolean;
  force: boolean;
}

function Outlook({ of: found, filter, backfill, force }: OutlookProps) {
  if (isNone(found)) {
    return (
      <>
        <Warnings of={found.warnings} />
        <p>No event matches, or no endpoint that exists {backfill ? "wants" : "has had"} those that do.</p>
      </>
    );
  }
  const { endpoints = [] } = found;
  const repeated = new Map([
    ["failed", backfill ? "No delivery that succeeded is repeated." : "Only the deliveries that failed are repeated."],
    ["cancelled", "Only the deliveries that were cancelled are sent."],
    ["backlog", "Only the deliveries that are pending or parked are sent, and each once."],
  ]);
  return (
    <>
      <p>
        This sends <b>{amountOf(found)}</b>, each with {force ? "a new id and the same bytes" : "the same id and bytes"}
        , to {sharesOf(found)}. {repeated.get(filter.status ?? "") ?? "Deliveries that succeeded are repeated too."}{" "}
        What arrives or fails from now on is left out.
      </p>
      {endpoints.map(
        ({ name, enabled }) =>
          !enabled && (
            <Notice key={name} tone="warn">
              <b>{name} is off.</b> Its share is parked until it is switched on, and is then sent once.
            </Notice>
          ),
      )}
    </>
  );
}
