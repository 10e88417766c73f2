// Sending under `hooksieve serve`: the portal, and the network that customers' URLs are held to.
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "../../scripts/shell.js";
import { folderWith } from "../cli/run.js";
import { SECRET, signed, startOrigin, until } from "../gateway/harness.js";
import { emptyFolder, isListening } from "./served.js";

const publish = (served, app) => served.api("POST", `/v1/app/${app}/msg`, { eventType: "order.paid", payload: {} });

const attempts = (served, app, { id }, count) =>
  until(async () => {
    const { data } = await served.api("GET", `/v1/app/${app}/attempt/msg/${id}`);
    return data.length >= count && data;
  });

/** A copy of the command whose network for customers is loopback, since a test has no public server. */
function commandWithLoopbackAsPublic(t) {
  const copy = folderWith(t);
  for (const part of ["dist", "package.json"]) cpSync(join(root, part), join(copy, part), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
  const cli = join(copy, "dist/cli.js");
  writeFileSync(cli, readFileSync(cli, "utf8").replace('allow = ["public"]', 'allow = ["local"]'));
  return [process.execPath, cli];
}

test("sending from a served gateway", async (t) => {
  const { serve } = emptyFolder(t);
  const [customer, operator] = await Promise.all([startOrigin(), startOrigin()]);
  t.after(() => [customer, operator].forEach((origin) => origin.stop()));
  const portal = {
    PUBLIC_URL: "https://hooks.example.com/",
    PORTAL_NAME: "Zoë Pay",
    PORTAL_LOGO_URL: "https://cdn.example.com/logo.svg",
    PORTAL_ORIGINS: "https://app.example.com, https://*.example.org",
  };
  let served = await serve([], { env: { ...portal, ALLOW_PRIVATE_URLS: "true", SEND_RETRY: "none" } });
  for (const uid of ["acme", "slow"]) await served.api("POST", "/v1/app", { name: uid, uid });
  await served.api("POST", "/v1/app/slow/endpoint", { url: customer.url });

  await t.test("the portal has the public address, and the name and origins from the environment", async () => {
    const { url, token } = await served.api("POST", "/v1/auth/app-portal-access/acme", {});
    assert.equal(url, `https://hooks.example.com/portal#token=${token}`);
    const response = await fetch(`${served.url}/portal`);
    const policy = response.headers.get("content-security-policy");
    assert.match(policy, /frame-ancestors[^;]* https:\/\/app\.example\.com https:\/\/\*\.example\.org/);
    const page = await response.text();
    assert.ok(page.includes(`data-name="${portal.PORTAL_NAME}" data-logo="${portal.PORTAL_LOGO_URL}"`), page);
    for (const [file, type] of Object.entries({ "/portal.js": /^text\/javascript/, "/portal.css": /^text\/css/ })) {
      assert.ok(page.includes(`"${file}"`));
      assert.match((await fetch(served.url + file)).headers.get("content-type"), type);
    }
    const session = await fetch(`${served.url}/portal/session`, { headers: { authorization: `Bearer ${token}` } });
    assert.equal((await session.json()).application.uid, "acme");
  });

  await t.test("without ALLOW_PRIVATE_URLS, a customer's server on loopback gets nothing; yours does", async (t) => {
    // An IPv4-mapped address is saved only with https, so there the connections are counted.
    let connections = 0;
    const mapped = createServer((socket) => (connections++, socket.destroy()));
    await once(mapped.listen(0, "127.0.0.1"), "listening");
    t.after(() => mapped.close());
    const byName = customer.url.replace("127.0.0.1", "localhost");
    for (const url of [customer.url, byName, `https://[::ffff:127.0.0.1]:${mapped.address().port}`]) {
      await served.api("POST", "/v1/app/acme/endpoint", { url });
    }
    await served.api("PUT", "/sources/main", { provider: "resend", secret: SECRET });
    await served.api("PUT", "/endpoints/own", { url: operator.url });
    const statuses = async () =>
      (await attempts(served, "acme", await publish(served, "acme"), 3)).map((one) => one.responseStatusCode).sort();
    assert.deepEqual([await statuses(), customer.requests.length, connections], [[0, 200, 200], 2, 1]);

    await served.kill("SIGTERM");
    served = await serve([], { env: { SEND_RETRY: "none" } });
    assert.deepEqual(await statuses(), [0, 0, 0]);
    await fetch(`${served.url}/in/main`, { method: "POST", body: "{}", headers: signed("{}") });
    await operator.received(1);
    assert.deepEqual([customer.requests.length, connections], [2, 1]);
  });

  await t.test("it stops only after a request to a customer that is in flight", async (t) => {
    await served.kill("SIGTERM");
    served = await serve([], { command: commandWithLoopbackAsPublic(t) });
    const answer = Promise.withResolvers();
    customer.handler = () => answer.promise;
    const message = await publish(served, "slow");
    await until(() => customer.requests.some(({ headers }) => headers["webhook-id"] === message.id));
    const stopped = served.kill("SIGTERM");
    await until(async () => !(await isListening(served.url)));
    // Not a wait for anything: a gateway that overlooked the request would be gone in this time.
    await Promise.race([stopped, sleep(1000)]);
    answer.resolve(200);
    assert.equal(await stopped, 0);

    const wasCutOff = served.stderr.includes("did not finish in time");
    served = await serve();
    const { deliveryStatus } = await served.api("GET", `/v1/app/slow/msg/${message.id}`);
    assert.ok(deliveryStatus === "success" || wasCutOff, deliveryStatus);
  });
});
