// Following and stopping the bulk actions that have been started, here or anywhere else.
import { useEffect, useRef } from "preact/hooks";
import { type List, path } from "../../gateway-helpers.ts";
import { FilterTags } from "../events/filters.tsx";
import { get, refresh } from "../lib/api.ts";
import { change } from "../lib/change.ts";
import { plural } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/values.tsx";
import { type BulkAction, isReplay, isRunning, type Run } from "./actions.ts";
import { CleanupProgress } from "./cleanup-progress.tsx";
import { ReplayProgress } from "./replay-progress.tsx";

const RECENT_MS = 10 * 60_000;
const MOST_FINISHED_SHOWN = 3;

/** All that are running, since each may need to be stopped, and the latest that have ended. */
export function RecentRuns({ of: action, onlyRunning }: { of: BulkAction; onlyRunning?: boolean }) {
  const every = (list: List<Run> | undefined) => (list?.data.some(isRunning) ? 3 : null);
  const runs = useResource(action.route, () => get<List<Run>>(action.route), every).data?.data ?? [];
  const running = runs.filter(isRunning);
  useRefreshAfterCleanup(running);
  const finished = runs.filter((run) => !isRunning(run) && Date.now() - Date.parse(run.createdAt) < RECENT_MS);
  const shown = onlyRunning
    ? running
    : [...running, ...finished.slice(0, Math.max(0, MOST_FINISHED_SHOWN - running.length))];
  return shown.map((run) => (
    <div key={run.id} class="run-row">
      <div class="title">
        <b>{isReplay(run) && run.force ? "Forced replay" : action.title}</b>
        <FilterTags of={run.filter} />
        <small>
          <Time at={run.createdAt} />
        </small>
      </div>
      <RunProgress action={action} of={run} />
    </div>
  ));
}

interface ProgressDialogProps {
  action: BulkAction;
  id: string;
  /** If it has just been started here. `counted` is set if the count was exact. */
  start?: { counted: number | undefined; isSecondTry: boolean };
}

export function ProgressDialog({ action, id, start }: ProgressDialogProps) {
  const every = (run: Run | undefined) => (run && !isRunning(run) ? null : 1);
  const run = useResource(id, () => get<Run>(action.route + path`/${id}`), every);
  // After a second try, it may be held to the first try's count and not to this one.
  const counted = start?.isSecondTry ? undefined : start?.counted;
  const leftOut = counted && run.data && hasFoundAll(run.data) ? counted - run.data.events : 0;
  return (
    <Dialog title={`${action.title} ${start ? "started" : id}`}>
      <Loaded from={run}>
        {(run) => (
          <>
            {!start && <FilterTags of={run.filter} />}
            <RunProgress action={action} of={run} counted={counted} />
          </>
        )}
      </Loaded>
      {start?.isSecondTry && <p>It was started once for both presses.</p>}
      {leftOut > 0 && <p>Left out: {plural(leftOut, "event")} that changed status or expired after the count.</p>}
      {start && <p class="muted">It goes on if you close this, and the Events page shows its progress.</p>}
    </Dialog>
  );
}

function RunProgress({ action, of: run, counted }: { action: BulkAction; of: Run; counted?: number }) {
  return (
    <div class="run-progress">
      {isReplay(run) ? <ReplayProgress of={run} /> : <CleanupProgress action={action} of={run} counted={counted} />}
      {isRunning(run) && !run.stopped && (
        <Button needs={action.needs} onClick={() => change("DELETE", action.route + path`/${run.id}`)}>
          Stop
        </Button>
      )}
    </div>
  );
}

function hasFoundAll(run: Run): boolean {
  return !run.stopped && (run.status === "sending" || run.status === "done");
}

/** A list that is not live would go on showing what has been cancelled or erased. */
function useRefreshAfterCleanup(running: Run[]): void {
  const cleanups = running.filter((run) => !isReplay(run)).length;
  const before = useRef(cleanups);
  useEffect(() => {
    if (cleanups < before.current) refresh();
    before.current = cleanups;
  }, [cleanups]);
}
