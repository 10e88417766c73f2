// How far a cancellation or an erasure has got.
import type { Cleanup } from "../../gateway-api.ts";
import { count, plural } from "../lib/format.ts";
import { links } from "../lib/router.ts";
import { closeDialogs } from "../ui/dialog.tsx";
import { Progress } from "../ui/progress.tsx";
import { type BulkAction, ERASURE, isRunning } from "./actions.ts";

interface CleanupProgressProps {
  action: BulkAction;
  of: Cleanup;
  /** Only the dialog that started it knows. */
  counted: number | undefined;
}

export function CleanupProgress({ action, of: cleanup, counted }: CleanupProgressProps) {
  const { events, cancelled, quarantined, stopped, status, filter } = cleanup;
  const isComplete = !isRunning(cleanup) && !stopped;
  const deliveries = plural(cancelled, "delivery", "deliveries");
  return (
    <>
      <Progress
        label={`${action.title} progress`}
        value={isComplete ? 1 : events}
        max={isComplete ? 1 : (counted ?? (isRunning(cleanup) ? undefined : events))}
        status={stopped ? (isRunning(cleanup) ? "stopping" : "stopped") : status}
      >
        {counted ? `${count(events)} of ${plural(counted, "event")}` : plural(events, "event")}{" "}
        {action === ERASURE ? "erased" : "cancelled"}
      </Progress>
      {action === ERASURE ? (
        <small>
          {plural(quarantined, "quarantined request")} erased, {deliveries} cancelled.
        </small>
      ) : (
        cancelled > 0 && (
          <small>
            {deliveries} can be replayed.{" "}
            <a href={links.events({ ...filter, status: "cancelled" })} onClick={closeDialogs}>
              See the cancelled events
            </a>
          </small>
        )
      )}
    </>
  );
}
