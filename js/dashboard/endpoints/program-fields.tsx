// An endpoint's filter and transform, with what they make of stored events.
import { useState } from "preact/hooks";
import { JsonText } from "../ui/payload.tsx";
import { plural } from "../lib/format.ts";
import { ENDPOINT_LABELS as LABELS } from "../lib/words.ts";
import { Field, VERBATIM } from "../ui/fields.tsx";
import { Notice } from "../ui/states.tsx";
import { Prose, Status, Time } from "../ui/values.tsx";
import { type Draft, type Tried, usePreview } from "./preview.ts";

const PROGRAMS = ["filter", "transform"] as const;
type Program = (typeof PROGRAMS)[number];

const HINTS: Record<Program, string> = {
  filter:
    "Keeps an event from this endpoint if it gives false or null. Such as `.livemode and .data.object.amount_due > 10000`.",
  transform:
    'Its result is sent as the body. Such as `del(.data.object.customer_email)` or `{text: "Invoice \\(.data.object.id)"}`.',
};

interface ProgramFieldsProps {
  draft: Draft;
  onChange(changes: Partial<Draft>): void;
}

export function ProgramFields({ draft, onChange }: ProgramFieldsProps) {
  const [hadProgram] = useState(draft.filter !== "" || draft.transform !== "");
  const { data: tried, error, isStale } = usePreview(draft);
  const mistaken = PROGRAMS.find((name) => error?.message.startsWith(`“${LABELS[name]}”`));
  return (
    <details class="advanced" open={hadProgram}>
      <summary>Filter and transform</summary>
      <div class="stack">
        <small>
          <Prose text="Each is a jq program that is given the event's body, and can use `$source`, `$type` and `$headers`." />
        </small>
        {PROGRAMS.map((name) => (
          <Field
            key={name}
            label={LABELS[name]}
            hint={<Prose text={HINTS[name]} />}
            error={mistaken === name && error?.message}
          >
            <textarea
              class="program"
              name={name}
              rows={2}
              placeholder="None"
              aria-invalid={mistaken === name}
              value={draft[name]}
              onInput={(event) => onChange({ [name]: event.currentTarget.value })}
              {...VERBATIM}
            />
          </Field>
        ))}
        <section class="preview" aria-label="Preview" aria-busy={isStale}>
          {error && !mistaken && <Notice tone="warn">There is no preview. {error.message}</Notice>}
          {tried && <Results of={tried} />}
        </section>
      </div>
    </details>
  );
}

function Results({ of: tried }: { of: Tried[] }) {
  if (tried.length === 0) {
    return <small role="status">No mistake found. No recent event has these sources and types, to try it on.</small>;
  }
  const passing = tried.filter(({ passes }) => passes);
  const shown = passing.find(({ error, filterError }) => error ?? filterError) ?? passing.find(({ body }) => body);
  return (
    <>
      <small role="status">
        Of the latest {plural(tried.length, "event")} with these sources and types, {passing.length}{" "}
        {passing.length === 1 ? "passes" : "pass"}
      </small>
      <div class="card">
        {tried.map((result) => (
          <Result key={result.event.id} of={result} isOpen={result === shown} />
        ))}
      </div>
    </>
  );
}

function Result({ of: result, isOpen }: { of: Tried; isOpen: boolean }) {
  const { event, passes, filterError, error, body } = result;
  return (
    <details class="attempt" open={isOpen}>
      <summary>
        <Outcome of={result} />
        <b>{event.type || "(no type)"}</b>
        <small>
          {event.source} · <Time at={event.receivedAt} />
        </small>
      </summary>
      {filterError && <p>The filter fails, which lets the event through: {filterError}</p>}
      {!passes ? (
        <p class="muted">It would not be sent.</p>
      ) : error ? (
        <p>Each attempt would fail, with nothing sent: {error}</p>
      ) : body === undefined ? (
        <p class="muted">{result.bodyBase64 ? "Its body is not text." : "Its body would be sent as it is."}</p>
      ) : (
        <pre class="payload" tabIndex={0}>
          <JsonText text={body} />
        </pre>
      )}
    </details>
  );
}

function Outcome({ of: { passes, filterError, error } }: { of: Tried }) {
  if (!passes) return <Status is="filtered_out" />;
  if (error) return <Status is="would_fail" tone="bad" />;
  return filterError ? <Status is="filter_fails" tone="warn" /> : <Status is="passes" tone="good" />;
}
