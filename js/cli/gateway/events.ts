import type { EventDetail, StoredEvent } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { readBodyStart } from "../../stored-body.ts";
import { CliError, defineCommand, EXIT } from "../command.ts";
import { printable, table } from "../output.ts";
import { parseCount } from "../values.ts";
import { connect, CONNECTION_OPTIONS, type Gateway, TOKEN_HELP } from "./client.ts";
import { describeBody, describeEvent, eventColumns } from "./describe.ts";
import { FILTER_OPTIONS, readFilter } from "./filter.ts";
import { MAX_LISTED, readPages } from "./pages.ts";

const SHOWN_BODY_BYTES = 4000;

export const events = defineCommand({
  summary: "List a gateway's events, newest first, or show one",
  usage: "[<id>] [options]",
  details: `${TOKEN_HELP}

  hooksieve events --status failed --from 2h
  hooksieve events --tag order=1042
  hooksieve events --contains cus_123
  hooksieve events <id> --body > payload.json`,
  options: {
    ...FILTER_OPTIONS,
    limit: { type: "string", short: "n", value: "<count>", help: "How many to list; 20 by default" },
    body: { type: "boolean", help: "Print the event's exact bytes" },
    ...CONNECTION_OPTIONS,
  },
  maxPositionals: 1,
  async run({ values, positionals: [id], print }) {
    const filter = readFilter(values);
    const limit = parseCount("--limit", values.limit ?? "20", MAX_LISTED);
    if (values.body && !id) throw new CliError("--body needs an event's id.");
    const gateway = await connect(values);

    if (id && values.body) {
      const body = await gateway.bytes(path`/events/${id.trim()}/body`);
      const shown = process.stdout.isTTY ? body.toString().split(/\r?\n/).map(printable).join("\n") : body;
      print({ base64: body.toString("base64") }, shown);
    } else if (id) {
      const event = await gateway.call<EventDetail>("GET", path`/events/${id.trim()}`);
      const isBodyShown = event.size > 0 && !event.erased && !("json" in values);
      print(event, describeEvent(event) + (isBodyShown ? `\n\n${await showBody(gateway, event)}` : ""));
    } else {
      const { data } = await readPages<StoredEvent>(gateway, "/events", { ...filter, order: "desc" }, limit);
      // An older gateway gives only the worst status of all endpoints.
      const statusOf = (event: StoredEvent) => event.statusByEndpoint?.[filter.endpoint ?? ""] ?? event.status;
      const rows = data.map((event) => [statusOf(event), ...eventColumns(event)]);
      const heading = ["STATUS", "RECEIVED", "ID", "SOURCE", "TYPE", "ABOUT"];
      print({ data }, rows.length > 0 ? table([heading, ...rows]) : "No events.");
    }
    return EXIT.ok;
  },
});

async function showBody(gateway: Gateway, event: EventDetail): Promise<string> {
  const response = await gateway.open(path`/events/${event.id}/body`);
  return readBodyStart(response, event, SHOWN_BODY_BYTES).then(describeBody, (error: Error) => {
    throw new CliError(error.message, EXIT.unreachable);
  });
}
