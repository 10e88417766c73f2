// Cancelling what is still owed of the events that match a filter.
import type { EventFilter } from "../../gateway-helpers.ts";
import { FilterTags } from "../events/filters.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Loaded, Warnings } from "../ui/states.tsx";
import { CANCELLATION } from "./actions.ts";
import { amountOf, isNone, sharesOf, useCounted } from "./counted.tsx";

export function CancelDialog({ filter }: { filter: EventFilter }) {
  const { found, start } = useCounted(CANCELLATION, filter);
  const disabled = !found.data || isNone(found.data);
  const label = disabled ? "Cancel events" : `Cancel ${amountOf(found.data!)}`;
  return (
    <Dialog title="Cancel deliveries" closeLabel="Back" submit={{ label, danger: true, disabled, run: () => start() }}>
      <FilterTags of={filter} />
      <Loaded from={found}>
        {(found) =>
          isNone(found) ? (
            <>
              <Warnings of={found.warnings} />
              <p>No event that matches has a pending or parked delivery.</p>
            </>
          ) : (
            <>
              <p>
                This cancels the pending and parked deliveries of <b>{amountOf(found)}</b>, to {sharesOf(found)}. What
                arrives from now on is left out.
              </p>
              <p class="muted">The events stay, and can be replayed. A request that is on its way may still arrive.</p>
            </>
          )
        }
      </Loaded>
    </Dialog>
  );
}

/** Only what is pending or parked can be cancelled. */
export function canCancel({ status = "backlog" }: EventFilter): boolean {
  return ["backlog", "pending", "parked"].includes(status);
}
