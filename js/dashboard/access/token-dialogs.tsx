import { type AccessToken, SCOPES } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { change } from "../lib/change.ts";
import { session } from "../lib/session.ts";
import { CopyField } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox, CheckboxGroup, Field, formText, VERBATIM } from "../ui/fields.tsx";
import { Notice } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { SCOPE_MEANINGS } from "./scopes.ts";

export function MakeTokenDialog() {
  return (
    <Dialog title="Make a token" submit={{ label: "Make token", run: makeToken }}>
      <Field label="Name" hint="The audit shows it beside each change that the token makes.">
        <input name="name" placeholder="support" required {...VERBATIM} />
      </Field>
      <CheckboxGroup label="Scopes">
        {SCOPES.map((scope) => (
          <Checkbox key={scope} name="scope" value={scope} checked={scope === "read"} hint={SCOPE_MEANINGS[scope]}>
            {scope}
          </Checkbox>
        ))}
      </CheckboxGroup>
    </Dialog>
  );
}

async function makeToken(form: FormData) {
  const scopes = form.getAll("scope");
  if (scopes.length === 0) throw new Error("Choose a scope.");
  const { name, token } = await change<AccessToken>("POST", "/tokens", { name: formText(form, "name"), scopes });
  if (!token) throw new Error(`${name} was made, but cannot be shown. Revoke it, and make it again.`);
  return (
    <Dialog title={`Token ${name}`} isPrecious>
      <p>
        Only its hash is stored. <b>Copy it now: it is not shown again.</b>
      </p>
      <CopyField text={token} what="the token" />
    </Dialog>
  );
}

export function RevokeDialog({ name }: { name: string }) {
  async function run() {
    await change("DELETE", path`/tokens/${name}`);
    toast(`Revoked ${name}`);
  }
  return (
    <Dialog title={`Revoke ${name}?`} submit={{ label: "Revoke token", danger: true, run }}>
      <p>Whatever uses it is refused within 10 seconds. Its entries in the audit stay.</p>
      {name === session.value.holder?.name && (
        <Notice tone="warn">You signed in with it, and will be signed out.</Notice>
      )}
    </Dialog>
  );
}
