import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { PROBE, SECRET, SOURCE, sendMany, setUp, signed, startOrigin, until } from "./harness.js";

/** A gateway whose alerts go to a server of their own. */
async function setUpAlerts(t, { vars, onAlert, ...options }) {
  const slack = await startOrigin(onAlert);
  t.after(slack.stop);
  const said = () =>
    slack.requests.map(({ body }) => JSON.parse(body)).map(({ text, alert }) => `${text.split(":")[0]} ${alert.kind}`);
  return { ...(await setUp(t, { ...options, vars: { ALERT_URL: slack.url, ...vars } })), slack, said };
}

const forge = (gateway) => gateway.fetch("/in/main", { method: "POST", headers: signed("{}"), body: "forged body" });

describe("seeing trouble", { concurrency: 4 }, () => {
  test("an alert that cannot be posted is tried again", async (t) => {
    const answers = [500];
    const { gateway, slack, said } = await setUpAlerts(t, {
      vars: { REFUSAL_SPIKE: 3 },
      onAlert: () => answers.shift(),
    });
    // A source that has just accepted something raises no alert but the spike.
    await gateway.send("main", {});
    for (let n = 0; n < 3; n++) await forge(gateway);
    await slack.received(2);
    assert.deepEqual(said(), Array(2).fill("hooksieve alert refusal_spike"));
  });

  test("a failing endpoint raises each alert once over all shards, and once more on recovery", async (t) => {
    const sources = { main: { ...SOURCE, shards: 2 } };
    const { gateway, origin, slack, said } = await setUpAlerts(t, {
      sources,
      handler: () => 500,
      endpoint: { retry: [0] },
    });
    await sendMany(gateway, 40);
    await until(async () => (await gateway.events("status=failed")).length === 40);
    await slack.received(2);
    await sleep(500);
    assert.deepEqual(said().sort(), ["hooksieve alert attempts_exhausted", "hooksieve alert failure_rate"]);

    origin.handler = () => 200;
    await gateway.ok("POST", "/api/replays", { status: "failed" });
    await slack.received(4);
    assert.deepEqual(said().slice(2).sort(), [
      "hooksieve recovered attempts_exhausted",
      "hooksieve recovered failure_rate",
    ]);
    assert.ok(
      (await gateway.ok("GET", "/api/alerts")).data.every(({ resolvedAt, subject }) => resolvedAt && subject === "app"),
    );
  });

  test("a flood of forgeries is counted and alerted on, for a few rows", async (t) => {
    const { gateway, slack, said } = await setUpAlerts(t, { main: PROBE });
    const before = await gateway.probe("control");
    for (let n = 0; n < 50; n++) await Promise.all(Array.from({ length: 20 }, () => forge(gateway)));
    await until(async () => (await gateway.ok("GET", "/api/stats")).totals.refused === 1000);
    await slack.received(2);

    const { data } = await gateway.ok("GET", "/api/refusals?source=main");
    assert.deepEqual([data[0].code, data.reduce((sum, { count }) => sum + count, 0)], ["signature_mismatch", 1000]);
    assert.deepEqual(said().sort(), ["hooksieve alert refusal_spike", "hooksieve alert source_refusing"]);
    assert.ok((await gateway.probe("control")).rowsWritten - before.rowsWritten < 15);
    assert.equal((await gateway.probe("main/0")).calls, 0);
    assert.ok(!gateway.log.includes("forged body"));
  });

  test("a source that asks for diagnosis gets a refusal's cause, and its sender does not", async (t) => {
    const { gateway } = await setUp(t, { sources: { main: { ...SOURCE, diagnose: true }, quiet: SOURCE } });
    const request = { method: "POST", headers: signed(JSON.stringify({ a: 1 }, null, 2)), body: '{"a":1}' };
    for (const source of ["quiet", "main"])
      assert.ok(!(await gateway.fetch(`/in/${source}`, request)).bytes.includes("reformatted"));
    const causes = async (source) =>
      (await until(async () => (await gateway.ok("GET", `/api/refusals?source=${source}`)).data[0])).causes;
    assert.deepEqual([(await causes("main"))[0].cause, await causes("quiet")], ["body_reformatted", []]);
  });

  test("counts and latencies agree in JSON and Prometheus, outlive a restart, and logs hold no body", async (t) => {
    const handler = ({ body }) => (JSON.parse(body).n === 0 ? { status: 500, body: "private answer" } : sleep(120));
    const { gateway, secret } = await setUp(t, {
      handler,
      endpoint: { retry: [0] },
      sources: { main: { ...SOURCE, shards: 2 } },
    });
    await forge(gateway);
    await sendMany(gateway, 6, (n) => ({ n, note: "private body" }));
    await sendMany(gateway, 2);
    await until(async () => (await gateway.ok("GET", "/api/stats")).backlog.pending === 0);
    await sleep(4000);
    await gateway.restart();

    const expected = { accepted: 6, duplicates: 2, refused: 1, delivered: 5, retried: 1, failed: 1 };
    for (const [range, steps] of [
      ["1h", 60],
      ["24h", 24],
      ["30d", 30],
    ]) {
      const { totals, series, sources, endpoints } = await gateway.ok("GET", `/api/stats?range=${range}`);
      assert.partialDeepStrictEqual(
        [totals, sources[0], endpoints[0]],
        [expected, expected, { name: "app", delivered: 5, failed: 1 }],
      );
      assert.deepEqual([series.length, series.reduce((sum, step) => sum + step.accepted, 0)], [steps, 6]);
      assert.ok(totals.latency.p50Ms >= 100 && endpoints[0].responseTime.count === 7);
    }
    const metrics = (await gateway.ok("GET", "/api/metrics")).split("\n");
    for (const line of [
      'hooksieve_events_accepted_total{source="main"} 6',
      'hooksieve_requests_refused_total{source="main",code="signature_mismatch"} 1',
      'hooksieve_attempts_total{endpoint="app",outcome="failed"} 1',
      'hooksieve_endpoint_latency_seconds_bucket{endpoint="app",le="0.1"} 0',
      'hooksieve_endpoint_latency_seconds_bucket{endpoint="app",le="+Inf"} 5',
    ])
      assert.ok(metrics.includes(line), line);

    const logged = gateway.log
      .split("\n")
      .filter((line) => line.startsWith("{"))
      .map((line) => JSON.parse(line).event);
    for (const event of ["refused", "attempt_failed", "delivery_failed", "alert"])
      assert.ok(logged.includes(event), event);
    for (const text of ["private", secret.slice(6), SECRET.slice(6), gateway.token])
      assert.ok(!gateway.log.includes(text));
  });

  test("past hours' counts are archived and still charted", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    await gateway.send("main", {});
    await gateway.settled("delivered");
    const minute = Math.floor(Date.now() / 60_000 - 180) * 60_000;
    const sql = `UPDATE meta SET value = json_set(value, '$.recent."${minute}"', json('{"accepted":7}')) WHERE name = 'ledger'`;
    await gateway.probe("main/0", { sql });
    await gateway.restart();
    await gateway.send("main", {});
    await until(async () => (await gateway.probe("main/0", { sql: "SELECT hour FROM history" })).rows.length);
    const accepted = async (range) => (await gateway.ok("GET", `/api/stats?range=${range}`)).totals.accepted;
    assert.deepEqual([await accepted("1h"), await accepted("24h")], [2, 9]);
  });
});
