import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { text as readText } from "node:stream/consumers";
import { SOURCE, startGateway, startOrigin, until } from "../gateway/harness.js";
import { button, goTo, heading, link, newPage, open, PHONE, receipt, search, sees, signIn } from "./browser.js";

const MARKUP = `<img id=planted src=x onerror=alert(1)><script>alert(2)</script>`;
const LONG = "long".repeat(60);

const sources = { main: { ...SOURCE, diagnose: true }, billing: { provider: "stripe", secret: "STRIPE_SECRET" } };
const [gateway, origin] = await Promise.all([
  startGateway({ assets: true, sources }),
  startOrigin(({ url }) =>
    url === "/broken" ? { status: 500, headers: { "content-type": "text/html" }, body: MARKUP } : 200,
  ),
]);
after(() => Promise.all([gateway.stop(), origin.stop()]));

await gateway.ok("PUT", "/api/endpoints/app", { url: `${origin.url}/${LONG}` });
await gateway.ok("PUT", "/api/endpoints/broken", {
  url: `${origin.url}/broken`,
  types: ["email.bounced", "<*"],
  retry: "none",
});
await gateway.send("main", receipt("delivered", 1042, "ada@example.com"));
await gateway.send("main", receipt("sent", 7, `${LONG}@example.com`));
const bounce = { type: "Permanent", message: MARKUP };
await gateway.send(
  "main",
  receipt("bounced", 9, "eve@example.com", { email_id: `a/b?#${MARKUP}.`, bounce, tags: { note: MARKUP } }),
);
await gateway.send("main", `{"type":${JSON.stringify(MARKUP)},"amount":12345678901234567890}`, { id: "msg_markup" });
await gateway.send("main", `<html>${MARKUP}</html>`, { id: "msg_page", headers: { "content-type": "text/html" } });
await gateway.send("main", {}, { secret: `whsec_${"A".repeat(32)}` });
await until(async () => (await gateway.events("status=pending")).length === 0);
const eventLink = async (query) => `#/events/${(await gateway.events(query))[0].id}`;

describe("other people's text", () => {
  test("markup in a payload, type, response, tag, reason or link stays text", async (t) => {
    const page = await open(t, gateway, await eventLink("senderId=msg_markup"));
    const shows = async (selector) => {
      await sees(page.locator(selector), MARKUP);
      assert.equal(await page.locator("#planted, body script").count(), 0);
    };
    for (const selector of ["h1", ".attempt", ".payload"]) await shows(selector);
    await sees(page.locator(".payload"), "12345678901234567890");

    await page.goto(`${gateway.url}/${await eventLink("senderId=msg_page")}`);
    await sees(page, `<html>${MARKUP}</html>`);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      button(page, "Download the exact bytes").click(),
    ]);
    assert.equal(await readText(await download.createReadStream()), `<html>${MARKUP}</html>`);

    for (const section of ["Events", "Suppressions", "Emails"]) {
      await goTo(page, section);
      await heading(page, section).waitFor();
      await shows("table");
    }
    await link(page, "eve@example.com").click();
    for (const selector of [".timeline", ".facts code", ".tag"]) await shows(selector);
    await search(page, MARKUP);
    await shows("h1");
  });

  test("the content security policy would stop markup that got through", async (t) => {
    const page = await newPage(t, { expected: /Content Security Policy|TrustedHTML/ });
    const policy = (await page.goto(gateway.url)).headers()["content-security-policy"];
    assert.match(policy, /^default-src 'none'; script-src 'self';.* frame-ancestors 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*/);
    await assert.rejects(
      page.evaluate(() => (document.body.innerHTML = "<b>markup</b>")),
      /TrustedHTML/,
    );
  });
});

describe("signing in", () => {
  test("a wrong token is refused, a pasted one is tidied, and signing out forgets it", async (t) => {
    const page = await newPage(t, { expected: /401/ });
    const stored = () => page.evaluate(() => [sessionStorage.length, localStorage.length]);
    await page.goto(gateway.url);
    await signIn(page, "wrong");
    await sees(page.getByRole("alert"), "That is not one of this gateway's tokens.");
    await signIn(page, ` ADMIN_TOKEN="${gateway.token}" `);
    await heading(page, "Overview").waitFor();
    assert.deepEqual(await stored(), [1, 0]);
    await button(page, "Sign out").click();
    await heading(page, "Sign in").waitFor();
    assert.deepEqual(await stored(), [0, 0]);
  });

  test("a shared link opens the same view after signing in, and holds no token", async (t) => {
    const mine = await open(t, gateway, "#/events");
    await mine.getByLabel("Status").selectOption("failed");
    await mine.getByLabel("Type").fill("email.*");
    await mine.keyboard.press("Enter");
    await mine.waitForURL(/type=email/);
    assert.ok(!mine.url().includes(gateway.token));

    const theirs = await open(t, gateway, new URL(mine.url()).hash);
    await link(theirs, "email.bounced").waitFor();
    assert.equal(await theirs.locator("tbody tr").count(), 1);
    assert.deepEqual(
      [await theirs.getByLabel("Status").inputValue(), await theirs.getByLabel("Type").inputValue()],
      ["failed", "email.*"],
    );
  });
});

describe("finding things", () => {
  test("an email is found by whatever the customer or a log gives", async (t) => {
    const page = await open(t, gateway);
    const typed = [
      "order=1042",
      'order = "1042"',
      "Order: 1042",
      "order #1042",
      "1042",
      "#1042",
      " Ada <ADA@example.com> ",
      "mailto:ada@example.com",
      "ada",
      "<receipt-1042>",
    ];
    for (const text of typed) {
      await search(page, text);
      // With no exact match, bodies are searched too.
      const inBodies = text === "ada" ? ["email.delivered"] : [];
      assert.deepEqual(await page.locator(".row-link").allTextContents(), ["ada@example.com", ...inBodies], text);
    }
    await search(page, "order = 104");
    await sees(page, "No email or event matches");
    await search(page, "msg_markup");
    await link(page, MARKUP).waitFor();
    await page.getByRole("searchbox").fill((await eventLink("type=email.sent")).split("/").at(-1));
    await page.keyboard.press("Enter");
    await heading(page, "email.sent").waitFor();
  });

  test("the keyboard alone reaches an event, a dialog and the search", async (t) => {
    const page = await open(t, gateway);
    const focused = () =>
      page.evaluate(() => document.activeElement.textContent.trim() || document.activeElement.ariaLabel);
    await page.keyboard.type("ge");
    await link(page, "email.sent").waitFor();
    await page.keyboard.type("jjjjjk");
    await page.keyboard.press("Enter");
    await heading(page, "email.sent").waitFor();

    await page.keyboard.type("gn");
    await heading(page, "Endpoints").waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor();
    await page.keyboard.type("ge");
    assert.equal(await page.getByLabel("Name", { exact: true }).inputValue(), "ge");
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.equal(await focused(), "Add endpoint");

    await page.keyboard.type("/order=1042\n");
    await link(page, "ada@example.com").waitFor();
    await page.keyboard.type("?");
    await heading(page, "Keyboard shortcuts").waitFor();
  });

  test("sources show their URL, a missing secret and why a request was refused", async (t) => {
    await until(async () => (await gateway.ok("GET", "/api/refusals")).data.length > 0);
    const page = await open(t, gateway, "#/sources");
    for (const text of [
      `${gateway.url}/in/billing`,
      "STRIPE_SECRET is not set",
      "SECRET is set",
      "signature_mismatch",
      "Cause:",
    ])
      await sees(page, text);
  });
});

describe("editing", () => {
  test("a mistake in the endpoint form is named, and nothing typed is lost or replaced", async (t) => {
    const page = await open(t, gateway, "#/endpoints", { expected: /400/ });
    const dialog = page.getByRole("dialog");
    await button(page, "Add endpoint").click();
    for (const [name, url, message] of [
      ["app", origin.url, "named app already"],
      ["new", "not a URL", /url/i],
    ]) {
      await dialog.getByLabel("Name", { exact: true }).fill(name);
      await dialog.getByLabel("URL").fill(url);
      await page.keyboard.press("Enter");
      await sees(dialog.getByRole("alert"), message);
      assert.equal(await dialog.getByLabel("URL").inputValue(), url);
    }
    assert.deepEqual(
      (await gateway.ok("GET", "/api/endpoints")).data.map(({ url }) => url),
      [`${origin.url}/${LONG}`, `${origin.url}/broken`],
    );
  });

  test("saving an endpoint unchanged keeps every setting, and deleting it asks first", async (t) => {
    const settings = {
      url: origin.url,
      sources: ["billing"],
      types: ["a.*", "b"],
      enabled: false,
      retry: [0.5, 60],
      timeout: 2.5,
      ordered: true,
      format: "timestamped-hmac",
      rateLimit: 3,
      concurrency: 7,
    };
    await gateway.ok("PUT", "/api/endpoints/odd", { ...settings, headers: { "x-key": "value" } });
    const page = await open(t, gateway, "#/endpoints/odd", { expected: /404/ });
    await button(page, "Edit").click();
    await button(page, "Save").click();
    await sees(page, "Saved odd");
    assert.partialDeepStrictEqual(await gateway.ok("GET", "/api/endpoints/odd"), {
      ...settings,
      headerNames: ["x-key"],
    });
    await button(page, "Delete endpoint…").click();
    await button(page, "Delete endpoint").click();
    await heading(page, "Endpoints").waitFor();
    assert.equal((await gateway.api("GET", "/api/endpoints/odd")).status, 404);
  });

  test("pasted addresses are suppressed one by one, filtered and exported", async (t) => {
    const page = await open(t, gateway, "#/suppressions");
    await button(page, "Add addresses").click();
    await page.getByLabel("Addresses").fill('"Doe, Jo" <Jo@example.com>; =cmd@example.com,\r\no\'neil@example.com\n');
    await button(page, "Suppress").click();
    await link(page, "jo@example.com").waitFor();
    assert.deepEqual(await page.locator(".row-link").allTextContents(), [
      "=cmd@example.com",
      "eve@example.com",
      "jo@example.com",
      "o'neil@example.com",
    ]);

    await page.getByLabel("Address starts with").pressSequentially("JO");
    await until(async () => `${await page.locator(".row-link").allTextContents()}` === "jo@example.com");
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export CSV").click()]);
    assert.match(await readText(await download.createReadStream()), /^"'=cmd@example.com","manual"/m);
  });
});

describe("appearance", () => {
  test("no page is wider than a phone", async (t) => {
    const page = await open(t, gateway, "", PHONE);
    const links = [
      "#/events",
      await eventLink("type=email.bounced"),
      "#/emails",
      "#/emails/receipt-7",
      "#/suppressions",
      "#/endpoints",
      "#/endpoints/app",
      "#/sources",
      "#/search?q=order%3D7",
      "#/",
    ];
    for (const hash of links) {
      const before = await page.locator("h1").elementHandle();
      await page.goto(`${gateway.url}/${hash}`);
      await before.waitForElementState("hidden");
      await page.waitForFunction(() => document.querySelector("h1") && !document.querySelector(".skeleton"));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width, hash);
    }
  });

  test("it follows the system's theme until it is switched, and remembers that", async (t) => {
    const page = await open(t, gateway, "", { colorScheme: "dark" });
    const isDark = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
    assert.equal(await isDark(), true);
    await button(page, "Switch between light and dark").click();
    await page.reload();
    await heading(page, "Overview").waitFor();
    assert.equal(await isDark(), false);
  });
});

describe("when things go wrong", () => {
  test("a stale or cut-off link says so", async (t) => {
    const page = await open(t, gateway, "", { expected: /40[04]/ });
    const messages = {
      "#/events/evt_0": /no such event/i,
      "#/nowhere": "There is no such page",
      "#/emails/%E2%8": /no such message/i,
      "#/events?status=lost": /status.* must be/,
    };
    for (const [hash, message] of Object.entries(messages)) {
      await page.goto(`${gateway.url}/${hash}`);
      await sees(page, message);
    }
  });

  test("a lost connection keeps what is on show, and recovers", async (t) => {
    const page = await open(t, gateway, "#/events", { expected: /ERR_INTERNET_DISCONNECTED/ });
    await link(page, "email.sent").waitFor();
    await page.context().setOffline(true);
    await sees(page, "What you see may be out of date.");
    assert.ok(await link(page, "email.sent").isVisible());
    await goTo(page, "Suppressions");
    await sees(page, "This could not be loaded");
    await page.context().setOffline(false);
    await button(page, "Try again").click();
    await link(page, "eve@example.com").waitFor();
  });

  // Last, since it closes the API.
  test("a token that is withdrawn ends the session, and a closed API says how to open it", async (t) => {
    await gateway.restart({ secrets: { ADMIN_TOKEN: undefined } });
    const page = await newPage(t, { expected: /401/ });
    await page.goto(gateway.url);
    await page.evaluate((token) => sessionStorage.setItem("hooksieve.token", token), gateway.token);
    await page.reload();
    await sees(page, "no longer accepted");
    await signIn(page, gateway.token);
    await sees(page.getByRole("alert"), "wrangler secret put ADMIN_TOKEN");
  });
});
