// The suppression list, as an operator and a mailer use it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { PROBE, startGateway } from "./harness.js";

const gateway = await startGateway({ main: PROBE });
after(() => gateway.stop());

const route = (address) => `/api/suppressions/${encodeURIComponent(address)}`;
const get = (address) => gateway.ok("GET", route(address));
const codeOf = async (...call) => (await gateway.api(...call)).body.error?.code;
const total = async (query) => (await gateway.ok("GET", `/api/suppressions?${query}`)).total;
function report(kind, to, created_at = new Date()) {
  const data = { email_id: crypto.randomUUID(), to: [to], bounce: { type: "Permanent", message: "No such user" } };
  return gateway.send("main", {
    type: `email.${kind}`,
    created_at,
    data: kind === "bounced" ? data : { ...data, bounce: null },
  });
}

test("an address that is not on the list has a code that a wrong URL does not", async () => {
  for (const method of ["GET", "DELETE"])
    assert.equal(await codeOf(method, route("nobody@example.com")), "not_suppressed");
  assert.equal(await codeOf("GET", "/api/supressions/nobody@example.com"), "not_found");
});

test("a note leaves the cause, and one from a stale page changes nothing", async () => {
  await report("bounced", "ann@example.com");
  const noted = await gateway.ok("PUT", route("ann@example.com"), { detail: "Phoned her" });
  assert.partialDeepStrictEqual(noted, {
    reason: "bounced",
    cause: "No such user",
    detail: "No such user",
    note: "Phoned her",
  });

  const stale = { note: "Mine", expect: { note: null } };
  assert.equal(await codeOf("PATCH", route("ann@example.com"), stale), "conflict");
  assert.equal(
    (await gateway.ok("PATCH", route("ann@example.com"), { note: "", expect: { note: "Phoned her" } })).note,
    null,
  );
  assert.equal((await get("ann@example.com")).cause, "No such user");
  await gateway.ok("DELETE", route("ann@example.com"));
  assert.equal(await codeOf("PATCH", route("ann@example.com"), stale), "not_suppressed");
  assert.equal(await codeOf("GET", route("ann@example.com")), "not_suppressed");
});

test("a complaint shows beside the reason that came first", async () => {
  await gateway.ok("PUT", route("bo@example.com"), { note: "Asked us" });
  for (let times = 0; times < 2; times++) await report("complained", "bo@example.com");
  const { reason, note, detail, later } = await get("bo@example.com");
  assert.deepEqual(
    [reason, note, detail, later.map(({ reason }) => reason)],
    ["manual", "Asked us", "Asked us", ["complained"]],
  );
});

test("a bounce from before a removal does not undo it, but a complaint that nobody had seen does", async () => {
  const earlier = new Date(Date.now() - 60_000);
  await report("bounced", "cy@example.com", earlier);
  await gateway.ok("DELETE", route("cy@example.com"));
  await report("bounced", "cy@example.com", earlier);
  assert.equal(await codeOf("GET", route("cy@example.com")), "not_suppressed");
  await report("complained", "cy@example.com", earlier);
  assert.equal((await get("cy@example.com")).reason, "complained");
  await gateway.ok("DELETE", route("cy@example.com"));
  await report("complained", "cy@example.com", earlier);
  assert.equal(await codeOf("GET", route("cy@example.com")), "not_suppressed");
});

test("a pasted address is cleaned, and one that an earlier release took unclean can be removed", async () => {
  await gateway.ok("PUT", route("<Dot@exa\u200bmple.com."));
  for (const typed of ["dot@example.com", "'dot@example.com'"])
    assert.equal((await get(typed)).address, "dot@example.com");
  assert.match((await gateway.api("PUT", route("*@spam.com"))).body.error.message, /wildcard/);

  const record = JSON.stringify({ address: "dot@example.com.", reason: "manual", detail: "Old note", createdAt: 1 });
  await gateway.probe("control", {
    sql: "INSERT INTO suppressions VALUES ('dot@example.com.', ?, NULL)",
    values: [record],
  });
  assert.partialDeepStrictEqual(await get("dot@example.com."), { note: "Old note", cause: null });
  await gateway.ok("DELETE", route("dot@example.com."));
  assert.equal(await total("prefix=dot@"), 1);
});

test("many are added, found by domain, checked and removed at once, or not at all", async () => {
  const domains = ["acme.io", "notacme.io", "acme.io.example.com", "mail.acme.io"];
  const addresses = Array.from({ length: 1000 }, (_, n) => `u${n}@${domains[n % 4]}`);
  const refused = await gateway.api("POST", "/api/suppressions", { addresses: ["fine@acme.io", "oops"] });
  assert.match(refused.body.error.message, /"oops" is not an email address.*Nothing was added/);
  await gateway.probe("control", { failing: "INTO answers" });
  assert.equal((await gateway.api("POST", "/api/suppressions", { addresses }, { "idempotency-key": "k" })).status, 503);
  await gateway.probe("control", { failing: null });
  assert.equal(await total("domain=acme.io"), 0);

  for (let times = 0; times < 2; times++) {
    const added = await gateway.ok("POST", "/api/suppressions", { addresses }, { "idempotency-key": "k" });
    assert.deepEqual(added, { added: 1000, alreadyListed: 0 });
  }
  const first = await gateway.ok("GET", "/api/suppressions?domain=@ACME.io&limit=200");
  const rest = await gateway.ok("GET", `/api/suppressions?domain=acme.io&since=${first.next}`);
  assert.deepEqual([first.total, first.data.length, rest.data.length, rest.next], [250, 200, 50, null]);

  const some = { addresses: ["U0@acme.io", "u4@acme.io.", "u1@acme.io"] };
  const { data } = await gateway.ok("POST", "/api/suppressions/check", some);
  assert.deepEqual(
    data.map(({ address }) => address),
    ["u0@acme.io", "u4@acme.io"],
  );
  assert.deepEqual(await gateway.ok("POST", "/api/suppressions/remove", some), { removed: 2, notListed: 1 });
  assert.equal(await total("domain=acme.io"), 248);
});

test("an import is previewed, says what it leaves out, and is finished by sending it again", async () => {
  const rows = Array.from({ length: 2500 }, (_, n) => `5.1.1,"550 Unknown, sorry",i${n}@import.example,1798000000`);
  const file = ["status,reason,email,created", ...rows, "5.1.1,Bad,not an address,1"].join("\r\n");
  const preview = await gateway.ok("POST", "/api/suppressions/import?dryRun=true", file);
  assert.partialDeepStrictEqual(preview, { column: "email", found: 2500, skipped: 1, skippedRows: [{ line: 2502 }] });
  assert.equal(await total("domain=import.example"), 0);

  await gateway.ok("PUT", route("i7@import.example"), { note: "Mine" });
  const imported = await gateway.ok("POST", "/api/suppressions/import?note=Moved", file, { "idempotency-key": "file" });
  assert.partialDeepStrictEqual(imported, { added: 2499, alreadyListed: 1 });
  await gateway.ok("DELETE", route("i9@import.example"));
  assert.deepEqual(
    await gateway.ok("POST", "/api/suppressions/import?note=Moved", file, { "idempotency-key": "file" }),
    imported,
  );
  assert.equal(await total("domain=import.example"), 2499);
  assert.partialDeepStrictEqual(await get("i8@import.example"), { cause: "550 Unknown, sorry", note: "Moved" });
  assert.equal((await get("i7@import.example")).note, "Mine");
});

test("the list's own export is imported whole", async () => {
  await gateway.ok("PUT", route("=cmd@example.com"), { note: '-1, "quoted"\nand more' });
  await report("bounced", "dee@example.com");
  await gateway.ok("PUT", route("dee@example.com"), { note: "Both" });
  const addresses = ["=cmd@example.com", "bo@example.com", "dee@example.com"];
  const outline = async () => {
    const { data } = await gateway.ok("POST", "/api/suppressions/check", { addresses });
    return data.map(({ address, reason, cause, note, later }) => [address, reason, cause, note, later.length]);
  };
  const [before, file] = [await outline(), await gateway.ok("GET", "/api/suppressions.csv")];
  await gateway.ok("POST", "/api/suppressions/remove", { addresses });
  assert.partialDeepStrictEqual(await gateway.ok("POST", "/api/suppressions/import", file), { added: 3, skipped: 0 });
  assert.deepEqual(await outline(), before);
});
