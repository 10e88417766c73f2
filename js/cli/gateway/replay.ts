import type { Replay } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT } from "../command.ts";
import { printable } from "../output.ts";
import { BULK_OPTIONS, type BulkAction, countedEvents, manageBulk, startBulk } from "./bulk.ts";
import { connect, TOKEN_HELP } from "./client.ts";
import { FILTER_OPTIONS, readFilter } from "./filter.ts";

const REPLAY: BulkAction<Replay> = {
  verb: "replay",
  collection: "replays",
  describeCount: (found) => `${countedEvents(found)} ${found.count === 1 ? "matches" : "match"}.`,
  describeProgress({ delivered, failed, cancelled, pending, waitingFor = [] }) {
    const waits = waitingFor.map(({ endpoint, reason }) => ` ${endpoint} is ${reason}.`).join("");
    return `${delivered} delivered, ${failed} failed, ${cancelled ? `${cancelled} cancelled, ` : ""}${pending} pending.${waits}`;
  },
};

const FORCE_CAUTION = "A receiver that has handled them will run them again.";

export const replay = defineCommand({
  summary: "Send events again, by id or by filter",
  usage: "[<id>...] [options]",
  details: `A filter's count is shown first, and nothing is sent until you agree. With --wait it exits with 1 if a delivery fails.
${TOKEN_HELP}

  hooksieve replay <id>
  hooksieve replay --status failed --endpoint app --from 1d --yes --wait
  hooksieve replay --endpoint app --from 2h --force`,
  options: {
    ...FILTER_OPTIONS,
    all: { type: "boolean", help: "Every stored event" },
    backfill: { type: "boolean", help: "With --status failed, also events whose endpoints have all been deleted" },
    "no-backfill": { type: "boolean", help: "Only to the endpoints that have had an event" },
    merge: { type: "boolean", help: "Do not add a second send to a delivery that is still waiting for one" },
    force: { type: "boolean", help: "Under a new webhook-id, so that a receiver that drops copies runs it once more" },
    ...BULK_OPTIONS,
  },
  async run(invocation) {
    const managed = manageBulk(REPLAY, invocation);
    if (managed) return managed;

    const { values, positionals: ids, print } = invocation;
    const { merge, force } = values;
    const filter = readFilter(values);
    const { endpoint, ...narrowing } = filter;
    if (values.backfill && values["no-backfill"]) throw new CliError("Give --backfill or --no-backfill, not both.");
    const backfill = values["no-backfill"] ? false : values.backfill;
    if (ids.length === 0) {
      if (Object.keys(filter).length === 0 && !values.all) {
        throw new CliError("Give events' ids, a filter such as --status failed, or --all.");
      }
      const action = force ? { ...REPLAY, caution: FORCE_CAUTION } : REPLAY;
      return startBulk(action, invocation, { ...filter, backfill, merge, force });
    }

    const isForFilter = values.all || values["dry-run"] || values.wait || backfill !== undefined;
    if (Object.keys(narrowing).length > 0 || isForFilter) {
      throw new CliError(
        "Events named by id are replayed at once, and take no option but --endpoint, --merge and --force.",
      );
    }
    const gateway = await connect(values);
    for (const id of ids) {
      const route = path`/events/${id.trim()}/replay`;
      const { endpoints } = await gateway.write<{ endpoints: string[] }>("POST", route, { endpoint, merge, force });
      print({ id, endpoints }, printable(`Queued ${id} for ${endpoints.join(", ")}.`));
    }
    return EXIT.ok;
  },
});
