// The commands that an operator uses in an incident, against the built Worker.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Webhook } from "standardwebhooks";
import { hooksieve } from "../cli/run.js";
import { sendMany, setUp, startOrigin, until } from "../gateway/harness.js";
import { MAIL_SOURCES, sendToThree } from "../gateway/mail.js";

const runner = (url, token) => (args, input) =>
  hooksieve(args, { input, env: { HOOKSIEVE_URL: url, HOOKSIEVE_TOKEN: token } });

describe("operating", { concurrency: 2 }, () => {
  test("a write whose answer is lost is sent again, and acts once", async (t) => {
    const { gateway, origin } = await setUp(t, { endpoint: null });
    let [toLose, isOld] = [0, false];
    const proxy = await startOrigin(async ({ method, url, headers, body }, response) => {
      if (isOld && url.startsWith("/api/event-types")) url = "/api/unknown";
      const passed = Object.entries(headers).filter(([name]) =>
        /^(authorization|idempotency-key|if-none-match)$/.test(name),
      );
      const { status, bytes } = await gateway.fetch(url, {
        method,
        headers: passed,
        body: body.length ? body : undefined,
      });
      if (!headers["idempotency-key"] || toLose-- <= 0) return { status, body: bytes };
      response.destroy();
      return "hang";
    });
    t.after(proxy.stop);
    const losing = (answers, ...args) => ((toLose = answers), runner(proxy.url, gateway.token)(args));

    await sendMany(gateway, 2);
    const added = await losing(1, "endpoints", "add", "app", origin.url, "--json");
    const lost = await losing(3, "endpoints", "rotate", "app");
    assert.equal(lost.code, 3);
    const rotated = await losing(
      0,
      "endpoints",
      "rotate",
      "app",
      "--json",
      ...lost.stderr.match(/--idempotency-key \S+/)[0].split(" "),
    );
    assert.match((await losing(1, "replay", "--all", "--yes", "--wait")).stdout, /2 delivered/);
    await losing(1, "replay", ...(await gateway.events()).map(({ id }) => id));
    await until(async () => (await gateway.events("status=delivered")).length === 2);

    const { body, headers } = origin.requests[0];
    for (const { json } of [added, rotated]) new Webhook(json.secret).verify(body, headers);
    assert.deepEqual([origin.requests.length, headers["webhook-signature"].split(" ").length], [4, 2]);

    const moving = ["replay", "--from", "2h", "--yes", "--idempotency-key", "k1"];
    await losing(0, ...moving);
    assert.match((await losing(0, ...moving)).stderr, /An earlier request with this key went through/);

    isOld = true;
    const unrepeated = await losing(5, "endpoints", "rotate", "app");
    assert.match(unrepeated.stderr, /too old to tell a repeat/);
    assert.deepEqual([unrepeated.code, toLose], [3, 4]);
  });

  test("failures whose endpoint is deleted are replayed elsewhere only with --backfill", async (t) => {
    const { gateway, origin } = await setUp(t, { handler: () => 400, endpoint: { retry: "none" } });
    await gateway.send("main", {});
    await gateway.settled("failed");
    await gateway.ok("DELETE", "/api/endpoints/app");
    await gateway.ok("PUT", "/api/endpoints/heir", { url: origin.url });
    origin.handler = () => 200;
    const replay = (...more) =>
      runner(gateway.url, gateway.token)(["replay", "--status", "failed", "--yes", "--wait", ...more]);
    assert.match((await replay()).stdout, /^0 events match/);
    assert.match((await replay("--backfill")).stdout, /1 delivered/);
    assert.deepEqual(await gateway.events("status=failed"), []);
  });

  test("warnings are printed, headers are edited one by one, and a status is the endpoint's own", async (t) => {
    const { gateway, origin } = await setUp(t, {
      handler: ({ url }) => (url === "/bad" ? 400 : 200),
      endpoint: { headers: { a: "1", b: "2" } },
    });
    const run = runner(gateway.url, gateway.token);
    const added = await run([
      "endpoints",
      "add",
      "bad",
      `${origin.url}/bad`,
      "--retry",
      "none",
      "--sources",
      "main,resend",
    ]);
    assert.match(added.stderr, /^Warning: No source is named "resend". Did you mean "main"\?/);
    const edited = await run(["endpoints", "edit", "app", "--set-header", "C: 3", "--remove-header", "A", "--json"]);
    assert.deepEqual(edited.json.headerNames, ["b", "c"]);

    await gateway.send("main", {}, { headers: { "x-request-id": "r1" } });
    const { id } = await gateway.settled("failed");
    await until(async () => (await gateway.events("status=backlog")).length === 0);
    assert.match((await run(["events", "--endpoint", "app"])).stdout, /^delivered /m);
    assert.match((await run(["events", id])).stdout, /^ +x-request-id +r1$/m);
    assert.match((await run(["events", "--source", "mian"])).stderr, /Warning: No source is named "mian"/);
  });

  test("emails are listed by recipient, and suppressions are managed and imported", async (t) => {
    const { gateway } = await setUp(t, { ...MAIL_SOURCES, endpoint: null });
    const run = runner(gateway.url, gateway.token);
    await sendToThree(gateway);
    assert.match(
      (await run(["emails", "--tag", "order=3042"])).stdout,
      /^STATUS.*\nbounced .* bo@example.com .*550 No such user\n$/,
    );

    assert.equal(
      (await run(["suppressions", "add", "'A@acme.io', b@acme.io.", "bo@example.com"])).stdout,
      "Suppressed 2 addresses; 1 was on the list already.\n",
    );
    const imported = await run(["suppressions", "import"], "Email,Reason\nc@acme.io,SpamComplaint\nnobody,x\n");
    assert.deepEqual([imported.code, imported.stdout], [1, "Suppressed 1 address.\n"]);
    assert.match(imported.stderr, /Line 3 is left out/);
    assert.match(
      (await run(["suppressions", "list", "--domain", "acme.io", "-n", "2"])).stdout,
      /^b@acme.io .*\n3 in all.\n$/m,
    );
    assert.match((await run(["suppressions", "remove", "c@acme.io"])).stderr, /c@acme.io had reported spam/);
    const checks = await Promise.all(
      ["a@acme.io", "c@acme.io"].map((address) => run(["suppressions", "check", address])),
    );
    assert.deepEqual(
      checks.map(({ code }) => code),
      [1, 0],
    );
    assert.equal((await run(["suppressions", "export"])).stdout, await gateway.ok("GET", "/api/suppressions.csv"));
  });
});
