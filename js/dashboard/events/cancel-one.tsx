// Cancelling one delivery. A cancellation takes no event's id, so this is a filter that only the event fits.
import type { EventDetail, StoredEvent } from "../../gateway-api.ts";
import type { EventFilter } from "../../gateway-helpers.ts";
import { CancelDialog } from "../bulk/cancel-dialog.tsx";
import { collect } from "../lib/paging.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { readFilter } from "./filters.tsx";

export function CancelButton({ of: event, endpoint }: { of: EventDetail; endpoint: string }) {
  async function ask() {
    const filter = narrowestFilter(event, endpoint);
    const { items } = await collect<StoredEvent>("/events", filter, 2);
    if (items.some(({ id }) => id !== event.id)) {
      throw new Error("No filter tells this event from others that came with it. Cancel them on the Events page.");
    }
    openDialog(<CancelDialog filter={filter} />);
  }
  return (
    <Button needs="operate" kind="quiet" icon="close" onClick={ask}>
      Cancel…
    </Button>
  );
}

function narrowestFilter({ source, receivedAt, senderId, subject }: EventDetail, endpoint: string): EventFilter {
  const to = new Date(Date.parse(receivedAt) + 1).toISOString();
  return readFilter({ source, endpoint, from: receivedAt, to, senderId: senderId ?? "", subject: subject ?? "" });
}
