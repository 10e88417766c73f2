import { type AccessToken, SCOPES } from "../../gateway-api.ts";
import { type List, path, splitList } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT, type Invocation, type Options } from "../command.ts";
import { printable, table } from "../output.ts";
import { type Action, chooseAction, describeActions } from "./actions.ts";
import { connect, type Gateway, TOKEN_HELP, WRITE_OPTIONS } from "./client.ts";

const OPTIONS = {
  scope: { type: "string", multiple: true, value: "<scope>", help: `add: one or more of ${SCOPES.join(", ")}` },
  ...WRITE_OPTIONS,
} as const satisfies Options;

interface Context extends Invocation<typeof OPTIONS> {
  gateway: Gateway;
  name: string;
}

const ACTIONS: Record<string, Action<Context>> = {
  list: { help: "List the named tokens; the default", run: list },
  add: { help: "Make a token, and print it once", takes: ["scope"], run: add },
  revoke: { help: "Revoke a token; it stops working within 5 s", run: revoke },
  remove: { help: "The same as revoke", run: revoke },
};

export const tokens = defineCommand({
  summary: "Manage tokens that can do less than the admin token",
  usage: "[<action> <name>] [options]",
  details: `${describeActions(ACTIONS)}

${TOKEN_HELP}

  hooksieve tokens add support --scope read`,
  options: OPTIONS,
  maxPositionals: 2,
  async run(invocation) {
    const [verb = "list", name = ""] = invocation.positionals.map((word) => word.trim());
    const action = chooseAction("tokens", ACTIONS, verb, invocation.values);
    if (verb !== "list" && !name) throw new CliError(`Name the token: hooksieve tokens ${verb} <name>`);
    return (await action.run({ ...invocation, name, gateway: await connect(invocation.values) })) ?? EXIT.ok;
  },
});

async function list({ gateway, print }: Context) {
  const answer = await gateway.call<List<AccessToken>>("GET", "/tokens");
  const rows = answer.data.map(({ name, scopes, createdAt }) => [name, scopes.join(","), createdAt]);
  const none = "No named tokens yet. Add one with `hooksieve tokens add <name> --scope read`.";
  print(answer, rows.length > 0 ? table([["NAME", "SCOPES", "CREATED"], ...rows]) : none);
}

async function add({ gateway, name, values, print }: Context) {
  const scopes = (values.scope ?? []).flatMap(splitList);
  if (scopes.length === 0) throw new CliError(`Give --scope, with one or more of ${SCOPES.join(", ")}.`);
  const added = await gateway.write<AccessToken>("POST", "/tokens", { name, scopes });
  if (!added.token) {
    throw new CliError(`${name} was made with this key by another token, which alone was shown it.`, EXIT.refused);
  }
  // The token is alone on standard output, so that it can be piped to where secrets are kept.
  console.error(printable(`Added ${added.name}, with ${added.scopes.join(", ")}. Its token is shown only now.`));
  print(added, printable(added.token));
}

async function revoke({ gateway, name, print }: Context) {
  await gateway.write("DELETE", path`/tokens/${name}`);
  print({ revoked: name }, printable(`Revoked ${name}.`));
}
