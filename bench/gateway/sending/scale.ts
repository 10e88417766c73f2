// What a publish takes on a gateway with many applications, beside one with few.
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../../library/measure.ts";
import { markdownTable } from "../../markdown.ts";
import { cpuMs, inTurns, send } from "../load.ts";
import type { Target } from "../targets.ts";
import { type Application, type Publisher, withPublisher } from "./publisher.ts";

const [FEW, MANY, MOST_SLOWER] = [20, 2000, 1.2];
const ENDPOINTS = ["/first", "/second"];
const [MESSAGES, ROUNDS, CONNECTIONS] = [100, 15, 32];

/** The runtime puts an object away after ten idle seconds. */
const [ASLEEP_AFTER_MS, ROUNDS_ASLEEP] = [12_000, 7];

/** Gives the next request, to each application in turn. */
type Rota = () => Buffer;

function rota(publisher: Publisher, applications: Application[]): Rota {
  let turn = 0;
  return () => publisher.request(applications[turn++ % applications.length]!);
}

async function delivered({ origin }: Publisher, messages: number): Promise<void> {
  await origin.received(messages * ENDPOINTS.length);
  origin.requests.length = 0;
}

/** The time to an answer and the CPU time with delivery, for messages that each wait for the one before to arrive. */
const oneAtATime = (publisher: Publisher, next: Rota, count: number) => async (): Promise<number[]> => {
  const [times, cpuBefore] = [[] as number[], cpuMs(publisher.gateway)];
  while (times.length < count) {
    times.push(...(await send(publisher.gateway, [next()], 1)));
    await delivered(publisher, 1);
  }
  return [median(times), (cpuMs(publisher.gateway) - cpuBefore) / count];
};

/** Each has had a message, since an application's first also tells the control object. */
async function furnish(publisher: Publisher, count: number): Promise<Application[]> {
  const applications = await publisher.addApplications(count, ENDPOINTS);
  await send(publisher.gateway, Array.from({ length: count }, rota(publisher, applications)), CONNECTIONS);
  await delivered(publisher, count);
  return applications;
}

async function compare(small: Publisher, large: Publisher): Promise<{ name: string; medians: number[][] }[]> {
  const [few, many] = [await furnish(small, FEW), await furnish(large, MANY)];
  const [toFew, toSome, toMany] = [rota(small, few), rota(large, many.slice(0, FEW)), rota(large, many.slice(FEW))];

  const [busyFew, busySome, busyMany] = await inTurns(ROUNDS, [
    oneAtATime(small, toFew, MESSAGES),
    oneAtATime(large, toSome, MESSAGES),
    oneAtATime(large, toMany, MESSAGES),
  ]);
  const [, ...asleep] = await inTurns(ROUNDS_ASLEEP, [
    () => sleep(ASLEEP_AFTER_MS, []),
    oneAtATime(small, toFew, FEW),
    oneAtATime(large, toMany, FEW),
  ]);
  return [
    { name: `to ${FEW} that are awake`, medians: [busyFew!, busySome!] },
    { name: "to one that is asleep", medians: asleep },
    { name: "to each in turn", medians: [busyFew!, busyMany!] },
  ];
}

export async function withManyApplications(): Promise<Target[]> {
  const cases = await withPublisher({}, (small) => withPublisher({}, (large) => compare(small, large)));
  const rows = cases.map(({ name, medians }) => [
    `A publish ${name}`,
    ...medians.flat().map((time) => `${time.toFixed(2)} ms`),
  ]);
  const columns = [FEW, MANY].flatMap((count) => [`Answer, with ${count}`, "CPU, delivery included"]);
  console.log(markdownTable(["Applications of two endpoints", ...columns], rows));
  return cases.map(({ name, medians: [few, many] }) => {
    const ratio = many![0]! / few![0]!;
    return {
      name: `A publish ${name}, with ${MANY} applications over ${FEW}`,
      measured: `${ratio.toFixed(2)}x`,
      target: `${MOST_SLOWER}x at most`,
      isMet: ratio <= MOST_SLOWER,
    };
  });
}
