import { EMAIL_KINDS, type RecipientEmail } from "../../gateway-api.ts";
import { defineCommand, EXIT } from "../command.ts";
import { table } from "../output.ts";
import { parseCount } from "../values.ts";
import { connect, CONNECTION_OPTIONS, TOKEN_HELP } from "./client.ts";
import { describeTags } from "./describe.ts";
import { LABEL_OPTIONS, readFilter } from "./filter.ts";
import { MAX_LISTED, readPages } from "./pages.ts";

const { type: _type, subject: _subject, contains: _contains, ...EMAIL_OPTIONS } = LABEL_OPTIONS;

export const emails = defineCommand({
  summary: "List what became of emails for each recipient, latest first",
  usage: "[options]",
  details: `${TOKEN_HELP}

  hooksieve emails --recipient ada@example.com
  hooksieve emails --message-id <id> --status bounced`,
  options: {
    ...EMAIL_OPTIONS,
    status: { type: "string", value: "<status>", help: `One of ${EMAIL_KINDS.join(", ")}` },
    limit: { type: "string", short: "n", value: "<count>", help: "How many to list; 20 by default" },
    ...CONNECTION_OPTIONS,
  },
  maxPositionals: 0,
  async run({ values, print }) {
    const [filter, limit] = [readFilter(values), parseCount("--limit", values.limit ?? "20", MAX_LISTED)];
    const { data } = await readPages<RecipientEmail>(await connect(values), "/emails", filter, limit);
    const rows = data.map(({ status, certain, updatedAt, recipient, messageId, tags, reason }) => {
      return [
        certain ? status : `perhaps ${status}`,
        updatedAt,
        recipient,
        messageId ?? "-",
        describeTags(tags) || "-",
        reason ?? "",
      ];
    });
    const heading = ["STATUS", "LAST EVENT", "TO", "MESSAGE", "TAGS", "REASON"];
    print({ data }, rows.length > 0 ? table([heading, ...rows]) : "No emails.");
    return EXIT.ok;
  },
});
