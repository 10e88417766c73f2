// Sources that are added and changed while the gateway runs.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { sign } from "../../dist/index.js";
import { SECRET, SOURCE, startGateway, startOrigin, until } from "../gateway/harness.js";
import { button, goTo, heading, link, open, PHONE, sees } from "./browser.js";

const [empty, gateway] = await Promise.all([
  startGateway({ sources: {} }),
  startGateway({ sources: { file: SOURCE } }),
]);
after(() => Promise.all([empty.stop(), gateway.stop()]));

const field = (scope, label) => scope.getByLabel(label, { exact: true });
const card = (page, name) =>
  page.locator(".card", { has: page.getByRole("heading", { name: new RegExp(`^${name}`) }) });
const settingsOf = async (name) => (await gateway.ok("GET", `/api/sources/${name}`)).settings;

/** Waits for a request that is signed with `secret` to get this status, since a change takes a while to hold. */
function answered(status, name, provider, secret, { to = gateway, body = '{"id":"evt_1","type":"ping"}' } = {}) {
  const post = () => to.fetch(`/in/${name}`, { method: "POST", ...sign({ provider, secret, body }) });
  return until(async () => (await post()).status === status);
}

async function startAdding(page, provider) {
  await button(page, "Add source").click();
  const dialog = page.getByRole("dialog").last();
  await field(dialog, "Provider").fill(provider);
  await page.keyboard.press("Enter");
  return dialog;
}

// Each has sources of its own, and spends much of its time waiting for a poll.
describe("sources", { concurrency: 3 }, () => {
  test("a new gateway leads to a source, says why it is refusing, sees its first event, and leads to an endpoint", async (t) => {
    const origin = await startOrigin();
    t.after(() => origin.stop());
    const page = await open(t, empty);
    const dialog = page.getByRole("dialog").last();
    await button(page, "Add a source").click();
    await field(dialog, "Provider").waitFor();
    await page.keyboard.type("stri");
    await page.keyboard.press("Enter");
    await sees(dialog, `${empty.url}/in/stripe`);
    await page.keyboard.press("Tab");
    await page.keyboard.type("billing");
    await sees(dialog, `${empty.url}/in/billing`);
    assert.equal(await button(dialog, "Generate").count(), 0);
    await field(dialog, "Secret").fill("whsec_mistaken");
    await button(dialog, "Add source").click();
    await sees(dialog, "Waiting for the first event");
    assert.doesNotMatch(await page.locator("body").innerText(), /wrangler|whsec_mistaken/i);

    await answered(401, "billing", "stripe", "whsec_right", { to: empty });
    await sees(dialog, "are being refused");
    await sees(dialog, "signature_mismatch");
    await button(dialog, "Edit source").click();
    await field(dialog, "Secret").fill(" whsec_right\n");
    await button(dialog, "Save").click();
    await answered(200, "billing", "stripe", "whsec_right", { to: empty });
    await sees(dialog, "The first event has arrived: ping");

    await button(dialog, "Add an endpoint").click();
    await field(dialog, "Name").fill("app");
    await field(dialog, "URL").fill(origin.url);
    await button(dialog, "Add endpoint").click();
    await heading(dialog, "Signing secret of app").waitFor();
  });

  test("adding never replaces, and a refused form keeps what was typed", async (t) => {
    const page = await open(t, gateway, "#/sources", { expected: /400|412/ });
    await heading(page, "file Ready").waitFor();
    const dialog = await startAdding(page, "custom scheme");
    await field(dialog, "Name").fill("file");
    await sees(dialog, "There is a source named file already.");
    await field(dialog, "Name").fill("acme");
    await button(dialog, "Generate").click();
    const secret = await field(dialog, "Secret").inputValue();
    const provider = { name: "acme", header: "x-acme-signature" };
    for (const [scheme, message] of [
      ["{name: acme}", "“Scheme” is not JSON"],
      [JSON.stringify({ ...provider, hash: "crc" }), /hash/],
    ]) {
      await dialog.getByLabel("Scheme").fill(scheme);
      await button(dialog, "Add source").click();
      await sees(dialog.getByRole("alert"), message);
    }

    await gateway.ok("PUT", "/api/sources/acme", { provider: "github", secret: "theirs" });
    await dialog.getByLabel("Scheme").fill(JSON.stringify(provider));
    await button(dialog, "Add source").click();
    await sees(dialog.getByRole("alert"), /already|exists/);
    assert.equal((await settingsOf("acme")).provider, "github");

    await field(dialog, "Name").fill("mine");
    await button(dialog, "Add source").click();
    await heading(dialog, "Added mine").waitFor();
    await answered(200, "mine", provider, secret);
  });

  test("on a phone, a provider's parameters have fields, and a handed-over secret replaces a generated one", async (t) => {
    const page = await open(t, gateway, "#/sources", PHONE);
    const dialog = await startAdding(page, "sns");
    const topics = ["arn:aws:sns:us-east-1:123456789012:a", "arn:aws:sns:us-east-1:123456789012:b"];
    await field(dialog, "Topic ARN").fill(topics.join(", "));
    assert.equal(await dialog.locator(".dialog-body").evaluate((body) => body.scrollWidth - body.clientWidth), 0);
    await button(dialog, "Add source").click();
    await button(dialog, "Done").click();
    assert.deepEqual(Object.values(await settingsOf("aws-sns")).filter(Array.isArray), [topics]);

    await startAdding(page, "notion");
    await button(dialog, "Generate").click();
    await button(dialog, "Add source").click();
    await heading(dialog, "Added notion").waitFor();
    const handshake = { method: "POST", body: '{"verification_token":"secret_handed_over"}' };
    await until(async () => (await gateway.fetch("/in/notion", handshake)).status === 200);
    await sees(dialog, "secret_handed_over");
    await button(dialog, "Make it the secret…").click();
    await button(dialog, "Replace secret").click();
    await answered(200, "notion", "notion", "secret_handed_over");
  });

  test("an edit keeps secrets and unknown keys, and does not undo what someone else has changed", async (t) => {
    const first = { provider: "meta", max_body_bytes: 5000, public_url: "https://hooks.example.com" };
    await gateway.ok("PUT", "/api/sources/chat", { ...first, secret: "app-secret", verify_token: "say-friend" });
    const before = await settingsOf("chat");
    const page = await open(t, gateway, "#/sources", { expected: /409/ });
    await button(card(page, "chat"), "Edit").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText("Advanced").click();
    assert.equal(await field(dialog, "Public address").inputValue(), first.public_url);
    for (const label of ["Secret", "Verify token"]) assert.equal(await field(dialog, label).inputValue(), "");
    await field(dialog, "Shards").fill("2");

    await gateway.ok("PUT", "/api/sources/chat", { ...first, diagnose: true });
    await button(dialog, "Save").click();
    await sees(dialog.getByRole("alert"), "diagnose is now true");
    assert.deepEqual(await settingsOf("chat"), { ...before, diagnose: true });
    await button(dialog, "Save").click();
    await sees(page, "Saved chat");
    assert.deepEqual(await settingsOf("chat"), { ...before, diagnose: true, shards: 2 });
    await answered(200, "chat", "meta", "app-secret");
    const held = async () => (await gateway.ok("GET", "/api/sources/chat")).secrets.length;
    assert.equal(await held(), 2);

    await button(card(page, "chat"), "Edit").click();
    await dialog.getByLabel("Remove the verify token").check();
    await button(dialog, "Save").click();
    await until(async () => (await held()) === 1);
  });

  test("a rotation overlaps, and a deleted source's events can still be found and read", async (t) => {
    await gateway.ok("PUT", "/api/sources/shop", { provider: "stripe", secret: "whsec_old" });
    const page = await open(t, gateway, "#/sources");
    const dialog = page.getByRole("dialog");
    await button(card(page, "shop"), "Rotate…").click();
    await field(dialog, "New secret").fill("whsec_new");
    await button(dialog, "Rotate secret").click();
    await sees(card(page, "shop"), "Also verifies until");
    for (const secret of ["whsec_new", "whsec_old"]) await answered(200, "shop", "stripe", secret);

    await button(card(page, "shop"), "Delete…").click();
    await sees(dialog, "senders get 404");
    await button(dialog, "Delete source").click();
    await link(card(page, "Deleted sources"), "shop").click();
    await link(page, "ping").click();
    await sees(page.getByRole("region", { name: "Payload" }), "evt_1");
    await answered(404, "shop", "stripe", "whsec_new");
    await goTo(page, "Audit");
    await page
      .getByRole("row", { name: /source\.delete/ })
      .getByRole("link", { name: "shop" })
      .click();
    await link(page, "ping").waitFor();
  });

  test("nothing is offered for a source of wrangler.toml, or to a token that may not change one", async (t) => {
    await gateway.ok("PUT", "/api/sources/live", { provider: "resend", secret: SECRET });
    const offered = async (scope) => (await scope.locator("header button").allTextContents()).filter(Boolean);
    const admin = await open(t, gateway, "#/sources");
    await sees(card(admin, "file"), "can be changed only there");
    assert.deepEqual(await offered(card(admin, "file")), []);
    assert.deepEqual(await offered(card(admin, "live")), ["Edit", "Rotate…", "Delete…"]);

    const { token } = await gateway.ok("POST", "/api/tokens", { name: "oncall", scopes: ["operate"] });
    const operator = await open(t, gateway, "#/sources", { token });
    await card(operator, "live").waitFor();
    assert.deepEqual(await offered(operator.locator("main")), []);
  });
});
