import type { Stats } from "../../gateway-api.ts";
import { get } from "../lib/api.ts";
import { type Resource, useResource } from "../lib/resource.ts";

/** Endpoints' totals are the same for any range, and the shortest reads the fewest rows. */
export function useEndpointStats(): Resource<Stats> {
  return useResource(
    "stats",
    () => get<Stats>("/stats", { range: "1h" }),
    15,
    ({ endpoints }) => endpoints,
  );
}
