import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { SECRET, SOURCE, sendMany, setUp, until } from "./harness.js";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const spec = JSON.parse(read("docs/openapi.json"));
const operations = Object.entries(spec.paths).flatMap(([path, { parameters: _, ...methods }]) =>
  Object.entries(methods).map(([method, operation]) => ({ route: `${method.toUpperCase()} ${path}`, ...operation })),
);
const guarded = operations.filter(({ route }) => route.includes("/api/"));

/** Where a value departs from a schema of the kind that openapi.json uses. Undocumented fields count too. */
function departures(value, schema, at = "") {
  if (schema === true || Object.keys(schema).length === 0) return [];
  if (schema.$ref) return departures(value, spec.components.schemas[schema.$ref.split("/").at(-1)], at);
  if (schema.oneOf)
    return schema.oneOf.some((one) => !departures(value, one).length) ? [] : [`${at} fits no alternative`];
  const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  const types = [schema.type].flat();
  if (!types.includes(type) && !(Number.isInteger(value) && types.includes("integer"))) return [`${at} is ${type}`];
  if (schema.enum && !schema.enum.includes(value)) return [`${at} is ${value}`];
  if (schema.format === "date-time" && value && new Date(value).toISOString() !== value) return [`${at} is no time`];
  if (type === "array") return value.flatMap((item) => departures(item, schema.items, `${at}[]`));
  if (type !== "object") return [];
  const missing = (schema.required ?? []).filter((name) => !(name in value)).map((name) => `${at}.${name} is missing`);
  return Object.entries(value).reduce((found, [name, item]) => {
    const inner = schema.properties?.[name] ?? schema.additionalProperties;
    return found.concat(inner ? departures(item, inner, `${at}.${name}`) : `${at}.${name} is not documented`);
  }, missing);
}

describe("API", { concurrency: 3 }, () => {
  test("the OpenAPI file lists exactly the Worker's routes", () => {
    const routes = [...read("src/edge/api/routes.rs").matchAll(/^ +([A-Z]+) "(\S+)"/gm)].map(
      ([, method, path]) => `${method} ${path}`,
    );
    assert.deepEqual(routes.sort(), guarded.map(({ route }) => route).sort());
  });

  test("every operation takes the parameters and gives the answer that the OpenAPI file says", async (t) => {
    const sources = { main: SOURCE, broken: { provider: "stripe", secret: "UNSET" } };
    const { gateway, origin } = await setUp(t, { sources, handler: () => 500, endpoint: { retry: [] } });
    const data = {
      email_id: "m1",
      to: ["a@example.com"],
      bounce: { type: "Permanent" },
      tags: { order: "1" },
      subject: "Hello",
    };
    const receipt = await gateway.send("main", { type: "email.bounced", created_at: "2026-01-01T00:00:00Z", data });
    await gateway.send("broken", {}, { headers: { "stripe-signature": "t=1,v1=00" } });
    const event = await gateway.settled("failed");
    await until(async () => (await gateway.ok("GET", "/api/alerts")).data.length);
    const replay = await gateway.ok("POST", "/api/replays", { from: "2020-01-01" });
    await gateway.ok("POST", "/api/v1/app", { name: "Acme" });

    const names = {
      events: event.id,
      replays: replay.id,
      cancellations: (await gateway.ok("POST", "/api/cancellations", { type: "none" })).id,
      erasures: (await gateway.ok("POST", "/api/erasures", { contains: "none" })).id,
      tokens: (await gateway.ok("POST", "/api/tokens", { name: "old", scopes: ["read"] })).name,
      messages: "m1",
      endpoints: "app",
      sources: (await gateway.ok("PUT", "/api/sources/added", { provider: "stripe", secret: "one" })).name,
      suppressions: "a@example.com",
    };
    const samples = { since: "", limit: "5", from: "2020-01-01", to: "2020-01-01" };
    const bodies = {
      putEndpoint: { url: origin.url, headers: { "x-key": "k" }, types: ["All", "*"] },
      checkEndpoint: { url: origin.url, filter: ".a" },
      putSource: { provider: "stripe", secret: ["one", "two"] },
      checkSource: { provider: "stripe", shards: 2 },
      rotateSourceSecret: { secret: "three" },
      previewEvent: { filter: ".type", transform: ".data", url: origin.url, secret: SECRET },
      countReplay: { snapshot: true },
      replayEvent: { force: true },
      countCancellation: { snapshot: true },
      startCancellation: { status: "failed" },
      countErasure: { source: "main", snapshot: true },
      startErasure: { type: "none" },
      retryQuarantine: { source: "main" },
      discardQuarantine: { source: "broken" },
      addToken: { name: "support", scopes: ["read"] },
      addSuppressions: { addresses: ["b@example.com"] },
      checkSuppressions: { addresses: ["a@example.com"] },
      removeSuppressions: { addresses: ["b@example.com"] },
      importSuppressions: "email\nc@example.com\nnobody",
      setSuppressionNote: { note: "Phoned" },
    };
    const deletionsLast = operations.toSorted((a, b) => a.route.startsWith("DELETE") - b.route.startsWith("DELETE"));
    for (const { route, operationId, responses, parameters = [] } of deletionsLast) {
      const [method, path] = route.replace(/(\w+)\/\{\w+\}/, (_, kind) => `${kind}/${names[kind]}`).split(" ");
      const body = bodies[operationId];
      const answer = operationId === "receive" ? receipt : await gateway.api(method, path, body);
      assert.ok(answer.status !== 400 && answer.status in responses, `${route}: ${answer.status} ${answer.bytes}`);
      const schema = responses[answer.status].content?.["application/json"]?.schema;
      if (schema) assert.deepEqual(departures(answer.body, schema), [], route);
      assert.notEqual(answer.body.data?.length, 0, `${route} lists something`);
      for (const {
        name,
        schema: { enum: values = [samples[name] ?? "x"] },
      } of parameters) {
        for (const value of values) await gateway.ok(method, `${path}?${name}=${value}`);
      }
    }
  });

  test("every route is closed to a missing or wrong token, and to all while none is set", async (t) => {
    const { gateway } = await setUp(t);
    const statuses = async (authorization) => {
      const calls = guarded
        .map(({ route }) => route.split(" "))
        .map(([method, path]) => gateway.fetch(path, { method, headers: authorization ? { authorization } : {} }));
      return [...new Set((await Promise.all(calls)).map(({ status }) => status))];
    };
    const { token } = gateway;
    for (const wrong of [
      undefined,
      "Bearer",
      token,
      `Basic ${token}`,
      `Bearer ${token}x`,
      `Bearer ${token.slice(1)}`,
    ]) {
      assert.deepEqual(await statuses(wrong), [401]);
    }
    for (const unset of [undefined, " ", '""']) {
      await gateway.restart({ secrets: { ADMIN_TOKEN: unset } });
      for (const attempt of ["Bearer ", "Bearer undefined", 'Bearer ""'])
        assert.deepEqual(await statuses(attempt), [401]);
    }
    await gateway.restart({ secrets: { ADMIN_TOKEN: `"${token}"\n` } });
    assert.equal((await gateway.ok("GET", "/api/endpoints")).data.length, 1, "a token pasted with quotes works");
  });

  test("malformed input is refused with its cause, and changes nothing", async (t) => {
    const { gateway, origin } = await setUp(t);
    const before = await gateway.ok("GET", "/api/endpoints");
    const put = (body) => ["PUT", "/api/endpoints/app", typeof body === "string" ? body : { url: origin.url, ...body }];
    const cases = [
      [put("{"), 400, /not JSON/],
      [put("[]"), 400, /object/],
      [put("[".repeat(50_000)), 400, /not JSON/],
      [put(""), 400, /`url` is missing/],
      [put({ url: "http://example.com" }), 400, /https/],
      [put({ retries: [1] }), 400, /`retries`/],
      [put({ retry: [-1] }), 400, /`retry`/],
      [put({ enabled: "false" }), 400, /`enabled`/],
      [put({ secret: "whsec_" }), 400, /`secret`/],
      [put({ headers: { "x-a": "1\r\nx-b: 2" } }), 400, /one line/],
      [put({ types: ["x".repeat(70_000)] }), 413, /limit/],
      [["PUT", "/api/endpoints/a%20b", { url: origin.url }], 400, /name/],
      [["PATCH", "/api/endpoints/nobody", {}], 404, /endpoint/],
      [["GET", "/api/events?since=nonsense"], 400, /`since`/],
      [["GET", "/api/events?limit=0"], 400, /`limit`/],
      [["GET", "/api/events?from=yesterday"], 400, /`from`/],
      [["GET", "/api/events?typ=a"], 400, /`typ`/],
      [["GET", "/api/events/evt_000000000000000000"], 404, /event/],
      [["GET", "/api/events/%ff%00/body"], 404, /event/],
      [["POST", "/api/replays", { staus: "failed" }], 400, /`staus`/],
      [["POST", "/api/replays?status=failed"], 400, /`status`/],
      [["POST", "/api/replays", { endpoint: "nobody" }], 404, /endpoint/],
      [["GET", "/api/stats?range=1y"], 400, /`range`/],
      [["PUT", "/api/suppressions/nobody"], 400, /address/],
      [["DELETE", "/api/events"], 405, /GET/],
      [["GET", "/api/nothing"], 404, /route/],
    ];
    for (const [call, status, message] of cases) {
      const answer = await gateway.api(...call);
      assert.deepEqual(
        [answer.status, message.test(answer.body.error?.message)],
        [status, true],
        `${call[1]}: ${answer.bytes}`,
      );
    }
    assert.deepEqual(await gateway.ok("GET", "/api/endpoints"), before);
  });

  test("a generated secret is shown once, and an endpoint that was read can be put back", async (t) => {
    const { gateway, secret } = await setUp(t, {
      endpoint: { retry: [1, 2], headers: { "x-key": "k" }, ordered: true },
    });
    assert.match(secret, /^whsec_[\w+/]{43}=$/);
    const shown = await gateway.ok("GET", "/api/endpoints/app");
    const again = await gateway.ok("PUT", "/api/endpoints/app", shown);
    assert.deepEqual({ ...again, updatedAt: shown.updatedAt }, shown);
    assert.deepEqual([shown.secret, shown.retry, shown.headerNames], [undefined, [1, 2], ["x-key"]]);
    assert.ok(!gateway.log.includes(secret.slice(6)) && !gateway.log.includes(SECRET.slice(6)));
  });

  test("a reader that follows `next` sees each event once while they arrive on several shards", async (t) => {
    const { gateway } = await setUp(t, { endpoint: null, sources: { main: { ...SOURCE, shards: 5 } } });
    let { next } = await gateway.ok("GET", "/api/events");
    let isSending = true;
    const sending = sendMany(gateway, 400).then(() => (isSending = false));
    const seen = [];
    for (let goesOn = true; goesOn;) {
      goesOn = isSending;
      const page = await gateway.ok("GET", `/api/events?limit=7&since=${next}`);
      seen.push(...page.data);
      next = page.next;
      goesOn ||= page.more;
    }
    await sending;
    assert.deepEqual([seen.length, new Set(seen.map(({ senderId }) => senderId)).size], [400, 400]);

    const ids = async (query) => (await gateway.events(query)).map(({ id }) => id);
    const all = seen.map(({ id }) => id).sort();
    assert.deepEqual(await ids("limit=33"), all);
    assert.deepEqual(await ids("limit=33&order=desc"), all.toReversed());
    assert.deepEqual(
      (await gateway.ok("GET", `/api/events?since=${all[99]}&limit=2`)).data.map(({ id }) => id),
      all.slice(100, 102),
    );

    const starts = [
      (await gateway.ok("GET", "/api/events?since=now")).next,
      (await gateway.ok("GET", "/api/events?order=desc&limit=1")).latest,
    ];
    await gateway.send("main", {}, { id: "newest" });
    for (const since of starts)
      assert.deepEqual(
        (await gateway.ok("GET", `/api/events?since=${since}`)).data.map(({ senderId }) => senderId),
        ["newest"],
      );
  });

  test("events are found by source, type, status, endpoint, subject, the sender's id and time", async (t) => {
    const endpoint = { retry: [], types: ["a.*"] };
    const { gateway } = await setUp(t, {
      endpoint,
      sources: { main: SOURCE, other: SOURCE },
      handler: ({ body }) => JSON.parse(body).status,
    });
    const sent = [
      ["main", "1", "a.x", "s1", 200],
      ["main", "1 :%", "a.y", "s2", 500],
      ["other", "12", "b.x", "s1"],
    ];
    for (const [source, id, type, email_id, status] of sent) {
      await gateway.send(source, { type, status, data: { email_id } }, { id });
      await until(async () => (await gateway.events("status=pending")).length === 0);
    }
    const { receivedAt } = (await gateway.events())[1];
    const expected = {
      "source=other": ["12"],
      "type=*.x": ["1", "12"],
      "status=failed": ["1 :%"],
      "status=delivered": ["1"],
      "status=unrouted": ["12"],
      "endpoint=app": ["1", "1 :%"],
      "subject=s1&type=b.x": ["12"],
      "senderId=1": ["1"],
      "senderId=1+%3A%25": ["1 :%"],
      [`from=${receivedAt}`]: ["1 :%", "12"],
      [`to=${receivedAt}`]: ["1"],
      "subject='%20OR%201=1--": [],
    };
    for (const [query, ids] of Object.entries(expected)) {
      assert.deepEqual(
        (await gateway.events(query)).map(({ senderId }) => senderId),
        ids,
        query,
      );
    }
  });
});
