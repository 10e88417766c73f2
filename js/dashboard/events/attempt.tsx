import type { Attempt } from "../../gateway-api.ts";
import { duration } from "../lib/format.ts";
import { links } from "../lib/router.ts";
import { Time } from "../ui/values.tsx";

/** How the errors start of the attempts in which no server was asked. */
const UNSENT = /^(The transform failed|It cannot be signed|This sender signs inside|A queue takes|The queue did not)/;

/** All that is known of an attempt at a customer's endpoint too. */
export type ShownAttempt = Partial<Attempt> & Pick<Attempt, "number" | "status" | "durationMs" | "at">;

interface AttemptProps {
  attempt: ShownAttempt;
  isOpen: boolean;
  isErased?: boolean;
  /** Its endpoint is a queue now. */
  isQueue?: boolean;
}

export function AttemptRow({ attempt, isOpen, isErased, isQueue }: AttemptProps) {
  const { number, status, error, replay, durationMs, at, webhookId, replayId } = attempt;
  const isAccepted = status !== null && status >= 200 && status < 300;
  return (
    <details class="attempt" open={isOpen}>
      <summary>
        <span class={`badge code ${isAccepted ? "good" : "bad"}`}>
          {status ?? (UNSENT.test(error ?? "") ? "Not sent" : "No answer")}
        </span>
        <b>
          Attempt {number}
          {replay && <span class="muted"> · {webhookId && "forced "}replay</span>}
        </b>
        <small>{duration(durationMs)}</small>
        <small>
          <Time at={at} full />
        </small>
      </summary>
      {webhookId && (
        <p class="muted">
          Sent with the webhook-id <code>{webhookId}</code>
        </p>
      )}
      {replayId && (
        <p class="muted">
          Part of the bulk replay <a href={links.audit({ target: replayId })}>{replayId}</a>
        </p>
      )}
      {isErased ? (
        <p class="muted">The response was erased.</p>
      ) : isQueue && status === 202 ? (
        <p class="muted">The queue took it.</p>
      ) : (
        <Answer of={attempt} />
      )}
    </details>
  );
}

function Answer({ of: { status, error, response, truncated, pageText, location } }: { of: ShownAttempt }) {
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
