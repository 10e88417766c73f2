// What the dashboard says of each sender. It is read from the presets' files, so that it needs no wasm to be built.
import type { Parameter, Preset } from "../js/dashboard/sources/preset.ts";
import { type PresetFile, readPresets } from "./presets.ts";

interface Declaration {
  parameters?: (Pick<Parameter, "name" | "about"> & Partial<Parameter>)[];
  keys?: { url?: string };
  handshakes?: { setupToken?: boolean } | { setupToken?: boolean }[];
}

// No file says who makes the secret, but its description mostly shows it. In doubt, a generated one is offered.
const CHOSEN = /any text|your own|long random|plain secret token/i;
const ISSUED = /…`|as shown|(public|verification) key|base64|in hex|\bAPI\b|\b(client|app|app's) secret/i;

/** The best known first. */
export function dashboardPresets(): Preset[] {
  const rank = ([, file]: [string, PresetFile]) => file.rank ?? Number.MAX_SAFE_INTEGER;
  return [...readPresets()].sort((one, other) => rank(one) - rank(other)).map(([name, file]) => describe(name, file));
}

function describe(name: string, { title, secret, notes, provider }: PresetFile): Preset {
  const { parameters = [], keys, handshakes = [] } = (provider ?? {}) as Declaration;
  const handsOverSecret = [handshakes].flat().some(({ setupToken }) => setupToken);
  const keysUrl = { name: "keysUrl", about: "the address of the sender's public keys" };
  const all: typeof parameters = [...parameters];
  if (keys) all.push({ ...keysUrl, needed: keys.url ? "never" : "to-fetch" });
  const isSecretOptional = keys !== undefined || secret.startsWith("None");
  const isChosen = !isSecretOptional && (handsOverSecret || CHOSEN.test(secret) || !ISSUED.test(secret));
  return {
    name,
    title,
    secret,
    // Those notes tell of the library's `reply`. The form has its own words for it.
    notes: handsOverSecret ? undefined : notes,
    parameters: all.map(({ name, about, needed = "always", list, secret }) => ({ name, about, needed, list, secret })),
    isSecretOptional: isSecretOptional || undefined,
    handsOverSecret: handsOverSecret || undefined,
    generated: secret.includes("user:password") ? "password" : isChosen ? "text" : undefined,
  };
}
