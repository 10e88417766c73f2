// The keys of a source's table, which the gateway takes in snake_case or camelCase.
import { providers } from "hooksieve";
import { findPreset, letters } from "../../samples/preset.ts";
import { isTable, type Table } from "../toml.ts";

const SECRET_PARAMETERS = providers.flatMap(({ parameters }) => parameters).filter(({ secret }) => secret);

export const isSameKey = (one: string, other: string) => letters(one) === letters(other);

export function isSecretKey(key: string): boolean {
  return isSameKey(key, "secret") || SECRET_PARAMETERS.some(({ name }) => isSameKey(key, name));
}

/** Undefined for a custom scheme. */
export function presetOf({ provider }: Table) {
  return typeof provider === "string" ? findPreset(provider) : undefined;
}

/** Its keys are fetched or built in, and a `secret` would take their place. */
export function needsNoSecret(table: Table): boolean {
  return isTable(table.provider) ? "keys" in table.provider : presetOf(table)?.secretOptional === true;
}
