// Email that went to several people, and the suppression list.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startGateway, until } from "../gateway/harness.js";
import { gridEvent, MAIL_SOURCES, sendGrid, sendToMany, sendToThree } from "../gateway/mail.js";
import { button, goTo, heading, link, loaded, open, receipt, search, sees } from "./browser.js";

const gateway = await startGateway(MAIL_SOURCES);
after(() => gateway.stop());
await sendToThree(gateway);

const cards = (page) => page.locator(".card:has(.timeline) > header").allTextContents();
const isSuppressed = async (address) => (await gateway.api("GET", `/api/suppressions/${address}`)).status === 200;

test("a search shows the recipient who matched, and nobody else's order or status", async (t) => {
  const page = await open(t, gateway);
  const expected = {
    "order = 3042": ["bo@example.comBouncedorder = 3042receipt"],
    "cy@example.com": ["cy@example.comOpenedorder = 3043receipt"],
  };
  for (const [text, shown] of Object.entries(expected)) {
    await search(page, text);
    assert.deepEqual(await cards(page), shown);
  }
  await link(page, "cy@example.com").click();
  await link(page, "See all who were sent this").waitFor();
  await loaded(page);
  assert.doesNotMatch(await page.locator("main").textContent(), /3041|3042|ounced|ann@|bo@/);
  await link(page, "See all who were sent this").click();
  await sees(page.locator(".page-header"), "1 bounced");
  await until(async () => (await cards(page)).length === 3);

  await search(page, "three.recvd-15-1.0");
  assert.equal((await cards(page)).length, 3);
});

test("a send to many shows its bounce first, and everyone else on request", async (t) => {
  await sendToMany(gateway, "many", 120, 17);
  const page = await open(t, gateway, "#/emails");
  await page.getByRole("row", { name: /and 119 more 1 bounced 119 delivered/ }).waitFor();
  await page.getByRole("row", { name: /and 2 more 1 bounced/ }).waitFor();
  await page.getByRole("link", { name: /and 119 more/ }).click();
  await sees(page, "many17@example.com is suppressed.");
  await sees(page, "550 Mailbox closed");
  await loaded(page);
  assert.match((await cards(page))[0], /^many17@example.comBounced/);
  for (const count of [101, 120]) {
    await button(page, "Show more recipients").click();
    await until(async () => (await cards(page)).length === count);
  }
});

test("long results and timelines go on when asked, and searching again shows what has come since", async (t) => {
  await sendGrid(
    gateway,
    Array.from({ length: 61 }, (_, n) => gridEvent("processed", `n${n}`, "often@example.com")),
  );
  const page = await open(t, gateway);
  await search(page, "often@example.com");
  await sees(page, "50 emails so far");
  await button(page, "Load older emails").click();
  await sees(page, "61 emails, latest first");

  await gateway.send("main", receipt("sent", 5, "eve@example.com", { subject: "Your parcel is late" }));
  await search(page, "parcel is LATE");
  await sees(page.locator(".card"), "Sent");
  await gateway.send("main", receipt("bounced", 5, "eve@example.com", { minute: 1 }));
  await search(page, "parcel is LATE");
  await sees(page.locator(".card > header"), "Bounced");

  await sendGrid(
    gateway,
    Array.from({ length: 230 }, () => gridEvent("open", "keen", "keen@example.com")),
  );
  await search(page, "keen@example.com");
  await button(page, "Show more events").click();
  await until(async () => (await page.locator(".timeline li").count()) === 230);
});

test("removing an address warns of a complaint that came after the page was read", async (t) => {
  await gateway.ok("PUT", "/api/suppressions/hand@example.com", { note: "Asked us" });
  const page = await open(t, gateway, "#/suppressions?prefix=hand", { expected: /404/ });
  const dialog = page.getByRole("dialog");
  await sees(page, "Note: Asked us");
  await gateway.send("main", receipt("complained", 6, "hand@example.com"));
  await button(page, "Remove").click();
  await sees(dialog.getByRole("alert"), "There is a spam complaint from hand@example.com.");
  await button(dialog, "Cancel").click();

  await button(page, "Edit").click();
  await gateway.ok("DELETE", "/api/suppressions/hand@example.com");
  await dialog.getByLabel("Note").fill("From a stale tab");
  await button(dialog, "Save").click();
  await sees(dialog, "This address is not on the suppression list.");
  assert.equal(await isSuppressed("hand@example.com"), false);
});

test("a complaint that comes while the dialog is open stops the removal", async (t) => {
  await gateway.ok("PUT", "/api/suppressions/slow@example.com", {});
  const page = await open(t, gateway, "#/suppressions?prefix=slow");
  const dialog = page.getByRole("dialog");
  await button(page, "Remove").click();
  await sees(dialog, "It was added by hand");
  await gateway.send("main", receipt("complained", 7, "slow@example.com"));
  await button(dialog, "Remove").click();
  await sees(dialog, "There is a spam complaint from slow@example.com.");
  assert.equal(await isSuppressed("slow@example.com"), true);
  await button(dialog, "Remove").click();
  await sees(page, "slow@example.com is no longer suppressed");
});

test("a word that is a tag also offers the subject lines that hold it", async (t) => {
  await gateway.send("main", receipt("sent", 8, "fay@example.com", { subject: "Your receipt" }));
  const page = await open(t, gateway);
  await search(page, "receipt");
  await page.getByRole("link", { name: /subject.*: receipt/i }).click();
  await page
    .getByRole("row", { name: /email\.sent/ })
    .first()
    .waitFor();
});

test("a file is previewed and imported, and a domain is found and removed", async (t) => {
  const page = await open(t, gateway, "#/suppressions", { expected: /400/ });
  const dialog = page.getByRole("dialog");
  const rows = Array.from({ length: 130 }, (_, n) => `u${n}@${n % 10 ? "other.example" : "acme.io"};m${n}@crm.example`);
  const buffer = Buffer.from(["\uFEFFKunde;Betreuer", ...rows, "*@spam.com;x"].join("\r\n"));
  await button(page, "Import CSV").click();
  await dialog.getByLabel("CSV file").setInputFiles({ name: "list.csv", mimeType: "text/csv", buffer });
  await sees(dialog, 'Several columns hold addresses: "Kunde", "Betreuer". Name the right one as “Column”.');
  await dialog.getByLabel("Column").fill("kunde");
  await sees(dialog, 'Line 132: "*@spam.com" is not an email address');
  await button(dialog, "Import 130 addresses").click();
  await sees(page, "Suppressed 130 addresses.");

  await page.getByLabel("Address starts with").fill("@acme.io");
  await sees(page, "13 addresses match");
  await button(page, "Select all shown").click();
  await page.getByLabel("Select u10@acme.io").uncheck();
  await button(page, "Remove 12 selected…").click();
  await button(dialog, "Remove 12 addresses").click();
  await sees(page, "1 address matches");
  assert.deepEqual([await isSuppressed("u10@acme.io"), await isSuppressed("u20@acme.io")], [true, false]);

  await goTo(page, "Suppressions");
  await heading(page, "Suppressions").waitFor();
  await until(async () => (await page.getByLabel("Address starts with").inputValue()) === "");
});
