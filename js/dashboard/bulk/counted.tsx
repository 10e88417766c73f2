// Every bulk action counts first, and is then held to that count.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { CleanupCount } from "../../gateway-api.ts";
import { type ApiError, ask } from "../lib/api.ts";
import { change, isLastInDoubt } from "../lib/change.ts";
import { count, plural } from "../lib/format.ts";
import { type Resource, useOnce } from "../lib/resource.ts";
import type { BulkAction, Run } from "./actions.ts";
import { ProgressDialog } from "./progress.tsx";

interface Counted {
  found: Resource<CleanupCount>;
  /** Gives the dialog of its progress. `options` are those that do not bear on the count. */
  start(options?: object): Promise<ComponentChildren>;
}

export function useCounted(action: BulkAction, order: object): Counted {
  const [round, setRound] = useState(0);
  const found = useOnce(JSON.stringify([order, round]), () =>
    ask<CleanupCount>(`${action.route}/count`, { ...order, snapshot: true }),
  );

  async function start(options = {}) {
    const { snapshot, count: counted, exact } = found.data!;
    try {
      // After a lost answer the dialog may have been opened again, with a new count.
      const intent = JSON.stringify([action.route, order, options]);
      const isSecondTry = isLastInDoubt(intent);
      const { id } = await change<Run>("POST", action.route, { ...order, ...options, snapshot }, { intent });
      return <ProgressDialog action={action} id={id} start={{ counted: exact ? counted : undefined, isSecondTry }} />;
    } catch (error) {
      if ((error as ApiError).code !== "conflict") throw error;
      setRound(round + 1);
      throw new Error("The endpoints changed after the count, so nothing was done. This is a new count.");
    }
  }
  return { found, start };
}

export function isNone({ exact, count, quarantined = 0 }: CleanupCount): boolean {
  return exact && count + quarantined === 0;
}

export function amountOf({ exact, count }: CleanupCount): string {
  return `${exact ? "" : "at least "}${plural(count, "event")}`;
}

export function sharesOf({ endpoints = [] }: CleanupCount): string {
  return endpoints.map(({ name, count: share }) => `${name} (${count(share)})`).join(", ") || "their endpoints";
}
