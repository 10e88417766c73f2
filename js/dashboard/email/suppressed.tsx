import type { Suppression } from "../../gateway-api.ts";
import { type List, path } from "../../gateway-helpers.ts";
import { change, get } from "../lib/api.ts";
import { useResource } from "../lib/resource.ts";
import { Button } from "../ui/button.tsx";
import { closeDialog, Dialog, openDialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { Time } from "../ui/values.tsx";

// Each costs a request.
const MAX_CHECKED = 10;

const CAUSES: Record<Suppression["reason"], string> = {
  bounced: "It bounced permanently",
  complained: "Its owner reported spam",
  manual: "It was added by hand",
};

/** A notice for each of these addresses that is on the suppression list. */
export function Suppressed({ among }: { among: string[] }) {
  const addresses = [...new Set(among.map((address) => address.toLowerCase()))].slice(0, MAX_CHECKED);
  const { data, error } = useResource(addresses.join(), () => Promise.all(addresses.map(lookUp)));
  const suppressions = new Map(data?.flatMap((found) => (found ? [[found.address, found]] : [])));
  return (
    <div class="notices">
      {error && <Notice tone="warn">The suppression list could not be checked. {error.message}</Notice>}
      {[...suppressions.values()].map((suppression) => (
        <Notice
          key={suppression.address}
          tone="warn"
          action={<Button onClick={() => confirmRemoval(suppression)}>Remove from list</Button>}
        >
          <b>{suppression.address} is suppressed.</b> {CAUSES[suppression.reason]} <Time at={suppression.createdAt} />.
        </Notice>
      ))}
    </div>
  );
}

/** By prefix, where a whole address sorts first: the browser would log each 404 of the plain look-up as an error. */
async function lookUp(address: string): Promise<Suppression | undefined> {
  const { data } = await get<List<Suppression>>("/suppressions", { prefix: address, limit: 1 });
  return data.find((found) => found.address === address);
}

export function confirmRemoval({ address, reason, detail }: Suppression): void {
  async function run() {
    await change("DELETE", path`/suppressions/${address}`);
    closeDialog();
    toast(`${address} is no longer suppressed`);
  }
  openDialog(
    <Dialog title="Remove from the suppression list?" submit={{ label: "Remove", danger: true, run }}>
      <p>
        <b>{address}</b>
        <br />
        {CAUSES[reason]}
        {detail ? `: ${detail}` : "."}
      </p>
      <p class="muted">
        A new bounce or complaint puts it back. Your email provider may keep a list of its own, which this does not
        change.
      </p>
    </Dialog>,
  );
}
