// A second Wrangler environment for a project: a Worker of its own, with its own storage and secrets.
import { randomBytes } from "node:crypto";
import { stringify } from "smol-toml";
import { CliError, EXIT } from "../command.ts";
import { isTable, parseToml, type Table } from "../toml.ts";
import { DEV_VARS, parseJson } from "./client.ts";
import { devVars, localSource } from "./project-files.ts";
import { standIns } from "./stand-ins.ts";

const OWN_VARIABLE = "SOURCE_";
const MAX_WORKER_NAME = 63;

/** Not inherited either, and not copied, since they would lead the environment's events to the live ones. */
const LIVE_BINDINGS = ["services", "queues"];

export interface Environment {
  name: string;
  /** To append to wrangler.toml. */
  toml: string;
  devVarsFile: string;
  devVars: string;
  /** The Worker secrets that its sources need once it is deployed. */
  liveSecrets: string[];
  /** How `send` reaches one of its sources. */
  sample: { source: string; flags: string[] } | undefined;
  notes: string[];
}

/** `project` is the text of a gateway's wrangler.toml, and `file` its path. */
export function newEnvironment(name: string, project: string, file: string): Environment {
  const config = parseToml(project, file);
  const { vars = {}, durable_objects } = config;
  if (!isTable(vars) || !isTable(durable_objects) || !JSON.stringify(durable_objects).includes('"SHARDS"')) {
    throw new CliError(`${file} is not a hooksieve gateway's. Nothing was written.`, EXIT.refused, "exists");
  }
  if (isTable(config.env) && Object.hasOwn(config.env, name)) {
    const advice = "Nothing was written. To start it afresh, first delete its tables.";
    throw new CliError(`${file} has [env.${name}] already. ${advice}`, EXIT.refused, "exists");
  }
  if (`${config.name}-${name}`.length > MAX_WORKER_NAME) {
    throw new CliError(
      `The Worker's name would be ${config.name}-${name}, which is over ${MAX_WORKER_NAME} characters.`,
    );
  }

  const tables = stringify({ env: { [name]: { workers_dev: true, routes: [], vars, durable_objects } } });
  const toml = `
# A second gateway, with its own storage and secrets: add \`--env ${name}\` to Wrangler's commands.
# It inherits no variable, source or binding, so give it those that you add above. It would inherit routes, and take
# them from the live gateway, so keep its own list.
${tables.trim()}
`.replaceAll("\n", project.includes("\r\n") ? "\r\n" : "\n");
  parseToml(project + toml, `With [env.${name}] added, ${file}`);

  const devVarsFile = `${DEV_VARS}.${name}`;
  const variables = { ADMIN_TOKEN: randomBytes(24).toString("base64url") };
  const sources = sourcesIn(vars).map(({ name, table, isOwnVariable }) => {
    const made = standIns(name, table, { isOwnVariable, devVarsFile, taken: variables });
    Object.assign(variables, made.variables);
    return { name, ...made };
  });
  const replaced = sources.map(({ name, localTable }) => (localTable ? localSource(name, localTable) : ""));
  const notes = LIVE_BINDINGS.filter((key) => key in config).map(
    (key) => `${name} has none of the project's \`${key}\`. If it needs them, give [env.${name}] its own.`,
  );
  const liveSecrets = [...new Set(sources.flatMap((source) => source.liveSecrets))];
  const [sample] = sources.flatMap(({ name, sendFlags }) => (sendFlags ? [{ source: name, flags: sendFlags }] : []));
  return { name, toml, devVarsFile, devVars: devVars(variables) + replaced.join(""), liveSecrets, sample, notes };
}

function sourcesIn(vars: Table) {
  // Either kind of variable can also be JSON text.
  const tableOf = (value: unknown): Table => {
    const parsed: unknown = typeof value === "string" ? parseJson(Buffer.from(value)) : value;
    return isTable(parsed) ? parsed : {};
  };
  const shared = Object.entries(tableOf(vars.SOURCES)).map(([name, value]) => [name, value, false] as const);
  const own = Object.entries(vars)
    .filter(([key]) => key.startsWith(OWN_VARIABLE))
    .map(([key, value]) => [key.slice(OWN_VARIABLE.length), value, true] as const);
  return [...shared, ...own].map(([name, value, isOwnVariable]) => ({ name, table: tableOf(value), isOwnVariable }));
}
