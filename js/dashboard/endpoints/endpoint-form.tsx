import { useState } from "preact/hooks";
import { type Endpoint, type EndpointPatch, MAX_CONCURRENCY, type RetryPreset } from "../../gateway-api.ts";
import { isConcurrency, type List, path, splitList } from "../../gateway-helpers.ts";
import { change, get } from "../lib/api.ts";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Checkbox, Choice, Field, formText, VERBATIM } from "../ui/fields.tsx";
import { confirmChange, SecretDialog } from "./endpoint-actions.tsx";
import { DEFAULT_CONCURRENCY, FORMATS, RETRY_SCHEDULES } from "./labels.ts";

/** Adds an endpoint, or edits `existing`. */
export function EndpointForm({ existing }: { existing?: Endpoint }) {
  async function run(form: FormData) {
    const name = existing?.name ?? formText(form, "name");
    const route = path`/endpoints/${name}`;
    const input = readInput(form, existing);
    // The API would replace it.
    const others = existing ? [] : (await get<List<Endpoint>>("/endpoints")).data;
    if (others.some((other) => other.name === name)) throw new Error(`There is an endpoint named ${name} already.`);
    const saved = await change<Endpoint>(existing ? "PATCH" : "PUT", route, input);
    if (saved.secret) return openDialog(<SecretDialog of={saved} />);
    confirmChange(`Saved ${name}`, saved);
  }
  const patterns = (list: string[] = []) => (list.join() === "*" ? "" : list.join(", "));
  return (
    <Dialog
      title={existing ? `Edit ${existing.name}` : "Add an endpoint"}
      submit={{ label: existing ? "Save" : "Add endpoint", run }}
    >
      {!existing && (
        <Field label="Name" hint="Letters, digits, dots, dashes and underscores. It cannot be changed later.">
          <input name="name" required maxLength={64} placeholder="app" {...VERBATIM} />
        </Field>
      )}
      <Field label="URL">
        <input
          name="url"
          inputMode="url"
          required
          placeholder="https://example.com/webhooks"
          defaultValue={existing?.url}
          {...VERBATIM}
        />
      </Field>
      <div class="field-pairs">
        <Field label="Sources" hint="Names, with commas between.">
          <input name="sources" placeholder="All" defaultValue={patterns(existing?.sources)} {...VERBATIM} />
        </Field>
        <Field label="Event types" hint="Such as invoice.*, email.bounced">
          <input name="types" placeholder="All" defaultValue={patterns(existing?.types)} {...VERBATIM} />
        </Field>
      </div>
      <RetryFields retry={existing?.retry ?? "default"} />
      <Advanced existing={existing} />
    </Dialog>
  );
}

function RetryFields({ retry }: { retry: Endpoint["retry"] }) {
  const initial = Array.isArray(retry) ? "own" : retry;
  const [isOwn, setOwn] = useState(initial === "own");
  return (
    <>
      <div onChange={(event) => setOwn((event.target as HTMLSelectElement).value === "own")}>
        <Field label="Retries">
          <Choice name="retry" value={initial} options={{ ...RETRY_SCHEDULES, own: "My own schedule" }} />
        </Field>
      </div>
      {isOwn && (
        <Field label="Waits" hint="Seconds before each retry, with commas between.">
          <input name="waits" placeholder="5, 60, 3600" defaultValue={Array.isArray(retry) ? retry.join(", ") : ""} />
        </Field>
      )}
    </>
  );
}

function Advanced({ existing }: { existing: Endpoint | undefined }) {
  const kept = existing?.headerNames.join(", ");
  return (
    <details class="advanced">
      <summary>Advanced</summary>
      <div class="stack">
        <div class="field-pairs">
          <Field label="Rate limit" hint="Attempts a second.">
            <input name="rate" inputMode="decimal" placeholder="None" defaultValue={existing?.rateLimit?.toString()} />
          </Field>
          <Field label="Concurrency" hint={`Attempts at once, ${MAX_CONCURRENCY} at most.`}>
            <input
              name="concurrency"
              inputMode="numeric"
              placeholder={DEFAULT_CONCURRENCY}
              defaultValue={existing?.concurrency?.toString()}
            />
          </Field>
          <Field label="Time-out" hint="Seconds, 60 at most.">
            <input name="timeout" inputMode="decimal" placeholder="10" defaultValue={existing?.timeout.toString()} />
          </Field>
          <Field label="Signature">
            <Choice name="format" value={existing?.format ?? "standard-webhooks"} options={FORMATS} />
          </Field>
          <Field label="Service binding">
            <input name="service" placeholder="None" defaultValue={existing?.service ?? ""} {...VERBATIM} />
          </Field>
        </div>
        <Field
          label="Extra headers"
          hint={kept ? `Left empty, it keeps ${kept}.` : "One to a line. Their values are never shown again."}
        >
          <textarea name="headers" rows={2} placeholder="Name: value" {...VERBATIM} />
        </Field>
        {kept && <Checkbox name="clearHeaders">Remove the extra headers that it has</Checkbox>}
        <Checkbox name="ordered" checked={existing?.ordered}>
          Deliver each subject's events one at a time, in order
        </Checkbox>
      </div>
    </details>
  );
}

function readInput(form: FormData, existing: Endpoint | undefined): EndpointPatch {
  const text = (name: string) => formText(form, name);
  const patterns = (name: string) => splitList(text(name) || "*");
  const waits = splitList(text("waits")).map((wait) => parseNumber("Each wait", wait));
  return {
    url: text("url"),
    sources: patterns("sources"),
    types: patterns("types"),
    retry: text("retry") === "own" ? waits : (text("retry") as RetryPreset),
    timeout: parseNumber("The time-out", text("timeout") || "10"),
    rateLimit: text("rate") ? parseNumber("The rate limit", text("rate")) : null,
    concurrency: parseConcurrency(text("concurrency"), existing),
    format: text("format") as Endpoint["format"],
    service: text("service") || null,
    ordered: form.has("ordered"),
    headers: text("headers") || form.has("clearHeaders") ? parseHeaders(text("headers")) : undefined,
  };
}

function parseNumber(what: string, text: string): number {
  if (/^\d*\.?\d+$/.test(text)) return Number(text);
  throw new Error(`${what} must be a number such as 5 or 0.5, not "${text}".`);
}

function parseConcurrency(text: string, existing: Endpoint | undefined): number | null | undefined {
  // An older gateway refuses the field even as null, so it is sent only to set or unset it.
  if (text === "") return existing?.concurrency ? null : undefined;
  if (isConcurrency(text)) return Number(text);
  throw new Error(`The concurrency must be a whole number from 1 to ${MAX_CONCURRENCY}, not "${text}".`);
}

function parseHeaders(text: string): Record<string, string> {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  return Object.fromEntries(
    lines.map((line) => {
      const colon = line.indexOf(":");
      if (colon < 1) throw new Error("Write each extra header as Name: value.");
      return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    }),
  );
}
