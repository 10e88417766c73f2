// The source that `init` writes: its table, its secrets, and how `send` reaches it.
import { createVerifier, type PresetParameters, type ProviderInfo } from "hooksieve";
import { generateKeys } from "../keys.ts";
import { flagFor } from "../parameters.ts";
import { DEV_VARS } from "./client.ts";
import { type SourceTable, variableName } from "./project-files.ts";

export interface FirstSource {
  /** For wrangler.toml. It holds the names of secrets, and never their values. */
  table: SourceTable;
  /** Where the sender's keys are fetched or built in: the same with a key of our own, for `wrangler dev` alone. */
  localTable: SourceTable | undefined;
  /** For .dev.vars. */
  variables: Record<string, string>;
  /** The Worker secrets that a deployment needs. */
  liveSecrets: string[];
  sendFlags: string[];
}

type Settings = PresetParameters & { legacy?: boolean | undefined };

/** Throws if the provider lacks an option that it needs. */
export function firstSource(source: string, provider: ProviderInfo, given: Settings): FirstSource {
  const variableFor = (name: string) => variableName(source, name);
  const { secret, publicKey } = generateKeys(provider.key);
  const secretName = variableFor("secret");
  const signingName = publicKey ? variableFor("privateKey") : secretName;

  const settings: SourceTable = { provider: provider.name, ...given };
  const table = { ...settings };
  const variables = { [secretName]: publicKey ?? secret, [signingName]: secret };
  const liveSecrets = provider.secretOptional ? [] : [secretName];
  const sendFlags = ["--provider", provider.name, ...(given.legacy ? ["--legacy"] : [])];
  for (const parameter of provider.parameters) {
    const { name, needed, example } = parameter;
    // Like the secret itself, one that is not given has a stand-in until the deployment.
    if (parameter.secret && needed !== "never") settings[name] ??= example;
    if (settings[name] === undefined) continue;
    if (parameter.secret) {
      table[name] = variableFor(name);
      variables[variableFor(name)] = String(settings[name]);
      liveSecrets.push(variableFor(name));
    }
    sendFlags.push(flagFor(parameter), String(table[name]));
  }
  sendFlags.push("--dotenv", DEV_VARS, "--secret-env", signingName);

  createVerifier({
    ...settings,
    provider: provider.name,
    secret: provider.secretOptional ? [] : variables[secretName],
  });
  const withSecret = { ...table, secret: secretName };
  const tables = provider.secretOptional
    ? { table, localTable: withSecret }
    : { table: withSecret, localTable: undefined };
  return { ...tables, variables, liveSecrets, sendFlags };
}
