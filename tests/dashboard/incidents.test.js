// Recovering from incidents, and tokens that may do less than the admin's. The tests share one gateway.
import assert from "node:assert/strict";
import { text as readText } from "node:stream/consumers";
import { after, test } from "node:test";
import { webhookHandler } from "../../dist/fetch.js";
import { memoryStore } from "../../dist/memory.js";
import { SECRET, SOURCE, startGateway, startOrigin, until } from "../gateway/harness.js";
import {
  button,
  goTo,
  heading,
  link,
  loaded,
  newPage,
  open,
  PHONE,
  receipt,
  search,
  sees,
  serveFiles,
  signIn,
} from "./browser.js";

const WRONG_SECRET = `whsec_${"A".repeat(32)}`;
const MARKUP = "<img src=x onerror=alert(1)>";

const sources = { main: SOURCE, shop: { ...SOURCE, secret: "SHOP" }, unset: { ...SOURCE, secret: "UNSET" } };
const [gateway, origin] = await Promise.all([
  startGateway({ sources, secrets: { SHOP: WRONG_SECRET } }),
  startOrigin(),
]);
after(() => Promise.all([gateway.stop(), origin.stop()]));

const counted = (query, count) => until(async () => (await gateway.events(query)).length === count);
const receivedBy = (name) => origin.requests.filter(({ url }) => url === `/${name}`);
const rows = (page) => page.locator("tbody tr");
const hasRows = (page, count) => until(async () => (await rows(page).count()) === count);

/** It wants the type that it is named after. */
function addEndpoint(name, settings) {
  return gateway.ok("PUT", `/api/endpoints/${name}`, { url: `${origin.url}/${name}`, types: [name], ...settings });
}

function send(source, type, count) {
  return Promise.all(
    Array.from({ length: count }, (_, n) => gateway.send(source, { type, n }, { id: `${type}_${n}` })),
  );
}

async function visit(page, hash) {
  await page.goto(`${gateway.url}/${hash}`);
  await loaded(page);
}

test("what a wrong secret refused is retried, across a stop and a reload, and only the genuine arrive", async (t) => {
  await addEndpoint("order");
  await gateway.send("shop", { type: "order", forged: true }, { secret: `whsec_${"B".repeat(32)}` });
  await send("shop", "order", 104);
  await send("shop", "order", 1);
  await send("unset", "order", 2);

  const alerts = async () => (await gateway.ok("GET", "/api/alerts")).data.map(({ kind, subject }) => kind + subject);
  for (const kind of ["source_refusing", "refusal_spike"])
    await until(async () => (await alerts()).includes(`${kind}shop`));

  const before = await open(t, gateway, "", { expected: /409/ });
  const notice = before.locator(".notice", { hasText: "Its quarantine holds 106 requests." });
  await Promise.all([notice.waitFor(), sees(before, "Refusal spike.")]);
  assert.equal(await before.locator(".notice", { hasText: "Source refusing." }).count(), 0, "it is told once");
  await link(notice, "See the quarantine").click();
  await sees(rows(before), "signature_mismatch");
  await visit(before, "#/sources/unset");
  await button(before, "Retry…").click();
  await button(before, "Retry 2 requests").click();
  await sees(before.getByRole("dialog").getByRole("alert"), "set-up is still wrong");
  await button(before, "Done").click();
  await button(before, "Discard…").click();
  await button(before, "Discard 2 requests").click();
  await sees(before, "No refused request is kept.");
  await before.close();

  await gateway.restart({ secrets: { SHOP: SECRET } });
  const page = await open(t, gateway, "#/sources");
  const dialog = page.getByRole("dialog");
  await button(page, "Retry…").click();
  await dialog.getByLabel("Before").fill("2020-01-01T00:00");
  await sees(dialog, "0 requests are kept from that period.");
  await dialog.getByLabel("Before").fill("");
  const stopped = Promise.withResolvers();
  await page.route("**/quarantine/retry", (route) => stopped.promise.then(() => route.fallback()));
  await button(dialog, "Retry 106 requests").click();
  await button(dialog, "Stop").click();
  stopped.resolve();
  await sees(dialog, "Stopped");

  await page.reload();
  await sees(page, "100 of 106 examined");
  await button(page, "Go on").click();
  await sees(page, "104 accepted, 1 duplicate, 1 still refused.");
  await sees(page, "1 refused request is kept");
  await counted("type=order&status=delivered", 104);
  assert.equal(
    new Set(receivedBy("order").map(({ body }) => JSON.parse(body).n ?? assert.fail("A forgery"))).size,
    104,
  );
});

test("a backlog is cancelled, one event or all, and can be replayed afterwards", async (t) => {
  await addEndpoint("poison", { enabled: false });
  await addEndpoint("healthy", { types: ["poison"] });
  await send("main", "poison", 4);
  await counted("type=poison&status=parked", 4);
  const [first] = await gateway.events("type=poison");
  const page = await open(t, gateway, `#/events/${first.id}`);
  const dialog = page.getByRole("dialog");
  await button(page, "Cancel…").click();
  await button(dialog, "Cancel 1 event").click();
  await button(dialog, "Done").click();
  await sees(page, "This was cancelled before it was delivered. A replay sends it.");

  await link(page, "poison").click();
  await button(page, "Cancel backlog…").click();
  await sees(dialog, "to poison (3)");
  await gateway.send("main", { type: "poison", n: "after the count" });
  await button(dialog, "Cancel 3 events").click();
  await sees(dialog, "3 of 3 events cancelled");
  await link(dialog, "See the cancelled events").click();
  await heading(page, "Events").waitFor();
  await hasRows(page, 4);

  await gateway.ok("PATCH", "/api/endpoints/poison", { enabled: true });
  await counted("type=poison&status=delivered", 1);
  assert.equal(receivedBy("poison").length, 1);
  await button(page, "Replay these…").click();
  await button(dialog, "Replay 4 events").click();
  await sees(dialog, "4 of 4 delivered");
  assert.deepEqual([receivedBy("poison").length, receivedBy("healthy").length], [5, 5]);
});

test("a receiver's store drops a plain replay and runs a forced one, and the event says who asked", async (t) => {
  const ran = [];
  const handle = webhookHandler({ provider: "standard-webhooks", secret: SECRET, store: memoryStore() }, (event) => {
    ran.push(event.payload.n);
  });
  const receiver = await startOrigin(
    async ({ headers, body }) => (await handle(new Request(receiver.url, { method: "POST", headers, body }))).status,
  );
  t.after(() => receiver.stop());
  await addEndpoint("deploy", { url: receiver.url, secret: SECRET });
  await send("main", "deploy", 3);
  await counted("type=deploy&status=delivered", 3);

  const page = await open(t, gateway, "#/events?type=deploy");
  const dialog = page.getByRole("dialog");
  for (const [isForced, expected] of [
    [false, [0, 1, 2]],
    [true, [0, 0, 1, 1, 2, 2]],
  ]) {
    await button(page, "Replay these…").click();
    await dialog.getByLabel("Force").setChecked(isForced);
    await button(dialog, "Replay 3 events").click();
    await sees(dialog, "3 of 3 delivered");
    await button(dialog, "Done").click();
    assert.deepEqual(ran.toSorted(), expected);
  }

  await link(page, "deploy").first().click();
  await button(page, "Send to…").click();
  await dialog.getByLabel(/^deploy/).check();
  await dialog.getByLabel("Force").check();
  await button(dialog, "Send").click();
  await sees(page, "Attempt 4 · forced replay");
  await sees(page, `Sent with the webhook-id ${receiver.requests.at(-1).headers["webhook-id"]}`);
  assert.equal(ran.length, 7);
  const [forced, plain] = (await gateway.ok("GET", "/api/replays")).data;
  const replayers = await page.locator(".replayers li").allInnerTexts();
  assert.deepEqual(
    replayers.map((text) => text.split("\n", 2).join(" ")),
    [
      "ADMIN_TOKEN this event alone, forced",
      `ADMIN_TOKEN in the bulk replay ${forced.id}, forced`,
      `ADMIN_TOKEN in the bulk replay ${plain.id}`,
    ],
  );

  await t.test("a replay that is under way is still shown after a reload, and can be stopped", async () => {
    await gateway.ok("PATCH", "/api/endpoints/deploy", { enabled: false });
    const { id } = await gateway.ok("POST", "/api/replays", { type: "deploy", force: true });
    await goTo(page, "Events");
    await page.reload();
    await button(page, "Stop").click();
    await sees(page.locator(".run-row", { hasText: "Stopped" }), "0 of 3 delivered, 3 taken back");
    assert.partialDeepStrictEqual(await gateway.ok("GET", `/api/replays/${id}`), { stopped: true, pending: 0 });
  });
});

test("bodies are searched once, exported exactly and erased", async (t) => {
  const bodies = [0, 1, 2].map((n) => `{ "type":"charge", "n":${n}.0,\n "customer":"CUS_123", "note":"é${MARKUP}" }`);
  for (const body of bodies) await gateway.send("main", body);
  await gateway.send("main", { type: "charge", customer: "cus_456" });
  await gateway.send("main", { customer: "cus_123" }, { secret: WRONG_SECRET });
  const [{ id }] = await gateway.events("contains=cus_123");
  const page = await open(t, gateway, "#/events?type=*");
  const dialog = page.getByRole("dialog");
  await button(page, "Export…").waitFor();
  assert.equal(await button(page, "Erase these…").count(), 0);

  let searches = 0;
  page.on("request", (request) => (searches += request.url().includes("contains=")));
  await search(page, "cus_123");
  await heading(page, "In the bodies of 3 events").waitFor();
  await sees(page, `${(await gateway.events()).length} events examined, back to the oldest.`);
  await link(page, "charge").first().click();
  await heading(page, "charge").waitFor();
  await page.goBack();
  await hasRows(page, 3);
  assert.equal(searches, 1);

  // The gateway breaks off only after 900 calls, so its first answer is made to end as it would then.
  await page.route(/include=body$/, async (route) => {
    const first = await (await route.fetch({ url: `${route.request().url()}&limit=1` })).text();
    await route.fulfill({ body: `${first}${JSON.stringify({ more: true, next: id })}\n` });
  });
  await button(page, "Export…").click();
  const [download] = await Promise.all([page.waitForEvent("download"), button(dialog, "Export").click()]);
  const lines = (await readText(await download.createReadStream())).trimEnd().split("\n");
  assert.deepEqual(
    lines.map((line) => JSON.parse(line).body),
    bodies,
  );
  await button(dialog, "Done").click();

  await button(page, "Erase these…").click();
  await sees(dialog, "This erases 3 events and 1 quarantined request.");
  await button(dialog, "Erase for good").click();
  await sees(dialog, "Tick the box");
  await dialog.getByLabel("cannot be undone").check();
  await button(dialog, "Erase for good").click();
  await sees(dialog, "3 of 3 events erased");
  await button(dialog, "Done").click();
  await heading(page, "In the bodies of 0 events").waitFor();
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage])), /cus_123/i);
  assert.equal((await gateway.events("contains=cus_456")).length, 1);

  await goTo(page, "Events");
  await link(page, "(erased)").first().click();
  await sees(page, "This event was erased.");
  assert.equal(await heading(page, "Payload").or(button(page, "Replay")).count(), 0);
});

test("a filter on bodies is not polled, and goes on when asked", async (t) => {
  const page = await newPage(t);
  const asked = [];
  page.on("request", (request) => request.url().includes("/api/events") && asked.push(request.url()));
  await serveFiles(page);
  await page.clock.install();
  await page.goto(`${gateway.url}/#/events?contains=order`);
  await signIn(page, gateway.token);
  await hasRows(page, 50);
  await page.clock.fastForward(120_000);
  await button(page, "Search older events").click();
  await hasRows(page, 100);
  assert.equal(asked.length, 2);
});

test("a token is offered only what it may do, is named in the audit, and is signed out once revoked", async (t) => {
  await addEndpoint("held", { enabled: false });
  await send("main", "held", 1);
  await gateway.send("main", receipt("complained", 1, "ada@example.com"));
  await until(async () => (await gateway.ok("GET", "/api/suppressions")).data.length > 0);
  const admin = await open(t, gateway, "#/tokens");
  await button(admin, "Make token").click();
  const dialog = admin.getByRole("dialog");
  await dialog.getByLabel("Name", { exact: true }).fill("support");
  await admin.keyboard.press("Enter");
  const support = await dialog.locator("code").textContent();
  await button(dialog, "Done").click();
  const make = async (name, scope) => (await gateway.ok("POST", "/api/tokens", { name, scopes: [scope] })).token;

  const page = await newPage(t, { ...PHONE, expected: /40[13]/ });
  await serveFiles(page);
  await page.goto(gateway.url);
  await signIn(page, await make("mailer", "suppressions:read"));
  await sees(page.getByRole("alert"), "needs one with the scope read");

  const [{ id }] = await gateway.events("type=held");
  // Each page, a text that is among the last to be drawn, and what `operate` is offered there beyond `read`.
  const pages = [
    ["#/events?type=held", "held_0", ["Cancel these…", "Replay these…"]],
    [`#/events/${id}`, "Formatted", ["Send to…", "Replay", "Cancel…"]],
    ["#/endpoints/held", "Signing secret", ["Off", "Cancel backlog…", "Replay failed…"]],
    ["#/endpoints", "poison", ["Off", "On"]],
    ["#/sources/shop", "1 refused request is kept", ["Retry…"]],
    ["#/suppressions", "ada@example.com", []],
    ["#/search?q=ada@example.com", "is suppressed", []],
    ["#/tokens", "needs the scope admin", []],
  ];
  const READING = /^(Live|Export.*|Search .*|More filters|Formatted|Raw|)$/;
  for (const token of [support, await make("oncall", "operate")]) {
    await signIn(page, token);
    await button(page, `Signed in as ${token === support ? "support" : "oncall"}`).waitFor();
    for (const [hash, text, operating] of pages) {
      await visit(page, hash);
      await sees(page.locator("main"), text);
      const offered = (await page.locator("main button").allTextContents()).filter((name) => !READING.test(name));
      assert.deepEqual(new Set(offered), new Set(token === support ? [] : operating), hash);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width, hash);
    }
    if (token === support) await button(page, "Sign out").click();
  }
  await visit(page, "#/endpoints/held");
  await page.getByRole("switch").click();
  await sees(page, "held is on");

  await button(page, "Signed in as oncall").click();
  await link(page.getByRole("dialog"), "Audit").click();
  await page.getByLabel("Token's name").fill("oncall");
  await hasRows(page, 1);
  assert.match(await rows(page).innerText(), /endpoint\.patch\s+oncall\s+held\s+enabled: true/);
  assert.equal(await link(page, "held").getAttribute("href"), "#/endpoints/held");

  await admin.reload();
  await button(admin, "Revoke oncall").click();
  await button(admin, "Revoke token").click();
  await sees(admin, "Revoked oncall");
  await page.reload();
  await sees(page, "The token is no longer accepted.");
});
