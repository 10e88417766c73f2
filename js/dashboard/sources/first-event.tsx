// What follows adding a source: its first event, or why there is none.
import type { Endpoint, Refusal, Source, StoredEvent } from "../../gateway-api.ts";
import { type List, path } from "../../gateway-helpers.ts";
import { AddEndpointDialog } from "../endpoints/endpoint-form.tsx";
import { get } from "../lib/api.ts";
import { collect } from "../lib/paging.ts";
import { useResource } from "../lib/resource.ts";
import { links, navigateAndWait } from "../lib/router.ts";
import { QuarantineSummary, useKept } from "../quarantine/summary.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Notice, Warnings } from "../ui/states.tsx";
import { Address } from "./address.tsx";
import { Refusals } from "./refusals.tsx";
import { SetupToken } from "./setup-token.tsx";
import { EditSourceDialog } from "./source-form.tsx";

const EVERY_SECONDS = 2;

interface Watched {
  source: Source;
  event?: StoredEvent;
  refusals: Refusal[];
}

export function FirstEventDialog({ of: added, hasOtherUrl }: { of: Source; hasOtherUrl: boolean }) {
  const every = (seen?: Watched) => (seen?.event ? null : EVERY_SECONDS);
  const watched = useResource(added.name, () => watch(added), every);
  const endpoints = useResource("endpoints", () => get<List<Endpoint>>("/endpoints"));
  const { source = added, event, refusals = [] } = watched.data ?? {};
  // Those from before the last edit may have been mended by it.
  const isRefusing = !event && refusals.some(({ at }) => at >= source.updatedAt!);
  const edit = <Button onClick={() => openDialog(<EditSourceDialog of={source} />)}>Edit source</Button>;
  return (
    <Dialog title={`Added ${added.name}`}>
      <Address of={source}>Then have the sender send a test event.</Address>
      {hasOtherUrl && <Notice tone="warn">This is not the URL that the form showed. Give the sender this one.</Notice>}
      <Warnings of={source.warnings} />
      <SetupToken of={source} />
      <div role="status">
        {event ? (
          <Notice tone="good" action={<a href={links.event(event.id)}>See the event</a>}>
            <b>The first event has arrived</b>
            {event.type ? `: ${event.type}` : "."}
          </Notice>
        ) : isRefusing ? (
          <Notice tone="bad" action={edit}>
            <b>Requests are arriving, and are being refused.</b>
          </Notice>
        ) : source.mode === "proxy" ? (
          <p class="muted">Its requests are passed through and not stored, so only refusals show here.</p>
        ) : (
          <p class="waiting">Waiting for the first event…</p>
        )}
      </div>
      {watched.error && <Notice tone="warn">{watched.error.message} What you see may be out of date.</Notice>}
      {isRefusing && <Refusals of={refusals} />}
      {refusals.length > 0 && source.mode === "store" && <Quarantine key={refusals[0]!.at} source={source.name} />}
      {endpoints.data?.data.length === 0 && (
        <Notice tone="warn" action={<Button onClick={addEndpoint}>Add an endpoint</Button>}>
          <b>Next, say where its events go.</b>{" "}
          {source.mode === "proxy"
            ? "Until then its senders get 500."
            : "Until then they are stored, and can be replayed later."}
        </Notice>
      )}
    </Dialog>
  );
}

function Quarantine({ source }: { source: string }) {
  const [kept] = useKept(source).data ?? [];
  return kept?.requests ? <QuarantineSummary source={source} kept={kept} /> : null;
}

/** A deleted source of the same name may have left events and refusals, so only what came since counts. */
async function watch({ name, updatedAt }: Source): Promise<Watched> {
  const [source, events, refusals] = await Promise.all([
    get<Source>(path`/sources/${name}`),
    collect<StoredEvent>("/events", { source: name, from: updatedAt }, 1),
    get<List<Refusal>>("/refusals", { source: name }),
  ]);
  // Times in this one format sort as text.
  return { source, event: events.items[0], refusals: refusals.data.filter(({ at }) => at >= updatedAt!) };
}

async function addEndpoint(): Promise<void> {
  await navigateAndWait("#/endpoints");
  openDialog(<AddEndpointDialog />);
}
