// Replaying every event that matches a filter. The count comes first, and the replay is held to it.
import { useState } from "preact/hooks";
import type { Replay, ReplayCount } from "../../gateway-api.ts";
import type { EventFilter } from "../../gateway-helpers.ts";
import { type ApiError, ask } from "../lib/api.ts";
import { change, isLastInDoubt } from "../lib/change.ts";
import { count, plural } from "../lib/format.ts";
import { useOnce } from "../lib/resource.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox } from "../ui/fields.tsx";
import { Loaded, Notice, Warnings } from "../ui/states.tsx";
import { ProgressDialog, Scope } from "./replay-progress.tsx";

export function ReplayDialog({ filter }: { filter: EventFilter }) {
  const [backfill, setBackfill] = useState(false);
  const [round, setRound] = useState(0);
  const order = { ...filter, backfill, merge: true };
  const found = useOnce(`${backfill} ${round}`, () => ask<ReplayCount>("/replays/count", { ...order, snapshot: true }));
  const disabled = !found.data || isNone(found.data);
  // These are about deliveries that exist, which leaves nothing to fill in.
  const canBackfill = filter.status !== "backlog" && !(filter.status === "failed" && filter.endpoint);

  async function run() {
    const { snapshot, count: counted } = found.data!;
    try {
      // After a lost answer the dialog may have been opened again, with a new count.
      const intent = JSON.stringify(order);
      const isSecondTry = isLastInDoubt(intent);
      const { id } = await change<Replay>("POST", "/replays", { ...order, snapshot }, { intent });
      return <ProgressDialog id={id} counted={counted} isSecondTry={isSecondTry} />;
    } catch (error) {
      if ((error as ApiError).code !== "conflict") throw error;
      setRound(round + 1);
      throw new Error("The endpoints changed after the count, so nothing was sent. This is a new count.");
    }
  }
  return (
    <Dialog
      title="Replay events"
      submit={{ label: disabled ? "Replay" : `Replay ${amountOf(found.data!)}`, disabled, run }}
    >
      <Scope of={filter} />
      <Loaded from={found}>{(found) => <Outlook of={found} filter={filter} backfill={backfill} />}</Loaded>
      {canBackfill && (
        <Checkbox name="backfill" checked={backfill} onChange={setBackfill}>
          {filter.status === "failed"
            ? "Backfill: also send events whose endpoints have all been deleted, to those that now want them"
            : `Backfill: also send events that ${filter.endpoint ?? "an endpoint"} never had, but now wants`}
        </Checkbox>
      )}
    </Dialog>
  );
}

function Outlook({ of: found, filter, backfill }: { of: ReplayCount; filter: EventFilter; backfill: boolean }) {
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
    ["backlog", "Only the deliveries that are pending or parked are sent, and each once."],
  ]);
  return (
    <>
      <p>
        This sends <b>{amountOf(found)}</b>, each with the same id and bytes, to{" "}
        {endpoints.map(({ name, count: share }) => `${name} (${count(share)})`).join(", ") || "their endpoints"}.{" "}
        {repeated.get(filter.status ?? "") ?? "Deliveries that succeeded are repeated too."} What arrives or fails from
        now on is left out.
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

function isNone({ exact, count }: ReplayCount): boolean {
  return exact && count === 0;
}

function amountOf({ exact, count }: ReplayCount): string {
  return `${exact ? "" : "at least "}${plural(count, "event")}`;
}
