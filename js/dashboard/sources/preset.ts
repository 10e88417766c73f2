// The senders that have a preset.

export interface Preset {
  name: string;
  title: string;
  /** Which secret to give, in Markdown, as are `notes` and a parameter's `about`. */
  secret: string;
  notes?: string;
  parameters: Parameter[];
  /** Its keys are fetched or built in. */
  isSecretOptional?: boolean;
  /** It sends its secret in a handshake, so a source starts with any other. */
  handsOverSecret?: boolean;
  /** What a secret of the user's own looks like, unless only the sender can make one. */
  generated?: "text" | "password";
}

export interface Parameter {
  name: string;
  about: string;
  needed: "always" | "to-fetch" | "never";
  list?: boolean;
  secret?: boolean;
}

/** scripts/build-dashboard.ts fills it in. */
declare const PRESETS: Preset[];

/** Stands for a scheme that the user describes, and so has no name. */
export const CUSTOM: Preset = {
  name: "",
  title: "Custom scheme",
  secret: "The secret or public key that the scheme takes",
  parameters: [],
  isSecretOptional: true,
  generated: "text",
};

/** For a source's `provider`. The gateway may know a preset that this page does not, as in the middle of a deploy. */
export function presetOf(provider: unknown): Preset {
  if (typeof provider !== "string") return CUSTOM;
  const unknown = { name: provider, title: provider, secret: "The sender's secret", parameters: [] };
  return PRESETS.find(({ name }) => name === provider) ?? unknown;
}

/** The closest first. A custom scheme is always among them, for the sender that is not found. */
export function searchPresets(text: string): Preset[] {
  const wanted = letters(text);
  const closeness = ({ name, title }: Preset) => {
    const names = [letters(name), letters(title)];
    if (names.includes(wanted)) return 3;
    return names.some((name) => name.startsWith(wanted)) ? 2 : Number(names.some((name) => name.includes(wanted)));
  };
  const found = [...PRESETS, CUSTOM].filter((preset) => preset === CUSTOM || closeness(preset) > 0);
  return wanted === "" ? found : found.sort((one, other) => closeness(other) - closeness(one));
}

/** The gateway takes `topicArn` and `topic_arn` alike. */
export function isSameName(one: string, other: string): boolean {
  return letters(one) === letters(other);
}

function letters(text: string): string {
  return text.toLowerCase().replace(/[\s._-]/g, "");
}
