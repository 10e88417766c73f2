// Verifying a quarantine again. Unlike a bulk action it has no life in the gateway: each request does one page.
import type { Retried } from "../../gateway-api.ts";
import type { EventFilter } from "../../gateway-helpers.ts";
import { CliError } from "../command.ts";
import { counted } from "../output.ts";
import { type Gateway, UnconfirmedWrite } from "./client.ts";
import { patiently } from "./patience.ts";

const COUNTS = ["accepted", "duplicates", "refused", "examined"] as const;

export interface Tally extends Omit<Retried, "next"> {
  /** How many requests matched at the start. */
  total: number;
  /** False if an answer was lost for good: what it accepted is then counted as duplicates, or not at all. */
  exact: boolean;
  stopped: boolean;
}

/** Goes on to the end or, after Ctrl-C, to the end of the page that is under way. */
export async function retryAll(gateway: Gateway, filter: EventFilter, total: number): Promise<Tally> {
  const tally = { accepted: 0, duplicates: 0, refused: 0, examined: 0, total, exact: true, stopped: false };
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());

  // A key whose request crashed stays claimed for over a minute. The next write has a new one, and dedup makes that safe.
  const retryPage = (since: string | undefined) =>
    gateway.write<Retried>("POST", "/quarantine/retry", { ...filter, since }).catch((error: unknown) => {
      if (!(error instanceof UnconfirmedWrite)) throw error;
      tally.exact = false;
      throw error.failure;
    });

  try {
    for (let since: string | undefined; !stop.signal.aborted;) {
      const page = await patiently(() => retryPage(since), stop.signal);
      for (const name of COUNTS) tally[name] += page[name];
      since = page.next;
      if (!since) return tally;
      console.error(`${tally.examined} of ${total}: ${describeRetried(tally)}`);
    }
  } catch (error) {
    if (error instanceof CliError && tally.examined > 0) {
      const advice = `So far: ${describeRetried(tally)} Run the command again for the rest.`;
      throw new CliError(`${error.message} ${advice}`, error.exitCode, error.code);
    }
    if ((error as Error).name !== "AbortError") throw error;
  }
  return { ...tally, stopped: true };
}

export function describeRetried({ accepted, duplicates, refused, exact }: Tally): string {
  const doubt = exact ? "" : " An answer was lost, so more may have been accepted.";
  return `${accepted} accepted, ${counted(duplicates, "duplicate")}, ${refused} still refused.${doubt}`;
}
