// How far a bulk replay has got, and what it is waiting for.
import type { Replay } from "../../gateway-api.ts";
import { type EventFilter, type List, path } from "../../gateway-helpers.ts";
import { get } from "../lib/api.ts";
import { count, plural } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Card } from "../ui/layout.tsx";
import { Loaded } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";
import { describeFilter } from "./filters.tsx";

const RECENT_MS = 10 * 60_000;

const WAITS: Record<Replay["waitingFor"][number]["reason"], string> = {
  off: "is off",
  paused: "has asked for a pause",
  slowed: "keeps failing, and is slowed",
};

export function RecentReplays() {
  const isRunning = (replay: Replay) => replay.status !== "done";
  const every = (list: List<Replay> | undefined) => (list?.data.some(isRunning) ? 3 : null);
  const replays = useResource("replays", () => get<List<Replay>>("/replays"), every);
  const shown = replays.data?.data.filter(
    (one) => isRunning(one) || Date.now() - Date.parse(one.createdAt) < RECENT_MS,
  );
  if (!shown?.length) return null;
  return (
    <Card>
      {shown.slice(0, 3).map((replay) => (
        <div key={replay.id} class="replay-row">
          <div class="title">
            <b>Replay</b>
            <Scope of={replay.filter} />
            <small>
              <Time at={replay.createdAt} />
            </small>
          </div>
          <Progress of={replay} />
        </div>
      ))}
      {shown.length > 3 && <p class="card-note">And {plural(shown.length - 3, "earlier replay")}.</p>}
    </Card>
  );
}

export function ProgressDialog({ id, counted, isSecondTry }: { id: string; counted: number; isSecondTry: boolean }) {
  const every = (replay: Replay | undefined) => (replay?.status === "done" ? null : 1);
  const replay = useResource(id, () => get<Replay>(path`/replays/${id}`), every);
  // After a second try, the replay may be held to the first try's count and not to this one.
  const leftOut = !isSecondTry && replay.data && replay.data.status !== "queueing" ? counted - replay.data.events : 0;
  return (
    <Dialog title="Replay started">
      <Loaded from={replay}>{(replay) => <Progress of={replay} />}</Loaded>
      {isSecondTry && <p>It was started once for both presses.</p>}
      {leftOut > 0 && <p>Left out: {plural(leftOut, "event")} that changed status or expired after the count.</p>}
      <p class="muted">It goes on if you close this, and the Events page shows its progress.</p>
    </Dialog>
  );
}

export function Scope({ of: filter }: { of: EventFilter }) {
  const parts = describeFilter(filter);
  return (
    <span class="tags">
      {(parts.length > 0 ? parts : ["Every stored event"]).map((part) => (
        <span key={part} class="tag">
          {part}
        </span>
      ))}
    </span>
  );
}

function Progress({ of: replay }: { of: Replay }) {
  const { events, queued, delivered, failed, cancelled, pending, failedAttempts, waitingFor } = replay;
  const outcome = outcomeOf(replay);
  return (
    <div class="replay-progress">
      <div class="progress">
        <progress
          aria-label="Replay progress"
          class={failed > 0 && pending === 0 ? "bad" : undefined}
          max={Math.max(queued, 1)}
          value={delivered}
        />
        <span>
          {count(delivered)} of {count(queued)} delivered
          {failed > 0 && <span class="alarming">, {count(failed)} failed</span>}
          {cancelled > 0 && `, ${count(cancelled)} cancelled`}
        </span>
        <Status is={outcome} tone={outcome === "partly_failed" ? "bad" : undefined} />
      </div>
      {queued > events && (
        <small>
          {plural(events, "event")} make {plural(queued, "delivery", "deliveries")}, since each goes to its own
          endpoints.
        </small>
      )}
      {waitingFor.map(({ endpoint, pending, reason }) => (
        <small key={endpoint} class="caution">
          {count(pending)} waiting, because {endpoint} {WAITS[reason]}.
        </small>
      ))}
      {pending > 0 && failedAttempts > failed && (
        <small class="caution">
          {plural(failedAttempts, "attempt")} failed. Retries follow the endpoint's schedule.
        </small>
      )}
    </div>
  );
}

/** The API's `done` says only that nothing is left to try. */
function outcomeOf({ status, delivered, failed, cancelled, pending, waitingFor }: Replay): string {
  const held = waitingFor.reduce((sum, wait) => sum + wait.pending, 0);
  if (status === "sending" && held === pending) return "waiting";
  if (status !== "done") return status;
  if (failed > 0) return delivered > 0 ? "partly_failed" : "failed";
  return cancelled > 0 ? "cancelled" : status;
}
