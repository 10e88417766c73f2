// Searching bodies, and exporting them.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { sign } from "../../dist/index.js";
import { LISTS, SHARDS, sendList } from "./bulk.js";
import { SECRET, setUp } from "./harness.js";

const MIB = 2 ** 20;
const sources = { main: { provider: "github", secret: "SECRET", shards: 2 } };

async function send(gateway, id, body, more) {
  const { headers } = sign({ provider: "github", secret: SECRET, id, body });
  const answer = await gateway.fetch("/in/main", { method: "POST", body, headers: { ...headers, ...more } });
  assert.equal(answer.body.accepted, 1);
}

async function exported(gateway, query = "") {
  const response = await fetch(`${gateway.url}/api/events?include=body&${query}`, {
    headers: { authorization: `Bearer ${gateway.token}` },
  });
  assert.equal(response.headers.get("content-type"), "application/x-ndjson");
  const lines = (await response.text()).split("\n");
  assert.equal(lines.pop(), "");
  return lines.map((line) => JSON.parse(line));
}

const bytesOf = ({ body, bodyBase64 }) => (body === undefined ? Buffer.from(bodyBase64, "base64") : Buffer.from(body));

describe("bodies", { concurrency: 3 }, () => {
  test("of every kind are searched, and exported byte for byte", async (t) => {
    const { gateway } = await setUp(t, { sources, endpoint: null });
    const at = (offset, size) => Buffer.alloc(size, "x").fill("cus_123", offset, offset + 7);
    const bodies = {
      plain: Buffer.from('\ufeff{"customer":"CUS_123","name":"Zo\\u00eb"}\r\n\u2028'),
      other: Buffer.from('{"customer":"cusX123","share":"100"}'),
      empty: Buffer.alloc(0),
      binary: Buffer.concat([Buffer.from([0, 0xff, 0xfe]), Buffer.from("cus_123")]),
      acrossSlices: at(MIB / 4 - 3, MIB / 2),
      acrossPieces: at(2 * MIB - 3, 3 * MIB + 1),
      largeWithout: randomBytes(2 * MIB + 2),
      gzipped: gzipSync(Buffer.concat([Buffer.from(randomBytes(MIB / 2).toString("hex")), at(3 * MIB, 3 * MIB + 7)])),
    };
    for (const [id, body] of Object.entries(bodies))
      await send(gateway, id, body, id === "gzipped" ? { "content-encoding": "gzip" } : {});

    const found = async (text, more = "") =>
      (await gateway.events(`contains=${encodeURIComponent(text)}${more}`)).map(({ senderId }) => senderId);
    const holders = ["plain", "binary", "acrossSlices", "acrossPieces", "gzipped"];
    assert.deepEqual(await found(" cus_123\n"), holders);
    assert.deepEqual(await found("cus_123", "&order=desc&limit=1"), holders.toReversed());
    assert.deepEqual([await found("zoë"), await found("100%' OR '1")], [["plain"], []]);
    assert.deepEqual(await gateway.ok("POST", "/api/erasures/count", { contains: "cus_123" }), {
      count: 5,
      exact: true,
      quarantined: 0,
    });
    for (const query of [`contains=${"x".repeat(513)}`, "include=headers", "contain=x"])
      assert.equal((await gateway.api("GET", `/api/events?${query}`)).status, 400);

    const lines = await exported(gateway);
    assert.deepEqual(
      lines.map(({ senderId }) => senderId),
      Object.keys(bodies),
    );
    for (const line of lines) assert.ok(bytesOf(line).equals(bodies[line.senderId]), line.senderId);
    assert.equal(lines.at(-1).headers["content-encoding"], "gzip");
    const some = await exported(gateway, `contains=cus_123&since=${lines[0].id}&limit=3`);
    assert.deepEqual(
      some.map(({ senderId }) => senderId),
      holders.slice(1, 4),
    );
    assert.deepEqual(await exported(gateway, "type=none"), []);
  });

  test("are searched a few hundred in a call", async (t) => {
    const COUNT = 2500;
    const { gateway } = await setUp(t, { ...LISTS, endpoint: null });
    await sendList(gateway, COUNT, (n) => ({ customer: n % 1000 === 7 ? "cus_123" : "cus_9", pad: "x".repeat(500) }));
    const calls = async () => (await gateway.probe(SHARDS[0])).calls;
    const before = await calls();
    const { data, more, examined } = await gateway.ok("GET", "/api/events?contains=cus_123");
    assert.deepEqual([data.length, more, examined >= COUNT && examined < 2 * COUNT], [3, false, true]);
    assert.ok((await calls()) - before >= COUNT / 2 / 512);
  });

  test("are exported once each, across a failure of storage and kill -9", async (t) => {
    const COUNT = 600;
    const { gateway } = await setUp(t, { ...LISTS, endpoint: null });
    // More than the sockets between the two can hold.
    await sendList(gateway, COUNT, () => ({ pad: "x".repeat(40_000) }));
    const [lines, headers] = [[], { authorization: `Bearer ${gateway.token}` }];
    for (const breakIt of [() => gateway.probe(SHARDS[0], { failing: "FROM events" }), () => gateway.restart()]) {
      const { body } = await fetch(`${gateway.url}/api/events?include=body&since=${lines.at(-1)?.id ?? ""}`, {
        headers,
      });
      let text = "";
      const reader = body.getReader();
      while (!text.includes("\n")) text += Buffer.from((await reader.read()).value);
      lines.push(...text.split("\n").slice(0, -1).map(JSON.parse));
      await breakIt();
      reader.releaseLock();
      await assert.rejects(Array.fromAsync(body), "a broken export does not pass for a whole one");
      await gateway.probe(SHARDS[0], { failing: null });
    }
    lines.push(...(await exported(gateway, `since=${lines.at(-1).id}`)));
    assert.deepEqual([lines.length, new Set(lines.map(({ body }) => JSON.parse(body).n)).size], [COUNT, COUNT]);
  });

  test("that take more calls than a request may make are exported in several", async (t) => {
    const { gateway } = await setUp(t, {
      ...LISTS,
      sources: { main: { ...LISTS.sources.main, shards: 32 } },
      endpoint: null,
    });
    await sendList(gateway, 1);
    // Each call searches about a quarter of a megabyte for such a text, so these take 29 rounds of all 32 shards.
    await sendList(gateway, 2, (n) => ({ pad: "x".repeat(n * 8 * MIB), name: "Zoë" }));
    const [last, ...others] = await exported(gateway, "contains=zo%C3%AB");
    assert.deepEqual([last.more, others], [true, []]);
    const rest = await exported(gateway, `contains=zo%C3%AB&since=${last.next}`);
    assert.deepEqual([rest.length, JSON.parse(bytesOf(rest[0])).name], [1, "Zoë"]);
  });
});
