import type { Stats } from "../../gateway-api.ts";
import { get } from "../lib/api.ts";
import { type Resource, useResource } from "../lib/resource.ts";

/** Endpoints' totals are the same for any range, and the shortest reads the fewest rows. */
export function useEndpointStats(isWanted = true): Resource<Stats | undefined> {
  return useResource(
    `stats ${isWanted}`,
    async () => (isWanted ? get<Stats>("/stats", { range: "1h" }) : undefined),
    isWanted ? 15 : null,
    (stats) => stats?.endpoints,
  );
}
