// Erasing what the events that match a filter say.
import type { CleanupCount } from "../../gateway-api.ts";
import type { EventFilter } from "../../gateway-helpers.ts";
import { FilterTags } from "../events/filters.tsx";
import { plural } from "../lib/format.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Checkbox } from "../ui/fields.tsx";
import { Loaded, Notice, Warnings } from "../ui/states.tsx";
import { ERASURE } from "./actions.ts";
import { amountOf, isNone, useCounted } from "./counted.tsx";

/** Nothing, unless the filter leaves some events out. */
export function EraseButton({ filter }: { filter: EventFilter }) {
  const narrows = Object.entries(filter).some(([name, value]) => name !== "type" || /[^*]/.test(value));
  if (!narrows) return null;
  return (
    <Button needs={ERASURE.needs} onClick={() => openDialog(<EraseDialog filter={filter} />)}>
      Erase these…
    </Button>
  );
}

function EraseDialog({ filter }: { filter: EventFilter }) {
  const { found, start } = useCounted(ERASURE, filter);
  const disabled = !found.data || isNone(found.data);
  async function run(form: FormData) {
    if (!form.has("understood")) throw new Error("Tick the box to confirm.");
    return start();
  }
  return (
    <Dialog title="Erase events" submit={{ label: "Erase for good", danger: true, disabled, run }}>
      <FilterTags of={filter} />
      <Loaded from={found}>
        {(found) => (
          <>
            <Warnings of={found.warnings} />
            {isNone(found) ? <p>No event or quarantined request matches.</p> : <Outlook of={found} />}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Outlook({ of: found }: { of: CleanupCount }) {
  return (
    <>
      <p>
        This erases <b>{amountOf(found)}</b> and <b>{plural(found.quarantined ?? 0, "quarantined request")}</b>.
      </p>
      <p>
        <b>What goes:</b> bodies, headers, queries, types and subjects, email timelines, and your servers' responses.
        Deliveries that have not succeeded are cancelled.
      </p>
      <p>
        <b>What stays:</b> each event's dedup key, so that a sender's retry does not bring it back, and the times and
        outcomes of its deliveries. An address on the suppression list stays there until you remove it.
      </p>
      <Notice tone="warn">
        <Checkbox name="understood">I understand that this cannot be undone</Checkbox>
      </Notice>
    </>
  );
}
