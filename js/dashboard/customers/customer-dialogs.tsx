import type { ApplicationStanding } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { ask } from "../lib/api.ts";
import { change } from "../lib/change.ts";
import { withoutReordering } from "../lib/payload-text.ts";
import { useOnce } from "../lib/resource.ts";
import { CopyButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field, formText, VERBATIM } from "../ui/fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";

const LINK_MINUTES = 15;

export function AddCustomerDialog() {
  async function run(form: FormData) {
    const name = formText(form, "name");
    await change("POST", "/v1/app", { name, uid: formText(form, "uid") || undefined });
    toast(`Added ${withoutReordering(name)}`);
  }
  return (
    <Dialog title="Add a customer" submit={{ label: "Add customer", run }}>
      <Field label="Name" hint="They see it in their portal.">
        <input name="name" required autocomplete="off" placeholder="Acme Ltd" />
      </Field>
      <Field
        label="Uid"
        hint="Optional: your own id for them, to publish by. Letters, digits, dots, dashes and underscores."
      >
        <input name="uid" placeholder="customer-1042" {...VERBATIM} />
      </Field>
    </Dialog>
  );
}

/** A link to follow, since a browser may block a tab that a page opens after waiting for an answer. */
export function PortalDialog({ of: { id, name } }: { of: ApplicationStanding }) {
  const access = useOnce(id, () =>
    ask<{ url: string }>(path`/v1/auth/app-portal-access/${id}`, { expiry: LINK_MINUTES * 60 }),
  );
  return (
    <Dialog title={`Portal of ${withoutReordering(name)}`}>
      <p>
        For {LINK_MINUTES} minutes, whoever has this link can do all that the customer can, and see their secrets. The
        audit records the link, but not what is done with it.
      </p>
      <Loaded from={access}>
        {({ url }) => (
          <div class="actions">
            <a class="button primary" href={url} target="_blank" rel="noreferrer">
              Open the portal
            </a>
            <CopyButton text={url} what="the link" />
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

export function DeleteCustomerDialog({ of: customer }: { of: ApplicationStanding }) {
  const name = withoutReordering(customer.name);
  async function run() {
    await change("DELETE", path`/v1/app/${customer.id}`);
    toast(`Deleted ${name}`);
  }
  return (
    <Dialog title={`Delete ${name}?`} submit={{ label: "Delete customer", danger: true, run }}>
      <p>
        The endpoints and messages of <code>{customer.uid ?? customer.id}</code> are deleted, nothing more is sent, and
        its portal links stop working. <b>This cannot be undone.</b>
      </p>
    </Dialog>
  );
}
