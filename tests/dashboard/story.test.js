import assert from "node:assert/strict";
import { test } from "node:test";
import { Webhook } from "standardwebhooks";
import { setUp, until } from "../gateway/harness.js";
import { button, goTo, heading, link, newPage, receipt, search, sees, signIn } from "./browser.js";

test("from a new gateway to a receipt that is traced, replayed and signed with a new secret", async (t) => {
  const handler = ({ url }) => (url === "/webhooks" ? { body: "Thanks" } : { status: 404, body: `Cannot POST ${url}` });
  const { gateway, origin } = await setUp(t, { assets: true, endpoint: null, handler });
  const page = await newPage(t);
  const dialog = page.getByRole("dialog");
  const verifyLatest = (secret) =>
    new Webhook(secret).verify(`${origin.requests.at(-1).body}`, origin.requests.at(-1).headers);
  // The steps build on each other, so the first failure ends the story.
  const step = async (name, run) => {
    let passed = false;
    await t.test(name, async () => (await run(), (passed = true)));
    assert.ok(passed, name);
  };
  let secret;

  async function takeSecret() {
    await heading(dialog, "Signing secret of shop").waitFor();
    const shown = await dialog.locator("code").textContent();
    await button(dialog, "Done").click();
    return shown;
  }

  await step("sign in, and every empty page says what comes next", async () => {
    await page.goto(gateway.url);
    await signIn(page, gateway.token);
    await sees(page, "There is no endpoint yet.");
    const empty = {
      Events: "No events yet",
      Emails: "No emails yet",
      Suppressions: "No address is suppressed",
      Sources: `${gateway.url}/in/main`,
      Endpoints: "No endpoints yet",
    };
    for (const [section, text] of Object.entries(empty)) {
      await goTo(page, section);
      await sees(page, text);
    }
  });

  await step("add an endpoint", async () => {
    await button(page, "Add endpoint").click();
    await dialog.getByLabel("Name", { exact: true }).fill("shop");
    await dialog.getByLabel("URL").fill(` ${origin.url}/webhoks `);
    await dialog.getByLabel("Retries").selectOption("No retries");
    await button(dialog, "Add endpoint").click();
    secret = await takeSecret();
    await link(page, "shop").waitFor();
  });

  await step("see a delivery fail as it happens, and read the response", async () => {
    await goTo(page, "Events");
    await sees(page, "No events yet");
    await gateway.send(
      "main",
      receipt("bounced", 1042, "Ada@example.com", {
        minute: 1,
        bounce: { type: "Permanent", message: "550 No such mailbox" },
      }),
    );
    await gateway.send("main", receipt("sent", 1042, "Ada@example.com"));
    await gateway.send("main", receipt("delivered", 1043, "bo@example.com"));
    await page.getByRole("row", { name: /email\.delivered Failed/ }).waitFor();
    await link(page, "email.bounced").click();
    await sees(page, "Cannot POST /webhoks");
    assert.equal(await page.locator(".attempt .badge").textContent(), "404");
  });

  await step("fix the endpoint, which keeps its other settings", async () => {
    const { updatedAt: _, ...before } = await gateway.ok("GET", "/api/endpoints/shop");
    await link(page, "shop").click();
    await button(page, "Edit").click();
    await dialog.getByLabel("URL").fill(`${origin.url}/webhooks`);
    await button(dialog, "Save").click();
    await sees(page, "Saved shop");
    assert.partialDeepStrictEqual(await gateway.ok("GET", "/api/endpoints/shop"), {
      ...before,
      url: `${origin.url}/webhooks`,
    });
    await button(page, "Send test event").click();
    await sees(dialog, "shop accepted the test event.");
    await button(dialog, "Done").click();
  });

  await step("replay the event, and see it delivered", async () => {
    await page.goBack();
    await button(page, "Replay").click();
    await sees(page.locator(".page-header"), "Delivered");
    assert.deepEqual(await page.locator(".attempt .badge").allTextContents(), ["200", "404"]);
    assert.equal(verifyLatest(secret).type, "email.bounced");
    assert.ok(page.url().endsWith(origin.requests.at(-1).headers["webhook-id"]));
  });

  await step("replay the rest: the count first, then the progress", async () => {
    const before = origin.requests.length;
    await goTo(page, "Events");
    await page.getByLabel("Status").selectOption("failed");
    await button(page, "Replay these…").click();
    await button(dialog, "Replay 2 events").waitFor();
    assert.equal(origin.requests.length, before);
    await button(dialog, "Replay 2 events").click();
    await sees(dialog, "2 of 2 delivered");
    await button(dialog, "Done").click();
    await sees(page, "No events match");
    assert.equal(origin.requests.length, before + 2);
  });

  await step("find the bounce by its tag, and lift the suppression", async () => {
    await search(page, "order = 1042");
    await sees(page, "550 No such mailbox");
    assert.deepEqual(await page.locator(".timeline a").allTextContents(), ["Sent", "Bounced permanently"]);
    await sees(page, "ada@example.com is suppressed.");
    await button(page, "Remove from list").click();
    await button(dialog, "Remove").click();
    await sees(page, "is no longer suppressed");
    assert.deepEqual((await gateway.ok("GET", "/api/suppressions")).data, []);
  });

  await step("rotate the secret: by default both sign for a day", async () => {
    await goTo(page, "Endpoints");
    await link(page, "shop").click();
    await button(page, "Rotate…").click();
    await button(dialog, "Rotate secret").click();
    const rotated = await takeSecret();
    assert.notEqual(rotated, secret);
    await sees(page, "Also signs until");
    const { previousSecretExpiresAt } = await gateway.ok("GET", "/api/endpoints/shop");
    assert.equal(Math.round((Date.parse(previousSecretExpiresAt) - Date.now()) / 3_600_000), 24);

    const count = origin.requests.length;
    await gateway.send("main", { type: "after.rotation" });
    await origin.received(count + 1);
    for (const each of [secret, rotated]) assert.equal(verifyLatest(each).type, "after.rotation");
  });

  await step("switch it off and on, and the overview adds it all up", async () => {
    await page.getByRole("switch").click();
    await sees(page, "shop is off");
    await gateway.send("main", { type: "while.off" });
    await gateway.settled("parked");
    await page.getByRole("switch", { checked: false }).click();
    await page.getByRole("switch", { checked: true }).waitFor();
    await until(async () => (await gateway.events("status=delivered")).length === 5);

    await goTo(page, "Overview");
    await page.getByRole("img", { name: /^Deliveries over time/ }).waitFor();
    const legends = await page.locator(".legend li").allTextContents();
    assert.deepEqual(legends.slice(0, 6), [
      "Accepted 5",
      "Duplicate 0",
      "Refused 0",
      "Delivered 5",
      "To retry 0",
      "Exhausted 3",
    ]);
    assert.equal(await page.locator(".tile", { hasText: "Failed" }).locator("strong").textContent(), "0");
  });
});
