// Which URLs a customer may save, and the portal's page. The gateway's whole network is a server of the test's.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { addCustomer, as, startSender } from "./customers.js";
import { startOrigin } from "./harness.js";

const internet = await startOrigin();
after(internet.stop);
const vars = {
  ALLOW_PRIVATE_URLS: undefined,
  PUBLIC_URL: "https://hooks.example.com",
  PORTAL_NAME: `</title><b>"A" & 'B'</b>`,
  PORTAL_LOGO_URL: `https://cdn.example.com/logo.png?a="><b>&c='`,
  PORTAL_ORIGINS: "https://app.example.com/, https://*.example.org",
};
const gateway = await startSender({ vars, internet: internet.url, services: { APP: internet.url } });

const REFUSED_HOSTS = {
  loopback:
    "127.0.0.1 127.1 127.0.0.1. 2130706433 0x7f000001 0x7F.1 0177.0.0.1 %31%32%37.0.0.1 １２７。０。０。１ 0 0.0.0.0",
  "loopback in IPv6": "[::1] [::] [0:0:0:0:0:0:0:1] [::ffff:127.0.0.1] [::ffff:7f00:1] [64:ff9b::7f00:1]",
  private: "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 [fc00::1] 169.254.1.1 [fe80::1] 192.0.2.1",
  "local names": "localhost LOCALHOST. localhost.. a.localhost a.localhost. ⓛocalhost local%68ost a。localhost db db.",
  "local domains": "a.local a.internal A.Internal. a.lan a.home a.corp a.intranet a.localdomain a.home.arpa",
  "our own": "hooks.example.com HOOKS.example.com. hooks.example.com:8443 hooks。example。com hooks.exa%6dple.com",
};
const REFUSED_URLS = [
  ...Object.values(REFUSED_HOSTS).flatMap((hosts) => hosts.split(" ").map((host) => `https://${host}/hook`)),
  "http://customer.example.com/",
  "ftp://customer.example.com/",
  "javascript:alert(1)",
  "//customer.example.com/",
  "https://user:password@customer.example.com/",
  "https://customer.example.com@localhost/",
  "https://localhost\\@customer.example.com/",
  "https://localhost#.example.com/",
  "https:localhost",
  "https:///localhost/",
  " https://local\thost/\n",
];

// These URLs are only ever saved: the endpoint is disabled, and nothing is published to its application.
test("a URL that is not public https is refused, in any spelling and however it is saved", async () => {
  const customer = await addCustomer(gateway);
  const fields = { url: "https://customer.example.com/hook", uid: "main", disabled: true };
  const saved = await customer.ok("POST", "/endpoint", fields);
  const ways = [
    ["POST", "/endpoint"],
    ["PUT", "/endpoint/new"],
    ["PUT", "/endpoint/main"],
    ["PATCH", "/endpoint/main"],
  ];
  const outcomes = (caller, wrong) =>
    Promise.all(ways.map((way) => caller.outcome(...way, { url: fields.url, disabled: true, ...wrong })));
  for (const url of REFUSED_URLS)
    assert.deepEqual(await outcomes(customer, { url }), Array(4).fill("422 body.url"), url);
  const portal = customer.with(await customer.portalToken());
  for (const wrong of [{ url: "https://localhost/" }, { service: "APP" }, { queue: "APP" }])
    assert.deepEqual(await outcomes(portal, wrong), Array(4).fill(`422 body.${Object.keys(wrong)}`));
  assert.deepEqual(await customer.list("/endpoint"), [saved]);

  for (const host of ["localhost.example.com", "a.local.example.com:8443", "1.example.com", "myhooks.example.com"])
    assert.equal(
      (await portal.ok("PATCH", "/endpoint/main", { url: ` https://${host}/a\n` })).url,
      `https://${host}/a`,
    );
  assert.deepEqual(internet.requests, []);
});

test("the portal can be framed by the listed origins alone, and shows the operator's name as text", async () => {
  const policyOf = ({ headers }) => {
    const directives = headers.get("content-security-policy").split(";");
    return Object.fromEntries(directives.map((text) => text.trim().split(" ")).map(([name, ...all]) => [name, all]));
  };
  const page = await gateway.fetch("/portal");
  assert.deepEqual(policyOf(page)["frame-ancestors"], ["https://app.example.com", "https://*.example.org"]);
  assert.ok(policyOf(page)["img-src"].includes("https://cdn.example.com"));
  assert.equal(page.headers.get("x-frame-options"), null);
  assert.ok(!page.body.includes("<b>"));
  const entities = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&", "&#39;": "'", "&#x27;": "'" };
  const textIn = (pattern) => page.body.match(pattern)[1].replace(/&[#\w]+;/g, (entity) => entities[entity]);
  assert.equal(textIn(/data-name="([^"]*)"/), vars.PORTAL_NAME);
  assert.ok(textIn(/<title>([^<]*)<\/title>/).includes(vars.PORTAL_NAME));
  assert.equal(new URL(textIn(/data-logo="([^"]*)"/)).href, new URL(vars.PORTAL_LOGO_URL).href);

  const { id } = await addCustomer(gateway);
  const { url, token } = await gateway.ok("POST", `/api/v1/auth/app-portal-access/${id}`, {});
  assert.equal(url, `https://hooks.example.com/portal#token=${token}`);
  const asked = await gateway.fetch("/portal/session", {
    headers: { ...as(token), origin: "https://app.example.com" },
  });
  assert.deepEqual([asked.status, asked.headers.get("access-control-allow-origin")], [200, null]);

  await gateway.restart({ vars: { PORTAL_ORIGINS: ["*", "https://a.example;script-src"], PORTAL_LOGO_URL: "data:," } });
  const strict = await gateway.fetch("/portal");
  assert.deepEqual(policyOf(strict)["frame-ancestors"], ["'none'"]);
  assert.match(strict.body, /data-logo=""/);
});

test("on the operator's own server every request goes through PUBLIC_NETWORK, couriers' too, or fails", async (t) => {
  const answer = Promise.withResolvers();
  const guarded = await startOrigin(() => answer.promise);
  t.after(guarded.stop);
  const customer = await addCustomer(await startSender({}, t));
  const endpoint = await customer.addEndpoint(t);
  await customer.gateway.restart({ vars: { SELF_HOSTED: true, SEND_RETRY: "none" } });
  await customer.publish();
  await endpoint.counted({ fail: 1 });

  await customer.gateway.restart({ services: { PUBLIC_NETWORK: guarded.url } });
  await customer.publishEach(10);
  // An object makes four requests at once, so the rest are couriers'.
  await guarded.received(10);
  answer.resolve();
  await endpoint.counted({ success: 10 });
  assert.deepEqual(endpoint.arrived, []);
});
