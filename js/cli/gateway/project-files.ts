// The text of the files that `init` writes.

/** `provider`, the name of its `secret`, and what else the provider needs. */
export type SourceTable = Record<string, string | readonly string[] | boolean | undefined>;

export const snakeCase = (name: string) => name.replace(/[A-Z]/g, "_$&").toLowerCase();

/** The variable for one of a source's secrets, such as BILLING_SECRET. */
export const variableName = (source: string, key: string) =>
  `${source.replace(/[-.]/g, "_")}_${snakeCase(key)}`.toUpperCase();

export interface Project {
  name: string;
  /** From the project's folder to the hooksieve package. */
  packagePath: string;
  source: string;
  table: SourceTable;
  /** .dev.vars has another table for it, which can replace only a variable of its own. */
  isReplacedLocally: boolean;
}

export function wranglerToml({ name, packagePath, source, table, isReplacedLocally }: Project): string {
  const lines = Object.entries(table)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${snakeCase(key)} = ${JSON.stringify(value)}`);
  const heading = isReplacedLocally
    ? `# This sender's keys are fetched or built in, so it has no \`secret\`. For \`wrangler dev\`, .dev.vars replaces it.
[vars.SOURCE_${source}]`
    : `[vars.SOURCES.${source}]`;
  return `# A hooksieve gateway. The guide is ${packagePath}/docs/deployment.md.
name = "${name}"
compatibility_date = "2026-04-01"
# Without this flag, deliveries do not reach another Worker of the same account.
compatibility_flags = ["global_fetch_strictly_public"]
# Keeps the workers.dev address when you add a domain. Set it to false once no sender uses that address.
workers_dev = true

# The Worker and the dashboard come from the npm package. To upgrade, update it and deploy.
main = "${packagePath}/dist/gateway/index.js"

[assets]
directory = "${packagePath}/dist/dashboard"
run_worker_first = ["/in/*", "/api/*", "/health"]

# Keep settings here. A deploy deletes any that were set in Cloudflare's dashboard, and the defaults then apply:
# events older than 35 days are deleted.
[vars]
# RETENTION_DAYS = 35
# STORAGE_LIMIT_MB = 900 # for each shard; up to 9500 on the paid plan
# Choose these two before the first deploy. Stored data never moves, and a change of jurisdiction hides it.
# LOCATION_HINT = "weur"
# JURISDICTION = "eu" # the local runtime does not support it
# For sending webhooks to your own customers: see ${packagePath}/docs/sending.md.
# PORTAL_NAME = "Example"
# PORTAL_LOGO_URL = "https://example.com/logo.svg"
# PORTAL_ORIGINS = ["https://app.example.com"] # the pages that may show the portal in a frame

# One table for each sender, which posts to /in/<name>. \`npx hooksieve providers\` lists the providers.
# \`secret\` names a Worker secret: set it in .dev.vars here, and with \`npx wrangler secret put\` once deployed.
${heading}
${lines.join("\n")}

# Keeps the gateway's own log lines. Cloudflare's line for each request is off, since it would spend the log quota.
[observability]
enabled = true
logs = { invocation_logs = false }

# Leave the rest as it is: stored events belong to these names.
[[durable_objects.bindings]]
name = "SHARDS"
class_name = "Shard"

[[durable_objects.bindings]]
name = "CONTROL"
class_name = "Control"

[[migrations]]
tag = "v1"
new_sqlite_classes = ["Shard", "Control"]

# Re-arms lost alarms and removes expired events.
[triggers]
crons = ["*/5 * * * *"]
`;
}

export function devVars(secrets: Record<string, string>): string {
  const lines = Object.entries(secrets).map(([name, value]) => `${name}=${quoted(value)}\n`);
  return `# Secrets for \`wrangler dev\` only. Keep this file out of git.
${lines.join("")}
# To try sending, this lets a customer's endpoint be on this machine. Never set it on a live gateway.
# ALLOW_PRIVATE_URLS=true
`;
}

/** The lines of .dev.vars that replace a source's table. */
export function localSource(source: string, table: object): string {
  return `
# The source as in wrangler.toml, but with a made-up key in place of the sender's, so that \`hooksieve send\` can sign.
# Delete this line to take the sender's real requests here.
SOURCE_${source}='${JSON.stringify(table).replaceAll("'", "\\u0027")}'
`;
}

/** A dotenv file has no escape for a quote, and reads `\n` between double quotes as a line break. */
function quoted(value: string): string {
  const quote = !/["\\]/.test(value) ? '"' : value.includes("'") ? "`" : "'";
  return quote + value + quote;
}

export function packageJson(name: string, devDependencies: Record<string, string>): string {
  const scripts = { dev: "wrangler dev", deploy: "wrangler deploy" };
  return `${JSON.stringify({ name, private: true, scripts, devDependencies }, null, 2)}\n`;
}

/** What to append to a .gitignore with this text; empty if it needs nothing. */
export function missingIgnores(existing: string): string {
  const present = existing.split("\n").map((line) => line.trimEnd());
  const missing = ["node_modules/", ".wrangler/", ".dev.vars*"].filter((line) => !present.includes(line));
  const lineBreak = existing === "" || existing.endsWith("\n") ? "" : "\n";
  return missing.length > 0 ? `${lineBreak}${missing.join("\n")}\n` : "";
}
