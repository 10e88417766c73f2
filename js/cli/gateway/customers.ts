import type { ApplicationStanding } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT, type Invocation, type Options } from "../command.ts";
import { printable } from "../output.ts";
import { parseCount, parseDuration, refuseBlanks } from "../values.ts";
import { type Action, chooseAction, describeActions } from "./actions.ts";
import { connect, type Gateway, TOKEN_HELP, WRITE_OPTIONS } from "./client.ts";
import { confirm, CONFIRM_OPTIONS } from "./confirm.ts";
import { moment } from "./filter.ts";
import { MAX_LISTED, readIterated, readPages } from "./pages.ts";
import {
  type Application,
  type CustomerEndpoint,
  describeCustomer,
  describeCustomerEndpoints,
  describeCustomers,
  describeMessages,
  explainSendingAge,
  type PublishedMessage,
} from "./sending.ts";

const OPTIONS = {
  search: { type: "string", value: "<text>", help: "list: only those whose name, uid or id holds this" },
  failing: { type: "boolean", help: "list, messages: only those that are failing" },
  limit: { type: "string", short: "n", value: "<count>", help: "list, messages: how many; 20 by default" },
  name: { type: "string", value: "<name>", help: "add: the name that is shown; the uid by default" },
  yes: { ...CONFIRM_OPTIONS.yes, help: "remove: do not ask" },
  expiry: { type: "string", value: "<duration>", help: "portal: how long the link works; 7d by default, and at most" },
  "read-only": { type: "boolean", help: "portal: the link changes nothing, and shows no secret" },
  type: { type: "string", short: "t", value: "<type>", help: "messages: only this event type" },
  from: { type: "string", value: "<time>", help: "messages, recover: published since 2h (ago), a date, or a time" },
  to: { type: "string", value: "<time>", help: "messages, recover: published before" },
  ...WRITE_OPTIONS,
} as const satisfies Options;

interface Context extends Invocation<typeof OPTIONS> {
  gateway: Gateway;
  /** Its uid or id. */
  customer: string;
  endpoint: string;
  route: string;
}

const ACTIONS: Record<string, Action<Context>> = {
  list: { help: "List the customers, newest first; the default", takes: ["search", "failing", "limit"], run: list },
  show: { help: "Show a customer, with its endpoints", run: show },
  add: { help: "Add a customer, under a uid of your choice", takes: ["name"], run: add },
  remove: { help: "Delete it for good, with its endpoints and messages", takes: ["yes"], run: remove },
  portal: { help: "Print a link to its portal", takes: ["expiry", "read-only"], run: portal },
  revoke: { help: "End all the links to its portal", run: revoke },
  messages: {
    help: "List its messages, newest first",
    takes: ["failing", "type", "from", "to", "limit"],
    run: messages,
  },
  recover: { help: "Send an endpoint's failed messages again", takes: ["from", "to"], run: recover },
};

export const customers = defineCommand({
  summary: "Manage the customers that a gateway sends your webhooks to",
  usage: "[<action> <customer> [<endpoint>]] [options]",
  details: `${describeActions(ACTIONS)}

A customer or an endpoint is named by its uid or its id.
${TOKEN_HELP}

  hooksieve customers --failing
  hooksieve customers portal acme --expiry 1h
  hooksieve customers recover acme production --from 2d`,
  options: OPTIONS,
  async run(invocation) {
    const [verb = "list", ...operands] = invocation.positionals.map((word) => word.trim());
    const action = chooseAction("customers", ACTIONS, verb, invocation.values);
    const wanted = { list: [], recover: ["<customer>", "<endpoint>"] }[verb] ?? ["<customer>"];
    // In a URL, `.` and `..` would lead to another route.
    if (operands.length !== wanted.length || operands.some((name) => /^\.{0,2}$/.test(name))) {
      throw new CliError(`Usage: hooksieve customers ${[verb, ...wanted].join(" ")} [options]`);
    }
    refuseBlanks(invocation.values, ["search", "name", "type", "from", "to"]);

    const [customer = "", endpoint = ""] = operands;
    const gateway = await connect(invocation.values);
    const route = path`/v1/app/${customer}`;
    await action.run({ ...invocation, gateway, customer, endpoint, route }).catch(explainSendingAge);
    return EXIT.ok;
  },
});

async function list({ gateway, values, print }: Context) {
  const query = { search: values.search?.trim(), failing: values.failing ? "true" : undefined };
  const { data } = await readPages<ApplicationStanding>(gateway, "/applications", query, limitOf(values));
  const isNarrowed = query.search || query.failing;
  const none = isNarrowed ? "No customer matches." : "No customers yet. Add one with `hooksieve customers add <uid>`.";
  print({ data }, data.length > 0 ? describeCustomers(data) : none);
}

async function show({ gateway, route, print }: Context) {
  const application = await gateway.call<Application>("GET", route);
  const endpoints = await readIterated<CustomerEndpoint>(gateway, `${route}/endpoint`, {}, MAX_LISTED);
  print({ ...application, endpoints }, `${describeCustomer(application)}\n\n${describeCustomerEndpoints(endpoints)}`);
}

async function add({ gateway, customer: uid, values, print }: Context) {
  const application = await gateway.write<Application>("POST", "/v1/app", { uid, name: values.name?.trim() ?? uid });
  print(application, describeCustomer(application));
}

async function remove({ gateway, customer, route, values, print }: Context) {
  const { id, name } = await gateway.call<Application>("GET", route);
  await confirm(values, printable(`This deletes ${name} for good, with its endpoints and messages.`), "delete it");
  // By its id, since the uid may have passed to another while the question stood.
  await gateway.write("DELETE", path`/v1/app/${id}`);
  print({ removed: customer }, printable(`Removed ${customer}.`));
}

async function portal({ gateway, customer, values, print }: Context) {
  const expiry = values.expiry === undefined ? undefined : Math.ceil(parseDuration("--expiry", values.expiry));
  const route = path`/v1/auth/app-portal-access/${customer}`;
  const access = await gateway.write<{ url: string }>("POST", route, { expiry, readOnly: values["read-only"] });
  print(access, printable(access.url));
}

async function revoke({ gateway, customer, print }: Context) {
  await gateway.write("POST", path`/v1/auth/app/${customer}/expire-all`, {});
  print({ revoked: customer }, printable(`The links that were made for ${customer} so far no longer work.`));
}

async function messages({ gateway, route, values, print }: Context) {
  const [after, before] = rangeOf(values);
  const failing = values.failing ? "true" : undefined;
  const query = { failing, event_types: values.type?.trim(), after, before, with_content: `${"json" in values}` };
  const data = await readIterated<PublishedMessage>(gateway, `${route}/msg`, query, limitOf(values));
  print({ data }, data.length > 0 ? describeMessages(data) : "No messages.");
}

async function recover({ gateway, customer, endpoint, route, values, print }: Context) {
  const [since, until] = rangeOf(values);
  if (!since) throw new CliError("Say how far back to go, as in --from 2d.");
  const task = await gateway.write("POST", route + path`/endpoint/${endpoint}/recover`, { since, until });
  const advice = `\`hooksieve customers messages ${customer} --failing\` lists those that still fail.`;
  print(task, printable(`The messages that failed at ${endpoint} since ${since} are being sent again. ${advice}`));
}

function limitOf({ limit = "20" }: Context["values"]): number {
  return parseCount("--limit", limit, MAX_LISTED);
}

/** A date alone means midnight in UTC, which is spelled out since `recover` prints it. */
function rangeOf({ from, to }: Context["values"]): (string | undefined)[] {
  const ends = [moment("--from", from?.trim()), moment("--to", to?.trim())];
  return ends.map((time) => time?.replace(/^[\d-]+$/, "$&T00:00:00Z"));
}
