import { type Added, MAX_ADDRESSES_A_REQUEST, type Suppression } from "../../gateway-api.ts";
import { describeAdded, path, splitAddresses } from "../../gateway-helpers.ts";
import { change } from "../lib/change.ts";
import { count } from "../lib/format.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Field, formText, VERBATIM } from "../ui/fields.tsx";
import { toast } from "../ui/toast.tsx";
import { RemoveDialog } from "./suppressed.tsx";

export function AddDialog() {
  async function run(form: FormData) {
    const body = { addresses: readAddresses(form), note: formText(form, "note") || undefined };
    toast(describeAdded(await change<Added>("POST", "/suppressions", body)));
  }
  return (
    <Dialog title="Add to the suppression list" submit={{ label: "Suppress", run }}>
      <AddressesField />
      <Field label="Note" hint="Optional.">
        <input name="note" autocomplete="off" />
      </Field>
    </Dialog>
  );
}

export function ChooseRemovalsDialog() {
  const run = async (form: FormData) => <RemoveDialog addresses={readAddresses(form)} />;
  return (
    <Dialog title="Remove from the suppression list" submit={{ label: "Continue", run }}>
      <AddressesField />
    </Dialog>
  );
}

export function NoteDialog({ of: { address, cause, note } }: { of: Suppression }) {
  async function run(form: FormData) {
    await change("PATCH", path`/suppressions/${address}`, { note: formText(form, "note"), expect: { note } });
    toast("Saved the note");
  }
  return (
    <Dialog title={address} submit={{ label: "Save", run }}>
      {cause && <p class="muted">The provider's reason, which stays: {cause}</p>}
      <Field label="Note">
        <input name="note" autocomplete="off" defaultValue={note ?? ""} />
      </Field>
    </Dialog>
  );
}

function AddressesField() {
  return (
    <Field label="Addresses" hint="One to a line, or with commas between.">
      <textarea name="addresses" rows={3} inputMode="email" required {...VERBATIM} />
    </Field>
  );
}

function readAddresses(form: FormData): string[] {
  const addresses = splitAddresses(formText(form, "addresses"));
  if (addresses.length === 0) throw new Error("Give at least one address.");
  if (addresses.length <= MAX_ADDRESSES_A_REQUEST) return addresses;
  throw new Error(`Give up to ${count(MAX_ADDRESSES_A_REQUEST)} addresses at a time. Import adds more.`);
}
