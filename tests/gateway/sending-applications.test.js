// The sending API's applications, its catalogue of event types, and its errors.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { tablesHolding } from "./bulk.js";
import { Customer, Resource, addCustomer, as, idsOf, keyed, newUid, outcome } from "./customers.js";
import { range, startSender, times, withIterator } from "./customers.js";
import { numbers, until } from "./harness.js";

const gateway = await startSender({ vars: { SEND_RETRY: [3600] } });
const v1 = new Resource(gateway);
const named = (uid) => new Customer(gateway, { uid });

describe("an application", { concurrency: 4 }, () => {
  test("is found by id and by uid, and changed by PATCH and PUT", async () => {
    const fields = { name: "Café ☕", uid: newUid(), metadata: { plan: "gold" }, throttleRate: 7 };
    const { status, body: made } = await v1.api("POST", "/app", { ...fields, unknown: true });
    assert.equal(status, 201);
    assert.match(made.id, /^app_[A-Za-z0-9]{27}$/);
    assert.partialDeepStrictEqual(made, { ...fields, rateLimit: 7 });
    for (const name of [made.id, made.uid]) assert.deepEqual(await v1.get(`/app/${name}`), made);

    const patched = await v1.ok("PATCH", `/app/${made.uid}`, { rateLimit: 9 });
    assert.partialDeepStrictEqual(patched, { ...fields, throttleRate: 9, createdAt: made.createdAt });
    const put = await v1.api("PUT", `/app/${made.id}`, { name: "Plain", uid: made.uid });
    assert.deepEqual([put.status, put.body.id, put.body.metadata, put.body.throttleRate], [200, made.id, {}, null]);
    assert.deepEqual(await v1.get(`/app/${made.uid}`), put.body);
  });

  test("needs no uid, and can be given one and lose it", async () => {
    const [customer, other] = await times(2, () => addCustomer(gateway, { uid: undefined }));
    assert.notEqual(customer.id, other.id);
    const uid = newUid();
    assert.equal(outcome(await named(uid).offer()), "404 not_found");
    await customer.ok("PATCH", "", { uid });
    const { id } = await named(uid).publish();
    await customer.ok("PATCH", "", { uid: null });
    assert.equal(outcome(await named(uid).offer()), "404 not_found");
    assert.deepEqual(idsOf(await customer.list("/msg")), [id]);
  });

  test("is made once, however many ask at the same moment and by whichever route", async () => {
    const application = { name: "First", uid: newUid() };
    const answers = await times(8, () => v1.api("POST", "/app?get_if_exists=true", application));
    assert.deepEqual(answers.map(outcome).sort(), [...Array(7).fill("200"), "201"]);
    assert.equal(new Set(answers.map(({ body }) => body.id)).size, 1);
    assert.equal(await v1.outcome("POST", "/app", application), "409 conflict");
    assert.equal((await v1.ok("POST", "/app?get_if_exists=true", { ...application, name: "Second" })).name, "First");

    const uid = newUid();
    const [messages] = await Promise.all([
      times(6, () => named(uid).publish({}, { application: { name: "Lazy", uid } })),
      v1.ok("PUT", `/app/${uid}`, { name: "Lazy", uid }),
      v1.ok("POST", `/auth/app-portal-access/${uid}`, { application: { name: "Lazy", uid } }),
    ]);
    assert.deepEqual(idsOf(await named(uid).list("/msg")).sort(), idsOf(messages).sort());
    assert.equal((await v1.list("/app")).filter((listed) => listed.uid === uid).length, 1);
  });

  test("and its endpoint are made once when the answer was lost", async () => {
    const make = () => v1.ok("POST", "/app", { name: "No uid" }, keyed("make-once"));
    const customer = new Customer(gateway, await make());
    assert.equal((await make()).id, customer.id);
    const add = () => customer.ok("POST", "/endpoint", { url: gateway.url, disabled: true }, keyed("add-once"));
    const [first, second] = await times(2, add);
    assert.deepEqual([second.id, idsOf(await customer.list("/endpoint"))], [first.id, [first.id]]);
  });

  test("keeps its messages under a new uid, and gets none of the next owner's of the old one", async (t) => {
    const first = await addCustomer(gateway);
    const [firstEndpoint, token] = [await first.addEndpoint(t), await first.portalToken()];
    const [oldName, newName] = [named(first.uid), named(newUid())];
    await oldName.publish({ n: 1 }, { eventId: "order" });
    await first.ok("PATCH", "", { uid: newName.uid });
    assert.equal(outcome(await oldName.offer()), "404 not_found");
    await newName.publish({ n: 2 });

    const second = await addCustomer(gateway, { uid: oldName.uid });
    assert.notEqual(second.id, first.id);
    const secondEndpoint = await second.addEndpoint(t);
    await oldName.publish({ n: 3 }, { eventId: "order" });
    assert.equal(await second.outcome("PATCH", "", { uid: newName.uid }), "409 conflict");
    assert.equal(await oldName.with(token).outcome("GET", "/msg"), "404 not_found");
    assert.equal((await newName.with(token).list("/msg")).length, 2);

    // Now they swap, so that each uid has named both.
    await oldName.ok("PATCH", "", { uid: null });
    await newName.ok("PATCH", "", { uid: oldName.uid });
    await v1.ok("PATCH", `/app/${second.id}`, { uid: newName.uid });
    await oldName.publish({ n: 4 });
    await newName.publish({ n: 5 });
    assert.deepEqual(numbers(await firstEndpoint.server.received(3)).sort(), [1, 2, 4]);
    assert.deepEqual(numbers(await secondEndpoint.server.received(2)).sort(), [3, 5]);
  });

  test("that is deleted and made again inherits no message, endpoint, key or token", async (t) => {
    const old = await addCustomer(gateway);
    const endpoint = await old.addEndpoint(t, { uid: "main", disabled: true });
    const token = await old.portalToken();
    const message = await old.publish({ note: "old-payload" }, { eventId: "order" }, keyed("key"));
    const secret = await endpoint.secret();
    assert.equal(await old.outcome("DELETE"), "204");
    for (const path of [`/app/${old.id}`, `/app/${old.uid}`, `/app/${old.id}/msg`, `/app/${old.uid}/endpoint`])
      assert.equal(await v1.outcome("GET", path), "404 not_found", path);
    assert.deepEqual([await old.outcome("DELETE"), outcome(await old.offer())], ["404 not_found", "404 not_found"]);
    assert.equal(await old.with(token).outcome("GET"), "401 authentication_failed");

    const again = await addCustomer(gateway, { uid: old.uid });
    assert.deepEqual([await again.list("/msg"), await again.list("/endpoint")], [[], []]);
    assert.equal(await again.outcome("GET", `/msg/${message.id}`), "404 not_found");
    assert.notEqual((await again.with(token).api("GET")).status, 200);
    await again.addEndpoint(t, { uid: "main", url: endpoint.server.url });
    const fresh = await again.publish({}, { eventId: "order" }, keyed("key"));
    assert.notEqual(fresh.id, message.id);
    await again.attempts(fresh, 1);
    assert.deepEqual(endpoint.arrived, [fresh.id]);

    for (const text of ["old-payload", secret])
      await until(async () => (await tablesHolding(gateway, [old.object], text)).length === 0, 10_000);
    await gateway.idle(old.object);
  });

  test("that is deleted with attempts in flight sends no more of its backlog", async (t) => {
    const customer = await addCustomer(gateway);
    const answer = Promise.withResolvers();
    const endpoint = await customer.addEndpoint(t, { disabled: true, handler: () => answer.promise });
    await times(40, () => customer.publish());
    await endpoint.ok("PATCH", "", { disabled: false });
    await endpoint.server.received(20);
    await customer.ok("DELETE");
    answer.resolve({ status: 500, body: "late-answer" });
    await gateway.idle(customer.object);
    assert.equal(endpoint.arrived.length, 20);
    assert.deepEqual(await tablesHolding(gateway, [customer.object], "late-answer"), []);
  });
});

test("applications are listed in order of creation, either way, across a deletion", async () => {
  const made = [];
  while (made.length < 5) made.push((await addCustomer(gateway)).id);
  const newestFirst = idsOf(await v1.list("/app?limit=3"));
  assert.deepEqual(newestFirst.slice(0, 5), made.toReversed());
  assert.deepEqual(idsOf(await v1.list("/app?limit=4&order=ascending")), newestFirst.toReversed());

  const { iterator } = await v1.get("/app?limit=2");
  await v1.ok("DELETE", `/app/${made[3]}`);
  const next = await v1.get(withIterator("/app?limit=2", iterator));
  assert.deepEqual(idsOf(next.data), [made[2], made[1]]);
  assert.deepEqual(idsOf((await v1.get(withIterator("/app?limit=2", next.prevIterator))).data), [made[4]]);
});

test("operators' changes are in the audit trail, without secrets, and customers' are not", async (t) => {
  const actions = async () => (await gateway.ok("GET", "/api/audit?limit=100")).data;
  await gateway.ok("POST", "/api/tokens", { name: "marker", scopes: ["read"] });
  const customer = await addCustomer(gateway);
  const endpoint = await customer.addEndpoint(t, { headers: { authorization: "hidden-value" } });
  const token = await customer.portalToken();
  await endpoint.with(token).ok("PATCH", "", { description: "mine" });
  const { id } = await customer.publish({ note: "hidden-payload" });
  await customer.ok("DELETE", `/msg/${id}/content`);
  const entries = await actions();
  const subjects = entries.map(({ action }) => action.split(".")[0]);
  assert.deepEqual(subjects.slice(0, 5), ["message", "portal", "application_endpoint", "application", "token"]);
  for (const text of ["hidden-", token, await endpoint.secret()]) assert.ok(!JSON.stringify(entries).includes(text));
});

describe("event types", () => {
  const names = async (caller, query = "") =>
    (await caller.list(`/event-type?limit=2&${query}`)).map(({ name }) => name);

  test("are made, changed, archived, brought back and removed", async () => {
    const schemas = { 1: { type: "object", examples: [{ id: 1 }] } };
    const type = { name: "b.paid", description: "Paid", schemas, groupName: "billing" };
    assert.equal(await v1.outcome("POST", "/event-type", type), "201");
    assert.equal(await v1.outcome("POST", "/event-type", type), "409 conflict");
    for (const name of ["c.sent", "a.made"])
      assert.equal(await v1.outcome("PUT", `/event-type/${name}`, { description: name }), "201");
    assert.deepEqual(await names(v1), ["a.made", "b.paid", "c.sent"]);
    assert.deepEqual(await names(v1, "order=descending"), ["c.sent", "b.paid", "a.made"]);
    assert.deepEqual((await v1.get("/event-type?with_content=true")).data[1].schemas, schemas);
    assert.equal((await v1.get("/event-type")).data[1].schemas ?? null, null);
    await v1.ok("PATCH", "/event-type/b.paid", { deprecated: true });
    assert.partialDeepStrictEqual(await v1.get("/event-type/b.paid"), { ...type, deprecated: true, archived: false });

    assert.equal(await v1.outcome("DELETE", "/event-type/b.paid"), "204");
    assert.deepEqual([await names(v1), (await v1.get("/event-type/b.paid")).archived], [["a.made", "c.sent"], true]);
    assert.equal((await names(v1, "include_archived=true")).length, 3);
    assert.equal((await v1.ok("POST", "/event-type", type)).archived, false);
    for (const name of await names(v1)) await v1.ok("DELETE", `/event-type/${name}?expunge=true`);
    assert.deepEqual(await names(v1, "include_archived=true"), []);
    for (const method of ["GET", "DELETE"])
      assert.equal(await v1.outcome(method, "/event-type/b.paid"), "404 not_found");
  });

  test("that are archived, or behind a flag that a customer lacks, are hidden from them", async (t) => {
    const hidden = { schemas: { 1: { examples: [{ note: "unreleased" }] } } };
    const types = {
      archived: { archived: true, ...hidden },
      beta: { featureFlag: "beta" },
      either: { featureFlags: ["alpha", "beta"] },
      internal: { featureFlags: ["alpha"], ...hidden },
      open: {},
    };
    for (const [name, more] of Object.entries(types))
      await v1.ok("POST", "/event-type", { name, description: "", ...more });
    const customer = await addCustomer(gateway);
    const endpoint = await customer.addEndpoint(t);
    const token = await customer.portalToken({ featureFlags: ["beta"] });
    assert.deepEqual(await names(v1.with(await customer.portalToken())), ["open"]);
    assert.deepEqual(await names(v1.with(token), "include_archived=true"), ["beta", "either", "open"]);
    for (const eventType of ["archived", "internal"]) {
      assert.equal(await v1.with(token).outcome("GET", `/event-type/${eventType}`), "404 not_found");
      assert.equal(await endpoint.with(token).outcome("POST", "/send-example", { eventType }), "404 not_found");
    }
    assert.equal(await endpoint.with(token).outcome("POST", "/send-example", { eventType: "beta" }), "200");
  });
});

describe("errors", { concurrency: 4 }, () => {
  test("say what is not supported, or that a token is wrong, in Svix's shape", async () => {
    const customer = await addCustomer(gateway);
    const unsupported = [
      v1.api("GET", "/background-task"),
      v1.api("POST", "/operational-webhook/endpoint", {}),
      customer.api("GET", "/integration"),
      customer.api("GET", "/endpoint/any/transformation"),
      customer.offer({}, { deliverAt: "2099-01-01T00:00:00Z" }),
    ];
    for (const answer of await Promise.all(unsupported)) {
      assert.equal(outcome(answer), "501 not_implemented");
      assert.match(answer.body.detail, /not supported/);
    }
    assert.deepEqual(await customer.list("/msg"), []);
    assert.equal(await v1.outcome("DELETE", "/app"), "501 not_implemented");
    for (const headers of [{}, as("wrong"), as("appsk_wrong")]) {
      const { status, body } = await gateway.fetch("/api/v1/app", { headers });
      assert.deepEqual([status, body.code, typeof body.detail], [401, "authentication_failed", "string"]);
    }
    for (const path of ["/api/v1/health", "/api/v1/health/ping"])
      for (const method of ["GET", "HEAD"]) assert.equal((await gateway.fetch(path, { method })).status, 204);
  });

  test("name the field that is wrong, and save nothing", async () => {
    const customer = await addCustomer(gateway);
    const [message, endpoint] = [{ eventType: "a", payload: {} }, { url: gateway.url }];
    const wrong = {
      "": [{ name: "" }, { name: 5 }, { uid: "a/b" }, { uid: customer.id }, { throttleRate: -1 }, { metadata: [] }],
      "/msg": [
        { eventType: undefined },
        { eventType: "a\r\nb" },
        { payload: undefined },
        { eventId: "" },
        { eventId: "x".repeat(257) },
        { channels: range(6).map(String) },
        { tags: range(6).map(String) },
      ],
      "/endpoint": [
        { url: undefined },
        { url: "example.com/hook" },
        { secret: "whsec_short" },
        { format: "source" },
        { eventTypes: "a" },
        { eventTypes: [] },
        { channels: range(11).map(String) },
        { disabled: "perhaps" },
      ],
    };
    for (const [path, cases] of Object.entries(wrong)) {
      for (const fields of cases) {
        const valid = { "/msg": message, "/endpoint": endpoint }[path];
        const answer = await customer.outcome(path ? "POST" : "PATCH", path, { ...valid, ...fields });
        assert.equal(answer, `422 body.${Object.keys(fields)[0]}`, JSON.stringify(fields));
      }
    }
    for (const query of ["limit=0", "limit=x", "iterator=nonsense", "before=yesterday"])
      assert.equal(await customer.outcome("GET", `/msg?${query}`), `422 query.${query.split("=")[0]}`);
    for (const text of ["", "{", "[]", '{"eventType":"a","payload":{"a":}}', '{"eventType":"a","payload":{}} x'])
      assert.equal((await customer.api("POST", "/msg", text)).status, 422, text);
    assert.deepEqual([await customer.list("/msg"), await customer.list("/endpoint")], [[], []]);
  });
});
