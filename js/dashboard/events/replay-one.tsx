// Replaying one event.
import type { Delivery, Endpoint, EventDetail } from "../../gateway-api.ts";
import { type List, path } from "../../gateway-helpers.ts";
import { get } from "../lib/api.ts";
import { change, isLastInDoubt } from "../lib/change.ts";
import { useResource } from "../lib/resource.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Checkbox, CheckboxGroup } from "../ui/fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";

const DOUBLE_CLICK_MS = 1000;

/**
 * To these endpoints or, with none, to all that want it. `button` names what was pressed: the page may have moved on
 * between two presses, so that the second would otherwise ask for something else.
 */
export async function replayEvent(id: string, names: string[], button: string, force = false): Promise<void> {
  const body = { endpoints: names.length > 0 ? names : undefined, merge: true, ...(force && { force }) };
  const options = { intent: `${id} ${button}`, lingerMs: DOUBLE_CLICK_MS, keepsBody: true };
  const isSecondTry = isLastInDoubt(options.intent);
  const { endpoints } = await change<{ endpoints: string[] }>("POST", path`/events/${id}/replay`, body, options);
  toast(`Queued for ${endpoints.join(", ")}${isSecondTry ? ", once for both presses" : ""}`);
}

export function ReplayButtons({ of: event }: { of: EventDetail }) {
  const endpoints = useEndpoints();
  // An endpoint may have been made again under a deleted one's name.
  const exists = ({ endpoint, endpointDeleted }: Delivery) =>
    !endpointDeleted || endpoints.data?.data.some(({ name }) => name === endpoint);
  const names = mostInNeed(event.deliveries.filter(exists)).map(({ endpoint }) => endpoint);
  return (
    <>
      <Button onClick={() => openDialog(<SendToDialog of={event} />)}>Send to…</Button>
      <Button
        kind="primary"
        icon="replay"
        disabled={!endpoints.data && !endpoints.error}
        onClick={() => replayEvent(event.id, names, "replay")}
      >
        Replay
      </Button>
      <small>to {names.join(", ") || "the endpoints that now want it"}</small>
    </>
  );
}

function mostInNeed(deliveries: Delivery[]): Delivery[] {
  const withStatus = (...statuses: string[]) => deliveries.filter(({ status }) => statuses.includes(status));
  const groups = [withStatus("failed"), withStatus("cancelled", "pending", "parked")];
  return groups.find((group) => group.length > 0) ?? deliveries;
}

function SendToDialog({ of: { id, statusByEndpoint, filteredOut } }: { of: EventDetail }) {
  const endpoints = useEndpoints();
  async function run(form: FormData) {
    const names = form.getAll("endpoint").map(String);
    if (names.length === 0) throw new Error("Choose an endpoint.");
    const force = form.has("force");
    await replayEvent(id, names, `${force ? "force" : "send"} to ${names}`, force);
  }
  const statuses = new Map<string, string>([
    ...filteredOut.map((name) => [name, "filtered out"] as const),
    ...Object.entries(statusByEndpoint),
  ]);
  return (
    <Dialog title="Send this event" submit={{ label: "Send", run }}>
      <Loaded from={endpoints}>
        {({ data }) => (
          <CheckboxGroup
            label={data.length > 0 ? "To, whatever its sources, types and filter" : "There is no endpoint yet."}
          >
            {data.map(({ name }) => (
              <Checkbox key={name} name="endpoint" value={name}>
                {name} <span class="muted">({statuses.get(name) ?? "never had it"})</span>
              </Checkbox>
            ))}
          </CheckboxGroup>
        )}
      </Loaded>
      <ForceCheckbox />
    </Dialog>
  );
}

export function ForceCheckbox(state: { checked?: boolean; onChange?(isChecked: boolean): void }) {
  const hint = "Sends under a new webhook-id, so a receiver that drops duplicates runs the event once more.";
  return (
    <Checkbox name="force" hint={hint} {...state}>
      Force
    </Checkbox>
  );
}

export function useEndpoints() {
  return useResource("endpoints", () => get<List<Endpoint>>("/endpoints"));
}
