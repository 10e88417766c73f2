// The delay at a healthy endpoint while all the others hang, on a shard that knows nothing of any of them yet.
import { markdownTable } from "../markdown.ts";
import { delayCells, delayTarget, delaysBesideHanging } from "./delays.ts";
import { withGateway } from "./load.ts";
import { targetTable } from "./targets.ts";

/** The run outlasts the default time-out and the first retry. */
const [HANGING, EVENTS] = [49, 200];

const delays = await withGateway({}, async (gateway, origin) => {
  await gateway.ok("DELETE", "/api/endpoints/app");
  for (let n = 0; n < HANGING; n++) await gateway.ok("PUT", `/api/endpoints/bad${n}`, { url: `${origin.url}/hang` });
  await gateway.ok("PUT", "/api/endpoints/healthy", { url: origin.url });
  return delaysBesideHanging(origin, EVENTS, (payload) => gateway.send("main", payload));
});

console.log(markdownTable([`Arrived beside ${HANGING} that hang`, "Delay, p50", "p99", "Worst"], [delayCells(delays)]));
console.log(
  targetTable([delayTarget(`A healthy endpoint's p99 delay beside ${HANGING} that hang, from cold`, delays)]),
);
