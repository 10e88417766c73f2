import type { Cleanup } from "../../gateway-api.ts";
import { CliError, defineCommand } from "../command.ts";
import { counted } from "../output.ts";
import { BULK_OPTIONS, type BulkAction, countedEvents, manageBulk, startBulk } from "./bulk.ts";
import { TOKEN_HELP } from "./client.ts";
import { FILTER_OPTIONS, readFilter } from "./filter.ts";

const CANCELLATION: BulkAction<Cleanup> = {
  verb: "cancel",
  collection: "cancellations",
  describeCount(found) {
    const shares = found.endpoints?.map(({ name, count }) => `${count} to ${name}`).join(", ");
    return `${countedEvents(found)} ${found.count === 1 ? "has" : "have"} deliveries to cancel${shares ? `: ${shares}` : ""}.`;
  },
  describeProgress: ({ events, cancelled }) =>
    `${counted(cancelled, "delivery", "deliveries")} of ${counted(events, "event")} cancelled.`,
};

export const cancel = defineCommand({
  summary: "Cancel the pending and parked deliveries that match a filter",
  usage: "[options]",
  details: `The count is shown first, and nothing is cancelled until you agree. \`replay --status cancelled\` sends them after all.
${TOKEN_HELP}

  hooksieve cancel --endpoint app --type "report.*" --wait`,
  options: {
    ...FILTER_OPTIONS,
    all: { type: "boolean", help: "Every pending and parked delivery" },
    ...BULK_OPTIONS,
  },
  maxPositionals: 0,
  refusesRepeats: true,
  run(invocation) {
    const managed = manageBulk(CANCELLATION, invocation);
    if (managed) return managed;

    const filter = readFilter(invocation.values);
    if (Object.keys(filter).length === 0 && !invocation.values.all) {
      throw new CliError("Give a filter such as --endpoint app, or --all.");
    }
    return startBulk(CANCELLATION, invocation, filter);
  },
});
