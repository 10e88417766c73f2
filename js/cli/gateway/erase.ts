import type { Cleanup } from "../../gateway-api.ts";
import { CliError, defineCommand } from "../command.ts";
import { counted } from "../output.ts";
import { BULK_OPTIONS, type BulkAction, countedEvents, manageBulk, startBulk } from "./bulk.ts";
import { TOKEN_HELP } from "./client.ts";
import { FILTER_OPTIONS, readFilter } from "./filter.ts";

const andQuarantined = (count = 0) => `and ${counted(count, "quarantined request")}`;

const ERASURE: BulkAction<Cleanup> = {
  verb: "erase",
  collection: "erasures",
  describeCount: (found) => `${countedEvents(found)} ${andQuarantined(found.quarantined)} match.`,
  caution: "Erasing cannot be undone.",
  describeProgress: ({ events, quarantined, cancelled }) =>
    `${counted(events, "event")} ${andQuarantined(quarantined)} erased, ${counted(cancelled, "delivery", "deliveries")} cancelled.`,
};

export const erase = defineCommand({
  summary: "Erase the events and quarantined requests that match a filter",
  usage: "<filter> [options]",
  details: `The count is shown first, and nothing is erased until you agree. It cannot be undone. An erased event's deliveries are
cancelled, and its dedup key is kept, so that the sender's retry does not bring it back.
${TOKEN_HELP}

  hooksieve erase --contains ada@example.com --wait`,
  options: { ...FILTER_OPTIONS, ...BULK_OPTIONS },
  maxPositionals: 0,
  refusesRepeats: true,
  run(invocation) {
    const managed = manageBulk(ERASURE, invocation);
    if (managed) return managed;

    const filter = readFilter(invocation.values);
    if (Object.keys(filter).length === 0) throw new CliError("Give a filter such as --contains or --recipient.");
    return startBulk(ERASURE, invocation, filter);
  },
});
