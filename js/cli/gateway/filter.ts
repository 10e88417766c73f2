import { STATUS_FILTERS } from "../../gateway-api.ts";
import type { EventFilter } from "../../gateway-helpers.ts";
import type { Options, Values } from "../command.ts";
import { parseDuration, parseTime, refuseBlanks } from "../values.ts";

/** What an event has from the moment it arrives. */
export const LABEL_OPTIONS = {
  source: { type: "string", value: "<name>", help: "Only this source" },
  type: { type: "string", short: "t", value: "<pattern>", help: "Only this type; * is a wildcard, and ! excludes" },
  subject: { type: "string", value: "<id>", help: "Only events about this subject" },
  recipient: { type: "string", value: "<address>", help: "Only email events for this address" },
  tag: { type: "string", value: "<name=value>", help: "Only email events with this tag" },
  "message-id": { type: "string", value: "<id>", help: "Only email events about this message" },
  "subject-line": { type: "string", value: "<text>", help: "Only email events whose subject line holds this" },
  contains: { type: "string", value: "<text>", help: "Only events whose body holds this, in any letter case" },
} as const satisfies Options;

export const FILTER_OPTIONS = {
  ...LABEL_OPTIONS,
  "sender-id": { type: "string", value: "<id>", help: "Only the event with this id of the sender's" },
  status: { type: "string", value: "<status>", help: `One of ${STATUS_FILTERS.join(", ")}` },
  endpoint: { type: "string", value: "<name>", help: "Only this endpoint" },
  from: { type: "string", value: "<time>", help: "Received since: 2h (ago), a date, or a time with its zone" },
  to: { type: "string", value: "<time>", help: "Received before" },
} as const satisfies Options;

/** The filter that the options give, with only the fields that are set. */
export function readFilter(values: Values<typeof FILTER_OPTIONS>): EventFilter {
  refuseBlanks(values, Object.keys(FILTER_OPTIONS));
  const { source, type, subject, recipient, tag, endpoint, contains } = values;
  const status = values.status?.toLowerCase();
  const ids = { messageId: values["message-id"], senderId: values["sender-id"], subjectLine: values["subject-line"] };
  const times = { from: moment("--from", values.from?.trim()), to: moment("--to", values.to?.trim()) };
  const labels = { source, type, subject, recipient, tag, contains };
  const fields = Object.entries({ ...labels, status, endpoint, ...ids, ...times });
  return Object.fromEntries(fields.flatMap(([name, value]) => (value === undefined ? [] : [[name, value.trim()]])));
}

/** A date as it is, and an age or a time as RFC 3339. */
export function moment(flag: string, text: string | undefined): string | undefined {
  if (text === undefined || /^\d{4}-\d\d-\d\d$/.test(text)) return text;
  const isAge = /^\d{1,6}(\.\d+)? ?[smhd]$/.test(text);
  return new Date(isAge ? Date.now() - parseDuration(flag, text) * 1000 : parseTime(flag, text)).toISOString();
}
