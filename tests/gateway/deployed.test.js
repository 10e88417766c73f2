// Mistakes in a deployment, parts of it that fail, and what Cloudflare does differently from the local runtime.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { Webhook } from "standardwebhooks";
import { generateKeys } from "../../js/cli/keys.ts";
import { PROBE, SOURCE, sendMany, setUp, signed, until } from "./harness.js";

const CLOUDFLARE = fileURLToPath(new URL("cloudflare.js", import.meta.url));
const platform = (how) => ({ "x-platform": JSON.stringify(how) });
const asAdmin = (gateway, how) => ({ authorization: `Bearer ${gateway.token}`, ...platform(how) });

describe("a mistake", { concurrency: 3 }, () => {
  test("in the retention or the storage limit deletes and refuses nothing", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE, endpoint: null, vars: { RETENTION_DAYS: 365 } });
    await gateway.send("main", {}, { id: "old" });
    await gateway.probe("main/0", { sql: "UPDATE events SET seq = seq - 100 * 86400000000" });
    await gateway.restart({ vars: { RETENTION_DAYS: "365d", STORAGE_LIMIT_MB: 10_000 } });
    const sweep = async () => {
      await gateway.probe("cron");
      await gateway.send("main", {});
      await gateway.idle("main/0");
      return (await gateway.events("senderId=old")).length;
    };
    assert.equal(await sweep(), 1);
    assert.match((await gateway.api("GET", "/health")).body.errors[0], /RETENTION_DAYS.*nothing expires/);
    const [{ storageBytes, storageUsed }] = (await gateway.ok("GET", "/api/stats")).sources;
    assert.equal(Math.round(storageBytes / storageUsed / 1e6), 9500);
    await gateway.restart({ vars: { RETENTION_DAYS: 35 } });
    assert.equal(await sweep(), 0, "with 35 days the same steps do expire it");
  });

  test("of listing a secret before it is put is flagged, and the others go on verifying", async (t) => {
    const { gateway } = await setUp(t, { sources: { main: { ...SOURCE, secret: ["NEXT_SECRET", "SECRET"] } } });
    const { secret } = generateKeys("whsec");
    assert.deepEqual(
      [(await gateway.send("main", {})).status, (await gateway.send("main", {}, { secret })).status],
      [200, 401],
    );
    const [{ error, warnings }] = (await gateway.ok("GET", "/api/sources")).data;
    const refusal = await until(async () => (await gateway.ok("GET", "/api/refusals")).data[0]);
    const health = await gateway.ok("GET", "/health");
    assert.equal(error, null);
    for (const text of [warnings[0], health.warnings[0], refusal.message]) assert.match(text, /NEXT_SECRET is not set/);
    assert.deepEqual((await gateway.fetch("/health")).body, { status: "ok" });

    await gateway.restart({ secrets: { NEXT_SECRET: secret } });
    assert.equal((await gateway.send("main", {}, { secret })).status, 200);
    assert.deepEqual(await gateway.ok("GET", "/health"), { status: "ok" });
  });
});

describe("a part that fails", { concurrency: 3 }, () => {
  test("does not hide a new secret, and the shard gets it once it is back", async (t) => {
    const {
      gateway,
      origin,
      secret: old,
    } = await setUp(t, { main: PROBE, sources: { main: { ...SOURCE, shards: 2 } } });
    await gateway.send("main", {});
    await gateway.settled("delivered");
    await gateway.probe("main/1", { failing: "INTO meta" });
    const answers = [
      await gateway.ok("POST", "/api/endpoints/app/rotate"),
      await gateway.ok("POST", "/api/endpoints/app/rotate"),
    ];
    answers.push(await gateway.ok("PUT", "/api/endpoints/other", { url: origin.url, types: ["none"] }));
    for (const { secret, warnings } of answers)
      assert.match(`${secret} ${warnings}`, /^whsec_.*not reached every shard/);
    assert.equal((await gateway.ok("DELETE", "/api/endpoints/other")).warnings.length, 1);

    await gateway.probe("main/1", { failing: null });
    assert.equal((await gateway.ok("PATCH", "/api/endpoints/app", { timeout: 5 })).warnings, undefined);
    origin.requests.length = 0;
    await sendMany(gateway, 8);
    for (const { body, headers } of await origin.received(8)) {
      for (const secret of [old, answers[1].secret]) new Webhook(secret).verify(body, headers);
    }
  });

  test("fails /health: a missing binding, or storage that does not answer", async (t) => {
    const { gateway } = await setUp(t, { main: CLOUDFLARE, endpoint: null });
    assert.equal((await gateway.fetch("/health")).status, 200);
    for (const without of ["SHARDS", "CONTROL"]) {
      const { status, body } = await gateway.fetch("/health", { headers: platform({ without }) });
      assert.deepEqual([status, body], [503, { status: "misconfigured" }]);
      assert.match(
        (await gateway.fetch("/health", { headers: asAdmin(gateway, { without }) })).body.errors[0],
        RegExp(without),
      );
    }

    await gateway.restart({ main: PROBE, sources: { main: { ...SOURCE, shards: 2 } } });
    await gateway.send("main", {});
    for (const [object, anonymous] of Object.entries({ control: 503, "main/0": 503, "main/1": 200 })) {
      await gateway.probe(object, { failing: "SELECT" });
      const [anyone, admin] = [await gateway.fetch("/health"), await gateway.api("GET", "/health")];
      assert.deepEqual([anyone.status, admin.body.status], [anonymous, "unavailable"], object);
      await gateway.probe(object, { failing: null });
    }
  });

  test("is named when it is a spent quota", async (t) => {
    const { gateway } = await setUp(t, { main: CLOUDFLARE, endpoint: null });
    const headers = platform({ error: "Exceeded allowed rows read in Durable Objects free tier." });
    const { status, body } = await gateway.send("main", {}, { headers });
    assert.deepEqual([status, body.error.code], [503, "quota_exceeded"]);
  });

  test("is explained when Cloudflare answers in the origin's place", async (t) => {
    const { gateway, origin } = await setUp(t, { sources: { main: { ...SOURCE, mode: "proxy" } } });
    const errorFor = async (answer) => {
      origin.handler = () => answer;
      return (await gateway.ok("POST", "/api/endpoints/app/test")).attempt.error;
    };
    assert.equal(await errorFor({ status: 404, body: "No such page" }), null);
    assert.match(await errorFor({ status: 404, body: "error code: 1042" }), /global_fetch_strictly_public/);
    assert.match(await errorFor({ status: 522, body: "<html>" }), /timed out/);
    const { status, body } = await gateway.send("main", {});
    assert.deepEqual([status, body.error.code], [502, "origin_unreachable"]);
  });
});

describe("on Cloudflare", { concurrency: 3 }, () => {
  test("every object is asked for under the hint and jurisdiction, and under neither by default", async (t) => {
    const { gateway } = await setUp(t, { main: CLOUDFLARE, endpoint: null });
    const outcome = async (vars) => {
      await gateway.restart({ vars });
      const { body } = await gateway.send("main", {}, { id: "same" });
      return [body.accepted ?? body.error.code, ...(await gateway.fetch("/calls")).body];
    };
    assert.deepEqual(await outcome({}), [1, "anywhere unhinted"]);
    assert.deepEqual(await outcome({ LOCATION_HINT: "weur" }), [0, "anywhere weur"]);
    assert.deepEqual(await outcome({ LOCATION_HINT: "Europe" }), [0, "anywhere unhinted"]);
    assert.deepEqual(await outcome({ JURISDICTION: "EU" }), [1, "eu unhinted"]);
    assert.deepEqual(await outcome({ JURISDICTION: "Europe" }), ["invalid_config"]);

    await gateway.restart({ main: undefined, vars: { LOCATION_HINT: "weur" } });
    assert.equal(
      (await gateway.send("main", {}, { id: "same" })).body.duplicates,
      1,
      "the real runtime takes the hint",
    );
  });

  test("a URL that a Worker cannot fetch is refused, though one that is there can still be turned off", async (t) => {
    const { gateway } = await setUp(t, { main: CLOUDFLARE });
    const headers = asAdmin(gateway, { origin: "https://hooks.example.com" });
    // No event is sent, so nothing is fetched from these.
    const patch = async (fields) =>
      (await gateway.fetch("/api/endpoints/app", { method: "PATCH", headers, body: JSON.stringify(fields) })).status;
    assert.equal(await patch({ enabled: false }), 200);
    for (const url of ["http://localhost:3000/", "https://127.0.0.1/", "https://[::1]/"])
      assert.equal(await patch({ url }), 400, url);
    assert.equal(await patch({ url: "https://app.example.com/" }), 200);
  });

  test("a source can have a variable of its own", async (t) => {
    const { gateway } = await setUp(t, { vars: { SOURCE_billing: SOURCE, SOURCE_text: JSON.stringify(SOURCE) } });
    for (const name of ["main", "billing", "text"]) assert.equal((await gateway.send(name, {})).body.accepted, 1, name);
  });

  test("refusals are written by an alarm, so that no timer keeps the control object awake", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE, endpoint: null });
    const refusals = async () => (await gateway.ok("GET", "/api/stats")).totals.refused;
    for (const count of [1, 2]) {
      await gateway.fetch("/in/main", { method: "POST", body: "{}", headers: signed("[]") });
      await until(async () => (await refusals()) === count);
    }
    assert.notEqual((await gateway.probe("control")).alarm, null);
    await gateway.idle("control");
    await gateway.restart();
    assert.equal(await refusals(), 2);
  });

  test("a poll that finds nothing new reads no rows, under any filter", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE, endpoint: { types: ["late"], retry: [] } });
    await sendMany(gateway, 300, (n) => ({ type: "common", data: { id: `s${n % 3}` } }));
    await gateway.idle("main/0");
    const { latest, changes, examined } = await gateway.ok("GET", "/api/events?order=desc&type=rare");
    assert.equal(examined, 300);
    const filters = [
      "",
      "type=rare",
      "endpoint=app",
      "subject=s1",
      "senderId=msg_1",
      "recipient=a@example.com",
      "from=2020-01-01",
    ];
    filters.push(...["pending", "parked", "delivered", "failed", "unrouted"].map((status) => `status=${status}`));
    const rowsRead = async () => (await gateway.probe("main/0")).rowsRead + (await gateway.probe("control")).rowsRead;
    const before = await rowsRead();
    for (const filter of filters) {
      assert.partialDeepStrictEqual(await gateway.ok("GET", `/api/events?since=${latest}&${filter}`), {
        examined: 0,
        changes,
      });
    }
    assert.equal((await rowsRead()) - before, 0);

    const seen = new Set([changes]);
    const note = async () => seen.add((await gateway.ok("GET", "/api/events?since=now")).changes);
    origin.handler = () => 500;
    await gateway.send("main", { type: "late" });
    const { id } = await gateway.settled("failed");
    await note();
    origin.handler = () => 200;
    await gateway.ok("POST", `/api/events/${id}/replay`);
    await gateway.settled("delivered");
    assert.equal((await note()).size, 3, "`changes` differs after each change of status");
  });
});
