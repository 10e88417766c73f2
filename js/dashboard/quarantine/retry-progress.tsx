import { count, plural } from "../lib/format.ts";
import { links } from "../lib/router.ts";
import { useStore } from "../lib/store.ts";
import { Button } from "../ui/button.tsx";
import { Progress } from "../ui/progress.tsx";
import { Notice } from "../ui/states.tsx";
import { goOn, isUnderWay, retries, stopRetry } from "./retry.ts";

/** Nothing, unless this tab has retried the source's quarantine. */
export function RetryProgress({ source }: { source: string }) {
  const retry = useStore(retries).get(source);
  if (!retry) return null;
  const { accepted, duplicates, refused, examined, status, error } = retry;
  const total = Math.max(retry.total, examined);
  return (
    <div class="run-progress">
      <Progress label="Retry progress" value={examined} max={total} status={status}>
        {count(examined)} of {count(total)} examined
      </Progress>
      <p>
        {count(accepted)} accepted, {plural(duplicates, "duplicate")}, {count(refused)} still refused.{" "}
        {accepted > 0 && <a href={links.events({ source })}>See the events</a>}
      </p>
      {status === "done" && refused > 0 && (
        <small>Those still refused stay here. They are forgeries, or were signed with a secret that is not set.</small>
      )}
      {error && <Notice tone="bad">{error}</Notice>}
      {status !== "done" && (
        <Button
          needs="operate"
          busy={status === "stopping"}
          onClick={() => (isUnderWay(retry) ? stopRetry(retry) : void goOn(retry))}
        >
          {isUnderWay(retry) ? "Stop" : "Go on"}
        </Button>
      )}
    </div>
  );
}
