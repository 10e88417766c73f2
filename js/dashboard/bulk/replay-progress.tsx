// How far a bulk replay has got, and what it is waiting for.
import type { Replay } from "../../gateway-api.ts";
import { count, plural } from "../lib/format.ts";
import { Progress } from "../ui/progress.tsx";

const WAITS: Record<Replay["waitingFor"][number]["reason"], string> = {
  off: "is off",
  paused: "has asked for a pause",
  slowed: "keeps failing, and is slowed",
};

export function ReplayProgress({ of: replay }: { of: Replay }) {
  const { events, queued, delivered, failed, cancelled, pending, failedAttempts, waitingFor } = replay;
  const outcome = outcomeOf(replay);
  return (
    <>
      <Progress
        label="Replay progress"
        value={delivered}
        max={queued}
        isBad={failed > 0 && pending === 0}
        status={outcome}
        tone={outcome === "partly_failed" ? "bad" : undefined}
      >
        {count(delivered)} of {count(queued)} delivered
        {failed > 0 && <span class="alarming">, {count(failed)} failed</span>}
        {cancelled > 0 && `, ${count(cancelled)} ${replay.stopped ? "taken back" : "cancelled"}`}
      </Progress>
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
    </>
  );
}

/** The API's `done` says only that nothing is left to try. */
function outcomeOf({ status, stopped, delivered, failed, cancelled, pending, waitingFor }: Replay): string {
  if (stopped) return status === "done" ? "stopped" : "stopping";
  const held = waitingFor.reduce((sum, wait) => sum + wait.pending, 0);
  if (status === "sending" && held === pending) return "waiting";
  if (status !== "done") return status;
  if (failed > 0) return delivered > 0 ? "partly_failed" : "failed";
  return cancelled > 0 ? "cancelled" : status;
}
