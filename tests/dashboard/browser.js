// Chromium, and pages on which any console error or breach of the content security policy fails the test.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { root } from "../../scripts/shell.js";

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

// Chromium has errands of its own on the network, and would take them through the user's proxy.
const LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

const args = ["--disable-gpu", "--disable-quic", ...LOOPBACK_ONLY];
const browser = await chromium.launch({ executablePath: findChromium(), args });
after(() => browser.close());

const contextsByTest = new WeakMap();

/** Closes the test's pages first, since one that still asks for what is deleted would log an error. */
export function cleanUp(t, remove) {
  t.after(async () => {
    for (const context of contextsByTest.get(t) ?? []) await context.close();
    await remove();
  });
}

/**
 * @param {object} [options] Those of a Playwright context, and:
 * @param {RegExp} [options.expected] The console errors that the test causes on purpose.
 */
export async function newPage(t, { expected, ...options } = {}) {
  const context = await browser.newContext({ reducedMotion: "reduce", locale: "en-US", ...options });
  contextsByTest.set(t, [...(contextsByTest.get(t) ?? []), context]);
  const problems = [];
  context.setDefaultTimeout(30_000);
  context.on("weberror", (error) => problems.push(error.error().stack));
  context.on("dialog", (dialog) => (problems.push(`A script ran: ${dialog.message()}`), dialog.dismiss()));
  context.on("console", (message) => {
    if (message.type() === "error" && !expected?.test(message.text())) problems.push(message.text());
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  return context.newPage();
}

/** For a runtime that serves no files, which starts much sooner than one that does. */
export function serveFiles(page) {
  const fileOf = (url) => join(root, "dist/dashboard", new URL(url).pathname.slice(1) || "index.html");
  const isFile = ({ pathname }) => !pathname.startsWith("/api/");
  return page.route(isFile, (route) => route.fulfill({ path: fileOf(route.request().url()) }));
}

export async function signIn(page, token) {
  await page.getByLabel("Admin token or named token").fill(token);
  await page.keyboard.press("Enter");
}

/** A page that is signed in, at a link such as `#/events`. `token` is by default the admin's. */
export async function open(t, gateway, link = "", { token = gateway.token, ...options } = {}) {
  const page = await newPage(t, options);
  if (!gateway.hasAssets) await serveFiles(page);
  await page.goto(`${gateway.url}/${link}`);
  await signIn(page, token);
  await page.getByRole("navigation").waitFor();
  return page;
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });
export const heading = (scope, name) => scope.getByRole("heading", { name, exact: true });
export const sees = (scope, text) => scope.getByText(text).first().waitFor();
export const goTo = (page, section) => link(page.getByRole("navigation"), section).click();

export async function search(page, text) {
  await page.getByRole("searchbox").fill(text);
  await page.keyboard.press("Enter");
  await heading(page, `Results for ${text.trim()}`).waitFor();
  await loaded(page);
}

export function loaded(page) {
  return page.waitForFunction(() => document.querySelector("main h1") && !document.querySelector(".skeleton"));
}

/** A Resend event about the receipt for an order. */
export function receipt(kind, order, to, { minute = 0, ...more } = {}) {
  const created_at = new Date(Date.now() - (60 - minute) * 60_000);
  const data = { email_id: `receipt-${order}`, to: [to], tags: { order: String(order) }, ...more };
  return { type: `email.${kind}`, created_at, data };
}

function findChromium() {
  // The first is the same engine without the browser's own windows, which cost more than the pages under test.
  const names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
  const candidates = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  return (
    process.env.CHROMIUM || candidates.find(existsSync) || assert.fail("Install Chromium, or set CHROMIUM to its path.")
  );
}
