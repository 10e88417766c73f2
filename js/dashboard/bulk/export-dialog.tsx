import { useEffect, useState } from "preact/hooks";
import type { EventFilter } from "../../gateway-helpers.ts";
import { FilterTags } from "../events/filters.tsx";
import { save } from "../lib/api.ts";
import { bytes, plural } from "../lib/format.ts";
import { useAction } from "../lib/resource.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Progress } from "../ui/progress.tsx";
import { Notice } from "../ui/states.tsx";
import { type Exported, exportEvents, MAX_EXPORT_BYTES } from "./export.ts";

const FILE_NAME = "events.ndjson";

export function ExportButton({ filter }: { filter: EventFilter }) {
  return (
    <Button icon="download" onClick={() => openDialog(<ExportDialog filter={filter} />)}>
      Export…
    </Button>
  );
}

function ExportDialog({ filter }: { filter: EventFilter }) {
  return (
    <Dialog title="Export events" submit={{ label: "Export", run: async () => <Exporting filter={filter} /> }}>
      <FilterTags of={filter} />
      <p>The file has a line of JSON for each event, oldest first, with its headers and the exact bytes of its body.</p>
      <p class="muted">
        It ends at {bytes(MAX_EXPORT_BYTES)}. For more, use <code>hooksieve export</code>.
      </p>
    </Dialog>
  );
}

function Exporting({ filter }: { filter: EventFilter }) {
  const [stopper] = useState(() => new AbortController());
  const [{ lines, bytes: size, ending }, setSoFar] = useState<Exported>({ lines: [], bytes: 0 });
  const { run, error } = useAction(async () => setSoFar(await exportEvents(filter, stopper.signal, setSoFar)));
  useEffect(() => (void run(), () => stopper.abort()), []);
  // In an effect, so that nothing is saved once the dialog has been closed.
  useEffect(() => {
    if (!ending) return;
    stopper.abort();
    if (lines.length > 0) save(lines, FILE_NAME);
  }, [ending]);

  const isOver = ending !== undefined || error !== undefined;
  const status = error ? "failed" : ending === "complete" ? "done" : ending ? "stopped" : "running";
  return (
    <Dialog title="Export" closeLabel={isOver ? "Done" : "Cancel"}>
      <div class="run-progress">
        <Progress
          label="Export progress"
          value={status === "done" ? 1 : 0}
          max={isOver ? 1 : undefined}
          status={status}
        >
          {plural(lines.length, "event")}, {bytes(size)}
        </Progress>
        {!isOver && <Button onClick={() => stopper.abort()}>Stop and save</Button>}
      </div>
      {error && <Notice tone="bad">{error}</Notice>}
      {ending && <p>{lines.length > 0 ? `Saved as ${FILE_NAME}.` : "There was nothing to save."}</p>}
      {status === "stopped" && (
        <Notice tone="warn">
          <b>Later events are missing.</b>{" "}
          {ending === "too_large" && `The file has reached ${bytes(MAX_EXPORT_BYTES)}. `}
          Narrow the filter, or use <code>hooksieve export</code>, which has no limit.
        </Notice>
      )}
    </Dialog>
  );
}
