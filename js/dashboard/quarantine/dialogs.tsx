// Retrying and discarding. Both count the requests of a period first.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { QuarantineFilter, QuarantinePage } from "../../gateway-api.ts";
import { checkPeriod } from "../events/filters.tsx";
import { get } from "../lib/api.ts";
import { change } from "../lib/change.ts";
import { plural } from "../lib/format.ts";
import { useOnce } from "../lib/resource.ts";
import { FILTER_LABELS } from "../lib/words.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Field, useTypedFilter } from "../ui/fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { startRetry } from "./retry.ts";
import { RetryProgress } from "./retry-progress.tsx";

export function RetryDialog({ source }: { source: string }) {
  async function run(filter: QuarantineFilter, total: number) {
    startRetry(filter, total);
    return (
      <Dialog title="Retry started">
        <RetryProgress source={source} />
        <p class="muted">It goes on while this tab is open, and the Sources page shows its progress.</p>
      </Dialog>
    );
  }
  return (
    <PeriodDialog source={source} verb="Retry" run={run}>
      Each is verified again as of its arrival, with today's secrets. The genuine ones become events and are delivered,
      unless they are duplicates. The others stay.
    </PeriodDialog>
  );
}

export function DiscardDialog({ source }: { source: string }) {
  return (
    <PeriodDialog source={source} verb="Discard" danger run={discard}>
      They are deleted without being verified, so any that are genuine are lost. Without an end to the period, so are
      those refused while this is open. <b>This cannot be undone.</b>
    </PeriodDialog>
  );
}

async function discard(filter: QuarantineFilter): Promise<void> {
  const { discarded } = await change<{ discarded: number }>("POST", "/quarantine/discard", filter);
  toast(`Discarded ${plural(discarded, "request")}`);
}

interface PeriodDialogProps {
  source: string;
  verb: string;
  danger?: boolean;
  run(filter: QuarantineFilter, total: number): Promise<ComponentChildren | void>;
  /** What it does. */
  children: ComponentChildren;
}

function PeriodDialog({ source, verb, danger, run, children }: PeriodDialogProps) {
  const [from, to] = [useTime("from"), useTime("to")];
  const filter = { source, from: from.time, to: to.time };
  const counted = useOnce(JSON.stringify(filter), async () => {
    checkPeriod(filter);
    return (await get<QuarantinePage>("/quarantine", { ...filter, limit: 1 })).total;
  });
  const total = from.isSettled && to.isSettled ? counted.data : undefined;
  const label = total ? `${verb} ${plural(total, "request")}` : verb;
  return (
    <Dialog
      title={`${verb} the quarantine of ${source}`}
      submit={{ label, danger, disabled: !total, run: () => run(filter, total!) }}
    >
      <p>{children}</p>
      <div class="field-pairs">
        {from.field}
        {to.field}
      </div>
      <Loaded from={counted}>
        {(total) => (
          <p role="status">
            <b>{plural(total, "request is", "requests are")}</b> kept{(from.time ?? to.time) && " from that period"}.
          </p>
        )}
      </Loaded>
    </Dialog>
  );
}

/** One end of the period. Each count reads rows, so it waits until the typing pauses. */
function useTime(name: "from" | "to") {
  const [applied, apply] = useState("");
  const [typed, setTyped] = useTypedFilter(applied, apply);
  const field = (
    <Field label={`${FILTER_LABELS[name]} (optional)`}>
      <input type="datetime-local" step="any" onInput={(event) => setTyped(event.currentTarget.value)} />
    </Field>
  );
  return { field, time: new Date(applied).toJSON() ?? undefined, isSettled: typed === applied };
}
