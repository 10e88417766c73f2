import { useRef, useState } from "preact/hooks";
import { type Endpoint, type EndpointPatch, MAX_CONCURRENCY } from "../../gateway-api.ts";
import { type List, path, splitList } from "../../gateway-helpers.ts";
import { type ApiError, get } from "../lib/api.ts";
import { change, isLastInDoubt } from "../lib/change.ts";
import { ENDPOINT_LABELS as LABELS } from "../lib/words.ts";
import { confirmation } from "../ui/confirmation.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox, CheckboxGroup, Choice, Field, NAME_HINT, readName, VERBATIM } from "../ui/fields.tsx";
import { SecretDialog } from "./endpoint-actions.tsx";
import { expectations, readChanges, textsOf } from "./endpoint-input.ts";
import { DEFAULT_CONCURRENCY, RETRY_SCHEDULES } from "./labels.ts";
import type { Draft } from "./preview.ts";
import { ProgramFields } from "./program-fields.tsx";
import { SourcesField, TypesField } from "./routing-fields.tsx";
import { SigningFields } from "./signing-fields.tsx";

type Texts = ReturnType<typeof textsOf>;

export function AddEndpointDialog() {
  const texts = textsOf(undefined);
  async function run(form: FormData) {
    const name = readName(form);
    // After a lost answer, the one that is there may be the user's own, and asking again gives its secret.
    const others = isLastInDoubt() ? [] : (await get<List<Endpoint>>("/endpoints")).data;
    if (others.some((other) => other.name === name)) throw new Error(`There is an endpoint named ${name} already.`);
    const route = path`/endpoints/${name}`;
    const headers = { "if-none-match": "*" };
    const changes = readChanges(form, texts);
    const added = await change<Endpoint>("PUT", route, changes, { headers });
    return changes.secret ? confirmation(`Added ${name}`, added) : <SecretDialog of={added} />;
  }
  return (
    <Dialog title="Add an endpoint" submit={{ label: "Add endpoint", run }}>
      <Field label="Name" hint={NAME_HINT}>
        <input name="name" required maxLength={64} placeholder="app" {...VERBATIM} />
      </Field>
      <Settings name="" texts={texts} headerNames={[]} />
    </Dialog>
  );
}

export function EditEndpointDialog({ of: endpoint }: { of: Endpoint }) {
  const [texts, route] = [textsOf(endpoint), path`/endpoints/${endpoint.name}`];
  const seen = useRef(endpoint);
  async function run(form: FormData) {
    const changes = readChanges(form, texts);
    try {
      const saved = await change<Endpoint>("PATCH", route, { ...changes, expect: expectations(changes, seen.current) });
      if (changes.secret && saved.format !== "source")
        return <SecretDialog of={{ ...saved, secret: changes.secret }} />;
      return confirmation(`Saved ${endpoint.name}`, saved);
    } catch (error) {
      if ((error as ApiError).code !== "conflict") throw error;
      const [before, now] = [seen.current, await get<Endpoint>(route)];
      seen.current = now;
      throw new Error(
        `${(error as Error).message} ${theirs(changes, before, now)} Save again to put yours in its place.`,
      );
    }
  }
  return (
    <Dialog title={`Edit ${endpoint.name}`} submit={{ label: "Save", run }}>
      <Settings name={endpoint.name} texts={texts} headerNames={endpoint.headerNames} />
    </Dialog>
  );
}

/** What someone else has made of the settings that the user is changing. */
function theirs(changes: EndpointPatch, before: Endpoint, now: Endpoint): string {
  const names = (Object.keys(changes) as (keyof typeof LABELS & keyof Endpoint)[]).filter((name) => name in now);
  const clashing = names.filter((name) => JSON.stringify(before[name]) !== JSON.stringify(now[name]));
  return clashing.map((name) => `“${LABELS[name]}” is now ${[now[name] ?? "unset"].flat().join(", ")}.`).join(" ");
}

/** `name` is empty for an endpoint that is being added. */
function Settings({ name, texts, headerNames }: { name: string; texts: Texts; headerNames: string[] }) {
  const [hasQueue, setHasQueue] = useState(texts.queue !== "");
  const [draft, setDraft] = useState<Draft>({
    name,
    sources: texts.sources.split("\n"),
    types: splitList(texts.types),
    format: texts.format as Endpoint["format"],
    filter: texts.filter,
    transform: texts.transform,
  });
  const revise = (changes: Partial<Draft>) => setDraft((draft) => ({ ...draft, ...changes }));
  return (
    <>
      <Field
        label={LABELS.url}
        hint={hasQueue ? "Not needed: its events go to the queue." : "Not needed if you name a queue, further down."}
      >
        <input
          name="url"
          inputMode="url"
          required={!hasQueue}
          placeholder="https://example.com/webhooks"
          defaultValue={texts.url}
          {...VERBATIM}
        />
      </Field>
      <SourcesField chosen={draft.sources} onChange={(sources) => revise({ sources })} />
      <TypesField initial={texts.types} onChange={(types) => revise({ types })} />
      <SigningFields draft={draft} onChange={revise} />
      <RetryFields texts={texts} />
      <ProgramFields draft={draft} onChange={revise} />
      <details class="advanced" open={texts.queue !== ""}>
        <summary>Advanced</summary>
        <div class="stack">
          <Field
            label={LABELS.queue}
            hint="The binding of a Cloudflare Queue, which gets a message in place of each request."
          >
            <input
              name="queue"
              placeholder="None"
              defaultValue={texts.queue}
              onInput={(event) => setHasQueue(event.currentTarget.value.trim() !== "")}
              {...VERBATIM}
            />
          </Field>
          <Limits texts={texts} />
          <HeaderFields names={headerNames} />
          <Checkbox name="ordered" checked={texts.ordered !== ""}>
            Deliver each subject's events one at a time, in order
          </Checkbox>
        </div>
      </details>
    </>
  );
}

function RetryFields({ texts: { retry, waits } }: { texts: Texts }) {
  const [isOwn, setOwn] = useState(retry === "own");
  return (
    <>
      <Field label={LABELS.retry}>
        <Choice
          name="retry"
          value={retry}
          options={{ ...RETRY_SCHEDULES, own: "My own schedule" }}
          onChange={(choice) => setOwn(choice === "own")}
        />
      </Field>
      {isOwn && (
        <Field label="Waits" hint="Seconds before each retry, with commas between.">
          <input name="waits" placeholder="5, 60, 3600" defaultValue={waits} />
        </Field>
      )}
    </>
  );
}

function Limits({ texts }: { texts: Texts }) {
  return (
    <div class="field-pairs">
      <Field label={LABELS.rateLimit} hint="Attempts a second.">
        <input name="rateLimit" inputMode="decimal" placeholder="None" defaultValue={texts.rateLimit} />
      </Field>
      <Field label={LABELS.concurrency} hint={`Attempts at once, ${MAX_CONCURRENCY} at most.`}>
        <input
          name="concurrency"
          inputMode="numeric"
          placeholder={DEFAULT_CONCURRENCY}
          defaultValue={texts.concurrency}
        />
      </Field>
      <Field label={LABELS.timeout} hint="Seconds, 60 at most.">
        <input name="timeout" inputMode="decimal" placeholder="10" defaultValue={texts.timeout} />
      </Field>
      <Field label={LABELS.service}>
        <input name="service" placeholder="None" defaultValue={texts.service} {...VERBATIM} />
      </Field>
    </div>
  );
}

function HeaderFields({ names }: { names: string[] }) {
  const others = names.length > 0 ? "Those that you do not name stay as they are." : "";
  return (
    <>
      <Field label={LABELS.headers} hint={`One to a line. Their values are never shown again. ${others}`}>
        <textarea name="headers" rows={2} placeholder="Name: value" {...VERBATIM} />
      </Field>
      {names.length > 0 && (
        <CheckboxGroup label="Headers that it has">
          {names.map((name) => (
            <Checkbox key={name} name="removeHeader" value={name}>
              Remove {name}
            </Checkbox>
          ))}
        </CheckboxGroup>
      )}
    </>
  );
}
