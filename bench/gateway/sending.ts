// Publishing to customers: beside ingest, with many applications, beside servers that hang, and what it is billed for.
import { besideHanging } from "./sending/isolation.ts";
import { rowsOfMessages } from "./sending/rows.ts";
import { withManyApplications } from "./sending/scale.ts";
import { besideIngest } from "./sending/speed.ts";
import { type Target, targetTable } from "./targets.ts";

const targets: Target[] = [];
for (const measure of [besideIngest, withManyApplications, besideHanging, rowsOfMessages]) {
  targets.push(...(await measure()));
}
console.log(targetTable(targets));
