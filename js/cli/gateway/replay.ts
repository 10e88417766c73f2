import { createInterface } from "node:readline/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Replay, ReplayCount } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT } from "../command.ts";
import { printable } from "../output.ts";
import { connect, type Gateway, TOKEN_HELP, warn, WRITE_OPTIONS } from "./client.ts";
import { FILTER_OPTIONS, readFilter } from "./filter.ts";
import { waitAfter } from "./pace.ts";

export const replay = defineCommand({
  summary: "Send events again, by id or by filter",
  usage: "[<id>...] [options]",
  details: `A filter's count is shown first, and nothing is sent until you agree. With --wait it exits with 1 if a delivery fails.
${TOKEN_HELP}

  hooksieve replay <id>
  hooksieve replay --status failed --endpoint app --from 1d --yes --wait`,
  options: {
    ...FILTER_OPTIONS,
    all: { type: "boolean", help: "Every stored event" },
    backfill: { type: "boolean", help: "With --status failed, also events whose endpoints have all been deleted" },
    "no-backfill": { type: "boolean", help: "Only to the endpoints that have had an event" },
    merge: { type: "boolean", help: "Do not add a second send to a delivery that is still waiting for one" },
    "dry-run": { type: "boolean", help: "Only count" },
    yes: { type: "boolean", short: "y", help: "Do not ask" },
    wait: { type: "boolean", help: "Show progress until every delivery has succeeded or run out of attempts" },
    ...WRITE_OPTIONS,
  },
  async run({ values, positionals: ids, print }) {
    const filter = readFilter(values);
    const { endpoint, ...narrowing } = filter;
    if (values.backfill && values["no-backfill"]) throw new CliError("Give --backfill or --no-backfill, not both.");
    const backfill = values["no-backfill"] ? false : values.backfill;
    const isForFilter = values.all || values["dry-run"] || values.wait || backfill !== undefined;
    if (ids.length > 0 && (Object.keys(narrowing).length > 0 || isForFilter)) {
      throw new CliError("Events named by id are replayed at once, and take no option but --endpoint and --merge.");
    }
    if (ids.length === 0 && Object.keys(filter).length === 0 && !values.all) {
      throw new CliError("Give events' ids, a filter such as --status failed, or --all.");
    }
    const gateway = await connect(values);

    for (const id of ids) {
      const route = path`/events/${id.trim()}/replay`;
      const { endpoints } = await gateway.write<{ endpoints: string[] }>("POST", route, {
        endpoint,
        merge: values.merge,
      });
      print({ id, endpoints }, printable(`Queued ${id} for ${endpoints.join(", ")}.`));
    }
    if (ids.length > 0) return EXIT.ok;

    const order = { ...filter, backfill, merge: values.merge };
    const { snapshot, endpoints: _, ...found } = await count(gateway, order, values["dry-run"]);
    warn(found);
    const summary = `${found.exact ? "" : "At least "}${found.count} ${found.count === 1 ? "event matches" : "events match"}.`;
    if (values["dry-run"] || (found.count === 0 && found.exact)) {
      print(found, summary);
      return EXIT.ok;
    }
    if (values.yes) console.error(summary);
    else await confirm(summary);

    const started = await gateway.write<Replay>("POST", "/replays", { ...order, snapshot });
    const result = values.wait ? await finished(gateway, started) : started;
    print(result, values.wait ? `Done: ${progress(result)}` : "Started. The dashboard shows its progress.");
    return result.failed > 0 ? EXIT.refused : EXIT.ok;
  },
});

async function count(gateway: Gateway, order: object, isOnlyCount = false): Promise<ReplayCount> {
  const ask = (snapshot?: true) => gateway.call<ReplayCount>("POST", "/replays/count", { ...order, snapshot });
  if (isOnlyCount) return ask();
  // An older gateway refuses the field, and sends whatever matches by the time that it starts.
  return ask(true).catch((error: CliError) => (error.message.includes("`snapshot`") ? ask() : Promise.reject(error)));
}

async function confirm(summary: string): Promise<void> {
  if (!process.stdin.isTTY) throw new CliError(`${summary} Add --yes to replay.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${summary} Replay? [y/N] `).catch(() => "");
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new CliError("Nothing was replayed.", EXIT.refused);
}

async function finished(gateway: Gateway, replay: Replay): Promise<Replay> {
  let shown = "";
  // A failing endpoint can keep a replay going for days.
  for (let waited = 0; replay.status !== "done";) {
    if (progress(replay) !== shown) console.error((shown = progress(replay)));
    const seconds = waitAfter(waited, 1);
    waited += seconds;
    await sleep(seconds * 1000);
    replay = await gateway.call<Replay>("GET", path`/replays/${replay.id}`);
  }
  return replay;
}

function progress({ delivered, failed, cancelled, pending, waitingFor = [] }: Replay): string {
  const waits = waitingFor.map(({ endpoint, reason }) => ` ${endpoint} is ${reason}.`).join("");
  return `${delivered} delivered, ${failed} failed, ${cancelled ? `${cancelled} cancelled, ` : ""}${pending} pending.${waits}`;
}
