// What Cloudflare would bill for one message to one endpoint over its life.
import { PROBE } from "../../../tests/gateway/harness.js";
import { markdownTable } from "../../markdown.ts";
import { COST_COLUMNS, costOverLife } from "../billing.ts";
import { newEvent } from "../load.ts";
import type { Target } from "../targets.ts";
import { withPublisher } from "./publisher.ts";

const MOST_ROWS = 8;

/** The cron visits an application only once its messages are due to expire. */
const MAKE_VISITS_DUE = "UPDATE applications SET due_at = 0, record = json_set(record, '$.visitAt', 0)";

function cost({ hasEventId = false, hasOwnKey = false }): Promise<string[]> {
  return withPublisher({ main: PROBE }, async (publisher) => {
    const { gateway, origin } = publisher;
    const [application] = await publisher.addApplications(1, ["/"]);
    const object = `~app/${application!.id}/0`;
    return costOverLife(gateway, origin, {
      object,
      send(n) {
        const fields = { payload: JSON.parse(newEvent()), eventId: hasEventId ? `order_${n}` : undefined };
        return publisher.publish(application!, fields, hasOwnKey ? crypto.randomUUID() : undefined);
      },
      storedBytes: async () => (await gateway.probe(object)).databaseSize,
      beforeExpiry: () => gateway.probe("control", { sql: MAKE_VISITS_DUE }),
    });
  });
}

export async function rowsOfMessages(): Promise<Target[]> {
  const rows = [
    ["With an SDK's own key", ...(await cost({}))],
    ["With an `eventId` too", ...(await cost({ hasEventId: true }))],
    ["With an `eventId` and a key of yours", ...(await cost({ hasEventId: true, hasOwnKey: true }))],
  ];
  console.log(markdownTable(["A 2 KB message, alone", ...COST_COLUMNS], rows));
  // Judged as shown, to a tenth, like an event's.
  return rows.map(([name, written]) => ({
    name: `Rows written over all objects. ${name}`,
    measured: written!,
    target: `at most ${MOST_ROWS}`,
    isMet: Number(written) <= MOST_ROWS,
  }));
}
