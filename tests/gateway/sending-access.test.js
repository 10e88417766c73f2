// Customers are not trusted: what a portal token and the scope `send` can reach, and how often.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { Customer, LONG_AGO, Resource, addCustomer, as, idsOf, keyed, newUid, outcome } from "./customers.js";
import { range, startSender, times } from "./customers.js";
import { until } from "./harness.js";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

/** From the source, so that a new route is walked without a change here. */
const ROUTES = [...read("src/relay/sending/routes.rs").matchAll(/^\s*([A-Z]+)\s+"(\/.*?)"/gm)]
  .map(([, method, path]) => `${method} ${path}`)
  .filter((route) => !route.includes("/health"));
const OTHER_ROUTES = Object.entries(JSON.parse(read("docs/openapi.json")).paths)
  .filter(([path]) => path.startsWith("/api/") && !path.startsWith("/api/v1/"))
  .flatMap(([path, { parameters: _, ...methods }]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/\{\w+\}/, "main")]),
  );

// Written out, so that opening a route to customers takes a change here too.
const ENDPOINT = "/app/{app}/endpoint/{ep}";
const VIEW = [
  ...["", "/endpoint", "/msg", "/attempt/msg/{msg}", "/attempt/endpoint/{ep}"].map((path) => `GET /app/{app}${path}`),
  ...["", "/endpoint", "/attempt/{attempt}"].map((path) => `GET /app/{app}/msg/{msg}${path}`),
  ...["", "/headers", "/stats", "/msg"].map((path) => `GET ${ENDPOINT}${path}`),
  "GET /event-type",
  "GET /event-type/{type}",
  "POST /auth/logout",
];
const VIEW_SECRET = [...VIEW, `GET ${ENDPOINT}/secret`];
const MANAGE_SECRET = [...VIEW_SECRET, `POST ${ENDPOINT}/secret/rotate`];
const MANAGE = [
  ...MANAGE_SECRET,
  "POST /app/{app}/endpoint",
  ...["PUT", "PATCH", "DELETE"].map((method) => `${method} ${ENDPOINT}`),
  ...["PUT", "PATCH"].map((method) => `${method} ${ENDPOINT}/headers`),
];
const ATTEMPT = [
  `POST ${ENDPOINT}/send-example`,
  `POST ${ENDPOINT}/recover`,
  "POST /app/{app}/msg/{msg}/endpoint/{ep}/resend",
];

const gateway = await startSender({ vars: { SEND_RETRY: [3600] } });
const v1 = new Resource(gateway);
await v1.ok("POST", "/event-type", { name: "thing.done", description: "" });
const session = (token) => gateway.fetch("/portal/session", { headers: as(token) });

/** A customer with something for each route to act on, and with the names by which a path can reach it. */
async function addFurnished(t, text = "text") {
  const customer = await addCustomer(gateway, { name: text });
  const handler = () => ({ status: 500, body: text });
  const endpoint = await customer.addEndpoint(t, { uid: newUid(), description: text, headers: { a: text }, handler });
  const message = await customer.publish({ text }, { eventId: newUid() });
  const [attempt] = await customer.attempts(message, 1);
  const byId = { app: customer.id, ep: endpoint.id, msg: message.id, attempt: attempt.id, type: "thing.done" };
  const byUid = { ...byId, app: customer.uid, ep: (await endpoint.get()).uid, msg: message.eventId };
  return { customer, endpoint, byId, byUid };
}

/** Calls a route with a body that any route would take. */
function call(route, names, token, url) {
  const [method, template] = route.split(" ");
  const path = template.replace(/\{(\w+)\}/g, (_, name) => names[name] ?? assert.fail(`No value for {${name}}`));
  const body = { name: "changed", description: "changed", url, headers: {}, eventType: "thing.done", since: LONG_AGO };
  const more = template === "/app/{app}/msg" && { payload: {} };
  return v1.with(token).api(method, path, method === "GET" ? undefined : { ...body, ...more });
}

/** What removes something comes last, and the smallest things first, so that each route has something to act on. */
const inSafeOrder = (routes) => {
  const rank = (route) => (route.includes("/auth/") ? 950 : route.startsWith("DELETE") ? 900 - route.length : 0);
  return routes.toSorted((a, b) => rank(a) - rank(b));
};

describe("a portal token", { concurrency: 3 }, () => {
  test("sees and changes nothing of another customer's, or of the gateway's, on any route", async (t) => {
    const [victim, own] = [await addFurnished(t, "private-text"), await addFurnished(t)];
    const [token, victimToken] = [await own.customer.portalToken(), await victim.customer.portalToken()];
    await gateway.send("main", { text: "private-text" });
    const state = async () => {
      const reads = ROUTES.filter((route) => route.startsWith("GET /app/"));
      const answers = await Promise.all(reads.map((route) => call(route, victim.byId, gateway.token)));
      assert.deepEqual(new Set(answers.map(outcome)), new Set(["200"]));
      const sent = victim.endpoint.arrived;
      return [answers.map(({ body }) => body), sent, await v1.get("/event-type/thing.done"), await gateway.events()];
    };
    const before = await state();
    const secret = await victim.endpoint.secret();
    const unknown = { ...victim.byId, app: "nobody" };

    assert.ok(ROUTES.length >= 41 && OTHER_ROUTES.length >= 60);
    for (const route of ROUTES.filter((route) => route !== "POST /auth/logout")) {
      const isForCustomers = [...MANAGE, ...ATTEMPT].includes(route);
      if (isForCustomers && !route.includes("{app}")) continue;
      const namings = [victim.byId, victim.byUid, unknown];
      // The other's endpoint or message, under the token's own application. PUT would make one of that name.
      if (/\{(ep|msg)\}/.test(route) && route !== `PUT ${ENDPOINT}`)
        namings.push({ ...victim.byId, app: own.byId.app }, { ...victim.byUid, app: own.byUid.app });
      for (const names of namings) {
        const answer = await call(route, names, token, own.endpoint.server.url);
        assert.equal(outcome(answer), isForCustomers ? "404 not_found" : "403 insufficient_access", route);
        assert.ok(!answer.bytes.includes("private-text") && !answer.bytes.includes(secret), route);
      }
    }
    await own.customer.with(token).api("PUT", `/endpoint/${victim.byUid.ep}`, { url: own.endpoint.server.url });
    for (const [method, path] of OTHER_ROUTES)
      assert.equal((await gateway.api(method, path, undefined, as(token))).status, 401, `${method} ${path}`);
    await v1.with(token).ok("POST", "/auth/logout");

    await gateway.alarmEnded(victim.customer.object);
    assert.deepEqual(await state(), before);
    assert.equal((await session(victimToken)).body.application.id, victim.customer.id);
  });

  test("reaches the routes of its capabilities, and gets 403 at every other", async (t) => {
    const cases = [
      [{}, [...MANAGE, ...ATTEMPT]],
      [{ readOnly: true }, VIEW],
      [{ capabilities: ["ViewBase"] }, VIEW],
      [{ capabilities: ["ViewBase", "ViewEndpointSecret"] }, VIEW_SECRET],
      [{ capabilities: ["ViewBase", "ManageEndpointSecret"] }, MANAGE_SECRET],
      [{ capabilities: ["ViewBase", "ManageEndpoint"] }, MANAGE],
      [{ capabilities: ["ViewBase", "CreateAttempts"] }, [...VIEW, ...ATTEMPT]],
    ];
    for (const [options, expected] of cases) {
      const { customer, endpoint, byId } = await addFurnished(t);
      const [token, reached] = [await customer.portalToken(options), []];
      for (const route of inSafeOrder(ROUTES)) {
        const answer = await call(route, byId, token, endpoint.server.url);
        if (answer.status < 300) reached.push(route);
        else if (answer.status !== 401 || !reached.includes("POST /auth/logout"))
          assert.equal(outcome(answer), "403 insufficient_access", route);
      }
      assert.deepEqual(reached.sort(), expected.toSorted(), JSON.stringify(options));
    }
  });

  test("comes in a link, and ends when it expires, signs out or is revoked", async () => {
    const [customer, other] = await times(2, () => addCustomer(gateway));
    const { url, token } = await v1.ok("POST", `/auth/app-portal-access/${customer.uid}`, { readOnly: true });
    assert.equal(url, `${gateway.url}/portal#token=${token}`);
    const application = { id: customer.id, uid: customer.uid, name: "Acme" };
    const { expiresAt, ...shown } = (await session(token)).body;
    assert.deepEqual(shown, { application, capabilities: ["ViewBase"] });
    assert.equal(Math.round((Date.parse(expiresAt) - Date.now()) / 3_600_000), 7 * 24);

    /** On a route of each object that answers for a token. */
    const works = async (token) => {
      const answers = [
        session(token),
        customer.with(token).api("GET", "/msg"),
        v1.with(token).api("GET", "/event-type"),
      ];
      const statuses = [...new Set((await Promise.all(answers)).map(({ status }) => status))];
      return { 200: true, 401: false }[statuses] ?? statuses;
    };
    const options = [{}, {}, { sessionId: "ann" }, { sessionId: "bob" }];
    const tokens = await Promise.all(options.map((each) => customer.portalToken(each)));
    const working = () => Promise.all(tokens.map(works));
    const expire = (fields, headers) => v1.ok("POST", `/auth/app/${customer.uid}/expire-all`, fields, headers);
    const othersToken = await other.portalToken();

    assert.equal(await v1.with(tokens[0]).outcome("POST", "/auth/logout"), "204");
    assert.equal(await v1.outcome("POST", "/auth/logout"), "403 insufficient_access");
    assert.deepEqual(await working(), [false, true, true, true]);
    await expire({ sessionIds: ["ann"] });
    tokens.push(await customer.portalToken({ sessionId: "ann" }));
    await expire({ expiry: 3600 });
    assert.deepEqual(await working(), [false, true, false, true, true], "a later end revives none");
    await expire({});
    tokens.push(await customer.portalToken());
    await expire({ expiry: 3600 });
    assert.deepEqual(await working(), [false, false, false, false, false, true]);

    await expire({ expiry: 1 });
    const brief = await customer.portalToken({ expiry: 1 });
    await until(async () => (await session(brief)).status === 401 && (await session(tokens[5])).status === 401);
    assert.deepEqual(
      [await works(brief), await works(tokens[5]), (await session(othersToken)).status],
      [false, false, 200],
    );
    for (const expiry of [0, 604_801])
      assert.equal(await v1.outcome("POST", `/auth/app-portal-access/${customer.id}`, { expiry }), "422 body.expiry");
  });

  test("is refused once any part of it is changed, or joined to another's", async () => {
    const [customer, other] = await times(2, () => addCustomer(gateway));
    const [token, othersToken] = [await customer.portalToken({ readOnly: true }), await other.portalToken()];
    const forged = [token.slice(0, -1), `${token}A`, `${token}.`, token.slice(0, token.lastIndexOf(".") + 1), "appsk_"];
    for (let at = "appsk_".length; at < token.length; at += 13) {
      forged.push(token.slice(0, at) + (token[at] === "A" ? "B" : "A") + token.slice(at + 1));
      forged.push(othersToken.slice(0, at) + token.slice(at));
    }
    const answers = await Promise.all(forged.filter((each) => each !== token).map(session));
    assert.deepEqual(new Set(answers.map(outcome)), new Set(["401 authentication_failed"]));
    assert.equal((await session(token)).status, 200);
  });

  test("cannot send a payload of its own, or read or block what the operator did under a key", async (t) => {
    const { customer, endpoint } = await addFurnished(t);
    const [token, readOnly] = [await customer.portalToken(), await customer.portalToken({ readOnly: true })];
    const example = { eventType: "thing.done" };
    const own = await endpoint.with(token).api("POST", "/send-example", { ...example, payload: { forged: true } });
    assert.ok(own.status < 500 && !JSON.stringify(await customer.list("/msg")).includes("forged"));

    const published = await customer.publish({}, {}, keyed("used"));
    const sendTest = (key) => endpoint.with(token).ok("POST", "/send-example", example, keyed(key));
    assert.notEqual((await sendTest("used")).id, published.id);
    const tested = await sendTest("next");
    assert.notEqual((await customer.publish({}, { eventId: "next" }, keyed("next"))).id, tested.id);

    const rotate = (token) => endpoint.with(token).api("POST", "/secret/rotate", {}, keyed("rotate"));
    const { key } = (await rotate(gateway.token)).body;
    assert.equal(outcome(await rotate(readOnly)), "403 insufficient_access");
    const customers = await rotate(token);
    assert.deepEqual([customers.status, customers.body.key === key], [200, false]);

    const access = `/auth/app-portal-access/${customer.id}`;
    await v1.ok("POST", access, {}, keyed("access"));
    assert.equal(await v1.with(readOnly).outcome("POST", access, {}, keyed("access")), "403 insufficient_access");
    const message = { ...example, payload: {}, application: { name: "New", uid: newUid() } };
    const lazy = new Customer(gateway, message.application);
    assert.equal(await lazy.with(token).outcome("POST", "/msg", message), "403 insufficient_access");
    assert.equal(await lazy.outcome("GET"), "404 not_found");
  });
});

describe("limits", () => {
  /** Makes requests until one is refused for its rate, and gives how many went through. */
  async function allowance(most, request, atOnce = 5) {
    for (let passed = 0; passed < most;) {
      const answers = await times(atOnce, request);
      const refused = answers.filter(({ status }) => status >= 300);
      passed += atOnce - refused.length;
      for (const answer of refused) {
        assert.equal(outcome(answer), "429 rate_limited");
        assert.ok(answer.headers.get("retry-after") >= 1);
      }
      if (refused.length > 0) return passed;
    }
    assert.fail(`${most} requests went through`);
  }

  test("hold a customer's tests, recoveries, resends and changes, under however many tokens", async (t) => {
    const kinds = [
      [20, `POST ${ENDPOINT}/send-example`],
      [10, `POST ${ENDPOINT}/recover`],
      [60, "POST /app/{app}/msg/{msg}/endpoint/{ep}/resend"],
      [60, `PATCH ${ENDPOINT}`],
      [30, `GET ${ENDPOINT}/stats`],
      [30, "GET /event-type"],
    ];
    for (const [burst, route] of kinds) {
      const { customer, endpoint, byId } = await addFurnished(t);
      await endpoint.ok("PATCH", "", { disabled: true });
      const tokens = await times(5, () => customer.portalToken());
      const passed = await allowance(2 * burst, (n) => call(route, byId, tokens[n], endpoint.server.url));
      assert.ok(passed >= burst, `${route}: ${passed}`);
      const operators = await call(route, byId, gateway.token, endpoint.server.url);
      assert.equal(operators.status === 429, route.endsWith("send-example"), route);
      await customer.publish();
    }
  });

  test("charge a search by what it reads, and never keep a customer from signing out", async (t) => {
    const customer = await addCustomer(gateway);
    const endpoint = await customer.addEndpoint(t, { disabled: true });
    await times(9, () => customer.ok("POST", "/endpoint", { url: endpoint.server.url, disabled: true }));
    await customer.publish();
    await customer.copyLatest(1000);
    const portal = customer.with(await customer.portalToken({ readOnly: true }));
    assert.equal((await portal.get("/msg?channel=none")).done, false);
    await allowance(40, () => portal.api("GET", "/msg?channel=none"));

    // The clock stands still, so that nothing of the allowance comes back.
    await gateway.probe("isolate", { isClockStill: true });
    t.after(() => gateway.probe("isolate", { isClockStill: false }));
    await allowance(100, () => portal.api("GET"));
    assert.equal(await v1.with(portal.token).outcome("POST", "/auth/logout"), "204");
  });

  test("hold an application to 50 endpoints, and each to a size", async (t) => {
    const customer = await addCustomer(gateway);
    const endpoint = await customer.addEndpoint(t);
    const { url } = endpoint.server;
    const portal = customer.with(await customer.portalToken());
    const tooLarge = [
      ["422 body.url", { url: `${url}/${"x".repeat(2048)}` }],
      ["422 body.description", { description: "x".repeat(1025) }],
      ["422 body.metadata", { metadata: { a: "x".repeat(4097) } }],
      ["422", { eventTypes: range(100).map((n) => `${n}`.padEnd(200, "x")) }],
      ["413 body_too_large", { unknown: "x".repeat(65_537) }],
    ];
    for (const [expected, fields] of tooLarge) {
      const answer = await portal.outcome("PATCH", `/endpoint/${endpoint.id}`, fields);
      assert.ok(answer.startsWith(expected), `${Object.keys(fields)}: ${answer}`);
    }
    const addHeader = (n) => endpoint.api("PATCH", "/headers", { headers: { [`x-${n}`]: "x".repeat(3000) } });
    assert.deepEqual(new Set((await times(6, addHeader)).map(({ status }) => status)), new Set([204, 422]));

    const answers = await times(51, () => portal.api("POST", "/endpoint", { url }));
    assert.deepEqual(answers.map(outcome).sort(), [...Array(49).fill("201"), "409 too_many", "409 too_many"]);
    assert.equal(await customer.outcome("PUT", "/endpoint/more", { url }), "409 too_many");
    await endpoint.ok("DELETE");
    assert.equal(await customer.outcome("PUT", "/endpoint/more", { url }), "201");
    assert.equal(new Set(idsOf(await customer.list("/endpoint?limit=20"))).size, 50);
  });
});

test("the scope `send` reaches all of /api/v1 and nothing else, and lesser scopes none of it", async (t) => {
  const addToken = async (name, ...scopes) => (await gateway.ok("POST", "/api/tokens", { name, scopes })).token;
  const [send, lesser] = [await addToken("sender", "send"), await addToken("lesser", "operate", "suppressions:read")];
  const { endpoint, byId } = await addFurnished(t);
  const routes = inSafeOrder(ROUTES.filter((route) => route !== "POST /auth/logout" && route !== "DELETE /app/{app}"));
  for (const route of [...routes, "DELETE /app/{app}"]) {
    assert.equal(outcome(await call(route, byId, lesser, endpoint.server.url)), "403 insufficient_access", route);
    const answer = await call(route, byId, send, endpoint.server.url);
    assert.ok(answer.status < 300, `${route}: ${answer.bytes}`);
  }
  for (const [method, path] of OTHER_ROUTES)
    assert.equal((await gateway.api(method, path, undefined, as(send))).status, 403, `${method} ${path}`);
  assert.equal((await gateway.ok("GET", "/api/audit?limit=1")).data[0].token, "sender");
  await gateway.ok("DELETE", "/api/tokens/sender");
  assert.equal(await v1.with(send).outcome("GET", "/app"), "401 authentication_failed");
});

test("a revocation outlives a restart, and a new ADMIN_TOKEN ends every portal token", async () => {
  const customer = await addCustomer(gateway);
  const tokens = await times(2, () => customer.portalToken());
  const statuses = async () => (await Promise.all(tokens.map(session))).map(({ status }) => status);
  await v1.with(tokens[0]).ok("POST", "/auth/logout");
  await gateway.restart();
  assert.deepEqual(await statuses(), [401, 200]);
  await gateway.restart({ secrets: { ADMIN_TOKEN: newUid() } });
  assert.deepEqual(await statuses(), [401, 401]);
});
