// The operator's Customers page, and what the other pages say of customers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { root } from "../../scripts/shell.js";
import { startGateway, startOrigin, until } from "../gateway/harness.js";
import { button, goTo, heading, link, open, PHONE, sees } from "./browser.js";

const MARKUP = `<img id=planted src=x onerror=alert(1)>${"long".repeat(30)}`;

const vars = { ALLOW_PRIVATE_URLS: true, SEND_RETRY: Array(20).fill(0.3), SWITCH_OFF_AFTER_DAYS: 0.00002 };
const gateway = await startGateway({ vars });
const origin = await startOrigin(() => 500);
after(() => Promise.all([gateway.stop(), origin.stop()]));

const names = (page) => page.locator("tbody .lead b").allTextContents();
const lists = (page, expected) => until(async () => `${await names(page)}` === `${expected}`);

test("a first customer is added, their portal is opened, and they are deleted", async (t) => {
  const page = await open(t, gateway, "#/customers", { expected: /409|422/ });
  const dialog = page.getByRole("dialog");
  await sees(page.locator(".empty"), /serverUrl.*scope send/);
  await gateway.ok("POST", "/api/v1/app", { name: "Other", uid: "taken" });
  await button(page, "Add customer").click();
  await dialog.getByLabel("Name").fill("Acme Ltd");
  for (const [uid, message] of [
    ["has space", /Uid/],
    ["taken", /uid/i],
  ]) {
    await dialog.getByLabel("Uid").fill(uid);
    await Promise.all([page.waitForResponse("**/api/v1/app"), page.keyboard.press("Enter")]);
    await sees(dialog.getByRole("alert"), message);
  }
  await dialog.getByLabel("Uid").fill(" acme ");
  await page.keyboard.press("Enter");
  await lists(page, ["Acme Ltd", "Other"]);

  // This runtime serves no files.
  await page.context().route(/\.(js|css|woff2)$/, (route) => {
    return route.fulfill({ path: join(root, "dist/dashboard", new URL(route.request().url()).pathname) });
  });
  await button(page, "Portal of Acme Ltd").click();
  const token = (await link(dialog, "Open the portal").getAttribute("href")).split("#token=")[1];
  const session = await gateway.ok("GET", "/portal/session", undefined, { authorization: `Bearer ${token}` });
  assert.ok(Date.parse(session.expiresAt) <= Date.now() + 15 * 60_000 + 1000, session.expiresAt);
  const [portal] = await Promise.all([page.context().waitForEvent("page"), link(dialog, "Open the portal").click()]);
  await sees(portal.getByRole("banner"), "Acme Ltd");
  await sees(portal, "No endpoints yet");
  assert.equal(await portal.locator(".brand").textContent(), "Webhooks");
  await portal.close();
  await button(dialog, "Done").click();

  await goTo(page, "Audit");
  await page.locator("tr", { hasText: "portal." }).locator(".target a").click();
  await heading(page, "Customers").waitFor();
  await lists(page, ["Acme Ltd"]);
  await button(page, "Delete Acme Ltd").click();
  await button(dialog, "Delete customer").click();
  await sees(page, "No customer matches");
  assert.equal((await gateway.api("GET", "/api/v1/app/acme")).status, 404);
});

test("an alert leads to the customer who was switched off, whose name stays text on a phone", async (t) => {
  await gateway.ok("POST", "/api/v1/app", { name: "Healthy" });
  await gateway.ok("POST", "/api/v1/app", { name: MARKUP, uid: "dead" });
  await gateway.ok("POST", "/api/v1/app/dead/endpoint", { url: origin.url });
  await gateway.ok("POST", "/api/v1/app/dead/msg", { eventType: "a", payload: {} });
  await until(async () => (await gateway.ok("GET", "/api/alerts")).data.length > 0);

  const page = await open(t, gateway, "", PHONE);
  await sees(page, "A customer's endpoint was switched off.");
  await link(page, "See the customer").click();
  await sees(page.locator("tbody"), "1 endpoint switched off");
  await page.getByLabel("Part of a name").fill("");
  await sees(page.locator("tr", { hasText: "Healthy" }), "No trouble");
  await page.getByLabel("Only those in trouble").check();
  await lists(page, [MARKUP]);
  assert.equal(await page.locator("#planted").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
});

test("the list is paged and searched, and only a token that may send is offered more", async (t) => {
  await Promise.all(Array.from({ length: 51 }, (_, n) => gateway.ok("POST", "/api/v1/app", { name: `Shop ${n}.` })));
  const tokenWith = async (...scopes) =>
    (await gateway.ok("POST", "/api/tokens", { name: scopes.join("-"), scopes })).token;
  const page = await open(t, gateway, "#/customers", { token: await tokenWith("operate") });
  await button(page, "Load more").waitFor();
  assert.deepEqual(await page.locator("main button").allTextContents(), ["Load more"]);
  await button(page, "Load more").click();
  const { data } = await gateway.ok("GET", "/api/applications?limit=250");
  await lists(
    page,
    data.map(({ name }) => name),
  );
  await page.getByLabel("Part of a name").fill(" shop 42 ");
  await lists(page, ["Shop 42."]);

  const sender = await open(t, gateway, new URL(page.url()).hash, { token: await tokenWith("read", "send") });
  await button(sender, "Portal of Shop 42.").click();
  await link(sender, "Open the portal").waitFor();
});
