import { useRef, useState } from "preact/hooks";
import { change } from "../../lib/change.ts";
import { navigateAndWait } from "../../lib/router.ts";
import type { CustomerEndpoint, EndpointHeaders, EndpointSettings } from "../../lib/sending-api.ts";
import { Dialog } from "../../ui/dialog.tsx";
import { Checkbox, CheckboxGroup, Choice, Field, VERBATIM } from "../../ui/fields.tsx";
import { toast } from "../../ui/toast.tsx";
import { links } from "../links.ts";
import { own } from "../session.ts";
import { changedHeaders, changedSettings, headersText, readHeaders, readSettings } from "./endpoint-input.ts";
import { FORMAT_HINTS, FORMATS, LABELS } from "./labels.ts";
import { TypesField } from "./types-field.tsx";

const BLANK: EndpointSettings = {
  url: "",
  description: "",
  eventTypes: null,
  channels: null,
  throttleRate: null,
  format: "standard-webhooks",
};

export function AddEndpointDialog() {
  async function run(form: FormData) {
    const settings = { ...readSettings(form), headers: readHeaders(form) };
    const { id } = await change<CustomerEndpoint>("POST", own`/endpoint`, settings);
    await navigateAndWait(links.endpoint(id));
    toast("Added the endpoint");
  }
  return (
    <Dialog title="Add an endpoint" submit={{ label: "Add endpoint", run }}>
      <Fields of={BLANK} headers={{ headers: {}, sensitive: [] }} />
    </Dialog>
  );
}

export function EditEndpointDialog({ of: endpoint, headers }: { of: CustomerEndpoint; headers: EndpointHeaders }) {
  // A field of one line cannot hold a description's line breaks, and losing them is no edit.
  const saved = useRef<EndpointSettings>({ ...endpoint, description: inOneLine(endpoint.description) });
  async function run(form: FormData) {
    const settings = readSettings(form);
    const [changes, headerChanges] = [changedSettings(settings, saved.current), changedHeaders(form, headers)];
    const hasChanges = Object.keys(changes).length > 0;
    if (hasChanges) await change("PATCH", own`/endpoint/${endpoint.id}`, changes);
    saved.current = settings;
    if (Object.keys(headerChanges).length > 0) {
      await change("PATCH", own`/endpoint/${endpoint.id}/headers`, { headers: headerChanges }).catch((error: Error) => {
        throw hasChanges ? new Error(`${error.message} Your other changes are saved.`) : error;
      });
    }
    toast("Saved the endpoint");
  }
  return (
    <Dialog title="Edit the endpoint" submit={{ label: "Save", run }}>
      <Fields of={saved.current} headers={headers} />
    </Dialog>
  );
}

function Fields({ of: settings, headers }: { of: EndpointSettings; headers: EndpointHeaders }) {
  const [format, setFormat] = useState(settings.format);
  return (
    <>
      <Field label={LABELS.url} hint="A public https address. Redirects are not followed.">
        <input
          name="url"
          inputMode="url"
          required
          placeholder="https://example.com/webhooks"
          defaultValue={settings.url}
          {...VERBATIM}
        />
      </Field>
      <Field label={LABELS.description}>
        <input name="description" placeholder="Optional" autocomplete="off" defaultValue={settings.description} />
      </Field>
      <TypesField initial={settings.eventTypes} />
      <details class="advanced">
        <summary>Advanced</summary>
        <div class="stack">
          <div class="field-pairs">
            <Field label={LABELS.channels} hint="It then gets only messages on one of these. Put commas between.">
              <input name="channels" placeholder="Any" defaultValue={settings.channels?.join(", ")} {...VERBATIM} />
            </Field>
            <Field label={LABELS.throttleRate} hint="Requests a second. The rest wait their turn.">
              <input
                name="throttleRate"
                inputMode="numeric"
                placeholder="Default"
                defaultValue={String(settings.throttleRate ?? "")}
              />
            </Field>
          </div>
          <Field label={LABELS.format} hint={FORMAT_HINTS[format]}>
            <Choice name="format" value={format} options={FORMATS} onChange={setFormat} />
          </Field>
          <HeaderFields of={headers} />
        </div>
      </details>
    </>
  );
}

function HeaderFields({ of: headers }: { of: EndpointHeaders }) {
  return (
    <>
      <Field label={LABELS.headers} hint="One to a line. A value that looks like a credential is not shown again.">
        <textarea name="headers" rows={3} placeholder="Name: value" defaultValue={headersText(headers)} {...VERBATIM} />
      </Field>
      {headers.sensitive.length > 0 && (
        <CheckboxGroup label="Hidden headers stay, unless you type them again or remove them">
          {headers.sensitive.map((name) => (
            <Checkbox key={name} name="removeHeader" value={name.toLowerCase()}>
              Remove {name}
            </Checkbox>
          ))}
        </CheckboxGroup>
      )}
    </>
  );
}

function inOneLine(text: string): string {
  return text.replace(/[\r\n]+/g, " ").trim();
}
