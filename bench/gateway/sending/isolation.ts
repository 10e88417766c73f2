// The delay at a healthy customer's server, from their first message on, while many other customers' servers hang.
import { markdownTable } from "../../markdown.ts";
import { delayCells, delayTarget, delaysBesideHanging } from "../delays.ts";
import { send } from "../load.ts";
import type { Target } from "../targets.ts";
import { withPublisher } from "./publisher.ts";

/** The run outlasts the time-out and the first retry. With each message, some of those who hang get another. */
const [HANGING, MESSAGES, OTHERS_PER_MESSAGE] = [200, 300, 2];

export async function besideHanging(): Promise<Target[]> {
  const delays = await withPublisher({}, async (publisher) => {
    const { gateway, origin } = publisher;
    const hanging = await publisher.addApplications(HANGING, ["/hang"]);
    const [healthy] = await publisher.addApplications(1, ["/"]);
    origin.handler = () => "hang";
    const firstMessages = hanging.map((application) => publisher.request(application));
    await send(gateway, firstMessages, 32);
    await origin.received(HANGING);

    const others: Promise<unknown>[] = [];
    const delays = await delaysBesideHanging(origin, MESSAGES, (payload) => {
      for (let left = OTHERS_PER_MESSAGE; left > 0; left--) {
        others.push(publisher.publish(hanging[others.length % HANGING]!, { payload }));
      }
      return publisher.publish(healthy!, { payload });
    });
    await Promise.all(others);
    return delays;
  });
  const beside = `beside ${HANGING} customers that hang`;
  console.log(markdownTable([`Arrived ${beside}`, "Delay, p50", "p99", "Worst"], [delayCells(delays)]));
  return [delayTarget(`A healthy customer's p99 delay ${beside}`, delays)];
}
