// The source form's fields, once its provider is known.
import { sentence } from "../lib/format.ts";
import { Checkbox, CheckboxGroup, Choice, Field, VERBATIM } from "../ui/fields.tsx";
import { Prose } from "../ui/values.tsx";
import { CUSTOM, isSameName, type Parameter, type Preset } from "./preset.ts";
import { SecretField } from "./secret-field.tsx";
import { fieldName, otherSettings, type Settings, textOf } from "./source-input.ts";

const MODES = { "": "Store, and deliver with retries", proxy: "Pass through, for your server's own answer" };
const SCHEME_EXAMPLE = `{
  "name": "acme",
  "header": "x-acme-signature",
  "id": "/event/id"
}`;
const KEPT = "Left empty, it stays as it is";

interface FieldsProps {
  preset: Preset;
  settings: Settings;
  /** The keys of the secrets that the source has. */
  held: string[];
}

export function ProviderFields({ preset, settings, held }: FieldsProps) {
  const holds = (key: string) => held.some((name) => isSameName(name, key));
  const optional = preset.parameters.filter(({ secret, needed }) => secret && needed !== "always");
  const removable = [...(preset.isSecretOptional ? ["secret"] : []), ...optional.map(({ name }) => name)].filter(holds);
  return (
    <>
      {preset === CUSTOM && (
        <Field label="Scheme" hint="As JSON, with the keys that docs/custom-schemes.md describes.">
          <textarea
            class="program"
            name="scheme"
            rows={6}
            required
            placeholder={SCHEME_EXAMPLE}
            defaultValue={typeof settings.provider === "object" ? asJson(settings.provider as Settings) : ""}
            {...VERBATIM}
          />
        </Field>
      )}
      <SecretField
        label="Secret"
        preset={preset}
        isRequired={!preset.isSecretOptional && !holds("secret")}
        placeholder={
          holds("secret")
            ? KEPT
            : preset.isSecretOptional && preset !== CUSTOM
              ? "None"
              : "Paste it here. Several go one to a line."
        }
      />
      {preset.parameters.map((parameter) => (
        <ParameterField
          key={`${preset.name} ${parameter.name}`}
          of={parameter}
          text={textOf(settings, parameter.name)}
          isHeld={holds(parameter.name)}
        />
      ))}
      {removable.length > 0 && (
        <CheckboxGroup label="Values that it can do without">
          {removable.map((name) => (
            <Checkbox key={name} name="removeSecret" value={name}>
              Remove the {words(name)}
            </Checkbox>
          ))}
        </CheckboxGroup>
      )}
      {preset.notes && (
        <details class="advanced">
          <summary>Notes on {preset.title}</summary>
          <p class="muted">
            <Prose text={preset.notes} />
          </p>
        </details>
      )}
    </>
  );
}

function ParameterField({ of: parameter, text, isHeld }: { of: Parameter; text: string; isHeld: boolean }) {
  const { name, about, needed, list } = parameter;
  const need = { always: "", "to-fetch": " Needed unless you give the key as “Secret”.", never: " Optional." }[needed];
  const hint = `${about.charAt(0).toUpperCase()}${about.slice(1)}.${list ? " Several go with commas between." : ""}${need}`;
  return (
    <Field label={sentence(words(name))} hint={<Prose text={hint} />}>
      <input
        name={fieldName(name)}
        required={needed === "always" && !isHeld}
        placeholder={isHeld ? KEPT : undefined}
        defaultValue={text}
        {...VERBATIM}
      />
    </Field>
  );
}

interface AdvancedProps extends Omit<FieldsProps, "held"> {
  onPublicUrl?(text: string): void;
}

export function AdvancedFields({ preset, settings, onPublicUrl }: AdvancedProps) {
  return (
    <details class="advanced">
      <summary>Advanced</summary>
      <div class="stack">
        <Field label="Mode">
          <Choice name={fieldName("mode")} value={textOf(settings, "mode")} options={MODES} />
        </Field>
        <div class="field-pairs">
          <Field label="Public address" hint="Where senders reach it, if not here.">
            <input
              name={fieldName("publicUrl")}
              inputMode="url"
              placeholder={location.origin}
              defaultValue={textOf(settings, "publicUrl")}
              onInput={(event) => onPublicUrl?.(event.currentTarget.value.trim())}
              {...VERBATIM}
            />
          </Field>
          <Field label="Shards" hint="More take a higher rate, up to 32.">
            <input
              name={fieldName("shards")}
              inputMode="numeric"
              placeholder="1"
              defaultValue={textOf(settings, "shards")}
            />
          </Field>
        </div>
        <Checkbox
          name={fieldName("diagnose")}
          checked={textOf(settings, "diagnose") !== ""}
          hint="Looks for the cause, such as an altered body or a wrong preset. It costs CPU."
        >
          Diagnose refused requests
        </Checkbox>
        <Field label="Other settings" hint="Any other keys of a source, as JSON.">
          <textarea
            class="program"
            name="others"
            rows={3}
            placeholder={'{ "tolerance": 600, "dedup": "/id" }'}
            defaultValue={asJson(otherSettings(settings, preset))}
            {...VERBATIM}
          />
        </Field>
      </div>
    </details>
  );
}

function asJson(settings: Settings): string {
  return Object.keys(settings).length > 0 ? JSON.stringify(settings, null, 2) : "";
}

/** `topicArn` becomes "topic ARN". */
function words(name: string): string {
  const spaced = name.replace(/[A-Z]/g, " $&").toLowerCase();
  return spaced.replace(/\b(api|arn|url)\b/g, (word) => word.toUpperCase());
}
