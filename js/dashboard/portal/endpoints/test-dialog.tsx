import { useEffect } from "preact/hooks";
import { AttemptRow } from "../../events/attempt.tsx";
import { refresh } from "../../lib/api.ts";
import { change } from "../../lib/change.ts";
import type { CustomerEndpoint, PublishedMessage } from "../../lib/sending-api.ts";
import { Dialog } from "../../ui/dialog.tsx";
import { Field, formText } from "../../ui/fields.tsx";
import { Loaded, Notice } from "../../ui/states.tsx";
import { useCatalogue } from "../catalogue/catalogue.ts";
import { links } from "../links.ts";
import { attemptsOf, asShown } from "../messages/attempts.ts";
import { own } from "../session.ts";
import { useSettling } from "../settling.ts";

/** The one type that needs no entry in the catalogue. */
const PING = "svix.ping";

export function TestDialog({ of: endpoint }: { of: CustomerEndpoint }) {
  const catalogue = useCatalogue();
  const wanted = catalogue.data?.filter(({ name }) => endpoint.eventTypes?.includes(name) ?? true);
  async function run(form: FormData) {
    const body = { eventType: formText(form, "eventType") || PING };
    const { id } = await change<PublishedMessage>("POST", own`/endpoint/${endpoint.id}/send-example`, body);
    return <OutcomeDialog id={id} isParked={endpoint.disabled} />;
  }
  return (
    <Dialog title="Send a test" submit={{ label: "Send", disabled: !wanted && !catalogue.error, run }}>
      <Loaded from={catalogue}>
        {() => (
          <Field label="Event type" hint="Its example goes to this endpoint only, signed like any message.">
            <select name="eventType" ref={focusOnce}>
              {wanted!.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
              <option value={PING}>A plain ping</option>
            </select>
          </Field>
        )}
      </Loaded>
    </Dialog>
  );
}

/** It is drawn after the dialog has chosen what to focus. */
function focusOnce(element: HTMLElement | null): void {
  element?.focus();
}

function OutcomeDialog({ id, isParked }: { id: string; isParked: boolean }) {
  const attempts = useSettling(
    id,
    () => attemptsOf(id),
    (attempts) => attempts.length === 0 && !isParked,
  );
  const attempt = attempts.data?.at(-1);
  // The page behind it shows the outcome too.
  useEffect(() => void (attempt && refresh()), [attempt?.id]);
  const isAccepted = attempt?.status === 0;
  return (
    <Dialog title="Test message">
      <Loaded from={attempts}>
        {({ length }) =>
          attempt ? (
            <>
              <Notice tone={isAccepted ? "good" : "bad"}>
                Your server {isAccepted ? "accepted" : "did not accept"} the test.
              </Notice>
              <div class="card">
                <AttemptRow attempt={asShown(attempt, length)} isOpen />
              </div>
            </>
          ) : (
            <p role="status">
              {isParked ? "The endpoint is off. The test is sent once it is on." : "Waiting for your server to answer…"}
            </p>
          )
        }
      </Loaded>
      <a href={links.message(id)}>See the message</a>
    </Dialog>
  );
}
