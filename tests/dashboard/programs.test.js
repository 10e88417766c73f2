// Endpoints that filter, transform, sign as the sender, or are a queue.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createVerifier } from "../../dist/index.js";
import { SECRET, SOURCE, startGateway, startOrigin, until } from "../gateway/harness.js";
import { button, cleanUp, heading, link, open, sees } from "./browser.js";

const sources = {
  main: SOURCE,
  other: SOURCE,
  code: { provider: "github", secret: "SECRET" },
  paypal: { provider: "paypal", webhook_id: "WH-1" },
};
// The runtime sends a queue's messages to it over HTTP, and wants this answer.
const queue = await startOrigin(() => ({ body: '{"metadata":{"metrics":{"backlogCount":0,"backlogBytes":0}}}' }));
const gateway = await startGateway({ sources, queues: { JOBS: queue.url } });
after(() => Promise.all([gateway.stop(), queue.stop()]));

const REFUSED = { expected: /400/ };
const LONG_NUMBER = "12345678901234567890123";
const field = (scope, label) => scope.getByRole("textbox", { name: label, exact: true });
const settingsOf = (name) => gateway.ok("GET", `/api/endpoints/${name}`);

async function originOf(t, name) {
  const origin = await startOrigin();
  cleanUp(t, async () => (await gateway.api("DELETE", `/api/endpoints/${name}`), origin.stop()));
  return origin;
}

async function startAdding(t, name, url = "") {
  const page = await open(t, gateway, "#/endpoints", REFUSED);
  await button(page, "Add endpoint").click();
  const dialog = page.getByRole("dialog");
  await field(dialog, "Name").fill(name);
  await field(dialog, "URL").fill(url);
  return { page, dialog };
}

async function sendOne(type, more = {}) {
  await gateway.send("main", { type, ...more });
  return `#/events/${(await gateway.events(`type=${type}`))[0].id}`;
}

test("programs are previewed on the events that match, and a mistake is shown at its field", async (t) => {
  await gateway.send("main", `{"type":"invoice.large","amount":20000,"id":${LONG_NUMBER},"note":"<b>bold</b>"}`);
  await gateway.send("main", { type: "invoice.small", amount: 5 });
  await gateway.send("main", { type: "invoice.odd", amount: "many" });
  await gateway.send("main", { type: "invoice.draft", amount: 30000 });
  await gateway.send("main", { type: "charge.made", amount: 30000 });
  await gateway.send("other", { type: "invoice.foreign", amount: 30000 });
  const origin = await originOf(t, "big");
  const { page, dialog } = await startAdding(t, "big", origin.url);
  const preview = dialog.getByRole("region", { name: "Preview" });
  const mistakeAt = (label) => dialog.locator(".field", { has: field(page, label) }).getByRole("alert");
  await dialog.getByLabel("main").check();
  await field(dialog, "Event types").fill("never.seen");
  await dialog.getByText("Filter and transform").click();
  await field(dialog, "Transform").fill("\n{id");
  await sees(mistakeAt("Transform"), "line 2");
  await field(dialog, "Transform").fill("{id, note, from: $source}");
  await sees(preview, "No recent event");

  await field(dialog, "Event types").fill("invoice.*, !invoice.draft");
  await field(dialog, "Filter").fill(".amount >");
  await sees(mistakeAt("Filter"), "line 1, column");
  await field(dialog, "Filter").fill(".amount - 10000 > 0");
  await sees(preview, "2 pass");
  const rows = await preview.locator("summary").evaluateAll((rows) => rows.map((row) => row.textContent));
  assert.deepEqual(
    rows.map((row) => row.split("main")[0]),
    ["Filter failsinvoice.odd", "Filtered outinvoice.small", "Passesinvoice.large"],
  );
  await preview.getByText("invoice.large").click();
  const body = await preview.locator("pre").last().innerText();
  assert.equal(body.replace(/\s/g, ""), `{"id":${LONG_NUMBER},"note":"<b>bold</b>","from":"main"}`);
  assert.equal(origin.requests.length, 0);

  await button(dialog, "Add endpoint").click();
  await button(dialog, "Done").click();
  await link(page, "big").click();
  await sees(page.locator(".facts"), ".amount - 10000 > 0");
  await button(page, "Edit").click();
  await field(dialog, "Filter").fill(" ");
  await button(dialog, "Save").click();
  await sees(page, "Saved big");
  const { filter, transform } = await settingsOf("big");
  assert.deepEqual({ filter, transform }, { filter: null, transform: "{id, note, from: $source}" });
});

test("a preview waits for a pause in the typing, and drops an answer that comes late", async (t) => {
  await sendOne("late");
  const { page, dialog } = await startAdding(t, "late");
  const preview = dialog.getByRole("region", { name: "Preview" });
  await field(dialog, "Event types").fill("late");
  await dialog.getByText("Filter and transform").click();
  const [asked, release] = [[], Promise.withResolvers()];
  await page.route("**/preview", async (route) => {
    asked.push(route.request().postDataJSON().transform);
    if (asked.length === 1) await release.promise;
    await route.fallback();
  });

  // In one task, so that no load on the machine can put a pause between them.
  const type = (texts) =>
    field(dialog, "Transform").evaluate(async (area, texts) => {
      for (const text of texts) await Object.assign(area, { value: text }).dispatchEvent(new Event("input"));
    }, texts);
  await type(['"f', '"fir', '"first"']);
  await until(() => asked.length > 0);
  await type(['"second"']);
  await sees(preview, '"second"');
  const late = page.waitForEvent("requestfinished", (request) => request.url().endsWith("/preview"));
  release.resolve();
  await late;
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  assert.equal(await preview.locator("pre").innerText(), '"second"');
  assert.deepEqual(asked, ['"first"', '"second"']);
});

test("an endpoint is signed for as the sender would, under the secret that the app has", async (t) => {
  const origin = await originOf(t, "legacy");
  const { page, dialog } = await startAdding(t, "legacy", origin.url);
  await dialog.getByLabel("Signature").selectOption("source");
  await sees(dialog.locator(".notice.warn"), "paypal");
  await dialog.getByLabel("paypal").check();
  await sees(dialog.getByRole("alert"), "paypal");
  await dialog.getByLabel("paypal").uncheck();
  for (const source of ["main", "code"]) await dialog.getByLabel(source).check();
  await field(dialog, "Secret that the app has").fill(SECRET);
  await button(dialog, "Add endpoint").click();
  await sees(page, "Added legacy");

  await link(page, "legacy").click();
  for (const [index, source] of ["main", "code"].entries()) {
    await button(page, "Send test event").click();
    await dialog.getByLabel("Signed as the source").selectOption(source);
    await button(dialog, "Send").click();
    await sees(dialog, "legacy accepted the test event");
    await button(dialog, "Done").click();
    const verifier = createVerifier({ provider: sources[source].provider, secret: SECRET });
    assert.doesNotThrow(() => verifier.verify(origin.requests[index]));
  }

  await button(page, "Edit").click();
  await dialog.getByLabel("Signature").selectOption("standard-webhooks");
  await button(dialog, "Save").click();
  await heading(dialog, "Signing secret of legacy").waitFor();
  const secret = await dialog.locator("code").textContent();
  assert.notEqual(secret, SECRET);
  await gateway.ok("POST", "/api/endpoints/legacy/test", {});
  assert.doesNotThrow(() => createVerifier({ provider: "standard-webhooks", secret }).verify(origin.requests[2]));
});

test("a queue needs no URL, and stands in its place", async (t) => {
  cleanUp(t, () => gateway.api("DELETE", "/api/endpoints/jobs"));
  const { page, dialog } = await startAdding(t, "jobs");
  await dialog.getByText("Advanced", { exact: true }).click();
  await field(dialog, "Queue").fill("JOBS");
  await button(dialog, "Add endpoint").click();
  await page.getByRole("row", { name: "Queue JOBS" }).waitFor();
  await page.goto(`${gateway.url}/${await sendOne("queued")}`);
  await sees(page.locator(".attempt .badge"), /^202$/);
  await sees(page.locator(".attempt"), "The queue took it.");
  assert.equal(queue.requests.length, 1);
});

test("an event says whose filter kept it or failed, and whose transform failed", async (t) => {
  const [picky, broken] = [await originOf(t, "picky"), await originOf(t, "broken")];
  await gateway.ok("PUT", "/api/endpoints/picky", { url: picky.url, types: ["kept"], filter: "false" });
  const programs = { filter: ".type - 1", transform: ".type - 2", retry: "none" };
  await gateway.ok("PUT", "/api/endpoints/broken", { url: broken.url, types: ["failing"], ...programs });

  const page = await open(t, gateway, await sendOne("kept"));
  await heading(page, "Not to picky Filtered out").waitFor();
  assert.equal(await page.getByText("No endpoint wanted").count(), 0);
  await button(page, "Send anyway").click();
  await heading(page, "To picky Delivered").waitFor();
  assert.equal(picky.requests.length, 1);

  await page.goto(`${gateway.url}/${await sendOne("failing")}`);
  await sees(page, "Its filter failed on this event");
  await sees(page.locator(".attempt summary"), "Not sent");
  await sees(page.locator(".attempt pre"), /transform/);
  assert.equal(broken.requests.length, 0);
});
