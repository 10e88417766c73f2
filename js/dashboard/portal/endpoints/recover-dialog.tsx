import { useState } from "preact/hooks";
import { change } from "../../lib/change.ts";
import { withoutReordering } from "../../lib/payload-text.ts";
import type { CustomerEndpoint } from "../../lib/sending-api.ts";
import { refuse } from "../../lib/typed.ts";
import { Dialog } from "../../ui/dialog.tsx";
import { Choice, Field, formText } from "../../ui/fields.tsx";
import { Notice } from "../../ui/states.tsx";
import { toast } from "../../ui/toast.tsx";
import { own } from "../session.ts";
import { LABELS } from "./labels.ts";

const HOUR_MS = 3_600_000;
/** By their hours. The longest is what the endpoint's figures cover. */
const STARTS = {
  1: "An hour ago",
  24: "24 hours ago",
  168: "7 days ago",
  672: "28 days ago",
  own: "A time that I choose",
};

export function RecoverDialog({ of: { id, url, disabled } }: { of: CustomerEndpoint }) {
  const [start, setStart] = useState("672");
  async function run(form: FormData) {
    const since = start === "own" ? Date.parse(formText(form, "since")) : Date.now() - Number(start) * HOUR_MS;
    if (!(since < Date.now())) refuse("Choose a time in the past.");
    await change("POST", own`/endpoint/${id}/recover`, { since: new Date(since).toISOString() });
    toast(
      disabled ? "Any failed messages are sent once the endpoint is on" : "Any failed messages are being sent again",
    );
  }
  return (
    <Dialog title="Recover failed messages" submit={{ label: "Recover", run }}>
      <p>
        Each message whose latest attempt here failed is sent again to <code>{withoutReordering(url)}</code>. Those that
        were delivered are not.
      </p>
      <Field label={LABELS.since} hint="By when a message was first sent.">
        <Choice<string> name="start" value={start} options={STARTS} onChange={setStart} />
      </Field>
      {start === "own" && (
        <Field label="Date and time" hint="In your own time zone.">
          <input name="since" type="datetime-local" required />
        </Field>
      )}
      {disabled && <Notice tone="warn">The endpoint is off, so they will wait until it is on.</Notice>}
    </Dialog>
  );
}
