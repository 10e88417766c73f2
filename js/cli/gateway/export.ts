import { once } from "node:events";
import { type EventFilter, queryString, type Warned } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT } from "../command.ts";
import { writePrivately } from "../files.ts";
import { counted, printable } from "../output.ts";
import { refuseBlanks } from "../values.ts";
import { connect, CONNECTION_OPTIONS, type Gateway, TOKEN_HELP, warn } from "./client.ts";
import { exportedLines, type ExportProgress } from "./export-stream.ts";
import { FILTER_OPTIONS, readFilter } from "./filter.ts";

export const exportEvents = defineCommand({
  summary: "Write a gateway's events with their bodies as NDJSON, oldest first",
  usage: "[options]",
  details: `Each line is an event, with its exact bytes in "body" or "bodyBase64". If the connection breaks, it goes on after the
last whole event.
${TOKEN_HELP}

  hooksieve export --contains cus_123 --output events.ndjson`,
  options: {
    ...FILTER_OPTIONS,
    since: { type: "string", value: "<position>", help: "Start after this event id or position" },
    output: { type: "string", short: "o", value: "<file>", help: "Write to this file, and not to standard output" },
    ...CONNECTION_OPTIONS,
  },
  maxPositionals: 0,
  async run({ values, print }) {
    refuseBlanks(values, ["since", "output"]);
    const filter = readFilter(values);
    const file = values.output === "-" ? undefined : values.output;
    const gateway = await connect(values);
    await checkFilter(gateway, filter);

    const progress: ExportProgress = { events: 0, since: values.since?.trim() };
    const lines = exportedLines(gateway, filter, progress);
    await (file ? writePrivately(file, lines) : writeOut(lines)).catch((error: unknown) => {
      if (!(error instanceof CliError) || progress.events === 0) throw error;
      const advice = `To export the rest${file ? " to another file" : ""}, add --since ${progress.since}`;
      const message = `${error.message} The export is incomplete, at ${counted(progress.events, "event")}. ${advice}`;
      throw new CliError(message, error.exitCode, error.code);
    });
    const { events } = progress;
    if (file) print({ events, file }, printable(`Wrote ${counted(events, "event")} to ${file}.`));
    return EXIT.ok;
  },
});

/** NDJSON has no room for warnings. And a wrong URL, token or filter must be found before a file is overwritten. */
async function checkFilter(gateway: Gateway, filter: EventFilter): Promise<void> {
  warn(await gateway.call<Warned>("GET", `/events${queryString({ ...filter, since: "now", limit: 1 })}`));
}

async function writeOut(parts: AsyncIterable<Buffer>): Promise<void> {
  const { stdout } = process;
  for await (const lines of parts) {
    const shown = stdout.isTTY ? lines.toString().split("\n").map(printable).join("\n") : lines;
    if (!stdout.write(shown)) await once(stdout, "drain");
  }
}
