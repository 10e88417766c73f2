import type { AuditEntry } from "../../gateway-api.ts";
import { defineCommand, EXIT } from "../command.ts";
import { table } from "../output.ts";
import { parseCount, refuseBlanks } from "../values.ts";
import { connect, CONNECTION_OPTIONS, TOKEN_HELP } from "./client.ts";
import { describePairs } from "./describe.ts";
import { MAX_LISTED, readPages } from "./pages.ts";

export const audit = defineCommand({
  summary: "List who changed what in a gateway, newest first",
  usage: "[options]",
  details: `${TOKEN_HELP}

  hooksieve audit --target <event id>
  hooksieve audit --by support`,
  options: {
    target: { type: "string", value: "<target>", help: "Only changes to this id, name or address" },
    by: { type: "string", value: "<name>", help: "Only changes made with this token; the admin's is ADMIN_TOKEN" },
    limit: { type: "string", short: "n", value: "<count>", help: "How many to list; 20 by default" },
    ...CONNECTION_OPTIONS,
  },
  maxPositionals: 0,
  async run({ values, print }) {
    refuseBlanks(values, ["target", "by"]);
    const query = { target: values.target?.trim(), token: values.by?.trim() };
    const limit = parseCount("--limit", values.limit ?? "20", MAX_LISTED);
    const { data } = await readPages<AuditEntry>(await connect(values), "/audit", query, limit);
    const rows = data.map((entry) => [entry.at, entry.token, entry.action, entry.target, describeDetails(entry)]);
    print({ data }, rows.length > 0 ? table([["TIME", "BY", "ACTION", "TARGET", "DETAILS"], ...rows]) : "No entries.");
    return EXIT.ok;
  },
});

/** A field that may hold a secret or a person's data has only its name. */
function describeDetails({ fields, details, outcome }: AuditEntry): string {
  const hidden = fields.filter((name) => !(name in details) && name !== "snapshot");
  const doubt = outcome === "unknown" ? "(may not have been made)" : "";
  return [describePairs(details), ...hidden, doubt].filter(Boolean).join(" ");
}
