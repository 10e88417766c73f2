// Writes js/gateway-api.ts, the types of the gateway's API, from docs/openapi.json.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import spec from "../docs/openapi.json" with { type: "json" };
import { root } from "./shell.js";
import { ensurePackages } from "./toolchain.js";

export const MODULE = join(root, "js", "gateway-api.ts");

/** A package of its own, since the generator needs an older TypeScript than the project's. */
const GENERATOR = join(root, "scripts", "openapi-typescript");

/** Under their schemas' names, these would hide JavaScript's own types from an importer. */
const RENAMED: Record<string, string> = { Error: "ErrorAnswer", Event: "StoredEvent" };

/** The module's text: a type for each schema, and the values that a user's input is checked against. */
export async function generate(): Promise<string> {
  const { schemas } = spec.components;
  const names = Object.keys(schemas).map(
    (name) => `export type ${RENAMED[name] ?? name} = components["schemas"]["${name}"];`,
  );
  const text = `// Generated from docs/openapi.json by \`node scripts/run.js gateway-api\`. Do not edit it.

    export const STATUS_FILTERS = ${JSON.stringify(schemas.StatusFilter.enum)} as const;
    export const EMAIL_KINDS = ${JSON.stringify(schemas.EmailKind.enum)} as const;
    export const SCOPES = ${JSON.stringify(schemas.Scope.enum)} as const;
    export const RETRY_PRESETS = ${JSON.stringify(schemas.RetryPreset.enum)} as const;
    export const MAX_CONCURRENCY = ${schemas.Endpoint.properties.concurrency.maximum};
    export const MAX_ADDRESSES_A_REQUEST = ${spec.paths["/api/suppressions"].post.requestBody.content["application/json"].schema.properties.addresses.maxItems};

    ${names.join("\n")}

    ${schemaTypes()}`;
  return format(text, { ...(await resolveConfig(MODULE)), filepath: MODULE });
}

function schemaTypes(): string {
  ensurePackages(GENERATOR);
  const program = join(GENERATOR, "node_modules", "openapi-typescript", "bin", "cli.js");
  // Nothing uses the routes' types, which would be most of the file.
  const input = JSON.stringify({ ...spec, paths: {} });
  return execFileSync(process.execPath, [program], { cwd: GENERATOR, input, encoding: "utf8" });
}

if (import.meta.main) writeFileSync(MODULE, await generate());
