// Sends requests that were made beforehand over plain sockets, so that the sender takes little of the machine.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { sign } from "hooksieve";
import { SECRET, startGateway, startOrigin } from "../../tests/gateway/harness.js";
import { eventOfSize, withOrdinaryHeaders } from "../library/fixtures.ts";
import { median } from "../library/measure.ts";

export type Gateway = Awaited<ReturnType<typeof startGateway>>;
export type Origin = Awaited<ReturnType<typeof startOrigin>>;

/** With its subject where Svix's senders have it. */
const EVENT = eventOfSize(2048 - '"id":"",'.length - 36).replace('"data":{', '"data":{"id":"SUBJECT",');

/** 2 KiB, with a subject of its own. */
export const newEvent = (): string => EVENT.replace("SUBJECT", crypto.randomUUID());

/** Signed requests for new events, each with an id of its own. */
export function requests(count: number): Buffer[] {
  return Array.from({ length: count }, newEvent).map((body) => Buffer.from(signedHead(body) + body));
}

/** All of a request but its body, which must be ASCII, under a new id. */
export function signedHead(body: string): string {
  return postHead("/in/main", sign({ provider: "svix", secret: SECRET, id: crypto.randomUUID(), body }).headers, body);
}

export function postHead(path: string, own: Record<string, string>, body: string): string {
  const headers = { ...withOrdinaryHeaders(own), "content-length": body.length };
  const lines = Object.entries(headers).map((pair) => `${pair.join(": ")}\r\n`);
  return `POST ${path} HTTP/1.1\r\n${lines.join("")}\r\n`;
}

/** Each request's time to its answer in milliseconds. A connection sends its next as soon as it has one. */
export async function send({ url }: Gateway, queue: Buffer[], connections: number): Promise<number[]> {
  const times: number[] = [];
  const sendInTurn = async (): Promise<void> => {
    const socket = connect({ host: "127.0.0.1", port: Number(new URL(url).port), noDelay: true });
    socket.setEncoding("latin1").setTimeout(60_000, () => socket.destroy(new Error("No answer in a minute.")));
    await once(socket, "connect");
    const chunks: AsyncIterator<string> = socket[Symbol.asyncIterator]();
    for (let request; (request = queue.pop());) {
      const start = performance.now();
      socket.write(request);
      let answer = "";
      while (!/\}(\r\n0\r\n\r\n)?$/.test(answer)) {
        const { done, value } = await chunks.next();
        answer += value;
        if (done || !/^HTTP\/1\.1 20[02]/.test(answer)) throw new Error(`Not acknowledged: ${answer}`);
      }
      times.push(performance.now() - start);
    }
    socket.destroy();
  };
  await Promise.all(Array.from({ length: connections }, sendInTurn));
  return times;
}

/** Runs `work` on a new gateway whose endpoint `app` is a new origin. Fails if a budget was spent. */
export async function withGateway<Result>(
  options: Parameters<typeof startGateway>[0],
  work: (gateway: Gateway, origin: Origin) => Promise<Result>,
): Promise<Result> {
  const [gateway, origin] = await Promise.all([startGateway(options), startOrigin()]);
  try {
    await gateway.ok("PUT", "/api/endpoints/app", { url: origin.url });
    const result = await work(gateway, origin);
    await gateway.checkBudgets();
    const queued = (await gateway.breaches()).length;
    if (queued > 0) console.error(`${queued} fetches had to wait for one of their caller's six connections.`);
    return result;
  } finally {
    origin.stop();
    await gateway.stop();
  }
}

/** The time that the runtime's main thread has run, which is all JavaScript, wasm and SQLite. Linux only. */
export function cpuMs({ pid }: Gateway): number {
  return parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8")) / 1e6;
}

/** The median of each measure for each contender. They take turns, so that a noisy moment hits all alike. */
export async function inTurns(turns: number, contenders: (() => Promise<number[]>)[]): Promise<number[][]> {
  const results = contenders.map((): number[][] => []);
  for (const contender of contenders) await contender();
  for (let turn = 0; turn < turns; turn++) {
    for (const [index, contender] of contenders.entries()) results[index]!.push(await contender());
  }
  return results.map((rounds) => rounds[0]!.map((_, measure) => median(rounds.map((round) => round[measure]!))));
}

/** The work's result, or undefined if the time runs out first. */
export function waitAtMost<Result>(ms: number, work: Promise<Result>): Promise<Result | undefined> {
  return Promise.race([work, sleep(ms, undefined, { ref: false })]);
}

export function percentile(times: number[], share: number): number {
  return times.toSorted((a, b) => a - b)[Math.floor(share * times.length)]!;
}

export function percentiles(times: number[]): string[] {
  return [0.5, 0.99].map((share) => `${percentile(times, share).toFixed(1)} ms`);
}
