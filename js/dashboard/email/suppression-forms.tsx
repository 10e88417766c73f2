import type { Suppression } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { change, changeEach } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { closeDialog, Dialog } from "../ui/dialog.tsx";
import { Field, formText, VERBATIM } from "../ui/fields.tsx";
import { toast } from "../ui/toast.tsx";

// Each costs a request.
const MAX_ADDED = 200;

export function AddDialog() {
  async function run(form: FormData) {
    const addresses = readAddresses(formText(form, "addresses"));
    const routes = addresses.map((address) => path`/suppressions/${address}`);
    await changeEach("PUT", routes, { detail: formText(form, "detail") || undefined });
    closeDialog();
    toast(`Suppressed ${addresses.length === 1 ? addresses[0] : plural(addresses.length, "address", "addresses")}`);
  }
  return (
    <Dialog title="Add to the suppression list" submit={{ label: "Suppress", run }}>
      <Field label="Addresses" hint="One to a line, or with commas between.">
        <textarea name="addresses" rows={3} inputMode="email" required {...VERBATIM} />
      </Field>
      <Field label="Note" hint="Optional.">
        <input name="detail" autocomplete="off" />
      </Field>
    </Dialog>
  );
}

export function NoteDialog({ of: { address, detail } }: { of: Suppression }) {
  async function run(form: FormData) {
    await change("PUT", path`/suppressions/${address}`, { detail: formText(form, "detail") });
    closeDialog();
    toast("Saved the note");
  }
  return (
    <Dialog title={address} submit={{ label: "Save", run }}>
      <Field label="Note">
        <input name="detail" autocomplete="off" defaultValue={detail ?? ""} />
      </Field>
    </Dialog>
  );
}

/** As they are copied from a mail client's To line or a spreadsheet's column. */
function readAddresses(text: string): string[] {
  const items = text.replace(/"[^"\n]*"\s*</g, "<").split(/[,;\t\n]/);
  const bare = items.map((item) =>
    (/<([^<>]*)>\s*$/.exec(item)?.[1] ?? item).replace(/^\s*("|mailto:)|"\s*$/gi, "").trim(),
  );
  const addresses = [...new Set(bare.filter(Boolean).map((address) => address.toLowerCase()))];
  const stray = addresses.length === 0 ? text : addresses.find((address) => !/^[^\s@]+@[^\s@]+$/.test(address));
  if (stray !== undefined) throw new Error(`"${stray}" is not an email address. Nothing was added.`);
  if (addresses.length > MAX_ADDED) throw new Error(`Add up to ${MAX_ADDED} addresses at a time.`);
  return addresses;
}
