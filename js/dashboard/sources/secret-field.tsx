import { useState } from "preact/hooks";
import { Button, CopyButton } from "../ui/button.tsx";
import { Field, VERBATIM } from "../ui/fields.tsx";
import { Prose } from "../ui/values.tsx";
import type { Preset } from "./preset.ts";

interface SecretFieldProps {
  label: string;
  preset: Preset;
  isRequired: boolean;
  placeholder?: string;
}

/** It has several lines, for a key in PEM. */
export function SecretField({ label, preset, isRequired, placeholder }: SecretFieldProps) {
  const [text, setText] = useState("");
  const [generated, setGenerated] = useState<string>();
  function generate() {
    const bytes = crypto.getRandomValues(new Uint8Array(24));
    const random = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    const secret = preset.generated === "password" ? `hooksieve:${random}` : random;
    setText(secret);
    setGenerated(secret);
  }
  return (
    <div class="field">
      <Field label={label} hint={<Prose text={describeSecret(preset)} />}>
        <textarea
          class="program"
          name="secret"
          rows={2}
          required={isRequired}
          placeholder={placeholder}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          {...VERBATIM}
        />
      </Field>
      {preset.generated && (
        <div class="aside">
          <Button onClick={generate}>Generate</Button>
          {text === generated && !preset.handsOverSecret && <CopyButton text={text} what="what was generated" />}
          <small role="status">{adviceOnGenerating(preset, text === generated)}</small>
        </div>
      )}
    </div>
  );
}

function describeSecret({ secret }: Preset): string {
  return `${/^`[^`]*…`/.test(secret) ? "It looks like " : ""}${secret}${secret.endsWith("…`") ? "" : "."}`;
}

function adviceOnGenerating({ name, title, handsOverSecret }: Preset, isGenerated: boolean): string {
  if (handsOverSecret) {
    return `${title} sends its secret once it has the URL. Start with a generated one, and the real one appears here.`;
  }
  const sender = name ? title : "the sender";
  return isGenerated
    ? `Copy it now, to give it to ${sender}: it is not shown again.`
    : `If ${sender} lets you choose the secret, or tests the URL before it shows its own.`;
}
