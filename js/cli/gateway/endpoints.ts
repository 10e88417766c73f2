import type { Endpoint, EndpointStats, TestResult } from "../../gateway-api.ts";
import { type List, path, type Warned } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT, type Invocation, type Options } from "../command.ts";
import { printable, table } from "../output.ts";
import { parseDuration } from "../values.ts";
import { type Action, chooseAction, describeActions } from "./actions.ts";
import { connect, type Gateway, TOKEN_HELP, warn, WRITE_OPTIONS } from "./client.ts";
import { describeAttempt, describeEndpoint } from "./describe.ts";
import { OWN_SECRET_OPTIONS, readOwnSecret, readSettings, SETTING_OPTIONS } from "./endpoint-input.ts";
import { holdOf, readEndpointStats } from "./holds.ts";

const OPTIONS = {
  ...SETTING_OPTIONS,
  ...OWN_SECRET_OPTIONS,
  overlap: { type: "string", value: "<duration>", help: "rotate: how long both secrets sign; 1d by default" },
  source: { type: "string", value: "<name>", help: "test: with the format source, sign as this source's sender" },
  ...WRITE_OPTIONS,
} as const satisfies Options;

interface Context extends Invocation<typeof OPTIONS> {
  gateway: Gateway;
  name: string;
  route: string;
}

const SECRET_FLAGS = ["secret-env", "secret-file"];
const SETTING_FLAGS = [...Object.keys(SETTING_OPTIONS), ...SECRET_FLAGS];

const ACTIONS: Record<string, Action<Context>> = {
  list: { help: "List the endpoints; the default", run: list },
  show: { help: "Show an endpoint's settings and backlog, and what holds it back", run: show },
  add: { help: "Add an endpoint, and show its secret once", takes: SETTING_FLAGS, run: add },
  edit: { help: "Change the settings given, and keep the rest", takes: SETTING_FLAGS, run: edit },
  on: { help: "Switch it on, and send all that it is owed", run: (c) => change(c, "PATCH", { enabled: true }) },
  off: { help: "Switch it off, and park its events", run: (c) => change(c, "PATCH", { enabled: false }) },
  test: { help: "Send a test event; exits with 1 unless it is accepted", takes: ["source"], run: test },
  rotate: { help: "Replace its secret, with an overlap", takes: ["overlap", ...SECRET_FLAGS], run: rotate },
  remove: { help: "Delete it, and cancel its backlog", run: remove },
};

export const endpoints = defineCommand({
  summary: "Manage where a gateway delivers",
  usage: "[<action> <name> [<url>]] [options]",
  details: `${describeActions(ACTIONS)}

${TOKEN_HELP}

  hooksieve endpoints add app https://example.com/webhooks --types "invoice.*,email.bounced"`,
  options: OPTIONS,
  maxPositionals: 3,
  async run(invocation) {
    const [verb = "list", name = "", url] = invocation.positionals;
    const values = url === undefined ? invocation.values : { ...invocation.values, url };
    const action = chooseAction("endpoints", ACTIONS, verb, values);
    if (verb !== "list" && !name) throw new CliError(`Name the endpoint: hooksieve endpoints ${verb} <name>`);

    const gateway = await connect(values);
    return (await action.run({ ...invocation, values, gateway, name, route: path`/endpoints/${name}` })) ?? EXIT.ok;
  },
});

async function list(context: Context) {
  const { gateway, print } = context;
  const answer = await gateway.call<List<Endpoint>>("GET", "/endpoints");
  const stats = answer.data.length > 0 ? await statsToShow(context) : undefined;
  const notes = answer.data.map((endpoint) => noteOn(endpoint, stats?.get(endpoint.name)));
  // Notes come last, and only if there is one, so that a script finds the other columns where they always are.
  const titles = ["NAME", "STATE", "URL", "SOURCES", "TYPES", notes.some(Boolean) ? "NOTE" : ""];
  const rows = answer.data.map(({ name, enabled, url, queue, sources, types }, index) => {
    return [
      name,
      enabled ? "on" : "off",
      queue ? `queue:${queue}` : url,
      sources.join(","),
      types.join(","),
      notes[index] ?? "",
    ];
  });
  const none = "No endpoints yet. Add one with `hooksieve endpoints add <name> <url>`.";
  print(answer, rows.length > 0 ? table([titles, ...rows]) : none);
}

function noteOn(endpoint: Endpoint, stats: EndpointStats | undefined): string {
  const { filter, transform, format } = endpoint;
  const traits = [filter && "filtered", transform && "transformed", format === "source" && "signed as its sender"];
  return [holdOf(endpoint, stats)?.brief, traits.filter(Boolean).join(", ")].filter(Boolean).join("; ");
}

async function show(context: Context) {
  const { gateway, route, print } = context;
  const endpoint = await gateway.call<Endpoint>("GET", route);
  const stats = await statsToShow(context);
  print(endpoint, describeEndpoint(endpoint, stats?.get(endpoint.name)));
}

/** None for --json, which prints the API's answer as it is. */
async function statsToShow({ gateway, values }: Context) {
  return "json" in values ? undefined : readEndpointStats(gateway);
}

async function add(context: Context) {
  const { gateway, name, values } = context;
  if (!values.url && !values.queue)
    throw new CliError(`Give its URL, or --queue: hooksieve endpoints add ${name} <url>`);
  // An older gateway would replace it. With a key, the one that is there may be this command's own.
  const { data } = await gateway.call<List<Endpoint>>("GET", "/endpoints");
  if (!values["idempotency-key"] && data.some((endpoint) => endpoint.name === name)) {
    throw new CliError(`There is an endpoint "${name}" already. Change it with \`endpoints edit\`.`, EXIT.refused);
  }
  const settings = { ...(await readSettings(values)), secret: await readOwnSecret(values) };
  await change(context, "PUT", settings, { "if-none-match": "*" });
}

async function edit(context: Context) {
  const { values } = context;
  if (!SETTING_FLAGS.some((flag) => flag in values)) throw new CliError("Give a setting to change, such as --url.");
  await change(context, "PATCH", { ...(await readSettings(values)), secret: await readOwnSecret(values) });
}

async function rotate(context: Context) {
  const { values, route } = context;
  const overlap = values.overlap === undefined ? undefined : parseDuration("--overlap", values.overlap);
  await change({ ...context, route: `${route}/rotate` }, "POST", { overlap, secret: await readOwnSecret(values) });
}

async function test({ gateway, route, values, print }: Context) {
  const result = await gateway.write<TestResult>("POST", `${route}/test`, { source: values.source });
  print(result, `${result.delivered ? "Delivered" : "Failed"}: ${describeAttempt(result.attempt)}`);
  return result.delivered ? EXIT.ok : EXIT.refused;
}

async function remove({ gateway, route, name, print }: Context) {
  const answer = await gateway.write<Warned | undefined>("DELETE", route);
  print({ removed: name, ...answer }, printable(`Removed ${name}.`));
  warn(answer);
}

async function change({ gateway, route, print }: Context, method: string, body: object, headers = {}) {
  const endpoint = await gateway.write<Endpoint>(method, route, body, headers);
  print(endpoint, describeEndpoint(endpoint));
  warn(endpoint);
}
