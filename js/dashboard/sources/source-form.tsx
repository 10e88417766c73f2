import { useRef, useState } from "preact/hooks";
import type { Source, SourceList } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { type ApiError, get } from "../lib/api.ts";
import { change } from "../lib/change.ts";
import { confirmation } from "../ui/confirmation.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field, isName, NAME_HINT, readName, VERBATIM } from "../ui/fields.tsx";
import { Address } from "./address.tsx";
import { FirstEventDialog } from "./first-event.tsx";
import { type Preset, presetOf } from "./preset.ts";
import { ProviderPicker } from "./provider-picker.tsx";
import { AdvancedFields, ProviderFields } from "./source-fields.tsx";
import { changedKeys, readSecrets, readSettings, withChanges } from "./source-input.ts";

export function AddSourceDialog({ to: sources }: { to: SourceList }) {
  const taken = sources.data.map(({ name }) => name);
  const { preset, chosen, choose } = useProvider(undefined);
  const [typedName, setTypedName] = useState<string>();
  const [publicUrl, setPublicUrl] = useState("");
  const name = typedName ?? freeName(preset?.name ?? "", taken);
  const isTaken = taken.includes(name.trim());
  const url = futureUrl(name.trim(), publicUrl || sources.origin);

  async function run(form: FormData) {
    const route = path`/sources/${readName(form)}`;
    const input = { ...readSettings(form, preset!, {}), ...readSecrets(form, preset!) };
    const added = await change<Source>("PUT", route, input, { headers: { "if-none-match": "*" } });
    return <FirstEventDialog of={added} hasOtherUrl={added.url !== url} />;
  }
  return (
    <Dialog title="Add a source" submit={{ label: "Add source", disabled: !chosen, run }}>
      <ProviderPicker value={chosen} onChange={choose} />
      {preset && (
        <>
          <Field label="Name" hint={NAME_HINT} error={isTaken && `There is a source named ${name} already.`}>
            <input
              name="name"
              required
              maxLength={64}
              value={name}
              onInput={(event) => setTypedName(event.currentTarget.value)}
              {...VERBATIM}
            />
          </Field>
          {isName(name.trim()) && !isTaken && (
            <Address
              of={{
                name: name.trim(),
                url,
                needsPassword: preset.generated === "password",
              }}
            >
              Many senders show their secret only once they have this URL. It answers 404 until you add the source.
            </Address>
          )}
          <ProviderFields preset={preset} settings={{}} held={[]} />
          <AdvancedFields preset={preset} settings={{}} onPublicUrl={setPublicUrl} />
        </>
      )}
    </Dialog>
  );
}

export function EditSourceDialog({ of: source }: { of: Source }) {
  const [settings, route] = [source.settings ?? {}, path`/sources/${source.name}`];
  const first = presetOf(settings.provider);
  const { preset = first, chosen, choose } = useProvider(first);
  const seen = useRef(source);
  // Another provider keeps neither the secrets nor the parameters of this one.
  const isSame = preset.name === first.name;

  async function run(form: FormData) {
    const { settings: latest, updatedAt } = seen.current;
    const mine = withChanges(latest ?? {}, settings, readSettings(form, preset, settings));
    try {
      const input = { ...mine, ...readSecrets(form, preset), expect: { updatedAt } };
      return confirmation(`Saved ${source.name}`, await change<Source>("PUT", route, input));
    } catch (error) {
      if ((error as ApiError).code !== "conflict") throw error;
      const [before, now] = [seen.current, await get<Source>(route)];
      if (now.readOnly) throw error;
      seen.current = now;
      throw new Error(theirs(before, now), { cause: error });
    }
  }
  return (
    <Dialog title={`Edit ${source.name}`} submit={{ label: "Save", disabled: !chosen, run }}>
      <ProviderPicker value={chosen} onChange={choose} />
      <ProviderFields preset={preset} settings={settings} held={isSame ? source.secrets.map(({ name }) => name) : []} />
      <AdvancedFields preset={first} settings={settings} />
    </Dialog>
  );
}

/** `preset` is the last that was chosen, so that what was typed for it outlasts a search for another. */
function useProvider(first: Preset | undefined) {
  const [state, setState] = useState({ preset: first, chosen: first });
  const choose = (chosen: Preset | undefined) => setState(({ preset }) => ({ preset: chosen ?? preset, chosen }));
  return { ...state, choose };
}

function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}-${number}`;
  return name;
}

/** As the gateway will give it. A public address with a path is the whole URL. */
function futureUrl(name: string, publicUrl: string): string {
  const base = publicUrl.replace(/\/+$/, "");
  return base.split("/").length > 3 ? publicUrl : `${base}/in/${name}`;
}

/** What someone else has made of the source since the user last saw it. */
function theirs(before: Source, now: Source): string {
  const settings = now.settings ?? {};
  const changes = changedKeys(before.settings ?? {}, settings).map(
    (key) => `${key} is now ${JSON.stringify(settings[key]) ?? "unset"}`,
  );
  return (
    `Someone has changed ${now.name} meanwhile, so nothing was saved: ${changes.join(", ") || "its secret may be new"}. ` +
    "Save again to make your changes on top of theirs."
  );
}
