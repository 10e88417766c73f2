// Named tokens, and the audit trail.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { tablesHolding } from "./bulk.js";
import { PROBE, SECRET, setUp, until } from "./harness.js";

const spec = JSON.parse(readFileSync(new URL("../../docs/openapi.json", import.meta.url), "utf8"));
const routes = Object.entries(spec.paths)
  .filter(([path]) => path.startsWith("/api/"))
  .flatMap(([path, { parameters: _, ...methods }]) =>
    Object.entries(methods).map(([method, { "x-scope": scope }]) => ({ method: method.toUpperCase(), path, scope })),
  );
const nameOf = ({ method, path }) => `${method} ${path}`;

// Written out, so that opening a route to a scope takes a change here too.
const SUPPRESSIONS = [
  ...["", ".csv", "/{address}"].map((path) => `GET /api/suppressions${path}`),
  "POST /api/suppressions/check",
];
const READ = [
  ...SUPPRESSIONS,
  ...["endpoints/{name}", "events/{id}", "replays/{id}", "cancellations/{id}", "erasures/{id}", "messages/{id}"]
    .flatMap((path) => [path, path.split("/")[0]])
    .concat("events/{id}/body event-types quarantine sources refusals alerts stats metrics emails me audit".split(" "))
    .map((path) => `GET /api/${path}`),
  "GET /api/sources/{name}",
  "GET /api/applications",
  "POST /api/events/{id}/preview",
  "POST /api/replays/count",
  "POST /api/cancellations/count",
];
const OPERATE = [
  ...READ,
  ...["replays", "cancellations"].flatMap((kind) => [`POST /api/${kind}`, `DELETE /api/${kind}/{id}`]),
  "POST /api/events/{id}/replay",
  "POST /api/quarantine/retry",
  "PATCH /api/endpoints/{name}",
];
const OPEN_TO = {
  "suppressions:read": SUPPRESSIONS,
  read: READ,
  operate: OPERATE,
  send: [],
  admin: routes.map(nameOf),
};

const as = (token, more) => ({ authorization: `Bearer ${token}`, ...more });
const addToken = async (gateway, name, ...scopes) => (await gateway.ok("POST", "/api/tokens", { name, scopes })).token;
const audit = async (gateway, query = "") => (await gateway.ok("GET", `/api/audit?${query}`)).data;

describe("a named token", { concurrency: 3 }, () => {
  test("reaches the routes of its scopes, and gets 403 at every other", async (t) => {
    const { gateway, origin } = await setUp(t);
    for (const [scope, expected] of Object.entries(OPEN_TO)) {
      const [token, reached] = [await addToken(gateway, scope.replace(":", "-"), scope), []];
      for (const route of routes) {
        const { status, body } = await gateway.api(
          route.method,
          route.path.replace(/\{\w+\}/, "none"),
          undefined,
          as(token),
        );
        assert.ok(status !== 401 && status < 500, `${nameOf(route)}: ${status}`);
        if (body?.error?.code !== "forbidden") reached.push(nameOf(route));
        else assert.equal(status, 403);
      }
      assert.deepEqual(reached.sort(), expected.toSorted(), scope);
    }
    for (const route of routes) {
      const least = Object.keys(OPEN_TO).find((scope) => OPEN_TO[scope].includes(nameOf(route)));
      assert.equal(route.scope, least, `the OpenAPI file on ${nameOf(route)}`);
    }

    const onCall = as(await addToken(gateway, "on-call", "send", "operate"));
    const patch = async (body) => (await gateway.api("PATCH", "/api/endpoints/app", body, onCall)).status;
    assert.deepEqual(
      [await patch({ enabled: false }), await patch({ enabled: true, url: `${origin.url}/x` })],
      [200, 403],
    );
    const { url, enabled } = await gateway.ok("GET", "/api/endpoints/app");
    assert.deepEqual([url, enabled], [origin.url, false]);
  });

  test("is stored hashed, shown once, and outlives a restart but not its revocation", async (t) => {
    const sources = { notes: { provider: "notion", secret: "SECRET" } };
    const { gateway } = await setUp(t, { main: PROBE, sources });
    const add = () =>
      gateway.ok("POST", "/api/tokens", { name: "support", scopes: ["read"] }, { "idempotency-key": "k" });
    const { token, ...shown } = await add();
    assert.equal((await add()).token, token, "after a lost answer");
    assert.deepEqual((await gateway.ok("GET", "/api/tokens")).data, [shown]);
    assert.deepEqual(await tablesHolding(gateway, ["control"], token.slice(4)), []);
    for (const [body, status] of [
      [{ name: "Support", scopes: ["read"] }, 409],
      [{ name: "admin_token", scopes: ["read"] }, 400],
      [{ name: "x", scopes: [] }, 400],
      [{ name: "x", scopes: ["write"] }, 400],
    ])
      assert.equal((await gateway.api("POST", "/api/tokens", body)).status, status);

    await gateway.fetch("/in/notes", { method: "POST", body: '{"verification_token":"secret_handed_over"}' });
    const setupToken = async (headers) =>
      (await gateway.ok("GET", "/api/sources", undefined, headers)).data[0].setupToken;
    await until(setupToken);
    assert.equal(await setupToken(as(token)), null);

    const status = async () => (await gateway.api("GET", "/api/me", undefined, as(token))).status;
    await gateway.restart({ secrets: { ADMIN_TOKEN: undefined } });
    assert.equal(await status(), 401, "the API is closed to all");
    await gateway.restart({ secrets: {} });
    assert.deepEqual(await gateway.ok("GET", "/api/me", undefined, as(token)), { name: "support", scopes: ["read"] });
    await gateway.ok("DELETE", "/api/tokens/support");
    assert.equal(await status(), 401);
    await addToken(gateway, "support", "admin");
    assert.equal(await status(), 401, "a new one of that name is another token");
  });

  test("is let in while guesses wait, and they cost the control object few calls", async (t) => {
    const { gateway } = await setUp(t, { main: PROBE });
    const token = await addToken(gateway, "mailer", "suppressions:read");
    const [before, order] = [(await gateway.probe("control")).calls, []];
    const ask = async (given, label) => {
      const { status } = await gateway.api("GET", "/api/suppressions", undefined, as(given));
      order.push(`${label} ${status}`);
    };
    const guesses = Array.from({ length: 100 }, () => ask(`hst_${randomUUID()}`, "guess"));
    await until(() => order.length > 5);
    await Promise.all([ask(token, "valid"), ask(gateway.token, "valid"), ...guesses]);
    assert.deepEqual(new Set(order), new Set(["guess 401", "valid 200"]));
    assert.ok(order.lastIndexOf("valid 200") < 90, "most guesses are answered later");
    assert.ok((await gateway.probe("control")).calls - before < 30);
  });
});

describe("the audit trail", { concurrency: 3 }, () => {
  test("has each change once, with its token's name and its target, and no secret", async (t) => {
    const { gateway, origin, secret } = await setUp(t, { main: PROBE });
    const token = await addToken(gateway, "on-call", "operate");
    await gateway.send("main", { n: 1 });
    const { id } = await gateway.settled("delivered");
    const replay = () =>
      gateway.ok("POST", `/api/events/${id}/replay`, { force: true }, as(token, { "idempotency-key": "k" }));
    await replay();
    await replay();
    const settings = { url: `${origin.url}/hidden-path`, secret: SECRET, headers: { "x-key": "hidden-value" } };
    await gateway.ok("PATCH", "/api/endpoints/app", settings);
    const rotated = await gateway.ok("POST", "/api/endpoints/app/rotate");
    const bulk = await gateway.ok("POST", "/api/replays", { source: "main", contains: "hidden-text" }, as(token));
    const cancellation = await gateway.ok("POST", "/api/cancellations", {}, as(token));
    const erasure = await gateway.ok("POST", "/api/erasures", { contains: "hidden-text" });
    await gateway.ok("POST", "/api/suppressions/import?dryRun=true", "a@example.com");
    await gateway.ok("POST", "/api/replays/count", {});
    assert.equal((await gateway.api("DELETE", `/api/endpoints/${SECRET.replaceAll("/", "")}`)).status, 404);
    assert.equal(
      (await gateway.api("PATCH", "/api/endpoints/app", { url: "https://a.example" }, as(token))).status,
      403,
    );
    await gateway.ok("DELETE", "/api/tokens/on-call");
    await gateway.restart();

    const entries = await audit(gateway);
    assert.deepEqual(
      entries.map((entry) => `${entry.token} ${entry.action} ${entry.target} ${entry.outcome}`).reverse(),
      [
        "ADMIN_TOKEN endpoint.put app done",
        "ADMIN_TOKEN token.add on-call done",
        `on-call event.replay ${id} done`,
        "ADMIN_TOKEN endpoint.patch app done",
        "ADMIN_TOKEN endpoint.rotate app done",
        `on-call replay.start ${bulk.id} done`,
        `on-call cancellation.start ${cancellation.id} done`,
        `ADMIN_TOKEN erasure.start ${erasure.id} done`,
        "ADMIN_TOKEN token.revoke on-call done",
      ],
    );
    for (const text of [token, gateway.token, secret, rotated.secret, SECRET, "hidden-"])
      assert.ok(!JSON.stringify(entries).includes(text), text);
    const [{ details, at }] = await audit(gateway, `target=${id}`);
    assert.deepEqual([details, Date.now() - Date.parse(at) < 600_000], [{ force: true }, true]);
    const page = await gateway.ok("GET", "/api/audit?token=on-call&limit=2");
    assert.deepEqual([page.data.length, (await audit(gateway, `token=on-call&since=${page.next}`))[0].target], [2, id]);
  });

  test("misses no change that a named token makes while storage fails", async (t) => {
    const { gateway, origin } = await setUp(t, { main: PROBE });
    const token = await addToken(gateway, "on-call", "operate");
    await gateway.send("main", { n: 1 });
    const { id } = await gateway.settled("delivered");
    const replay = async () => (await gateway.api("POST", `/api/events/${id}/replay`, {}, as(token))).status;
    await gateway.probe("control", { failing: "INTO audit" });
    assert.deepEqual([await replay(), await audit(gateway, "token=on-call")], [503, []]);
    assert.equal(
      (await gateway.api("PATCH", "/api/endpoints/app", { timeout: 5 })).status,
      200,
      "the admin can still act",
    );
    // Now only the confirmation fails.
    await gateway.probe("control", { failing: "SELECT record AS value FROM audit" });
    assert.deepEqual([await replay(), (await audit(gateway, "token=on-call"))[0].outcome], [200, "unknown"]);
    assert.equal((await origin.received(2)).length, 2);
  });
});
