// The actions that the gateway applies to every event that matches a filter. Their routes are alike.
import type { Cleanup, Replay } from "../../gateway-api.ts";
import type { Need } from "../lib/site.ts";

export interface BulkAction {
  title: string;
  route: string;
  idPrefix: string;
  /** To start or stop one. */
  needs: Need;
}

/** One that has been started. */
export type Run = Replay | Cleanup;

export const REPLAY: BulkAction = { title: "Replay", route: "/replays", idPrefix: "rpl_", needs: "operate" };
export const CANCELLATION: BulkAction = {
  title: "Cancellation",
  route: "/cancellations",
  idPrefix: "cnl_",
  needs: "operate",
};
export const ERASURE: BulkAction = { title: "Erasure", route: "/erasures", idPrefix: "ers_", needs: "admin" };

export const BULK_ACTIONS = [REPLAY, CANCELLATION, ERASURE];

export function actionOfId(id: string): BulkAction | undefined {
  return BULK_ACTIONS.find(({ idPrefix }) => id.startsWith(idPrefix));
}

export function isReplay(run: Run): run is Replay {
  return "queued" in run;
}

export function isRunning({ status }: Run): boolean {
  return status !== "done";
}
