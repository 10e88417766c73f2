// The portal, under `wrangler dev` with the project's own routes and headers.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { text as readText } from "node:stream/consumers";
import { after, describe, test } from "node:test";
import { Webhook } from "standardwebhooks";
import { startGateway, startOrigin, until } from "../gateway/harness.js";
import { button, goTo, heading, link, loaded, newPage, PHONE, sees, signIn } from "./browser.js";

const MARKUP = `<img id=planted src=x onerror=alert(1)><script>alert(2)</script>`;
const LONG = "long".repeat(60);
const OPERATOR = `Parcel & "Post"`;
const LOGO = "https://logo.example/mark.svg";
const ANSWERS = {
  broken: { status: 500, body: "The database is on fire" },
  markup: { status: 500, headers: { "content-type": "text/html" }, body: MARKUP + LONG },
  gone: 410,
};

/** A page of the operator's own, with a frame for each link in its query. */
function hostPage({ url }) {
  const frames = new URLSearchParams(url.split("?")[1]).getAll("frame");
  const body = frames.map((src) => `<iframe src="${src}" width="900" height="600"></iframe>`).join("");
  return { headers: { "content-type": "text/html" }, body };
}

const [origin, listedHost, otherHost] = await Promise.all([
  startOrigin(({ url }) => ANSWERS[url.split("/")[1]]),
  startOrigin(hostPage),
  startOrigin(hostPage),
]);
after(() => [origin, listedHost, otherHost].forEach((server) => server.stop()));
const gateway = await startGateway({
  assets: true,
  vars: {
    ALLOW_PRIVATE_URLS: true,
    SEND_RETRY: "none",
    PORTAL_NAME: OPERATOR,
    PORTAL_LOGO_URL: LOGO,
    PORTAL_ORIGINS: listedHost.url,
  },
});
after(() => gateway.stop());

for (const [name, description, example] of [
  ["parcel.shipped", "A parcel has left the depot.", { parcel: "P-1", carrier: "Pigeon" }],
  ["parcel.lost", `Nobody knows where it is. ${MARKUP}`, { note: MARKUP }],
  ...Array.from({ length: 7 }, (_, n) => [`invoice.step${n}`, "About an invoice.", { n }]),
]) {
  await gateway.ok("POST", "/api/v1/event-type", { name, description, schemas: { 1: { examples: [example] } } });
}

async function newCustomer(name = "Acme") {
  const { id } = await gateway.ok("POST", "/api/v1/app", { name, uid: randomUUID() });
  const api = (method, path, body) => gateway.ok(method, `/api/v1/app/${id}${path}`, body);
  return {
    id,
    api,
    access: (options = {}) => gateway.ok("POST", `/api/v1/auth/app-portal-access/${id}`, options),
    addEndpoint: (path, more) => api("POST", "/endpoint", { url: origin.url + path, ...more }),
    publish: (eventType, payload = {}, more) => api("POST", "/msg", { eventType, payload, ...more }),
    settled: () => until(async () => (await api("GET", "/endpoint")).data.every(({ backlog }) => backlog === 0)),
  };
}

async function blankPage(t, options) {
  const page = await newPage(t, options);
  const body = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><circle cx=".5" cy=".5" r=".5" fill="teal"/></svg>`;
  await page.context().route(LOGO, (route) => route.fulfill({ contentType: "image/svg+xml", body }));
  return page;
}

async function openPortal(t, customer, { access, ...options } = {}) {
  const page = await blankPage(t, options);
  await page.goto((await customer.access(access)).url);
  await loaded(page);
  return page;
}

// Begun here, since an endpoint is called failing only after some seconds.
const ailing = await newCustomer("Ailing Ltd");
const ailingEndpoint = await ailing.addEndpoint("/broken/always");
await ailing.publish("parcel.lost");

const sentTo = (path) => origin.requests.filter(({ url }) => url === path);
const rows = (page) => page.locator(".row-link").allTextContents();
const hasRows = (page, count) => until(async () => (await rows(page)).length === count);
const tile = (page, label, value) =>
  page.locator(".tile", { hasText: label }).getByText(value, { exact: true }).waitFor();
const isDark = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);

describe("deliveries", () => {
  test("a customer finds a failed delivery, mends the URL and recovers", async (t) => {
    const customer = await newCustomer();
    const unseen = { uid: "orders", metadata: { plan: "gold" } };
    const shown = { description: "Two\nlines", eventTypes: ["parcel.lost", "unlisted"], throttleRate: 50 };
    const headers = { authorization: "Bearer theirs", "x-team": "ops" };
    const { id } = await customer.addEndpoint("/broken", { ...unseen, ...shown, headers });
    await customer.addEndpoint("/fine");
    const lost = [];
    for (const parcel of [1, 2, 3]) lost.push((await customer.publish("parcel.lost", { parcel })).id);
    await customer.publish("parcel.shipped");
    await customer.settled();

    const page = await openPortal(t, customer);
    await goTo(page, "Messages");
    await hasRows(page, 4);
    await page.getByLabel("Only failing").check();
    await hasRows(page, 3);
    await link(page, "parcel.lost").first().click();
    const failed = page.locator(".card", { hasText: `${origin.url}/broken` });
    for (const text of ["Failed", "500", "The database is on fire"]) await sees(failed, text);
    await sees(page.locator(".payload"), `"parcel": 3`);

    await link(failed, `${origin.url}/broken`).click();
    await tile(page, "Failing", "3");
    await button(page, "Edit").click();
    await page.getByLabel("URL").fill(` ${origin.url}/mended `);
    await button(page, "Save").click();
    await heading(page, `${origin.url}/mended`).waitFor();
    assert.partialDeepStrictEqual(await customer.api("GET", `/endpoint/${id}`), { ...unseen, ...shown });

    await button(page, "Recover…").click();
    await button(page, "Recover").click();
    await tile(page, "Delivered", "3");
    await tile(page, "Failing", "0");
    await until(async () => (await page.locator("tbody .badge", { hasText: "Delivered" }).count()) === 3);
    assert.deepEqual(
      sentTo("/mended")
        .map(({ headers }) => headers["webhook-id"])
        .sort(),
      lost.sort(),
    );
    assert.partialDeepStrictEqual(sentTo("/mended")[0].headers, headers);
    assert.equal(sentTo("/fine").length, 4);
  });

  test("messages are paged, filtered by endpoint, found by id and replayed", async (t) => {
    const customer = await newCustomer();
    await customer.addEndpoint("/replayed", { eventTypes: ["parcel.shipped"] });
    const payload = `{"amount": 12345678901234567890, "payload": {"a": ["}", []]}}`;
    await customer.api("POST", "/msg", `{"eventType":"parcel.shipped","eventId":"order-7","payload":${payload}}`);
    await Promise.all(Array.from({ length: 27 }, () => customer.publish("parcel.lost")));

    const page = await openPortal(t, customer);
    await goTo(page, "Messages");
    await hasRows(page, 25);
    await button(page, "Load older messages").click();
    await hasRows(page, 28);
    assert.equal(await button(page, "Load older messages").count(), 0);
    await page.getByLabel("Endpoint").selectOption({ label: `${origin.url}/replayed` });
    await hasRows(page, 1);
    await page.getByLabel("Only failing").check();
    await sees(page, "No message is failing");

    await page.getByRole("searchbox").fill(" order-7 ");
    await page.keyboard.press("Enter");
    await sees(page.locator(".payload"), "12345678901234567890");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      button(page, "Download the exact bytes").click(),
    ]);
    assert.equal(await readText(await download.createReadStream()), payload);
    await sees(page, "Attempt 1");
    await button(page, "Replay").click();
    await sees(page, "Attempt 2 · replay");
    assert.deepEqual(
      sentTo("/replayed").map(({ body }) => `${body}`),
      [payload, payload],
    );
  });

  test("a list follows new messages, and asks for nothing while its tab is hidden", async (t) => {
    const customer = await newCustomer();
    await customer.publish("parcel.lost");
    const page = await blankPage(t);
    await page.clock.install();
    await page.goto((await customer.access()).url);
    await goTo(page, "Messages");
    await hasRows(page, 1);
    const setHidden = (value) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, value);
    await setHidden(true);
    await page.evaluate(() => {
      const { fetch } = window;
      window.asked = [];
      window.fetch = (url, init) => (window.asked.push(url), fetch(url, init));
    });
    await customer.publish("parcel.shipped");
    await page.clock.runFor(600_000);
    assert.deepEqual(await page.evaluate(() => window.asked), []);
    await setHidden(false);
    await link(page, "parcel.shipped").waitFor();
  });
});

describe("endpoints", () => {
  test("one is added with types from the catalogue, tested, and has its secret rotated", async (t) => {
    const customer = await newCustomer();
    const page = await openPortal(t, customer, { expected: /422/ });
    const dialog = page.getByRole("dialog");
    await button(page, "Add endpoint").click();
    await dialog.getByLabel("URL").fill("ftp://example.com/hooks");
    await dialog.getByRole("combobox", { name: "Event types" }).selectOption("some");
    await dialog.getByRole("searchbox").fill("Depot");
    await dialog.getByLabel("Example of parcel.shipped").click();
    await sees(dialog, `"carrier": "Pigeon"`);
    await dialog.getByRole("checkbox").check();
    await dialog.getByRole("searchbox").fill("step3");
    await dialog.getByRole("checkbox", { name: "invoice.step3" }).check();
    await dialog.getByText("Advanced").click();
    await dialog.getByLabel("Rate limit").fill("20");
    await dialog.getByLabel("Extra headers").fill("X-Api-Key: hush\nX-Team: ops");
    await button(dialog, "Add endpoint").click();
    await sees(dialog.getByRole("alert"), /URL.*https/);
    await dialog.getByLabel("URL").fill(`${origin.url}/new`);
    await page.keyboard.press("Enter");
    await heading(page, `${origin.url}/new`).waitFor();
    const [added] = (await customer.api("GET", "/endpoint")).data;
    assert.deepEqual([added.eventTypes.sort(), added.throttleRate], [["invoice.step3", "parcel.shipped"], 20]);

    async function sendTest() {
      await button(page, "Send test…").click();
      await dialog.getByLabel("Event type").selectOption("parcel.shipped");
      await button(dialog, "Send").click();
      await sees(dialog, "Your server accepted the test.");
      await button(dialog, "Done").click();
      return sentTo("/new").at(-1);
    }
    const verify = (secret, { body, headers }) => new Webhook(secret).verify(body, headers);
    await button(page, "Reveal").click();
    const old = await page.locator(".copy-field code").textContent();
    assert.deepEqual(verify(old, await sendTest()), { parcel: "P-1", carrier: "Pigeon" });

    await button(page, "Rotate…").click();
    await dialog.getByLabel("Overlap").selectOption("0");
    await button(dialog, "Rotate secret").click();
    const fresh = await dialog.locator(".copy-field code").textContent();
    await button(dialog, "Done").click();
    await sees(page.locator("main"), fresh);
    const signed = await sendTest();
    verify(fresh, signed);
    assert.throws(() => verify(old, signed), /No matching signature/);
    assert.partialDeepStrictEqual(signed.headers, { "x-api-key": "hush", "x-team": "ops" });

    await button(page, "Edit").click();
    await dialog.getByText("Advanced").click();
    await dialog.getByLabel("Channels").fill("eu us,");
    await dialog.getByLabel("Rate limit").fill("");
    await dialog.getByRole("combobox", { name: "Signature" }).selectOption("timestamped-hmac");
    assert.equal(await dialog.getByLabel("Extra headers").inputValue(), "x-team: ops");
    await dialog.getByLabel("Extra headers").fill("X-Region: eu");
    await dialog.getByLabel("Remove x-api-key").check();
    await button(dialog, "Save").click();
    await sees(page, "Saved the endpoint");
    const edited = { channels: ["eu", "us"], throttleRate: null, format: "timestamped-hmac" };
    assert.partialDeepStrictEqual(await customer.api("GET", `/endpoint/${added.id}`), edited);
    const headers = await customer.api("GET", `/endpoint/${added.id}/headers`);
    assert.deepEqual(headers, { headers: { "x-region": "eu" }, sensitive: [] });
  });

  test("one that was switched off says why, and is switched on, off and deleted", async (t) => {
    const customer = await newCustomer();
    const { id } = await customer.addEndpoint("/gone");
    await customer.publish("parcel.lost");
    await until(async () => (await customer.api("GET", `/endpoint/${id}`)).switchedOff);
    await customer.publish("parcel.shipped");
    await customer.api("PATCH", `/endpoint/${id}`, { url: `${origin.url}/back` });

    const page = await openPortal(t, customer, { expected: /404/ });
    await sees(page.locator("tbody"), "Switched off");
    await page.locator(".row-link").click();
    await sees(page, "because your server answered 410 Gone.");
    await button(page, "Switch it on").click();
    await sees(page.locator("tr", { hasText: "parcel.shipped" }), "Delivered");
    await page.getByRole("switch", { checked: true }).click();
    await sees(page, "It is off.");
    await button(page, "Delete endpoint…").click();
    await button(page, "Delete endpoint").click();
    await sees(page, "No endpoints yet");
    assert.deepEqual((await customer.api("GET", "/endpoint")).data, []);
  });

  test("one that keeps failing is marked, for the customer and for the operator", async (t) => {
    await until(async () => {
      await ailing.publish("parcel.lost");
      await ailing.settled();
      return (await ailing.api("GET", `/endpoint/${ailingEndpoint.id}`)).failingSince;
    });
    const page = await openPortal(t, ailing);
    await sees(page.locator("tbody"), "Failing");
    await page.locator(".row-link").click();
    await sees(page, "Every attempt has failed since");
    await link(page, "See what failed").click();
    await sees(page.locator("table.messages"), "Failed");
    assert.equal(await page.getByLabel("Only failing").isChecked(), true);

    await page.goto(`${gateway.url}/#/customers?failing=true`);
    await signIn(page, gateway.token);
    await sees(page.locator("tr", { hasText: "Ailing Ltd" }), "1 endpoint failing");
  });

  test("a limit that is reached is told in the form that met it", async (t) => {
    const customer = await newCustomer();
    const { id } = await customer.addEndpoint("/limited");
    const page = await openPortal(t, customer, { expected: /409|429/ });
    const refusal = async (path, body) => {
      const answer = await gateway.api("POST", `/api/v1/app/${customer.id}${path}`, body);
      return answer.status >= 400 && answer.body.detail;
    };
    const example = { eventType: "svix.ping" };
    await Promise.all(Array.from({ length: 20 }, () => refusal(`/endpoint/${id}/send-example`, example)));
    await Promise.all(Array.from({ length: 49 }, () => customer.addEndpoint("/limited")));

    await button(page, "Add endpoint").click();
    await page.getByLabel("URL").fill(origin.url);
    await page.keyboard.press("Enter");
    await sees(page.getByRole("dialog").getByRole("alert"), /50 endpoints/);
    await page.goto(`${gateway.url}/portal#/endpoints/${id}`);
    await button(page, "Send test…").click();
    await button(page, "Send").click();
    await sees(page.getByRole("dialog").getByRole("alert"), /tests/i);
  });
});

describe("the link", () => {
  test("its token leaves the address, outlasts a reload, and mixes with no other", async (t) => {
    const [ada, bob] = await Promise.all([newCustomer("Ada Ltd"), newCustomer("Bob Inc")]);
    const [hers, his] = await Promise.all([ada.access(), bob.access()]);
    const page = await blankPage(t, { expected: /401/ });
    const isOf = (page, name) => sees(page.getByRole("banner"), name);
    const tokens = new Set();
    page.context().on("request", (request) => tokens.add(request.headers().authorization));

    await page.goto(hers.url);
    await isOf(page, "Ada Ltd");
    // As if the operator had stayed signed in to the dashboard.
    await page.evaluate((token) => localStorage.setItem("hooksieve.token", token), gateway.token);
    assert.equal(page.url(), `${gateway.url}/portal#/`);
    await goTo(page, "Messages");
    // A link to where it already is replaces the history's entry, with no `hashchange`.
    await goTo(page, "Messages");
    const other = await page.context().newPage();
    await other.goto(`${gateway.url}/portal#/messages`);
    await sees(other, "This page needs your own link");
    await other.goto(his.url);
    await isOf(other, "Bob Inc");
    await page.reload();
    await isOf(page, "Ada Ltd");
    await heading(page, "Messages").waitFor();

    await page.goto(his.url);
    await isOf(page, "Bob Inc");
    await page.goBack();
    await isOf(page, "Ada Ltd");
    await button(page, "Sign out").click();
    await sees(page, "You have signed out");
    await page.reload();
    await sees(page, "This link no longer works");
    await other.reload();
    await isOf(other, "Bob Inc");
    assert.deepEqual(tokens, new Set([undefined, `Bearer ${hers.token}`, `Bearer ${his.token}`]));
    const stored = await other.evaluate(() => [{ ...localStorage }, { ...sessionStorage }]);
    assert.deepEqual(stored, [{ "hooksieve.token": gateway.token }, {}]);
  });

  test("one that has expired, or is withdrawn while in use, says how to get another", async (t) => {
    const customer = await newCustomer();
    const page = await openPortal(t, customer, { expected: /401/ });
    await gateway.ok("POST", `/api/v1/auth/app/${customer.id}/expire-all`, {});
    await goTo(page, "Messages");
    await sees(page, "This link no longer works");

    const fresh = await customer.access({ expiry: 1 });
    const headers = { authorization: `Bearer ${fresh.token}` };
    await until(async () => (await gateway.fetch("/portal/session", { headers })).status === 401);
    await Promise.all([page.waitForEvent("load"), page.goto(fresh.url)]);
    await sees(page, `It has expired or been withdrawn`);
    await sees(page, `open your webhook settings at ${OPERATOR} again`);
  });

  test("a read-only one is offered no change and no secret", async (t) => {
    const customer = await newCustomer();
    await customer.addEndpoint("/read");
    await customer.publish("parcel.shipped");
    const page = await openPortal(t, customer, { access: { readOnly: true } });
    const offered = () => page.locator("main button:not(.square, [aria-pressed])").allTextContents();
    assert.deepEqual(await offered(), []);
    await page.locator(".row-link").click();
    await link(page, "parcel.shipped").waitFor();
    assert.deepEqual([await offered(), await heading(page, "Signing secret").count()], [[], 0]);
    await link(page, "parcel.shipped").click();
    await sees(page, "Attempt 1");
    assert.deepEqual(await offered(), []);

    await page.goto((await customer.access({ capabilities: ["ViewBase", "ViewEndpointSecret"] })).url);
    await page.waitForEvent("load");
    await page.locator(".row-link").click();
    await button(page, "Reveal").waitFor();
    assert.deepEqual(await offered(), ["Reveal"]);
  });

  test("it works in frames on a listed origin, with storage blocked, and in none elsewhere", async (t) => {
    const [ada, bob] = await Promise.all([newCustomer("Ada Ltd"), newCustomer("Bob Inc")]);
    const { id } = await ada.addEndpoint("/framed");
    const urls = [(await ada.access()).url, `${(await bob.access()).url}&theme=dark`];
    const query = new URLSearchParams(urls.map((url) => ["frame", url]));
    const page = await blankPage(t, { expected: /frame-ancestors|[Pp]ermissions policy/ });
    await page.addInitScript(() => {
      const get = () => {
        throw new DOMException("Access is denied for this document.", "SecurityError");
      };
      for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get });
    });

    await page.goto(`${listedHost.url}/?${query}`);
    const [hers, his] = await Promise.all((await page.$$("iframe")).map((frame) => frame.contentFrame()));
    await sees(his, "Bob Inc");
    await hers.locator(".row-link").click();
    await button(hers, "Reveal").waitFor();
    assert.deepEqual([await isDark(hers), await isDark(his)], [false, true]);
    await Promise.all([hers.waitForNavigation(), hers.evaluate(() => location.reload())]);
    await sees(hers, "Ada Ltd");
    await button(hers, "Switch between light and dark").click();
    assert.equal(await isDark(hers), true);
    await button(hers, "Reveal").click();
    await button(hers, "Copy the secret").click();
    await button(hers, "Edit").click();
    await hers.getByLabel("Description").press("ControlOrMeta+V");
    const { key } = await ada.api("GET", `/endpoint/${id}/secret`);
    assert.equal(await hers.getByLabel("Description").inputValue(), key);

    const refused = page.context().waitForEvent("console", (message) => /frame-ancestors/.test(message.text()));
    await page.goto(`${otherHost.url}/?${query}`);
    await refused;
    for (const frame of page.mainFrame().childFrames()) assert.equal(await frame.locator("#app").count(), 0);
  });
});

describe("appearance", () => {
  test("on a phone every page fits, has the operator's name, and shows markup as text", async (t) => {
    const customer = await newCustomer(MARKUP + LONG);
    await customer.addEndpoint(`/markup/${LONG}`, { description: MARKUP + LONG, headers: { "x-note": MARKUP } });
    await customer.publish(LONG, { note: MARKUP + LONG }, { eventId: LONG });
    await customer.settled();
    const page = await openPortal(t, customer, { ...PHONE, colorScheme: "dark" });
    async function check(...selectors) {
      for (const selector of selectors) await sees(page.locator(selector), MARKUP);
      await loaded(page);
      assert.equal(await page.locator("#planted, #app script").count(), 0);
      const overflows = await page.evaluate(() =>
        [document.documentElement, ...document.querySelectorAll(".card, .dialog-body")]
          .filter((box) => box.scrollWidth > box.clientWidth)
          .map((box) => box.className || box.tagName),
      );
      assert.deepEqual([overflows, await page.evaluate(() => innerWidth)], [[], PHONE.viewport.width], page.url());
      assert.doesNotMatch(await page.locator("body").innerText(), /hooksieve/i);
    }
    assert.equal(await page.locator(".brand").textContent(), OPERATOR);
    await page.waitForFunction(() => document.querySelector(".brand img").naturalWidth > 0);
    await until(async () => (await page.title()) === `Endpoints · ${OPERATOR}`);
    assert.equal(await isDark(page), true);

    await check(".customer", "table");
    await page.locator(".row-link").tap();
    await check(".page-header");
    await button(page, "Edit").tap();
    await page.getByRole("combobox", { name: "Event types" }).selectOption("some");
    await page.getByText("Advanced").tap();
    await check("dialog .types");
    await button(page, "Cancel").tap();
    await goTo(page, "Messages");
    await link(page, LONG).waitFor();
    await check();
    await link(page, LONG).tap();
    await check(".attempt", ".payload");
    await goTo(page, "Event types");
    await page.getByLabel("Example of parcel.lost").tap();
    await check(".types p", ".example");
  });

  test("the keyboard alone adds an endpoint, and only once if the answer is lost", async (t) => {
    const customer = await newCustomer();
    const page = await openPortal(t, customer, { expected: /ERR_FAILED/ });
    await page.route("**/endpoint", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor();
    await page.keyboard.type("shop.example.com/hooks\n");
    await sees(page.getByRole("dialog"), "It may have gone through.");
    await page.keyboard.press("Enter");
    await heading(page, "https://shop.example.com/hooks").waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await link(page, "https://shop.example.com/hooks").waitFor();
    assert.equal((await customer.api("GET", "/endpoint")).data.length, 1);
  });

  test("its script has none of the operator's pages, presets or session", async () => {
    const [portal, dashboard] = await Promise.all(["/portal.js", "/app.js"].map((path) => gateway.fetch(path)));
    for (const text of ["hooksieve.token", "Suppressions", "Stripe"]) {
      assert.deepEqual([dashboard.body.includes(text), portal.body.includes(text)], [true, false], text);
    }
  });
});
