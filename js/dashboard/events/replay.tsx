// Replaying every event that matches a filter: the count first, then the progress.
import type { Replay, ReplayCount } from "../../gateway-api.ts";
import { type EventFilter, type List, path } from "../../gateway-helpers.ts";
import { ask, change, get } from "../lib/api.ts";
import { count, plural } from "../lib/format.ts";
import { useOnce, useResource } from "../lib/resource.ts";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Card } from "../ui/layout.tsx";
import { Loaded } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";
import { describeFilter } from "./filters.tsx";

const RECENT_MS = 10 * 60_000;

export function ReplayDialog({ filter }: { filter: EventFilter }) {
  const found = useOnce("count", () => ask<ReplayCount>("/replays/count", filter));
  const amount = found.data && `${found.data.exact ? "" : "at least "}${plural(found.data.count, "event")}`;
  const disabled = !found.data || (found.data.exact && found.data.count === 0);

  async function run() {
    const { id } = await change<Replay>("POST", "/replays", filter);
    openDialog(<ProgressDialog id={id} />);
  }
  return (
    <Dialog title="Replay events" submit={{ label: disabled ? "Replay" : `Replay ${amount}`, disabled, run }}>
      <Scope of={filter} />
      <Loaded from={found}>
        {() =>
          disabled ? (
            <p>No event matches, or no endpoint wants those that do.</p>
          ) : (
            <p>
              This sends <b>{amount}</b> again, each with the same id and bytes.{" "}
              {filter.status === "failed"
                ? "Only the deliveries that failed are repeated."
                : "Deliveries that succeeded are repeated too."}
            </p>
          )
        }
      </Loaded>
    </Dialog>
  );
}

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
    </Card>
  );
}

function ProgressDialog({ id }: { id: string }) {
  const every = (replay: Replay | undefined) => (replay?.status === "done" ? null : 1);
  const replay = useResource(id, () => get<Replay>(path`/replays/${id}`), every);
  return (
    <Dialog title="Replay started">
      <Loaded from={replay}>{(replay) => <Progress of={replay} />}</Loaded>
      <p class="muted">It goes on if you close this, and the Events page shows its progress.</p>
    </Dialog>
  );
}

function Progress({ of: { status, queued, delivered, failed, pending } }: { of: Replay }) {
  const total = Math.max(queued, 1);
  return (
    <div class="progress">
      <progress aria-label="Replay progress" max={total} value={status === "done" ? total : queued - pending} />
      <span>
        {count(delivered)} of {count(queued)} delivered
        {failed > 0 && <span class="alarming">, {count(failed)} failed</span>}
      </span>
      <Status is={status} />
    </div>
  );
}

function Scope({ of: filter }: { of: EventFilter }) {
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
