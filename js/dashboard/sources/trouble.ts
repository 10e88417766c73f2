import type { Source } from "../../gateway-api.ts";

const TROUBLES: Partial<Record<Source["status"], string>> = {
  refusing: "Its latest requests were all refused, and it has accepted none since.",
  no_endpoint: "It passes requests straight through, and no endpoint that is on wants them. Its senders get 500.",
  unavailable: "Its storage does not answer.",
};

/** Why a source is not ready, if it is not. */
export function troubleOf({ status, error }: Source): string | undefined {
  return error ?? TROUBLES[status];
}
