// What each source's quarantine holds.
import type { QuarantinePage } from "../../gateway-api.ts";
import { get } from "../lib/api.ts";
import { bytes, plural } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { useStore } from "../lib/store.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/states.tsx";
import { DiscardDialog, RetryDialog } from "./dialogs.tsx";
import { isUnderWay, retries } from "./retry.ts";
import { RetryProgress } from "./retry-progress.tsx";

export type Kept = QuarantinePage["sources"][number];

/** Of one source or, without one, of all. */
export function useKept(source?: string) {
  const load = async () => (await get<QuarantinePage>("/quarantine", { source, limit: 1 })).sources;
  return useResource(`kept ${source}`, load, 30);
}

export function QuarantineSummary({ source, kept }: { source: string; kept: Kept | undefined }) {
  const isRetrying = isUnderWay(useStore(retries).get(source));
  return (
    <div class="stack">
      {kept?.requests ? (
        <div class="tally">
          <p>
            <b>{plural(kept.requests, "refused request is", "refused requests are")} kept</b>, {bytes(kept.bytes)} in
            all.
          </p>
          <div class="actions">
            <Button needs="admin" disabled={isRetrying} onClick={() => openDialog(<DiscardDialog source={source} />)}>
              Discard…
            </Button>
            <Button
              needs="operate"
              icon="replay"
              disabled={isRetrying}
              onClick={() => openDialog(<RetryDialog source={source} />)}
            >
              Retry…
            </Button>
          </div>
        </div>
      ) : (
        <p class="muted">No refused request is kept.</p>
      )}
      {kept?.full && (
        <Notice tone="warn">
          <b>The quarantine is full.</b> It is at one of its limits, so requests that are refused now may be lost.
        </Notice>
      )}
      <RetryProgress source={source} />
    </div>
  );
}
