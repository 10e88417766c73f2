import { useState } from "preact/hooks";
import { OVERLAPS } from "../../endpoints/labels.ts";
import { get } from "../../lib/api.ts";
import { change } from "../../lib/change.ts";
import { useResource } from "../../lib/resource.ts";
import type { CustomerEndpoint } from "../../lib/sending-api.ts";
import { Button, CopyField } from "../../ui/button.tsx";
import { Dialog, openDialog } from "../../ui/dialog.tsx";
import { Choice, Field, formText, VERBATIM } from "../../ui/fields.tsx";
import { Card } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/states.tsx";
import { may, own } from "../session.ts";
import { FORMAT_HINTS, LABELS } from "./labels.ts";

export function SecretCard({ of: { id, format } }: { of: CustomerEndpoint }) {
  const [isShown, setShown] = useState(false);
  if (!may("ViewEndpointSecret")) return null;
  const actions = (
    <>
      <Button onClick={() => setShown(!isShown)}>{isShown ? "Hide" : "Reveal"}</Button>
      <Button needs="ManageEndpointSecret" onClick={() => openDialog(<RotateDialog id={id} />)}>
        Rotate…
      </Button>
    </>
  );
  return (
    <Card title="Signing secret" actions={actions}>
      <div class="card-body">
        {isShown && <Secret id={id} />}
        <small>It signs each delivery. {FORMAT_HINTS[format]}</small>
      </div>
    </Card>
  );
}

function Secret({ id }: { id: string }) {
  const secret = useResource(id, () => get<{ key: string }>(own`/endpoint/${id}/secret`));
  return <Loaded from={secret}>{({ key }) => <CopyField text={key} what="the secret" />}</Loaded>;
}

function RotateDialog({ id }: { id: string }) {
  async function run(form: FormData) {
    const body = { key: formText(form, "key") || undefined, gracePeriodSeconds: Number(formText(form, "overlap")) };
    const { key } = await change<{ key: string }>("POST", own`/endpoint/${id}/secret/rotate`, body);
    return (
      <Dialog title="The new secret">
        <p>Give it to your server{body.gracePeriodSeconds > 0 ? " before the overlap ends" : " now"}.</p>
        <CopyField text={key} what="the new secret" />
      </Dialog>
    );
  }
  return (
    <Dialog title="Rotate the secret" submit={{ label: "Rotate secret", run }}>
      <p>During the overlap, deliveries are signed with both secrets, so you can update your server at any point.</p>
      <Field label="Overlap">
        <Choice name="overlap" value="86400" options={OVERLAPS} />
      </Field>
      <Field label={LABELS.key} hint="Left empty, one is made for you.">
        <input class="program" name="key" placeholder="whsec_…" {...VERBATIM} />
      </Field>
    </Dialog>
  );
}
