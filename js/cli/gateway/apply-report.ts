// What `apply` says of each source and endpoint.
import type { Endpoint } from "../../gateway-api.ts";
import { printable } from "../output.ts";
import type { Step } from "./apply-plan.ts";

/** What is read of the answer to any of the writes. */
export type Answer = Partial<Pick<Endpoint, "url" | "secret" | "enabled" | "goneAt" | "warnings">>;

export interface Outcome extends Pick<Step, "kind" | "name" | "action" | "changes" | "warnings"> {
  dryRun: boolean;
  /** Of a new source: what to give the sender. */
  url?: string | undefined;
  /** Of a new endpoint, if it was generated. */
  secret?: string | undefined;
  /** Why an endpoint is off although the file does not say so. */
  leftOff?: "paused" | "gone" | undefined;
}

const WORDS = {
  add: ["Added", "Would add"],
  change: ["Changed", "Would change"],
  remove: ["Removed", "Would remove"],
  none: ["Unchanged:", "Unchanged:"],
  keep: ["Not in the file:", "Not in the file:"],
} as const;

const CAUSES = { paused: "someone switched it off", gone: "its server answered 410 Gone" };

export function isWrite({ action }: Step): boolean {
  return action !== "none" && action !== "keep";
}

/** `answer` is the gateway's to the step's write, if there was one. It is newer than the plan. */
export function outcomeOf(step: Step, answer: Answer | undefined, dryRun: boolean): Outcome {
  const { kind, name, action, changes, body } = step;
  const { enabled, goneAt } = answer ?? step.current ?? {};
  const isLeftOff = enabled === false && body !== undefined && body.enabled !== false;
  return {
    kind,
    name,
    action,
    changes,
    dryRun,
    warnings: answer ? (answer.warnings ?? []) : step.warnings,
    url: kind === "source" && action === "add" ? answer?.url : undefined,
    secret: body?.secret === undefined ? answer?.secret : undefined,
    leftOff: isLeftOff ? (goneAt ? "gone" : "paused") : undefined,
  };
}

export function describeOutcome({ kind, name, action, changes, dryRun, url, secret, leftOff }: Outcome): string {
  const detail = action === "change" ? `: ${changes.join(", ")}` : action === "keep" ? "; --prune removes it" : "";
  const lines = [
    `${WORDS[action][dryRun ? 1 : 0]} ${kind} ${name}${detail}.`,
    url && `  Give the sender this URL: ${url}`,
    secret && `  Its secret, shown only now: ${secret}`,
    leftOff && `  It stays off, since ${CAUSES[leftOff]}. To resume: hooksieve endpoints on ${name}`,
  ];
  return lines.flatMap((line) => (line ? [printable(line)] : [])).join("\n");
}
