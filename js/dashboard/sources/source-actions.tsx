import type { Source } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { change } from "../lib/change.ts";
import { CopyField } from "../ui/button.tsx";
import { confirmation } from "../ui/confirmation.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Choice, Field, formText } from "../ui/fields.tsx";
import { Notice } from "../ui/states.tsx";
import { Time } from "../ui/values.tsx";
import { presetOf } from "./preset.ts";
import { SecretField } from "./secret-field.tsx";

const OVERLAPS = {
  0: "None: the old secret stops now",
  3600: "1 hour",
  86_400: "24 hours",
  604_800: "7 days",
  2_592_000: "30 days",
};

export function RotateSourceDialog({ of: { name, settings, previousSecretExpiresAt } }: { of: Source }) {
  async function run(form: FormData) {
    const rotated = await rotate(name, formText(form, "secret"), Number(formText(form, "overlap")));
    return confirmation(`${name} has a new secret`, rotated);
  }
  return (
    <Dialog title={`Rotate the secret of ${name}`} submit={{ label: "Rotate secret", run }}>
      <p>During the overlap both secrets verify, so nothing is refused while the sender changes over or retries.</p>
      {previousSecretExpiresAt && (
        <Notice tone="warn">
          The last rotation is still in its overlap, which ends on <Time at={previousSecretExpiresAt} full />.
        </Notice>
      )}
      <SecretField label="New secret" preset={presetOf(settings?.provider)} isRequired />
      <Field label="Overlap">
        <Choice name="overlap" value="86400" options={OVERLAPS} />
      </Field>
    </Dialog>
  );
}

export function AdoptTokenDialog({ name, token }: { name: string; token: string }) {
  const run = async () => confirmation(`${name} has a new secret`, await rotate(name, token, 0));
  return (
    <Dialog title={`Make this the secret of ${name}?`} submit={{ label: "Replace secret", run }}>
      <CopyField text={token} what="the token" />
      <p>
        The present secret stops verifying. <b>If the provider asks for the token, copy it first:</b> it is not shown
        again.
      </p>
    </Dialog>
  );
}

export function DeleteSourceDialog({ of: { name } }: { of: Source }) {
  const run = async () => confirmation(`Deleted ${name}`, await change("DELETE", path`/sources/${name}`));
  return (
    <Dialog title={`Delete ${name}?`} submit={{ label: "Delete source", danger: true, run }}>
      <p>
        Within 10 seconds its senders get 404, which makes some of them stop for good. Its settings and secrets are
        gone.
      </p>
      <p class="muted">Its events stay readable, and those that endpoints are owed are still delivered.</p>
    </Dialog>
  );
}

function rotate(name: string, secret: string, overlap: number): Promise<Source> {
  return change("POST", path`/sources/${name}/rotate`, { secret, overlap });
}
