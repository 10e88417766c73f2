// Why an endpoint's backlog is not moving, when the cause is its server and not an operator.
import type { Endpoint, EndpointStats, Stats } from "../../gateway-api.ts";
import { CliError } from "../command.ts";
import { printable } from "../output.ts";
import type { Gateway } from "./client.ts";

export interface Hold {
  /** For a cell of the list. */
  brief: string;
  label: string;
  explanation: string;
}

/** By name. Statistics need every shard and settings do not, so a failure here is only a warning. */
export async function readEndpointStats(gateway: Gateway): Promise<Map<string, EndpointStats>> {
  try {
    // Endpoints' figures are the same for any range, and the shortest reads the fewest rows.
    const { endpoints } = await gateway.call<Stats>("GET", "/stats?range=1h");
    return new Map(endpoints.map((stats) => [stats.name, stats]));
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    console.error(`Warning: Could not tell whether an endpoint is waiting or slowed. ${printable(error.message)}`);
    return new Map();
  }
}

/** The one that stops the most, if several apply. An older gateway reports none. */
export function holdOf({ name, enabled, goneAt }: Endpoint, stats: EndpointStats | undefined): Hold | undefined {
  if (goneAt) {
    return {
      brief: "its server answered 410 Gone",
      label: "Switched off",
      explanation: `at ${goneAt}, because its server answered 410 Gone; to resume: hooksieve endpoints on ${name}`,
    };
  }
  if (!enabled) return undefined;
  if (stats?.pausedUntil) {
    return {
      brief: `waiting until ${stats.pausedUntil}, as its server asked`,
      label: "Waiting",
      explanation: `until ${stats.pausedUntil}, as its server asked with a 429 or 503; delivery then goes on by itself`,
    };
  }
  if (stats?.slowed) {
    return {
      brief: "slowed, because its server keeps failing",
      label: "Slowed",
      explanation: "to about five requests a second until one succeeds; its last 20 or more got a 5xx or no answer",
    };
  }
  return undefined;
}
