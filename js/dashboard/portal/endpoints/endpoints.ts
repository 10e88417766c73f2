import { collectAll } from "../../lib/paging.ts";
import { type Resource, useResource } from "../../lib/resource.ts";
import type { CustomerEndpoint } from "../../lib/sending-api.ts";
import { own } from "../session.ts";

export function useEndpoints(every: number | null = null): Resource<CustomerEndpoint[]> {
  return useResource("endpoints", () => collectAll<CustomerEndpoint>(own`/endpoint`), every);
}
