import type { ComponentChildren } from "preact";
import type { Source } from "../../gateway-api.ts";
import { CopyField } from "../ui/button.tsx";

const LOOPBACK = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/;

interface AddressProps {
  of: Pick<Source, "name" | "url" | "needsPassword">;
  /** Advice for a source that is being set up. */
  children?: ComponentChildren;
}

export function Address({ of: { name, url, needsPassword }, children }: AddressProps) {
  return (
    <div class="address">
      <h3>URL to paste at the provider</h3>
      <CopyField text={needsPassword ? url.replace("://", "://user:password@") : url} what={`the URL of ${name}`} />
      {needsPassword && (
        <small>
          This sender does not sign. Replace <code>user:password</code> with the value of the secret, or leave it out
          and give both in the sender's own fields for Basic authentication.
        </small>
      )}
      {children && (
        <small>
          {children}
          {LOOPBACK.test(url) &&
            " Only this machine can reach it: for a sender elsewhere, put the address of a proxy or tunnel in front of /in/."}
        </small>
      )}
    </div>
  );
}
