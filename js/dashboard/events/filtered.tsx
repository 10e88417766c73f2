import type { Endpoint, EventDetail } from "../../gateway-api.ts";
import { links } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/layout.tsx";
import { Status } from "../ui/values.tsx";
import { replayEvent } from "./replay-one.tsx";

interface FilteredOutProps {
  of: EventDetail;
  /** The endpoints whose filters kept the event from them, and that have not been sent it since. */
  names: string[];
  /** Those that there are now, once that is known. */
  endpoints: Endpoint[] | undefined;
}

export function FilteredOut({ of: { id, erased }, names, endpoints }: FilteredOutProps) {
  return names.map((name) => {
    const isDeleted = endpoints?.every((endpoint) => endpoint.name !== name);
    const title = (
      <>
        <span>Not to {isDeleted ? name : <a href={links.endpoint(name)}>{name}</a>}</span>
        <Status is="filtered_out" />
      </>
    );
    const send = (
      <Button needs="operate" kind="quiet" icon="replay" onClick={() => replayEvent(id, [name], `anyway to ${name}`)}>
        Send anyway
      </Button>
    );
    return (
      <Card key={name} title={title} actions={!isDeleted && !erased && send}>
        <p class="card-note">
          The endpoint wanted this source and type, but its filter kept the event from it.
          {isDeleted && " It has been deleted since."}
        </p>
      </Card>
    );
  });
}
