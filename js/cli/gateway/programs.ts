// A filter and a transform, from the command line. Only the gateway reads jq.
import type { PreviewInput } from "../../gateway-api.ts";
import { CliError, type Options, type Values } from "../command.ts";
import { readText } from "../files.ts";
import { refuseBlanks } from "../values.ts";

export const PROGRAM_OPTIONS = {
  filter: { type: "string", value: "<jq>", help: "Only the events for which this jq program is true, or none" },
  "filter-file": { type: "string", value: "<file>", help: "The same, from a file" },
  transform: { type: "string", value: "<jq>", help: "Send this jq program's result in place of the body, or none" },
  "transform-file": { type: "string", value: "<file>", help: "The same, from a file" },
} as const satisfies Options;

export type Programs = Pick<PreviewInput, "filter" | "transform">;

/** Only those that were given; `none` is null. An empty one is refused, since the gateway would take it for none. */
export async function readPrograms(values: Values<typeof PROGRAM_OPTIONS>): Promise<Programs> {
  refuseBlanks(values, Object.keys(PROGRAM_OPTIONS));
  const programs: Programs = {};
  for (const name of ["filter", "transform"] as const) {
    const [text, file] = [values[name], values[`${name}-file`]];
    if (text !== undefined && file !== undefined) throw new CliError(`Choose --${name} or --${name}-file.`);
    if (text !== undefined) programs[name] = text.trim() === "none" ? null : text;
    if (file !== undefined) programs[name] = await readText(file);
    if (programs[name]?.trim() === "") throw new CliError(`The file that --${name}-file names is empty.`);
  }
  return programs;
}
