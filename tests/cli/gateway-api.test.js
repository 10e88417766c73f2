import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { generate, MODULE } from "../../scripts/gateway-api.ts";

test("js/gateway-api.ts is up to date (node scripts/run.js gateway-api)", async () => {
  assert.equal(readFileSync(MODULE, "utf8"), await generate());
});
