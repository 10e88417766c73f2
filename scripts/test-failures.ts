// A node:test reporter that lists only the failures, for the summary of `npm test`: CI may show no more than its tail.
import { relative } from "node:path";
import type { TestEvent } from "node:test/reporters";
import { stripVTControlCharacters } from "node:util";
import { root } from "./shell.js";

export default async function* failures(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  for await (const { type, data } of events) {
    if (type !== "test:fail" || data.todo) continue;
    const { error } = data.details;
    // A suite fails with its tests, which have their own lines.
    if ("failureType" in error && error.failureType === "subtestsFailed") continue;
    const cause = error.cause instanceof Error ? error.cause : error;
    const file = data.file ?? root;
    const line = cause.stack?.split(`${file}:`)[1]?.match(/^\d+/)?.[0] ?? data.line;
    // Only its own cause says why a `fetch` failed.
    const text = cause.cause instanceof Error ? `${cause.message}: ${cause.cause.message}` : cause.message;
    const message = stripVTControlCharacters(text).replace(/\s+/g, " ").slice(0, 300);
    yield `${relative(root, file)}:${line}  ${data.name}\n    ${message}\n`;
  }
}
