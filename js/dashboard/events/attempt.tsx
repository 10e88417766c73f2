import type { Attempt } from "../../gateway-api.ts";
import { duration } from "../lib/format.ts";
import { Time } from "../ui/values.tsx";

export function AttemptRow({ attempt, isOpen }: { attempt: Attempt; isOpen: boolean }) {
  const { number, status, replay, durationMs, at } = attempt;
  const isAccepted = status !== null && status >= 200 && status < 300;
  return (
    <details class="attempt" open={isOpen}>
      <summary>
        <span class={`badge code ${isAccepted ? "good" : "bad"}`}>{status ?? "No answer"}</span>
        <b>
          Attempt {number}
          {replay && <span class="muted"> · replay</span>}
        </b>
        <small>{duration(durationMs)}</small>
        <small>
          <Time at={at} full />
        </small>
      </summary>
      <Answer of={attempt} />
    </details>
  );
}

function Answer({ of: { status, error, response, truncated, pageText, location } }: { of: Attempt }) {
  if (error) return <pre>{error}</pre>;
  const isRedirect = status !== null && status >= 300 && status < 400;
  return (
    <>
      {isRedirect && (
        <p>
          Redirects are not followed.{" "}
          {location && (
            <>
              Its Location is <code>{location}</code>.{" "}
            </>
          )}
          Set the endpoint's URL to where your handler is.
        </p>
      )}
      {pageText && <p>The page says: {pageText}</p>}
      {response && <pre>{response}</pre>}
      {truncated ? (
        <p class="muted">
          {response ? "The response was cut here: only its start is kept." : "The response was not kept."}
        </p>
      ) : (
        !response && <p class="muted">The response had no body.</p>
      )}
    </>
  );
}
