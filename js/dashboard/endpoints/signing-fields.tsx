// How an endpoint's deliveries are signed.
import { useState } from "preact/hooks";
import { useTrial } from "../lib/resource.ts";
import { ENDPOINT_LABELS as LABELS } from "../lib/words.ts";
import { Checkbox, Choice, Field, VERBATIM } from "../ui/fields.tsx";
import { Notice, Warnings } from "../ui/states.tsx";
import { FORMATS } from "./labels.ts";
import { checkEndpoint, type Draft } from "./preview.ts";

interface SigningFieldsProps {
  draft: Draft;
  onChange(changes: Partial<Draft>): void;
}

export function SigningFields({ draft: { name, format, sources }, onChange }: SigningFieldsProps) {
  const [secret, setSecret] = useState("");
  const isAsSender = format === "source";
  const [wasAsSender] = useState(isAsSender);
  const [fresh] = useState(newSecret);
  const settings = { format, sources, secret: secret.trim() || undefined };
  const check = useTrial(isAsSender && sources.length > 0 ? JSON.stringify(settings) : null, () =>
    checkEndpoint(name, settings),
  );
  return (
    <>
      <Field
        label={LABELS.format}
        hint={
          isAsSender &&
          "Each delivery is signed as its sender would sign it, so the code that verifies that sender's webhooks stays as it is."
        }
      >
        <Choice name="format" value={format} options={FORMATS} onChange={(format) => onChange({ format })} />
      </Field>
      {isAsSender && (
        <Field
          label="Secret that the app has"
          hint={`Usually the one that the sender gave you. Left empty, ${name ? "it stays as it is" : "a new one is made for you to give the app"}.`}
        >
          <input
            class="program"
            name="secret"
            value={secret}
            onInput={(event) => setSecret(event.currentTarget.value)}
            {...VERBATIM}
          />
        </Field>
      )}
      {wasAsSender && !isAsSender && (
        <Checkbox
          name="secret"
          value={fresh}
          checked
          hint="A sender's secret may not fit this signature. The new one is shown once you save."
        >
          Give it a new secret
        </Checkbox>
      )}
      {check.error && <Notice tone="bad">{check.error.message}</Notice>}
      <Warnings of={check.data?.warnings} />
    </>
  );
}

/** The gateway makes one only for a new endpoint or a rotation, and here it must change along with the format. */
function newSecret(): string {
  return `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
}
