// Who is signed in.
import type { Holder } from "../../gateway-api.ts";
import { SCOPE_MEANINGS } from "../access/scopes.ts";
import { get } from "../lib/api.ts";
import { useOnce } from "../lib/resource.ts";
import { session, signOut } from "../lib/session.ts";
import { Button } from "../ui/button.tsx";
import { closeDialogs, Dialog, openDialog } from "../ui/dialog.tsx";
import { Icon } from "../ui/icon.tsx";
import { Loaded } from "../ui/states.tsx";
import { sections } from "./sections.ts";

/** After a reload, no page is drawn until it is known what the token may do. */
export function AskingForHolder({ token }: { token: string }) {
  const asked = useOnce(token, async () => {
    const holder = await get<Holder>("/me");
    if (session.value.token === token) session.set({ token, holder });
  });
  return (
    <main class="sign-in">
      <Loaded from={asked}>{() => null}</Loaded>
      {asked.error && <Button onClick={() => signOut()}>Sign out</Button>}
    </main>
  );
}

export function HolderButton({ of: holder }: { of: Holder }) {
  return (
    <Button
      kind="quiet"
      icon="holder"
      label={`Signed in as ${holder.name}`}
      onClick={() => openDialog(<HolderDialog of={holder} />)}
    >
      <span class="holder wide-only">{holder.name}</span>
    </Button>
  );
}

function HolderDialog({ of: { name, scopes } }: { of: Holder }) {
  return (
    <Dialog title={`Signed in as ${name}`}>
      {scopes.map((scope) => (
        <p key={scope}>
          <b>{scope}</b>: {SCOPE_MEANINGS[scope]}
        </p>
      ))}
      <div class="actions">
        {sections()
          .filter(({ isAboutAccess }) => isAboutAccess)
          .map(({ path, title, icon }) => (
            <a key={path} class="button" href={`#/${path}`} onClick={closeDialogs}>
              <Icon name={icon} />
              {title}
            </a>
          ))}
      </div>
    </Dialog>
  );
}
