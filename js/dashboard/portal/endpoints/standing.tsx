// Whether an endpoint is on, failing or was switched off.
import { change } from "../../lib/change.ts";
import { plural } from "../../lib/format.ts";
import type { CustomerEndpoint } from "../../lib/sending-api.ts";
import { Button, Switch } from "../../ui/button.tsx";
import { Notice } from "../../ui/states.tsx";
import { toast } from "../../ui/toast.tsx";
import { Status, Time } from "../../ui/values.tsx";
import { links } from "../links.ts";
import { may, own } from "../session.ts";

export function StandingBadge({ of: { disabled, switchedOff, failingSince } }: { of: CustomerEndpoint }) {
  if (switchedOff) return <Status is="switched_off" tone="bad" />;
  if (disabled) return <Status is="off" />;
  return failingSince ? <Status is="failing" tone="bad" /> : <Status is="on" />;
}

export function EndpointSwitch({ of: endpoint }: { of: CustomerEndpoint }) {
  if (!may("ManageEndpoint")) return <StandingBadge of={endpoint} />;
  return <Switch label="Deliver to this endpoint" isOn={!endpoint.disabled} flip={() => flip(endpoint)} />;
}

export function StandingNotice({ of: endpoint }: { of: CustomerEndpoint }) {
  const { id, disabled, switchedOff, failingSince, backlog } = endpoint;
  const switchOn = (
    <Button needs="ManageEndpoint" onClick={() => flip(endpoint)}>
      Switch it on
    </Button>
  );
  const kept = `Its messages are kept${backlog > 0 ? ` (${plural(backlog, "message")} so far)` : ""}, and are sent once it is on.`;
  if (switchedOff) {
    return (
      <Notice tone="bad" action={switchOn}>
        <b>
          It was switched off <Time at={switchedOff.at} />,{" "}
          {switchedOff.reason === "gone" ? "because your server answered 410 Gone." : "because it kept failing."}
        </b>{" "}
        Mend the server or the URL first. {kept}
      </Notice>
    );
  }
  if (disabled) {
    return (
      <Notice tone="warn" action={switchOn}>
        <b>It is off.</b> {kept}
      </Notice>
    );
  }
  if (!failingSince) return null;
  const failures = (
    <a class="button" href={links.messages({ endpoint: id, failing: "true" })}>
      See what failed
    </a>
  );
  return (
    <Notice tone="bad" action={failures}>
      <b>
        Every attempt has failed since <Time at={failingSince} full />.
      </b>{" "}
      Mend the server or the URL, then recover the failed messages. An endpoint that keeps failing is switched off.
    </Notice>
  );
}

async function flip({ id, disabled }: CustomerEndpoint): Promise<void> {
  await change("PATCH", own`/endpoint/${id}`, { disabled: !disabled });
  toast(disabled ? "The endpoint is on. All that it is owed is being sent." : "The endpoint is off.");
}
