// Made-up secrets for a source that wrangler.toml has already, so that it works under `wrangler dev`.
import { generateKeys } from "../keys.ts";
import { flagFor } from "../parameters.ts";
import type { Table } from "../toml.ts";
import { variableName } from "./project-files.ts";
import { isSameKey, isSecretKey, presetOf } from "./source-keys.ts";

interface Place {
  /** Only a source with a variable of its own can be replaced locally. */
  isOwnVariable: boolean;
  devVarsFile: string;
  /** The variables so far, since sources can share a secret. */
  taken: Record<string, string>;
}

export function standIns(source: string, table: Table, { isOwnVariable, devVarsFile, taken }: Place) {
  const preset = presetOf(table);
  const isReplaced = isOwnVariable && preset?.secretOptional && table.secret === undefined;
  const localTable = isReplaced ? { ...table, secret: variableName(source, "secret") } : undefined;
  const secretNames = namesIn((localTable ?? table).secret);
  const liveSecrets = Object.entries(table).flatMap(([key, value]) => (isSecretKey(key) ? namesIn(value) : []));

  const variables: Record<string, string> = {};
  let signingName: string | undefined;
  for (const name of new Set([...secretNames, ...liveSecrets])) {
    const isKey = secretNames.includes(name);
    // Hex digits are also good text and good base64, which suits most custom schemes.
    const { secret, publicKey } = generateKeys((isKey && preset?.key) || "text");
    if (name in taken) continue;
    variables[name] = publicKey ?? secret;
    if (!isKey || signingName) continue;
    signingName = publicKey ? variableName(source, "privateKey") : name;
    variables[signingName] = secret;
  }

  const parameterFlags = (preset?.parameters ?? []).flatMap((parameter) => {
    const value = Object.entries(table).find(([key]) => isSameKey(key, parameter.name))?.[1] ?? [];
    return [value].flat().flatMap((each) => [flagFor(parameter), String(each)]);
  });
  const signing = signingName && ["--dotenv", devVarsFile, "--secret-env", signingName];
  const legacy = table.legacy ? ["--legacy"] : [];
  const sendFlags =
    preset && signing ? ["--provider", preset.name, ...legacy, ...parameterFlags, ...signing] : undefined;
  return { variables, localTable, liveSecrets, sendFlags };
}

function namesIn(value: unknown): string[] {
  return [value].flat().flatMap((name) => (typeof name === "string" && /^\w+$/.test(name.trim()) ? [name.trim()] : []));
}
