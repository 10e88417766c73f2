// The sender's secret was wrong, and the sender does not retry.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { sign } from "../../dist/index.js";
import { mailgunEvent, mailgunSignature } from "../handlers/captured.js";
import { tablesHolding } from "./bulk.js";
import { PROBE, SECRET, SOURCE, numbers, sendMany, setUp, startOrigin, until } from "./harness.js";

const OTHER_SECRET = `whsec_${randomBytes(32).toString("base64")}`;
const kept = async (gateway, query = "") => gateway.ok("GET", `/api/quarantine?${query}`);
const retry = (gateway, source, more, headers) =>
  gateway.ok("POST", "/api/quarantine/retry", { source, ...more }, headers);
const post = (gateway, source, request) => gateway.fetch(`/in/${source}`, { method: "POST", ...request });

describe("the quarantine", { concurrency: 3 }, () => {
  test("gives back what a wrong secret refused, as of its arrival, and never a forgery", async (t) => {
    const alerts = await startOrigin();
    t.after(alerts.stop);
    const sources = { main: { ...SOURCE, tolerance: 2, shards: 2 } };
    const secrets = { SECRET: OTHER_SECRET, ALERT_URL: alerts.url };
    const { gateway, origin } = await setUp(t, { main: PROBE, sources, secrets });
    const stale = sign({ provider: "resend", secret: SECRET, body: '{"n":8}', now: Date.now() - 60_000 });
    const answers = [
      await gateway.send("main", { n: 1 }, { id: "one" }),
      await gateway.send("main", { n: 1 }, { id: "one" }),
      await gateway.send("main", { n: 9 }, { secret: `whsec_${randomBytes(32).toString("base64")}` }),
      await post(gateway, "main", stale),
      await gateway.send("main", { n: 2 }),
      await post(gateway, "main", { body: "no headers of the sender's" }),
    ];
    assert.deepEqual(new Set(answers.map(({ status }) => status)), new Set([401]));
    const [opened] = await alerts.received(1);
    assert.equal(JSON.parse(opened.body).alert.kind, "source_refusing");
    assert.deepEqual(await retry(gateway, "main"), { accepted: 0, duplicates: 0, refused: 4, examined: 4 });
    assert.deepEqual([await gateway.events(), origin.requests], [[], []]);

    // An alert is posted again after a crash, unless its answer had been noted.
    await gateway.alarmEnded("control");
    await gateway.restart({ secrets: { ...secrets, SECRET } });
    // By now their times are past the tolerance.
    await sleep(2500);
    const once = () => retry(gateway, "main", {}, { "idempotency-key": "k" });
    const outcome = { accepted: 2, duplicates: 1, refused: 1, examined: 4 };
    assert.deepEqual([await once(), await once()], [outcome, outcome]);
    assert.deepEqual(numbers(await origin.received(2)).sort(), [1, 2]);
    assert.deepEqual([(await gateway.events()).length, (await kept(gateway)).total], [2, 1]);
    assert.deepEqual((await gateway.send("main", { n: 1 }, { id: "one" })).body, { accepted: 0, duplicates: 1 });
    await until(async () => (await gateway.ok("GET", "/api/alerts")).data[0].resolvedAt);
    assert.match(JSON.parse((await alerts.received(2))[1].body).text, /recovered: Source main/);
  });

  test("keeps what our own set-up refused, and shows no credential", async (t) => {
    const login = "shop:a-long-password";
    const sources = {
      unset: { provider: "github", secret: "LATER" },
      misspelt: { provider: "strpie", secret: "SECRET" },
      basic: { provider: "postmark", secret: "LOGIN" },
      off: { ...SOURCE, quarantine: false },
      relay: { ...SOURCE, mode: "proxy" },
    };
    const { gateway, origin } = await setUp(t, { main: PROBE, sources, secrets: { LOGIN: "shop:the-wrong-one" } });
    const github = sign({ provider: "github", secret: SECRET, body: '{"n":1}' });
    const headers = { authorization: `Basic ${btoa(login)}`, cookie: "crumb", "x-mistake": gateway.token };
    const answers = [
      await post(gateway, "unset", github),
      await post(gateway, "unset", { body: "{}" }),
      await post(gateway, "misspelt", sign({ provider: "stripe", secret: SECRET, body: '{"id":"e","n":2}' })),
      await post(gateway, "basic?token=in-the-query", { headers, body: '{"n":3}' }),
      await gateway.send("off", {}, { secret: OTHER_SECRET }),
      await gateway.send("relay", {}, { secret: OTHER_SECRET }),
    ];
    assert.deepEqual(
      answers.map(({ status }) => status),
      [500, 500, 500, 401, 401, 401],
    );
    const first = await kept(gateway, "limit=2");
    const listed = [...first.data, ...(await kept(gateway, `since=${first.next}`)).data];
    assert.deepEqual(
      listed.map(({ source, code }) => `${source} ${code}`),
      ["unset invalid_secret", "misspelt unknown_provider", "basic signature_mismatch"],
    );
    for (const text of ["crumb", gateway.token])
      assert.deepEqual(await tablesHolding(gateway, ["~quarantine/basic/0"], text), []);
    const early = await gateway.api("POST", "/api/quarantine/retry", { source: "unset" }, { "idempotency-key": "k" });
    assert.match(`${early.status} ${early.body.error.message}`, /^409 .*LATER is not set/);

    sources.misspelt.provider = "stripe";
    await gateway.restart({ secrets: { LATER: SECRET, LOGIN: login } });
    assert.equal((await retry(gateway, "unset", {}, { "idempotency-key": "k" })).accepted, 1);
    assert.equal((await retry(gateway, "misspelt", { to: "2020-01-01" })).examined, 0);
    for (const source of ["misspelt", "basic"]) assert.equal((await retry(gateway, source)).accepted, 1);
    assert.deepEqual(numbers(await origin.received(3)).sort(), [1, 2, 3]);
    const details = await Promise.all((await gateway.events()).map(({ id }) => gateway.ok("GET", `/api/events/${id}`)));
    const shown = JSON.stringify([listed, details, origin.requests, gateway.log]);
    for (const text of [btoa(login), "in-the-query"]) assert.ok(!shown.includes(text), text);
    assert.deepEqual(await tablesHolding(gateway, ["~quarantine/basic/0", "basic/0"], btoa(login)), []);
  });

  test("lets no signed token carry a second body", async (t) => {
    const sources = { main: { provider: "mailgun", secret: "SECRET" } };
    const { gateway } = await setUp(t, { sources, secrets: { SECRET: OTHER_SECRET } });
    const signature = mailgunSignature(SECRET, "t".repeat(50));
    for (const messageId of "ab") await gateway.fetch("/in/main", mailgunEvent(signature, messageId));
    await gateway.restart({ secrets: {} });
    assert.deepEqual(await retry(gateway, "main"), { accepted: 1, duplicates: 0, refused: 1, examined: 2 });
  });

  test("is bounded, costs a flood little, and takes nothing from the shards", async (t) => {
    const sources = { main: { ...SOURCE, quarantine: { requests: 20 } } };
    const { gateway } = await setUp(t, { main: PROBE, sources });
    const forge = (payload) => gateway.send("main", payload, { secret: OTHER_SECRET });
    assert.equal((await forge({ pad: "x".repeat(2 ** 20) })).status, 401);
    assert.equal((await kept(gateway)).total, 0, "a body over 1 MiB is not kept");
    for (let n = 0; n < 200; n++) await forge({ n });
    const { calls, rowsWritten } = await gateway.probe("~quarantine/main/0");
    assert.ok(calls <= 23 && rowsWritten <= 30, `${calls} calls and ${rowsWritten} rows`);
    const [{ requests, full }] = (await kept(gateway)).sources;
    assert.deepEqual([requests, full, (await gateway.send("main", {})).body.accepted], [20, true, 1]);

    assert.deepEqual(await gateway.ok("POST", "/api/quarantine/discard", { source: "main" }), { discarded: 20 });
    await forge({});
    // The cron empties the quarantine of a source that is gone, within the retention.
    await gateway.restart({ sources: {}, vars: { RETENTION_DAYS: 1e-9 } });
    const rows = async () => (await gateway.probe("~quarantine/main/0", { sql: "SELECT seq FROM quarantine" })).rows;
    assert.equal((await rows()).length, 1);
    await gateway.probe("cron");
    assert.deepEqual(await rows(), []);
  });

  test("loses and repeats nothing when its retry meets kill -9, even where every copy is an event", async (t) => {
    const COUNT = 230;
    const sources = { main: { ...SOURCE, dedup: false } };
    const options = { main: PROBE, sources, secrets: { SECRET: OTHER_SECRET }, endpoint: { enabled: false } };
    const { gateway, origin } = await setUp(t, options);
    await sendMany(gateway, COUNT);
    await gateway.restart({ secrets: {} });
    // So that the crash finds events stored and their requests still kept, however late it comes.
    await gateway.probe("~quarantine/main/0", { failing: "DELETE" });
    retry(gateway, "main").catch(() => {});
    await until(async () => (await gateway.events()).length);
    await gateway.restart();

    const pages = [await retry(gateway, "main")];
    while (pages.at(-1).next) pages.push(await retry(gateway, "main", { since: pages.at(-1).next }));
    assert.deepEqual([pages.length, pages[0].duplicates > 0, (await kept(gateway)).total], [3, true, 0]);
    await gateway.ok("PATCH", "/api/endpoints/app", { enabled: true });
    assert.equal(new Set(numbers(await origin.received(COUNT))).size, COUNT);
    assert.equal((await gateway.events()).length, COUNT);
  });
});
