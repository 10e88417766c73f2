// What replays, cancellations and erasures share: each is counted, agreed to, started, followed, stopped and listed.
import { setTimeout as sleep } from "node:timers/promises";
import type { Cleanup, CleanupCount, Replay } from "../../gateway-api.ts";
import { type List, path } from "../../gateway-helpers.ts";
import { CliError, EXIT, type ExitCode, type Invocation, type Options } from "../command.ts";
import { capitalised, counted, printable, table } from "../output.ts";
import { refuseBlanks } from "../values.ts";
import { connect, type Gateway, warn, WRITE_OPTIONS } from "./client.ts";
import { confirm, CONFIRM_OPTIONS } from "./confirm.ts";
import { describePairs } from "./describe.ts";
import { waitAfter } from "./pace.ts";
import { patiently } from "./patience.ts";

export const BULK_OPTIONS = {
  ...CONFIRM_OPTIONS,
  wait: { type: "boolean", help: "Show progress until it is done" },
  list: { type: "boolean", help: "List the latest, with their ids and progress" },
  stop: { type: "string", value: "<id>", help: "Stop one that is under way" },
  ...WRITE_OPTIONS,
} as const satisfies Options;

type BulkInvocation = Invocation<typeof BULK_OPTIONS>;
type Job = Replay | Cleanup;

export interface BulkAction<J extends Job> {
  /** The command's name. */
  verb: string;
  /** Its name in the API, such as `replays`. */
  collection: string;
  describeCount(found: CleanupCount): string;
  /** Said after the count, before anything is done. */
  caution?: string;
  describeProgress(job: J): string;
}

/** Such as "3 events" or "At least 10000 events". */
export function countedEvents({ count, exact }: CleanupCount): string {
  return `${exact ? "" : "At least "}${counted(count, "event")}`;
}

/** Does --list or --stop. Undefined if neither was asked for. */
export function manageBulk<J extends Job>(action: BulkAction<J>, invocation: BulkInvocation) {
  const { values, positionals } = invocation;
  const mode = ["list", "stop"].find((flag) => flag in values);
  if (!mode) return undefined;
  const taken = [mode, "json", ...Object.keys(WRITE_OPTIONS), ...(mode === "stop" ? ["wait", "yes"] : [])];
  const stray = Object.keys(values).find((flag) => !taken.includes(flag));
  if (stray || positionals.length > 0) {
    throw new CliError(`\`${action.verb} --${mode}\` does not take ${stray ? `--${stray}` : "events' ids"}.`);
  }
  refuseBlanks(values, ["stop"]);
  return values.stop === undefined ? list(action, invocation) : stop(action, invocation, values.stop.trim());
}

/** `order` is the filter, with any other fields that both the count and the action take. */
export async function startBulk<J extends Job>(
  action: BulkAction<J>,
  { values, print }: BulkInvocation,
  order: object,
): Promise<ExitCode> {
  const gateway = await connect(values);
  const { snapshot, endpoints, ...found } = await count(gateway, action.collection, order, values["dry-run"]);
  warn(found);
  const summary = printable(action.describeCount({ ...found, endpoints }));
  if (values["dry-run"] || (found.count === 0 && !found.quarantined && found.exact)) {
    print(found, summary);
    return EXIT.ok;
  }
  await confirm(values, [summary, action.caution].filter(Boolean).join(" "), action.verb);

  const started = await notingInterruption(`It may have started: see \`hooksieve ${action.verb} --list\`.`, () =>
    gateway.write<J>("POST", `/${action.collection}`, { ...order, snapshot }),
  );
  const job = values.wait ? await finished(action, gateway, started) : started;
  const news = job.status === "done" ? describeOutcome(action, job) : describeControls(action, job);
  print(job, printable(values.wait ? news : `Started ${job.id}. ${news}`));
  return job.stopped || ("failed" in job && job.failed > 0) ? EXIT.refused : EXIT.ok;
}

async function count(gateway: Gateway, collection: string, order: object, isOnlyCount = false): Promise<CleanupCount> {
  const ask = (snapshot?: true) => gateway.call<CleanupCount>("POST", `/${collection}/count`, { ...order, snapshot });
  if (isOnlyCount) return ask();
  // An older gateway, which has only replays, refuses the field, and sends whatever matches by the time that it starts.
  return ask(true).catch((error: CliError) => (error.message.includes("`snapshot`") ? ask() : Promise.reject(error)));
}

async function list<J extends Job>(action: BulkAction<J>, { values, print }: BulkInvocation): Promise<ExitCode> {
  const answer = await (await connect(values)).call<List<J>>("GET", `/${action.collection}`);
  const rows = answer.data.map((job) => {
    const filter = describePairs({ ...job.filter, ...("force" in job && job.force && { force: true }) });
    return [job.id, job.createdAt, stateOf(job), filter || "-", action.describeProgress(job)];
  });
  const heading = ["ID", "STARTED", "STATE", "FILTER", "PROGRESS"];
  print(answer, rows.length > 0 ? table([heading, ...rows]) : `No ${action.collection}.`);
  return EXIT.ok;
}

async function stop<J extends Job>(action: BulkAction<J>, { values, print }: BulkInvocation, id: string) {
  const gateway = await connect(values);
  const stopping = await gateway.write<J>("DELETE", routeOf(action, id));
  const job = values.wait ? await finished(action, gateway, stopping) : stopping;
  print(job, printable(`${job.stopped ? "" : "It had finished already. "}${describeOutcome(action, job)}`));
  return EXIT.ok;
}

function finished<J extends Job>(action: BulkAction<J>, gateway: Gateway, job: J): Promise<J> {
  const route = routeOf(action, job.id);
  const note = `${job.id} goes on in the gateway. ${describeControls(action, job)}`;
  return notingInterruption(note, async () => {
    let shown = "";
    // A failing endpoint can keep a replay going for days.
    for (let waited = 0; job.status !== "done";) {
      const progress = printable(action.describeProgress(job));
      if (progress !== shown) console.error((shown = progress));
      const seconds = waitAfter(waited, 1);
      waited += seconds;
      await sleep(seconds * 1000);
      job = await patiently(() => gateway.call<J>("GET", route)).catch(({ message, exitCode, code }: CliError) => {
        throw new CliError(code === "not_found" ? message : `${message} ${note}`, exitCode, code);
      });
    }
    return job;
  });
}

/** Ctrl-C ends this process and not the gateway's work, which is easy to mistake. */
async function notingInterruption<Result>(note: string, work: () => Promise<Result>): Promise<Result> {
  function interrupt() {
    // Dying of the signal is what tells a shell to end its script too.
    process.stderr.write(`${printable(note)}\n`, () => process.kill(process.pid, "SIGINT"));
  }
  process.once("SIGINT", interrupt);
  return work().finally(() => process.off("SIGINT", interrupt));
}

function routeOf<J extends Job>({ collection }: BulkAction<J>, id: string): string {
  return path`/${collection}/${id}`;
}

function stateOf({ status, stopped }: Job): string {
  if (!stopped) return status;
  return status === "done" ? "stopped" : "stopping";
}

function describeOutcome<J extends Job>(action: BulkAction<J>, job: J): string {
  return `${capitalised(stateOf(job))}: ${action.describeProgress(job)}`;
}

function describeControls<J extends Job>({ verb }: BulkAction<J>, { id }: J): string {
  return `\`hooksieve ${verb} --list\` shows its progress, and \`hooksieve ${verb} --stop ${id}\` stops it.`;
}
