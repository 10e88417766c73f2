// The text of the files that `init` writes.

export interface Project {
  name: string;
  /** From the project's folder to the hooksieve package. */
  packagePath: string;
  source: string;
  /** The source's table: `provider`, the name of its `secret`, and what else the provider needs. */
  settings: Record<string, string | boolean | undefined>;
}

export function wranglerToml({ name, packagePath, source, settings }: Project): string {
  const table = Object.entries(settings)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key.replace(/[A-Z]/g, "_$&").toLowerCase()} = ${JSON.stringify(value)}`);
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

# One table for each sender, which posts to /in/<name>. \`npx hooksieve providers\` lists the providers.
# \`secret\` names a Worker secret: set it in .dev.vars here, and with \`npx wrangler secret put\` once deployed.
[vars.SOURCES.${source}]
${table.join("\n")}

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

export function devVars(secrets: Record<string, string | undefined>): string {
  const lines = Object.entries(secrets).flatMap(([name, value]) => (value ? [`${name}="${value}"\n`] : []));
  return `# Secrets for \`wrangler dev\` only. Keep this file out of git.\n${lines.join("")}`;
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
