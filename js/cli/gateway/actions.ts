// For a command whose first argument says what to do.
import { CliError, type ExitCode } from "../command.ts";
import { table } from "../output.ts";

export interface Action<Context> {
  help: string;
  /** The options that it takes, beyond those that all do. */
  takes?: string[];
  run(context: Context): Promise<ExitCode | void>;
}

export function describeActions<Context>(actions: Record<string, Action<Context>>): string {
  return table(
    Object.entries(actions).map(([name, { help }]) => [name, help]),
    "  ",
  );
}

/** Refuses an option that belongs to another action. */
export function chooseAction<Context>(
  command: string,
  actions: Record<string, Action<Context>>,
  verb: string,
  values: object,
): Action<Context> {
  const action = Object.hasOwn(actions, verb) ? actions[verb] : undefined;
  if (!action) throw new CliError(`There is no action "${verb}". They are ${Object.keys(actions).join(", ")}.`);
  const flags = Object.values(actions).flatMap(({ takes = [] }) => takes);
  const stray = flags.find((flag) => flag in values && !action.takes?.includes(flag));
  if (stray) throw new CliError(`\`${command} ${verb}\` does not take --${stray}.`);
  return action;
}
