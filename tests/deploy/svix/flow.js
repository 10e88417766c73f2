// All that sending offers, through the npm client. flow.py does the same, and shares the gateway.
import assert from "node:assert/strict";
import { createVerifier } from "hooksieve";
import { startOrigin, until } from "../../gateway/harness.js";

const [PAID, VOIDED] = ["npm.invoice.paid", "npm.invoice.voided"];
const EXAMPLE = { invoice: "in_example" };
const WHOLE = { withContent: true };
const ids = ({ data }) => data.map(({ id }) => id);

export async function runFlow(t, sdk, serverUrl, token) {
  const { Svix, Webhook, ApiException, MessageStatus, MessageAttemptTriggerType } = sdk;
  const { application, endpoint, message, messageAttempt, eventType, authentication } = new Svix(token, { serverUrl });
  const origin = await startOrigin();
  t.after(origin.stop);

  /** The error's body. */
  async function refused(status, call) {
    const error = await call.then(
      () => assert.fail(`It was not refused with ${status}.`),
      (error) => error,
    );
    assert.ok(error instanceof ApiException, error);
    assert.equal(error.code, status, error.message);
    return error.body;
  }
  const addCustomer = async (name) => (await application.create({ name, uid: `npm-${name}` })).uid;
  const addEndpoint = (app, uid, more) => endpoint.create(app, { url: `${origin.url}/${uid}`, uid, ...more });
  const publish = (app, more, options) => message.create(app, { eventType: PAID, payload: { n: 1 }, ...more }, options);
  const delivery = ({ id }, uid) =>
    until(() => origin.requests.find(({ url, headers }) => url === `/${uid}` && headers["webhook-id"] === id));
  const attempts = (app, { id }, count) =>
    until(async () => {
      const { data } = await messageAttempt.listByMsg(app, id, WHOLE);
      return data.length === count && data;
    });

  await t.test("event types", async () => {
    const schemas = { 1: { type: "object", examples: [EXAMPLE] } };
    await eventType.create({ name: PAID, description: "Paid in full", schemas });
    assert.partialDeepStrictEqual(await eventType.get(PAID), { description: "Paid in full", schemas });
    await eventType.upsert(VOIDED, { description: "Voided" });
    assert.equal((await eventType.patch(VOIDED, { description: "Taken back" })).description, "Taken back");
    await eventType.delete(VOIDED);
    const listed = async (options) =>
      (await eventType.list(options)).data.map(({ name }) => name).filter((name) => name.startsWith("npm."));
    assert.deepEqual([await listed(), await listed({ includeArchived: true })], [[PAID], [PAID, VOIDED]]);
  });

  await t.test("applications", async () => {
    const made = await application.getOrCreate({ name: "Zoë & Co", uid: "npm-zoe", metadata: { plan: "pro" } });
    assert.deepEqual(await application.getOrCreate({ name: "Another", uid: "npm-zoe" }), made);
    for (const name of [made.id, made.uid]) assert.deepEqual(await application.get(name), made);
    assert.partialDeepStrictEqual(await application.patch(made.uid, { name: "Zoë" }), {
      name: "Zoë",
      metadata: { plan: "pro" },
    });
    assert.equal((await application.upsert(made.id, { name: "Zoë", uid: made.uid, throttleRate: 9 })).throttleRate, 9);
    assert.ok(ids(await application.list()).includes(made.id));
    await application.delete(made.uid);
    assert.equal((await refused(404, application.get(made.id))).code, "not_found");
  });

  await t.test("endpoints get the types and channels that they chose, unless they are disabled", async () => {
    const app = await addCustomer("routing");
    const all = await addEndpoint(app, "all", { throttleRate: 50 });
    const paid = await addEndpoint(app, "paid", { eventTypes: [PAID] });
    const north = await addEndpoint(app, "north", { channels: ["north"] });
    assert.equal((await endpoint.get(app, "all")).throttleRate, 50);
    assert.deepEqual(ids(await endpoint.list(app)), [north.id, paid.id, all.id]);
    async function reached(more) {
      return ids(await messageAttempt.listAttemptedDestinations(app, (await publish(app, more)).id)).sort();
    }
    assert.deepEqual(await reached({}), [all.id, paid.id].sort());
    assert.deepEqual(await reached({ eventType: VOIDED, channels: ["north"] }), [all.id, north.id].sort());

    await endpoint.delete(app, "north");
    await refused(404, endpoint.get(app, north.id));
    assert.equal((await endpoint.upsert(app, "paid", { url: paid.url, uid: "paid", disabled: true })).disabled, true);
    const parked = await publish(app);
    assert.deepEqual((await attempts(app, parked, 1))[0].endpointId, all.id);
    await endpoint.patch(app, "paid", { disabled: false });
    await delivery(parked, "paid");
  });

  await t.test("deliveries are signed, with both secrets during a rotation, and have the extra headers", async () => {
    const app = await addCustomer("signing");
    await addEndpoint(app, "main", { headers: { "x-first": "1" } });
    const { key } = await endpoint.getSecret(app, "main");
    const payload = { name: "Zoë", lines: [1, 2] };
    const { body, headers } = await delivery(await publish(app, { payload }), "main");
    assert.deepEqual([JSON.parse(body), headers["x-first"]], [payload, "1"]);
    for (const prefix of ["svix-", "webhook-"]) {
      const own = Object.entries(headers).filter(([name]) => name.startsWith(prefix));
      new Webhook(key).verify(body, Object.fromEntries(own));
    }

    await endpoint.setHeaders(app, "main", { headers: { "x-old": "1", authorization: "Bearer theirs" } });
    await endpoint.patchHeaders(app, "main", { headers: { "x-new": "2" }, deleteHeaders: ["x-old"] });
    assert.deepEqual(await endpoint.getHeaders(app, "main"), {
      headers: { "x-new": "2" },
      sensitive: ["authorization"],
    });
    const rotated = await endpoint.rotateSecret(app, "main");
    assert.deepEqual(await endpoint.getSecret(app, "main"), rotated);
    assert.throws(() => new Webhook(rotated.key).verify(body, headers), sdk.WebhookVerificationError);
    const next = await delivery(await publish(app), "main");
    for (const secret of [key, rotated.key]) new Webhook(secret).verify(next.body, next.headers);
    assert.partialDeepStrictEqual(next.headers, { "x-new": "2", authorization: "Bearer theirs" });
  });

  await t.test("an endpoint can choose X-Webhook-Signature, and be sent a test", async () => {
    const app = await addCustomer("format");
    await addEndpoint(app, "timestamped", { metadata: { "hooksieve.format": "timestamped-hmac" } });
    await endpoint.sendExample(app, "timestamped", { eventType: PAID });
    const { body, headers } = await until(() => origin.requests.find(({ url }) => url === "/timestamped"));
    assert.match(headers["x-webhook-signature"], /^t=\d+,v1=[\da-f]{64}$/);
    const { key: secret } = await endpoint.getSecret(app, "timestamped");
    assert.deepEqual(
      createVerifier({ provider: "timestamped-hmac", secret }).verify({ body, headers }).payload,
      EXAMPLE,
    );
  });

  await t.test("messages are made once, listed, read and expunged", async () => {
    const app = await addCustomer("messages");
    const first = await publish(app, {}, { idempotencyKey: "once" });
    assert.deepEqual(await publish(app, {}, { idempotencyKey: "once" }), first);
    const second = await publish(app, { eventId: "evt_2", payload: { n: 2 } });
    assert.equal((await refused(409, publish(app, { eventId: "evt_2" }))).code, "conflict");
    const third = await publish(app, { eventType: VOIDED });

    const page = await message.list(app, { limit: 2 });
    const rest = await message.list(app, { limit: 2, iterator: page.iterator });
    assert.deepEqual([ids(page), page.done, ids(rest), rest.done], [[third.id, second.id], false, [first.id], true]);
    assert.deepEqual(ids(await message.list(app, { eventTypes: [VOIDED] })), [third.id]);
    const fourth = await publish(app);
    assert.deepEqual(ids(await message.list(app, { iterator: page.prevIterator })), [fourth.id]);

    for (const name of [second.id, "evt_2"]) assert.deepEqual(await message.get(app, name), second);
    assert.deepEqual((await message.get(app, second.id, WHOLE)).payload, { n: 2 });
    await message.expungeContent(app, second.id);
    assert.deepEqual((await message.get(app, second.id, WHOLE)).payload, { expired: true });
  });

  await t.test("failures are counted, read, resent and recovered", async () => {
    const app = await addCustomer("failures");
    const { id: endpointId } = await addEndpoint(app, "flaky");
    origin.handler = ({ url }) => (url === "/flaky" ? { status: 400, body: "Not now" } : 200);
    const [first, second] = [await publish(app), await publish(app)];
    const [[failed]] = [await attempts(app, first, 1), await attempts(app, second, 1)];
    const expected = { status: MessageStatus.Fail, responseStatusCode: 400, response: "Not now", endpointId };
    assert.partialDeepStrictEqual(failed, expected);
    assert.deepEqual(await messageAttempt.get(app, first.id, failed.id), failed);
    assert.partialDeepStrictEqual(await endpoint.getStats(app, "flaky"), { success: 0, fail: 2 });
    const owed = await messageAttempt.listAttemptedMessages(app, "flaky", { status: MessageStatus.Fail });
    assert.deepEqual(ids(owed), [second.id, first.id]);

    origin.handler = () => 200;
    await messageAttempt.resend(app, first.id, "flaky");
    const resent = { status: MessageStatus.Success, triggerType: MessageAttemptTriggerType.Manual };
    assert.partialDeepStrictEqual((await attempts(app, first, 2))[0], resent);
    await endpoint.recover(app, "flaky", { since: first.timestamp });
    assert.partialDeepStrictEqual((await attempts(app, second, 2))[0], resent);
    assert.partialDeepStrictEqual(await endpoint.getStats(app, "flaky"), { success: 2, fail: 0 });
    const { data } = await messageAttempt.listByEndpoint(app, "flaky");
    assert.deepEqual(
      data.map(({ responseStatusCode }) => responseStatusCode),
      [200, 400, 200, 400],
    );
  });

  await t.test("a portal token reads its own customer until it signs out, or all are ended", async () => {
    const app = await addCustomer("portal");
    const { id } = await addEndpoint(app, "own");
    async function signIn() {
      const access = await authentication.appPortalAccess(app);
      assert.equal(access.url, `${serverUrl}/portal#token=${access.token}`);
      return new Svix(access.token, { serverUrl });
    }
    const [one, other] = [await signIn(), await signIn()];
    await refused(403, one.message.create(app, { eventType: PAID, payload: {} }));
    await one.authentication.logout();
    await refused(401, one.endpoint.list(app));
    assert.deepEqual(ids(await other.endpoint.list(app)), [id]);
    await authentication.expireAll(app);
    await refused(401, other.endpoint.list(app));
  });

  await t.test("mistakes come as the client's own errors", async () => {
    const app = await addCustomer("mistakes");
    assert.equal((await refused(404, publish("npm-nobody"))).code, "not_found");
    assert.equal((await refused(409, addCustomer("mistakes"))).code, "conflict");
    assert.deepEqual((await refused(422, endpoint.create(app, { url: "nowhere" }))).detail[0].loc, ["body", "url"]);
    // This client leaves the body of a 5xx as text.
    assert.match(await refused(501, message.expungeAllContents(app)), /not supported/);
  });
}
