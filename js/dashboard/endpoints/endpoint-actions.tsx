import type { Endpoint, TestResult } from "../../gateway-api.ts";
import { path, type Warned } from "../../gateway-helpers.ts";
import { AttemptRow } from "../events/deliveries.tsx";
import { ask, change } from "../lib/api.ts";
import { navigateAndWait } from "../lib/router.ts";
import { CopyField } from "../ui/button.tsx";
import { closeDialog, Dialog, openDialog } from "../ui/dialog.tsx";
import { Choice, Field, formText } from "../ui/fields.tsx";
import { Notice, Warnings } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { Time } from "../ui/values.tsx";

const OVERLAPS = { 0: "None: it stops signing now", 3600: "1 hour", 86_400: "24 hours", 604_800: "7 days" };

/** Says that a change was made. Warnings take a dialog, since a toast would be gone before they were read. */
export function confirmChange(done: string, { warnings }: Warned = {}): void {
  if (warnings?.length) {
    return openDialog(
      <Dialog title={done}>
        <Warnings of={warnings} />
      </Dialog>,
    );
  }
  closeDialog();
  toast(done);
}

export function EndpointSwitch({ of: { name, enabled } }: { of: Endpoint }) {
  function flip() {
    const done = enabled
      ? `${name} is off. Its events are parked.`
      : `${name} is on. All that it is owed is being sent.`;
    change<Endpoint>("PATCH", path`/endpoints/${name}`, { enabled: !enabled }).then(
      (answer) => (answer.warnings?.length ? confirmChange(done, answer) : toast(done)),
      (error: Error) => toast(error.message, true),
    );
  }
  return (
    <button
      type="button"
      class="switch"
      role="switch"
      aria-checked={enabled}
      aria-label={`Deliver to ${name}`}
      onClick={flip}
    >
      {enabled ? "On" : "Off"}
    </button>
  );
}

export async function sendTestEvent({ name }: Endpoint): Promise<void> {
  const { delivered, attempt } = await ask<TestResult>(path`/endpoints/${name}/test`, {});
  openDialog(
    <Dialog title="Test event">
      <Notice tone={delivered ? "good" : "bad"}>
        {name} {delivered ? "accepted" : "did not accept"} the test event.
      </Notice>
      <div class="card">
        <AttemptRow attempt={attempt} isOpen />
      </div>
    </Dialog>,
  );
}

export function RotateDialog({ of: { name, previousSecretExpiresAt } }: { of: Endpoint }) {
  async function run(form: FormData) {
    const overlap = Number(formText(form, "overlap"));
    openDialog(<SecretDialog of={await change<Endpoint>("POST", path`/endpoints/${name}/rotate`, { overlap })} />);
  }
  return (
    <Dialog title={`Rotate the secret of ${name}`} submit={{ label: "Rotate secret", run }}>
      <p>During the overlap, deliveries are signed with both secrets, so you can update your server at any point.</p>
      {previousSecretExpiresAt && (
        <Notice tone="warn">
          The last rotation is still in its overlap. The oldest secret would stop signing now.
        </Notice>
      )}
      <Field label="Overlap">
        <Choice name="overlap" value="86400" options={OVERLAPS} />
      </Field>
    </Dialog>
  );
}

export function SecretDialog({ of: { name, secret = "", previousSecretExpiresAt, warnings } }: { of: Endpoint }) {
  return (
    <Dialog title={`Signing secret of ${name}`}>
      <p>
        Your server verifies deliveries with this secret. <b>Copy it now: it is not shown again.</b>
      </p>
      <CopyField text={secret} what="the secret" />
      <Warnings of={warnings} />
      {previousSecretExpiresAt && (
        <p class="muted">
          The old secret also signs until <Time at={previousSecretExpiresAt} full />.
        </p>
      )}
    </Dialog>
  );
}

export function DeleteDialog({ of: { name } }: { of: Endpoint }) {
  async function run() {
    const answer = await change<Warned | undefined>("DELETE", path`/endpoints/${name}`);
    // Leaving a page closes its dialog, so any warnings are opened on the next one.
    await navigateAndWait("#/endpoints");
    confirmChange(`Deleted ${name}`, answer);
  }
  return (
    <Dialog title={`Delete ${name}?`} submit={{ label: "Delete endpoint", danger: true, run }}>
      <p>Its pending and parked deliveries are cancelled, and its secret is gone. The events stay stored.</p>
      <p class="muted">To stop deliveries and keep its backlog, switch it off instead.</p>
    </Dialog>
  );
}
