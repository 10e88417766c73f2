import assert from "node:assert/strict";
import { it } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { BoundedMap } from "../../js/bounded-map.ts";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");
const heapUsed = () => (collectGarbage(), process.memoryUsage().heapUsed);
const add = (map, key) => map.obtain(key, () => true);

for (const [state, entries] of Object.entries({ "has never been full": 0, "has evicted": 40 })) {
  it(`does not grow as keys come and go in a map that ${state}`, () => {
    const map = new BoundedMap(32);
    for (let key = 1; key <= entries; key++) add(map, -key);
    const before = heapUsed();
    for (let key = 0; key < 500_000; key++) {
      add(map, key);
      map.delete(key);
    }
    const growth = heapUsed() - before;
    assert.ok(growth < 2_000_000, `The heap grew by ${growth} bytes for ${map.size} entries.`);
  });
}

it("evicts the oldest, and starts a walk only once in `capacity` deletions", (t) => {
  const capacity = 50;
  const map = new BoundedMap(capacity);
  const walks = t.mock.method(map, "keys");
  const expected = [];
  let deletions = 0;
  for (let key = 0; key < 5000; key++) {
    add(map, key);
    if (expected.push(key) > capacity) deletions += expected.splice(0, 1).length;
    if (key % 3 === 0) {
      const [victim] = expected.splice((key * 7) % expected.length, 1);
      deletions += Number(map.delete(victim));
    }
    assert.deepEqual(
      Array.from(map, ([name]) => name),
      expected,
    );
  }
  assert.ok(walks.mock.callCount() <= deletions / capacity + 1);
});
