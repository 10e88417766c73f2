// Sources that are made through the API.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { createVerifier, sign } from "hooksieve";
import { PROBE, SOURCE, setUp, until } from "./harness.js";

const STRIPE = { provider: "stripe", secret: "whsec_hush_1" };

let count = 0;
function post(gateway, name, options = STRIPE, id = `evt_${++count}`) {
  const { headers, body } = sign({ ...options, body: JSON.stringify({ id, type: "invoice.paid" }) });
  return gateway.fetch(`/in/${name}`, { method: "POST", headers, body });
}
const statusOf = async (...args) => (await post(...args)).status;
const controlCalls = async (gateway) => (await gateway.objects()).control?.calls ?? 0;

/** As another isolate of the Worker would, so that this one's copy knows nothing of it. */
async function changeElsewhere(gateway, name, change, fields = {}) {
  const body = `${JSON.stringify({ changeSource: { name, change, fields, mustBeNew: false } })}\n`;
  await gateway.probe("control", { message: { url: `http://object/v1/${body.length}`, method: "POST", body } });
}

describe("a stored source", { concurrency: 4 }, () => {
  test("is added, edited, rotated and deleted, and no answer, log line or audit entry has a secret", async (t) => {
    const { gateway, origin } = await setUp(t, { sources: {} });
    assert.equal(await statusOf(gateway, "billing"), 404);
    const answers = [await gateway.ok("PUT", "/api/sources/billing", STRIPE)];
    assert.deepEqual(
      [answers[0].url, answers[0].readOnly, answers[0].settings],
      [`${gateway.url}/in/billing`, false, { provider: "stripe" }],
    );
    assert.equal((await post(gateway, "billing", STRIPE, "evt_first")).body.accepted, 1);
    assert.equal((await gateway.api("PUT", "/api/sources/billing", STRIPE, { "if-none-match": "*" })).status, 412);

    answers.push(await gateway.ok("PUT", "/api/sources/billing", { provider: "stripe", shards: 4 }));
    assert.equal((await post(gateway, "billing", STRIPE, "evt_first")).body.duplicates, 1);
    const late = { provider: "stripe", expect: { settings: { shards: 2 } } };
    assert.equal((await gateway.api("PUT", "/api/sources/billing", late)).status, 409);

    const [second, third] = ["whsec_hush_2", "whsec_hush_3"].map((secret) => ({ ...STRIPE, secret }));
    const statuses = () => Promise.all([STRIPE, second, third].map((signer) => statusOf(gateway, "billing", signer)));
    answers.push(await gateway.ok("POST", "/api/sources/billing/rotate", { secret: second.secret }));
    await gateway.restart();
    assert.deepEqual(await statuses(), [200, 200, 401]);
    answers.push(await gateway.ok("POST", "/api/sources/billing/rotate", { secret: third.secret, overlap: 0 }));
    assert.deepEqual(await statuses(), [401, 401, 200]);
    assert.equal((await gateway.ok("POST", "/api/quarantine/retry", { source: "billing" })).accepted, 1);

    for (const path of ["/api/sources", "/api/sources/billing", "/api/audit", "/api/refusals", "/health"]) {
      answers.push(await gateway.ok("GET", path));
    }
    await gateway.ok("DELETE", "/api/sources/billing");
    assert.equal(await statusOf(gateway, "billing", third), 404);
    const events = await gateway.events("source=billing");
    assert.equal(events.length, 5);
    assert.equal(JSON.parse((await gateway.api("GET", `/api/events/${events[0].id}/body`)).bytes).id, "evt_first");
    await until(() => new Set(origin.requests.map(({ headers }) => headers["webhook-id"])).size === 5);
    assert.doesNotMatch(JSON.stringify(answers) + gateway.log, /hush/);

    await gateway.ok("PUT", "/api/sources/billing", STRIPE);
    assert.equal((await post(gateway, "billing", STRIPE, "evt_first")).body.duplicates, 1);
  });

  test("that is changed elsewhere is no longer used as it was after ten seconds", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    for (const name of ["rotated", "deleted"]) await gateway.ok("PUT", `/api/sources/${name}`, STRIPE);
    await changeElsewhere(gateway, "rotated", "put", { provider: "stripe", secret: "new" });
    await changeElsewhere(gateway, "deleted", "delete");
    await changeElsewhere(gateway, "added", "put", STRIPE);
    await new Promise((resolve) => setTimeout(resolve, 9000));
    const statuses = await Promise.all(["rotated", "deleted", "added"].map((name) => statusOf(gateway, name)));
    assert.deepEqual(statuses, [401, 404, 200]);
  });

  test("costs no call for each event, and nor does an unknown name", async (t) => {
    const { gateway } = await setUp(t);
    await gateway.ok("PUT", "/api/sources/billing", STRIPE);
    await post(gateway, "billing");
    const [before, began] = [await controlCalls(gateway), Date.now()];
    for (let n = 0; n < 100; n++) {
      assert.deepEqual(await Promise.all([statusOf(gateway, "billing"), statusOf(gateway, `guess-${n}`)]), [200, 404]);
    }
    assert.ok((await controlCalls(gateway)) - before <= 1 + (Date.now() - began) / 2000);
  });

  test("gives way to one in wrangler.toml, which is read-only", async (t) => {
    const { gateway } = await setUp(t);
    await gateway.ok("PUT", "/api/sources/billing", STRIPE);
    await gateway.restart({ sources: { main: SOURCE, billing: SOURCE } });
    assert.equal((await gateway.send("billing", {})).status, 200);
    assert.equal(await statusOf(gateway, "billing"), 401);
    const { readOnly, provider, warnings } = await gateway.ok("GET", "/api/sources/billing");
    assert.deepEqual([readOnly, provider], [true, "resend"]);
    assert.match(warnings[0], /also made through the API/);
    for (const [method, path, body] of [
      ["PUT", "", STRIPE],
      ["DELETE", ""],
      ["POST", "/rotate", { secret: "x" }],
    ]) {
      assert.equal((await gateway.api(method, `/api/sources/main${path}`, body)).status, 409);
    }
  });

  test("is changed once by a request that is sent again, and not at all by one that fails", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    const put = (body, key) => gateway.api("PUT", "/api/sources/billing", body, key && { "idempotency-key": key });
    await put(STRIPE, "first");
    await put({ ...STRIPE, secret: "later" });
    assert.equal((await put(STRIPE, "first")).status, 200);
    assert.equal((await put({ provider: "strpie", secret: "x" })).status, 400);
    assert.equal((await gateway.api("PUT", "/api/sources/no%20name", STRIPE)).status, 400);
    const check = await gateway.ok("POST", "/api/sources/billing/check", { ...STRIPE, shards: 2 });
    assert.deepEqual(check, { exists: true, changes: ["shards", "secret"], warnings: [] });
    await gateway.probe("control", { failing: "INTO meta" });
    assert.equal((await put(STRIPE)).status, 503);
    await gateway.probe("control", { failing: null });
    assert.equal(await statusOf(gateway, "billing", { ...STRIPE, secret: "later" }), 200);
  });

  test("has its own quarantine limits, its alerts, and its place in warnings and statistics", async (t) => {
    const { gateway, origin } = await setUp(t, { sources: {} });
    await gateway.ok("PUT", "/api/sources/billing", { ...STRIPE, quarantine: { requests: 2 } });
    await gateway.restart();
    const { sources } = await gateway.ok("GET", "/api/stats");
    assert.deepEqual(
      sources.map(({ name }) => name),
      ["billing"],
    );
    const { warnings } = await gateway.ok("PUT", "/api/endpoints/app", {
      url: origin.url,
      sources: ["billing", "stripe"],
    });
    assert.deepEqual(warnings, ['No source is named "stripe". Did you mean "billing"?']);

    for (let n = 0; n < 3; n++) await post(gateway, "billing", { ...STRIPE, secret: "wrong" });
    assert.equal((await gateway.ok("GET", "/api/quarantine")).total, 2);
    const open = async () => (await gateway.ok("GET", "/api/alerts")).data.filter(({ resolvedAt }) => !resolvedAt);
    await until(async () => (await open()).some(({ kind }) => kind === "source_refusing"));
    await gateway.ok("DELETE", "/api/sources/billing");
    assert.deepEqual(await open(), []);
  });

  test("with a scheme of its own is still signed for after it is deleted", async (t) => {
    const acme = { provider: { name: "acme", header: "x-acme-signature", id: "/id" }, secret: "senders" };
    const endpoint = { format: "source", secret: "servers", enabled: false };
    const { gateway, origin } = await setUp(t, { sources: {}, endpoint });
    await gateway.ok("PUT", "/api/sources/acme", acme);
    await post(gateway, "acme", acme, "evt_late");
    await gateway.ok("DELETE", "/api/sources/acme");
    await gateway.restart();
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    const [request] = await origin.received(1);
    assert.equal(createVerifier({ ...acme, secret: "servers" }).verify(request).dedupKey, "acme:id:evt_late");
  });
});
