// What an open tab costs in rows read and requests. The page's clock is stopped, and each poll is a jump of it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { PROBE, sendMany, startGateway, startOrigin, until } from "../gateway/harness.js";
import { button, link, loaded, newPage, receipt, sees, serveFiles, signIn } from "./browser.js";

const [gateway, origin] = await Promise.all([startGateway({ main: PROBE }), startOrigin()]);
after(() => Promise.all([gateway.stop(), origin.stop()]));
let held = Promise.resolve();
origin.handler = ({ url }) => (url === "/down" ? 500 : held);

// The kind of an email event decides its status.
const endpoints = {
  app: { url: origin.url, types: ["email.delivered"], timeout: 60 },
  broken: { url: `${origin.url}/down`, types: ["email.complained"], retry: "none" },
  slow: { url: `${origin.url}/down`, types: ["email.clicked"], retry: [3600] },
  off: { url: origin.url, types: ["email.opened"], enabled: false },
};
for (const [name, settings] of Object.entries(endpoints)) await gateway.ok("PUT", `/api/endpoints/${name}`, settings);
for (let order = 0; order < 30; order++) await gateway.send("main", receipt("sent", order, `old${order}@example.com`));
await gateway.send("main", receipt("delivered", 30, "buried@example.com"));
await sendMany(gateway, 3000, (n) => ({ type: "filler", n }));

async function usage() {
  const objects = await Promise.all(["main/0", "control"].map((name) => gateway.probe(name)));
  return objects.reduce((sum, { rowsRead }) => sum + rowsRead, 0);
}

/** Waits until the shard has nothing to do by itself, so that only the page reads. */
function rested() {
  return until(async () => {
    const { alarm, isInAlarm } = await gateway.probe("main/0");
    return !isInAlarm && (alarm === null || alarm > Date.now() + 60_000);
  });
}

async function openTab(t, hash) {
  const page = await newPage(t);
  const requests = [];
  const open = new Set();
  page.on("request", (request) => (open.add(request), requests.push(request.url())));
  page.on("response", (response) => open.delete(response.request()));
  await serveFiles(page);
  /** Waits until the page has made no request in the time that one of the test's own took. */
  async function idle() {
    for (let seen; seen !== requests.length;) {
      seen = requests.length;
      await until(() => open.size === 0);
      await page.evaluate(() => fetch("/logo.svg").then((response) => response.text()));
      seen++;
    }
  }
  await page.clock.install();
  await page.goto(`${gateway.url}/${hash}`);
  await signIn(page, gateway.token);
  await loaded(page);
  await idle();
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 2500);
  await idle();

  /** Moves the clock on, and gives the API's requests and the rows read that this caused. */
  async function pass(seconds) {
    const [first, rows] = [requests.length, await usage()];
    await page.clock.fastForward(seconds * 1000);
    await idle();
    return { requests: requests.slice(first).filter((url) => url.includes("/api/")), rows: (await usage()) - rows };
  }
  const poll = () => until(() => pass(40).then((cost) => cost.requests.length > 0 && cost));
  const row = (name) => page.getByRole("row", { name });
  const pollUntil = (check) => until(async () => (await poll(), check()));
  return { page, pass, poll, pollUntil, row };
}

let orders = 100;
const FILTERS = [
  ["", "delivered"],
  ["source=main", "delivered"],
  ["type=email.d*", "delivered"],
  ["endpoint=app", "delivered"],
  ["endpoint=app&status=delivered", "delivered"],
  ["status=delivered", "delivered"],
  ["status=failed", "complained"],
  ["status=pending", "clicked"],
  ["status=parked", "opened"],
  ["status=unrouted&type=email.*", "sent"],
  ["from=2020-01-01&to=2200-01-01&type=email.*", "sent"],
  ["subject=receipt-#", "sent"],
  ["senderId=sender-#", "sent"],
  ["messageId=receipt-#", "sent"],
  ["recipient=to#@example.com", "sent"],
  ["tag=order%3D#", "sent"],
];

for (const [filter, kind] of FILTERS) {
  test(`a poll of the events reads next to nothing, and shows a new one: ${filter || "no filter"}`, async (t) => {
    const order = ++orders;
    await rested();
    const { poll, row } = await openTab(t, `#/events?${filter.replace("#", order)}`);
    for (let polls = 0; polls < 2; polls++) {
      const { requests, rows } = await poll();
      assert.equal(requests.length, 1);
      assert.ok(rows <= 5, `${rows} rows for nothing new`);
    }
    await gateway.send("main", receipt(kind, order, `to${order}@example.com`), { id: `sender-${order}` });
    await rested();
    const { rows } = await poll();
    t.diagnostic(`${rows} rows for one event`);
    assert.ok(rows <= 40, `${rows} rows for one event`);
    await row(`to${order}@example.com`).waitFor();
  });
}

test("statuses are followed under filters that are dear to search", async (t) => {
  const hashes = ["#/endpoints/app", "#/events?type=email.d*&status=delivered", "#/events?endpoint=app&status=pending"];
  const tabs = [];
  for (const hash of hashes) tabs.push(await openTab(t, hash));
  const [endpoint, delivered, pending] = tabs;
  const answer = Promise.withResolvers();
  held = answer.promise;
  t.after(() => answer.resolve());
  await gateway.send("main", receipt("delivered", 200, "held@example.com"));
  for (const tab of tabs) await tab.poll();
  for (const tab of [endpoint, pending]) await tab.row(/Pending held@/).waitFor();
  assert.equal(await delivered.row(/held@/).count(), 0);

  answer.resolve();
  await until(async () => (await gateway.events("subject=receipt-200&status=delivered")).length > 0);
  await rested();
  const before = await usage();
  for (const tab of [endpoint, delivered]) await tab.pollUntil(() => tab.row(/Delivered held@/).isVisible());
  await pending.pollUntil(() => pending.row(/held@/).isHidden());
  const rows = (await usage()) - before;
  assert.ok(rows <= 150, `${rows} rows`);
});

test("a cheap list follows a replay made elsewhere, and a burst leaves no gap below it", async (t) => {
  await gateway.send("main", receipt("complained", 300, "replayed@example.com"));
  const [{ id }] = await until(async () => {
    const found = await gateway.events("subject=receipt-300&status=failed");
    return found.length > 0 && found;
  });
  const { page, poll, pollUntil, row } = await openTab(t, "#/events");
  await row(/Failed replayed@/).waitFor();
  await gateway.ok("PATCH", "/api/endpoints/broken", { url: origin.url });
  await gateway.ok("POST", `/api/events/${id}/replay`, {});
  await pollUntil(() => row(/Delivered replayed@/).isVisible());

  const shown = () => page.locator(".row-link").evaluateAll((links) => links.map(({ hash }) => hash.split("/").at(-1)));
  const newest = async (limit) =>
    (await gateway.ok("GET", `/api/events?order=desc&limit=${limit}`)).data.map(({ id }) => id);
  for (const count of [70, 3]) {
    for (let n = 0; n < count; n++) await gateway.send("main", { type: "burst" });
    await poll();
    assert.deepEqual(await shown(), await newest(50));
  }
  await page.clock.resume();
  await rested();
  for (const count of [100, 150]) {
    const before = await usage();
    await button(page, "Load older events").click();
    await until(async () => (await shown()).length === count);
    assert.ok((await usage()) - before <= 300, "Only the older events are read.");
    assert.deepEqual(await shown(), await newest(count));
  }
});

test("the other pages that poll read next to nothing, and emails stay current", async (t) => {
  await rested();
  for (const hash of ["#/", "#/endpoints", "#/endpoints/app", "#/sources", "#/emails", "#/emails/receipt-1"]) {
    const { page, poll, pollUntil, row } = await openTab(t, hash);
    const { rows } = await poll();
    t.diagnostic(`${hash}: ${rows} rows`);
    assert.ok(rows <= 8, `${hash}: ${rows} rows`);
    if (hash === "#/emails") {
      await gateway.send("main", receipt("delivered", 2, "old2@example.com", { minute: 5 }));
      await rested();
      assert.ok((await poll()).rows <= 60);
      await row(/old2@example.com Delivered/).waitFor();
    } else if (hash === "#/emails/receipt-1") {
      await gateway.send("main", receipt("delivered", 1, "old1@example.com", { minute: 5 }));
      await pollUntil(() => link(page.locator(".timeline"), "Delivered").isVisible());
    }
    await page.close();
  }
  const { pass } = await openTab(t, "#/?range=30d");
  assert.ok(!(await pass(60)).requests.some((url) => url.includes("/stats")), "A month's rows are read seldom.");
});

test("a replay is counted once", async (t) => {
  const { page, pass } = await openTab(t, "#/events?subject=receipt-30");
  await page.clock.resume();
  let counts = 0;
  page.on("request", (request) => (counts += request.url().endsWith("/count")));
  await button(page, "Replay these…").click();
  await button(page, "Replay 1 event").click();
  await sees(page, "1 of 1 delivered");
  await pass(1);
  assert.equal(counts, 1);
});

test("polls slow down while nothing happens, and speed up when the user is back", async (t) => {
  await rested();
  const { page, pass } = await openTab(t, "#/events");
  async function pollsInHalfAMinute() {
    let polls = 0;
    for (let step = 0; step < 10; step++) polls += (await pass(3)).requests.length;
    return polls;
  }
  await pass(600);
  assert.ok((await pollsInHalfAMinute()) <= 1);
  await page.keyboard.press("Shift");
  assert.ok((await pollsInHalfAMinute()) >= 5);
});
