import type { ComponentChildren } from "preact";
import type { Warned } from "../../gateway-helpers.ts";
import { Dialog } from "./dialog.tsx";
import { Warnings } from "./states.tsx";
import { toast } from "./toast.tsx";

/** Says that a change was made. For warnings it returns a dialog, since a toast would be gone before they were read. */
export function confirmation(done: string, { warnings }: Warned = {}): ComponentChildren {
  if (!warnings?.length) return void toast(done);
  return (
    <Dialog title={done}>
      <Warnings of={warnings} />
    </Dialog>
  );
}
