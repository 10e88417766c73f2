// Whatever has happened, a tile that links to a list counts what that list holds.
import assert from "node:assert/strict";
import { test } from "node:test";
import { PROBE, setUp, SOURCE, until } from "../gateway/harness.js";
import { seeded } from "../oracles/random.js";
import { button, loaded, open } from "./browser.js";

const STEPS = 36;
const NAMES = ["all", "paid", "slow"];
const SETTINGS = { all: {}, paid: { types: ["paid"], enabled: false }, slow: { types: ["!paid"], retry: [3600] } };
const sources = { main: { ...SOURCE, shards: 2 }, other: SOURCE };

test("every tile equals its list, after each of a random run of events, failures, replays, pauses and deletions", async (t) => {
  const random = seeded("tiles");
  const broken = new Set(["all", "slow"]);
  const handler = ({ url }) => (broken.has(url.slice(1)) ? 400 : 200);
  const { gateway, origin } = await setUp(t, { main: PROBE, sources, handler, endpoint: null });
  const endpoints = async () => (await gateway.ok("GET", "/api/endpoints")).data;
  const add = (name) =>
    gateway.ok("PUT", `/api/endpoints/${name}`, { url: `${origin.url}/${name}`, retry: "none", ...SETTINGS[name] });
  for (const name of NAMES) await add(name);

  async function send() {
    for (let left = random.between(1, 3); left > 0; left--) {
      const type = random.pick(["paid", "refunded"]);
      await gateway.send(random.pick(Object.keys(sources)), { type }, { id: `${type}_${random.between(0, 59)}` });
    }
  }
  // A replay may have nowhere to go, and a deleted endpoint cannot be changed. Such refusals are part of the run.
  const steps = {
    send,
    sendMore: send,
    "break or mend": (name) => broken.delete(name) || broken.add(name),
    "replay one": async (name) => {
      const { id } = random.pick(await gateway.events());
      await gateway.api("POST", `/api/events/${id}/replay`, random.pick([{}, { endpoint: name }]));
    },
    "replay many": (name) =>
      gateway.api(
        "POST",
        "/api/replays",
        random.pick([{ status: "failed" }, { endpoint: name }, { status: "cancelled" }]),
      ),
    switch: async (name) => {
      const { enabled } = (await endpoints()).find((endpoint) => endpoint.name === name) ?? {};
      await gateway.api("PATCH", `/api/endpoints/${name}`, { enabled: !enabled });
    },
    "delete or add": async (name) =>
      (await gateway.api("DELETE", `/api/endpoints/${name}`)).status === 404 && add(name),
  };

  /** Until nothing is left but retries that are an hour away. */
  const settle = () =>
    until(async () => {
      if ((await gateway.ok("GET", "/api/replays")).data.some(({ status }) => status === "queueing")) return false;
      for (const { id } of await gateway.events("status=backlog")) {
        const { deliveries } = await gateway.ok("GET", `/api/events/${id}`);
        const isDue = ({ status, nextAttemptAt }) =>
          status === "pending" && !(Date.parse(nextAttemptAt) > Date.now() + 60_000);
        if (deliveries.some(isDue)) return false;
      }
      return true;
    });

  const page = await open(t, gateway, "#/emails");
  async function visit(hash) {
    // By way of a page that asks for nothing, so that no figure or row is left from the last visit.
    for (const to of ["#/nowhere", hash]) {
      await page.evaluate(
        (to) =>
          new Promise(
            (resolve) => (
              addEventListener("hashchange", () => setTimeout(resolve), { once: true }),
              (location.hash = to)
            ),
          ),
        to,
      );
    }
    await loaded(page);
  }
  async function rowsAt(hash) {
    await visit(hash);
    const [rows, more] = [page.locator("tbody tr"), button(page, "Load older events")];
    while (await more.isVisible()) {
      const before = await rows.count();
      await more.click();
      await until(async () => (await rows.count()) > before);
    }
    return rows.count();
  }

  const seenAboveZero = new Set();
  async function checkTiles(hash, story) {
    await visit(hash);
    await page.locator("a.tile strong").first().filter({ hasText: /\d/ }).waitFor();
    const read = (tiles) => tiles.map((tile) => [tile.firstChild.textContent, tile.children[1].textContent, tile.hash]);
    const tiles = await page.locator("a.tile").evaluateAll(read);
    assert.equal(tiles.length, 3);
    for (const [label, value, list] of tiles) {
      assert.equal(value, String(await rowsAt(list)), `${label} at ${hash}, after: ${story.join(", ")}`);
      if (value !== "0") seenAboveZero.add(`${hash.includes("endpoints") ? "endpoint" : "overview"} ${label}`);
    }
  }

  await send();
  const story = [];
  for (let step = 0; step < STEPS; step++) {
    const [action, name] = [random.pick(Object.keys(steps)), random.pick(NAMES)];
    story.push(`${action} (${name})`);
    await steps[action](name);
    await settle();
    const overview = `#/?range=${random.pick(["1h", "24h", "7d"])}&source=${random.pick(["", "", "main", "other"])}`;
    for (const hash of [overview, ...(await endpoints()).map(({ name }) => `#/endpoints/${name}`)])
      await checkTiles(hash, story);
  }
  assert.equal(seenAboveZero.size, 6, `Too tame: only ${[...seenAboveZero]}`);
  assert.equal(new Set(story.map((step) => step.split(" (")[0])).size, Object.keys(steps).length);
});

test("a count that no list could match has no link", async (t) => {
  const { gateway } = await setUp(t, {
    sources: { main: SOURCE, hooks: { ...SOURCE, mode: "proxy" } },
    vars: { RETENTION_DAYS: 3 },
  });
  await gateway.send("hooks", {});
  await until(async () => (await gateway.ok("GET", "/api/stats")).totals.accepted === 1);
  for (const [query, links] of Object.entries({ "": 0, "source=main": 1, "source=main&range=7d": 0 })) {
    const page = await open(t, gateway, `#/?${query}`);
    await loaded(page);
    assert.equal(await page.locator("a.tile", { hasText: /^Accepted/ }).count(), links, query);
  }
});
