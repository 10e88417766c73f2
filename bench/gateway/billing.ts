// Counts what Cloudflare would bill for events over their lives, on a gateway that runs under the probe.
import { until } from "../../tests/gateway/harness.js";
import type { Gateway, Origin } from "./load.ts";

export const EVENTS = 200;
export const COST_COLUMNS = ["Rows written", "Rows read", "Object requests", "Stored"];

const LONE_LIMIT_MS = 60_000;

interface Traffic {
  /** The one that stores the events. */
  object: string;
  send: (n: number) => Promise<unknown>;
  /** Without this, each event waits until the one before is done with. */
  sendAtOnce?: ((count: number) => Promise<unknown>) | undefined;
  storedBytes: () => Promise<number>;
  /** Does what time would have done by the events' expiry, beside ageing them. */
  beforeExpiry?: () => Promise<unknown>;
}

/** A cell for each of `COST_COLUMNS`, for one event. */
export async function costOverLife(gateway: Gateway, origin: Origin, traffic: Traffic): Promise<string[]> {
  const { object, send, sendAtOnce } = traffic;
  await send(-1);
  await origin.received(1);
  const before = await billed(gateway, object);
  await sendAtOnce?.(EVENTS);
  let sent = sendAtOnce ? EVENTS : 0;
  for (const deadline = Date.now() + LONE_LIMIT_MS; sent < EVENTS && Date.now() < deadline; sent++) {
    await send(sent);
    await origin.received(sent + 2);
    await gateway.idle(object);
  }
  await origin.received(sent + 1);
  const after = await billed(gateway, object);
  const storedBytes = await traffic.storedBytes();

  await gateway.restart({ vars: { RETENTION_DAYS: 1e-8 } });
  await traffic.beforeExpiry?.();
  await gateway.probe("cron");
  await until(async () => (await gateway.probe(object, { sql: "SELECT 1 FROM events" })).rows.length === 0);
  const expiry = await billed(gateway, object);
  const each = after.map((count, index) => ((count - before[index]! + expiry[index]!) / sent).toFixed(1));
  return [...each, `${(storedBytes / sent / 1000).toFixed(1)} KB`];
}

/** Rows written, rows read and requests, over every object. An alarm is a row when set, and a request when run. */
async function billed(gateway: Gateway, busiest: string): Promise<number[]> {
  await gateway.idle(busiest);
  let [written, read, requests] = [0, 0, 0];
  for (const name of Object.keys(await gateway.objects())) {
    const { rowsWritten, alarmsSet, rowsRead, calls, alarms } = await gateway.probe(name);
    written += rowsWritten + alarmsSet;
    read += rowsRead;
    requests += calls + alarms;
  }
  return [written, read, requests];
}
