// Following a gateway's events as they arrive, for `tail` and `listen`.
import { setTimeout as sleep } from "node:timers/promises";
import type { StoredEvent } from "../../gateway-api.ts";
import { type Page, queryString } from "../../gateway-helpers.ts";
import { CliError, EXIT, type Options, type Values } from "../command.ts";
import { printable } from "../output.ts";
import { parseDuration } from "../values.ts";
import { CONNECTION_OPTIONS, type Gateway, warn } from "./client.ts";
import { LABEL_OPTIONS, readFilter } from "./filter.ts";
import { waitAfter } from "./pace.ts";

export const FOLLOW_OPTIONS = {
  ...LABEL_OPTIONS,
  since: { type: "string", value: "<position>", help: "Start after this event id or position; now by default" },
  interval: { type: "string", value: "<duration>", help: "How often to ask; by default 2s, slowing to 10s when quiet" },
  ...CONNECTION_OPTIONS,
} as const satisfies Options;

/** Runs a step until its server can be reached. */
export type Persist = <Result>(step: () => Promise<Result>) => Promise<Result>;

export interface Follower {
  /** Shown once nothing that arrives can be missed. */
  greeting: string;
  /** Events asked for at a time. The position only moves past a whole page. */
  pageSize: number;
  handle(event: StoredEvent, persist: Persist): Promise<void> | void;
}

/** Hands over each event once, in order, through outages, until the process is told to stop. */
export async function follow(gateway: Gateway, values: Values<typeof FOLLOW_OPTIONS>, follower: Follower) {
  const filter = readFilter(values);
  const interval = parseDuration("--interval", values.interval ?? "2s");
  if (interval < 0.05 || interval > 3600) throw new CliError("--interval must be from 50ms to 1h.");

  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  let quiet = 0;
  function pause() {
    const seconds = values.interval === undefined ? waitAfter(quiet, interval) : interval;
    quiet += seconds;
    return sleep(seconds * 1000, undefined, { signal: stop.signal });
  }

  const persist: Persist = async (step) => {
    for (let isFirst = true; ; isFirst = false) {
      try {
        return await step();
      } catch (error) {
        if (!(error instanceof CliError) || error.exitCode !== EXIT.unreachable) throw error;
        if (isFirst) console.error(`${printable(error.message)} Trying until it answers.`);
        await pause();
      }
    }
  };

  let position = values.since?.trim() || "now";
  const nextPage = () => {
    const query = queryString({ ...filter, since: position, limit: follower.pageSize });
    return gateway.call<Page<StoredEvent>>("GET", `/events${query}`);
  };

  // A gateway that is missing at the start is more likely a wrong URL than an outage.
  let page = await nextPage();
  warn(page);
  console.error(follower.greeting);
  try {
    while (true) {
      if (page.data.length > 0) quiet = 0;
      for (const event of page.data) await follower.handle(event, persist);
      position = page.next;
      if (stop.signal.aborted) break;
      if (!page.more) await pause();
      page = await persist(nextPage);
    }
  } catch (error) {
    if ((error as Error).name !== "AbortError") throw error;
  } finally {
    console.error(`Stopped. To go on from here, add --since ${printable(position)}`);
  }
  return EXIT.ok;
}
