// A poison backlog.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { LISTS, countRows, finished, killMidway, sendList } from "./bulk.js";
import { numbers, setUp, until } from "./harness.js";

const poisonIfOdd = (n) => ({ type: n % 2 ? "poison" : "good" });
const backlog = async (gateway) => (await gateway.ok("GET", "/api/stats")).events.backlog;

describe("a cancellation", { concurrency: 3 }, () => {
  test("ends what was counted, at one endpoint, and a replay brings it back", async (t) => {
    const handler = ({ url, body }) => (url === "/" && JSON.parse(body).type === "poison" ? 400 : 200);
    const { gateway, origin } = await setUp(t, { ...LISTS, handler, endpoint: { retry: [3600] } });
    await gateway.ok("PUT", "/api/endpoints/other", { url: `${origin.url}/other` });
    await sendList(gateway, 10, poisonIfOdd);
    await until(async () => (await backlog(gateway)) === 5 && origin.requests.length === 20);
    const filter = { type: "poison", endpoint: "app" };
    const { snapshot, ...counted } = await gateway.ok("POST", "/api/cancellations/count", {
      ...filter,
      snapshot: true,
    });
    assert.deepEqual(counted, { count: 5, exact: true, endpoints: [{ name: "app", count: 5, enabled: true }] });
    await sendList(gateway, 12, poisonIfOdd);
    await origin.received(24);

    const cancel = () => gateway.ok("POST", "/api/cancellations", { ...filter, snapshot }, { "idempotency-key": "k" });
    const { id, status, events, cancelled } = await cancel();
    assert.deepEqual([status, events, cancelled, (await cancel()).id], ["done", 5, 5, id]);
    const listed = await gateway.events("status=cancelled");
    assert.deepEqual([listed.length, listed[0].statusByEndpoint], [5, { app: "cancelled", other: "delivered" }]);
    await until(async () => (await backlog(gateway)) === 1);
    assert.deepEqual(
      [await gateway.events("status=failed"), (await gateway.ok("GET", "/api/stats")).events.failed],
      [[], 0],
    );

    Object.assign(origin, { requests: [], handler: () => 200 });
    await gateway.ok("POST", "/api/replays", { status: "cancelled" });
    assert.equal((await finished(gateway, "replays")).delivered, 5);
    assert.deepEqual(numbers(origin.requests).sort(), [1, 3, 5, 7, 9]);
    assert.deepEqual(await gateway.events("status=cancelled"), []);
  });

  test("refuses a filter that is misspelt or empty, or names no endpoint", async (t) => {
    const { gateway } = await setUp(t, { ...LISTS, endpoint: { enabled: false } });
    await sendList(gateway, 2);
    for (const kind of ["cancellations", "erasures"]) {
      for (const [filter, expected] of [
        [{ typ: "a" }, /^400 `typ` is not known/],
        [{ source: "main", type: " " }, /^400 `type` is empty/],
        [{ type: "!" }, /^400 `type` is empty/],
        [{ source: "main", contains: null }, /^400 `contains` is empty/],
        [{ source: "main", force: true }, /^400 `force` is not known/],
        [{ endpoint: "ap" }, /^404 /],
      ]) {
        for (const path of [`/api/${kind}`, `/api/${kind}/count`]) {
          const { status, body } = await gateway.api("POST", path, filter);
          assert.match(`${status} ${body.error?.message}`, expected);
        }
      }
    }
    const { events, warnings } = await gateway.ok("POST", "/api/cancellations", { status: "failed" });
    assert.deepEqual(
      [events, warnings, await backlog(gateway)],
      [0, ["Only what is pending or parked can be cancelled."], 2],
    );
  });

  test("goes on after kill -9, and lets nothing slip out meanwhile", async (t) => {
    const COUNT = 1500;
    const { gateway, origin } = await setUp(t, { ...LISTS, endpoint: { enabled: false } });
    await sendList(gateway, COUNT + 3, (n) => ({ type: n < COUNT ? "poison" : "good" }));
    await killMidway(gateway, ["POST", "/api/cancellations", { type: "poison", status: "parked" }], "deliveries");
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    const { events, cancelled } = await finished(gateway, "cancellations");
    await until(async () => (await backlog(gateway)) === 0);
    assert.deepEqual([events, cancelled], [COUNT, COUNT]);
    assert.deepEqual(numbers(origin.requests).sort(), [COUNT, COUNT + 1, COUNT + 2]);
  });

  test("can be stopped, and outlives the deletion of its endpoint", async (t) => {
    const { gateway } = await setUp(t, { ...LISTS, endpoint: { enabled: false } });
    await sendList(gateway, 20);
    await gateway.probe("main/1", { failing: "INTO deliveries" });
    const [first, second] = await Promise.all([1, 2].map(() => gateway.ok("POST", "/api/cancellations", {})));
    assert.equal(first.status, "running");
    assert.equal((await gateway.api("DELETE", `/api/erasures/${first.id}`)).status, 404);
    const { status, stopped } = await gateway.ok("DELETE", `/api/cancellations/${first.id}`);
    const left = await countRows(gateway, "events WHERE seq NOT IN (SELECT seq FROM deliveries)");
    assert.deepEqual([status, stopped, await backlog(gateway), left > 0 && left < 20], ["done", true, left, true]);

    await gateway.ok("DELETE", "/api/endpoints/app");
    await until(async () => (await gateway.ok("GET", `/api/cancellations/${second.id}`)).status === "done");
  });
});
