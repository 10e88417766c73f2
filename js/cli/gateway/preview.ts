import type { Endpoint, Preview, StoredEvent } from "../../gateway-api.ts";
import { type EventFilter, type Page, path, queryString } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT } from "../command.ts";
import { indented, printable, table } from "../output.ts";
import { parseCount } from "../values.ts";
import { connect, CONNECTION_OPTIONS, type Gateway, TOKEN_HELP, warn } from "./client.ts";
import { eventColumns } from "./describe.ts";
import { LABEL_OPTIONS, readFilter } from "./filter.ts";
import { explainAge } from "./older.ts";
import { selects } from "../../gateway-patterns.ts";
import { PROGRAM_OPTIONS, readPrograms } from "./programs.ts";

const MAX_PREVIEWED = 100;

/** How many of the latest events are searched for those that an endpoint wants. */
const SEARCHED = 500;

export const preview = defineCommand({
  summary: "Try a filter or a transform on a gateway's stored events",
  usage: "[<id>] [options]",
  details: `It sends and changes nothing, and exits with 1 if a program fails on an event.
${TOKEN_HELP}

  hooksieve preview --filter '.data.object.amount_due > 10000' --source billing
  hooksieve preview <id> --endpoint app --transform-file slack.jq`,
  options: {
    ...PROGRAM_OPTIONS,
    endpoint: {
      type: "string",
      value: "<name>",
      help: "Use its programs where none is given, on events that it wants",
    },
    ...LABEL_OPTIONS,
    limit: { type: "string", short: "n", value: "<count>", help: "How many of the latest events; 5 by default" },
    ...CONNECTION_OPTIONS,
  },
  maxPositionals: 1,
  async run({ values, positionals: [id], print }) {
    const { endpoint: name, ...labels } = readFilter(values);
    const given = await readPrograms(values);
    const limit = parseCount("--limit", values.limit ?? "5", MAX_PREVIEWED);
    if (!name && !given.filter && !given.transform) throw new CliError("Give --filter, --transform or --endpoint.");
    if (id !== undefined && Object.keys(labels).length > 0) {
      throw new CliError("Give an event's id or options that choose events, not both.");
    }

    const gateway = await connect(values);
    const endpoint = name ? await gateway.call<Endpoint>("GET", path`/endpoints/${name}`) : undefined;
    const settings = { filter: endpoint?.filter, transform: endpoint?.transform, format: endpoint?.format, ...given };
    const events = id
      ? [await gateway.call<StoredEvent>("GET", path`/events/${id.trim()}`)]
      : await latest(gateway, labels, endpoint, limit);
    if (events.length === 0) throw new CliError("There is no stored event to try it on.", EXIT.refused);

    let hasFailed = false;
    for (const event of events) {
      if (endpoint && !wants(endpoint, event)) warn({ warnings: [`${name} does not want this source or type.`] });
      const result = await gateway
        .call<Preview>("POST", path`/events/${event.id}/preview`, settings)
        .catch(explainAge("previews"));
      hasFailed ||= result.filterError !== null || (result.passes && result.error !== null);
      print({ id: event.id, source: event.source, type: event.type, ...result }, describePreview(event, result));
    }
    return hasFailed ? EXIT.refused : EXIT.ok;
  },
});

async function latest(gateway: Gateway, labels: EventFilter, endpoint: Endpoint | undefined, limit: number) {
  const found: StoredEvent[] = [];
  for (let since = "", seen = 0; ;) {
    const query = queryString({ ...labels, order: "desc", since, limit: MAX_PREVIEWED });
    const page = await gateway.call<Page<StoredEvent>>("GET", `/events${query}`);
    if (!since) warn(page);
    found.push(...page.data.filter((event) => !event.erased && (!endpoint || wants(endpoint, event))));
    [since, seen] = [page.next, seen + page.data.length];
    if (found.length >= limit || seen >= SEARCHED || !page.more) return found.slice(0, limit);
  }
}

function wants({ sources, types }: Endpoint, { source, type }: StoredEvent): boolean {
  return selects(sources, source) && selects(types, type ?? "");
}

function describePreview(event: StoredEvent, { passes, filterError, error, body, bodyBase64 }: Preview): string {
  const verdict = !passes ? "filtered out" : error ? "fails" : "passes";
  const lines = [table([[verdict.padEnd("filtered out".length), ...eventColumns(event)]])];
  if (filterError) lines.push(`  The filter failed, which lets the event through: ${printable(filterError)}`);
  if (passes && error) lines.push(`  ${printable(error)}`);
  if (passes && body) lines.push(indented(body));
  if (passes && bodyBase64) lines.push("  The body is not UTF-8 text. --json gives its bytes.");
  return lines.join("\n");
}
