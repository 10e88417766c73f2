import type { Source } from "../../gateway-api.ts";
import { Button, CopyField } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Time } from "../ui/values.tsx";
import { AdoptTokenDialog } from "./source-actions.tsx";

/** The secret that a sender handed over in a handshake, if one has. */
export function SetupToken({ of: { name, setupToken, readOnly } }: { of: Source }) {
  if (!setupToken) return null;
  return (
    <div>
      <h3>
        Set-up token, received <Time at={setupToken.at} />
      </h3>
      <CopyField text={setupToken.token} what="the token" />
      <small>
        Make it this source's secret, and paste it at the provider if that asks for it. Anyone can send one, so use it
        only if it arrived when you set the webhook up.
      </small>
      {!readOnly && (
        <div class="aside">
          <Button needs="admin" onClick={() => openDialog(<AdoptTokenDialog name={name} token={setupToken.token} />)}>
            Make it the secret…
          </Button>
        </div>
      )}
    </div>
  );
}
