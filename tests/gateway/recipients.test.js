// What became of a message for each of its recipients.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { PROBE, startGateway, until } from "./harness.js";
import { gridEvent, MAIL_SOURCES, sendGrid, sendPostmark, sendToMany, sendToThree } from "./mail.js";

const gateway = await startGateway({ ...MAIL_SOURCES, main: PROBE });
after(() => gateway.stop());

/** Every page of a list. */
async function pages(route, between = () => {}) {
  const all = [];
  for (let page = { more: true, next: "" }; page.more; await between()) {
    page = await gateway.ok("GET", `/api/${route}&since=${page.next}`);
    all.push(page.data);
  }
  return all;
}
const emails = async (query) => (await pages(`emails?${query}`)).flat();
const outline = async (query) =>
  (await emails(query)).map(({ recipient, status, tags }) => `${recipient} ${status} ${tags.order}`);

test("a search gives the recipient who matched, with their own tags and status", async () => {
  await sendToThree(gateway);
  assert.deepEqual(await outline("tag=order=3042"), ["bo@example.com bounced 3042"]);
  assert.deepEqual(await outline("recipient='Cy@example.com'."), ["cy@example.com opened 3043"]);
  const [{ timeline, reason }] = await emails("recipient=bo@example.com");
  assert.deepEqual([timeline.map(({ kind }) => kind), reason], [["sent", "bounced"], "550 No such user"]);
  const everyone = ["cy@example.com opened 3043", "bo@example.com bounced 3042", "ann@example.com delivered 3041"];
  for (const query of ["tag=receipt", "messageId=three", "messageId=three.recvd-15-1.0&limit=1"]) {
    assert.deepEqual(await outline(query), everyone, query);
  }
  const { status, outcomes, sharedTags } = await gateway.ok("GET", "/api/messages/three.recvd-14-1.0");
  assert.deepEqual(
    [status, outcomes, sharedTags],
    ["bounced", { delivered: 1, opened: 1, bounced: 1 }, { receipt: "" }],
  );
});

test("a bounced Bcc is not the customer's bounce, and a subject line finds both", async () => {
  const receipt = { MessageID: "pm-1", Metadata: { order: "77" } };
  await sendPostmark(gateway, { ...receipt, RecordType: "Delivery", Recipient: "dee@example.com" });
  const bounce = { RecordType: "Bounce", ID: 1, Type: "HardBounce", Subject: "Your Receipt № 77" };
  await sendPostmark(gateway, { ...receipt, ...bounce, Email: "archive@example.com" });
  assert.deepEqual(await outline("tag=order=77"), ["archive@example.com bounced 77", "dee@example.com delivered 77"]);
  const { data } = await gateway.ok("GET", "/api/messages?subjectLine=receipt+№+77");
  assert.deepEqual(
    data.map(({ id, subjectLine }) => [id, subjectLine]),
    [["pm-1", "Your Receipt № 77"]],
  );
});

test("a bounce is found by address without a message id, and where it names none of several", async () => {
  await sendGrid(gateway, [gridEvent("bounce", undefined, "late@example.com", { reason: "550 Gone" })]);
  assert.partialDeepStrictEqual(await emails("recipient=late@example.com"), [
    { messageId: null, status: "bounced", certain: true },
  ]);

  const data = { email_id: "pair", to: ["one@example.com", "two@example.com"] };
  await gateway.send("main", { type: "email.bounced", data: { ...data, bounce: { type: "Permanent" } } });
  assert.partialDeepStrictEqual(await emails("recipient=two@example.com"), [{ status: "bounced", certain: false }]);
  await gateway.send("main", { type: "email.delivered", data: { ...data, to: ["two@example.com"] } });
  const [known] = await emails("recipient=two@example.com");
  assert.deepEqual([known.status, known.certain, known.timeline.length], ["delivered", true, 2]);
  assert.equal((await gateway.api("GET", "/api/suppressions/one@example.com")).status, 404);
});

test("an event about many names only the one whose timeline it is in", async () => {
  const to = Array.from({ length: 40 }, (_, n) => `team${n}@example.com`);
  await gateway.send("main", { type: "email.sent", data: { email_id: "team", to } });
  const steps = (await emails("messageId=team")).map(
    ({ timeline: [step] }) => `${step.recipients} ${step.recipientCount}`,
  );
  assert.deepEqual(steps.sort(), to.map((address) => `${address} 40`).sort());
  assert.equal((await gateway.ok("GET", "/api/messages/team")).timeline[0].recipients.length, 40);
});

test("a filter is cleaned only if nothing is stored under its very text, in every list and in a replay", async () => {
  await sendGrid(
    gateway,
    ["odd@example.com.", "odd@example.com"].map((to) => gridEvent("processed", "odd", to)),
  );
  const found = async (query) => (await gateway.events(query)).map(({ email }) => email.recipients[0]).sort();
  assert.deepEqual(await found("recipient=odd@example.com."), ["odd@example.com."]);
  assert.deepEqual(await found("recipient=odd@example.com,"), ["odd@example.com"]);
  assert.equal((await found("messageId=odd.recvd-15-1.0")).length, 2);
  await gateway.ok("PUT", "/api/endpoints/off", { url: "http://localhost:9/", enabled: false });
  const pasted = { recipient: "'odd@example.com'", messageId: "odd.recvd-15-1.0" };
  assert.equal((await gateway.ok("POST", "/api/replays/count", pasted)).count, 1);
  await gateway.ok("DELETE", "/api/endpoints/off");
});

test("each recipient of a large send is listed once, and one of them costs few rows", async () => {
  await sendToMany(gateway, "big", 300, 30);
  assert.equal((await gateway.ok("GET", "/api/messages/big")).complete, false);
  const all = await emails("messageId=big&limit=70");
  assert.deepEqual([all.length, new Set(all.map(({ recipient }) => recipient)).size], [300, 300]);
  assert.ok(all.every(({ timeline, complete }) => timeline.length === 2 && complete));
  assert.partialDeepStrictEqual(await emails("messageId=big&status=bounced"), [{ recipient: "big30@example.com" }]);

  const rowsRead = async () => (await gateway.probe("grid/0")).rowsRead + (await gateway.probe("grid/1")).rowsRead;
  const before = await rowsRead();
  assert.equal((await emails("recipient=big150@example.com")).length, 1);
  assert.ok((await rowsRead()) - before < 60, `${(await rowsRead()) - before} rows`);
});

test("a page counts messages and not events, and paging misses none that gets an event meanwhile", async () => {
  const story = (id) => ["processed", "delivered"].map((event) => gridEvent(event, id, "often@example.com"));
  const ids = Array.from({ length: 31 }, (_, n) => `often${n}`);
  await sendGrid(gateway, ids.flatMap(story));
  await sendToMany(gateway, "later", 300, 0);
  const [first] = await pages("messages?limit=5");
  assert.deepEqual([first.length, first[0].id], [5, "later"]);

  for (const route of ["messages", "emails"]) {
    const open = () => sendGrid(gateway, [gridEvent("open", "often0", "often@example.com")]);
    const found = (await pages(`${route}?recipient=often@example.com&limit=7`, open)).flat();
    assert.deepEqual(found.map(({ id, messageId }) => id ?? messageId).sort(), ids.toSorted(), route);
  }
});

test("what finds an email goes when its events expire", async () => {
  await gateway.restart({ vars: { RETENTION_DAYS: 1e-8 } });
  await until(async () => (await gateway.probe("cron")) && (await gateway.events("source=main")).length === 0);
  assert.deepEqual((await gateway.probe("main/0", { sql: "SELECT term FROM email_terms" })).rows, []);
});
