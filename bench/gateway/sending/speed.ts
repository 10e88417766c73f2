// Publishing to one application beside ingest to one shard: the same payloads and connections, and one endpoint each.
import { markdownTable } from "../../markdown.ts";
import { type Gateway, type Origin, cpuMs, inTurns, requests, send, withGateway } from "../load.ts";
import type { Target } from "../targets.ts";
import { withPublisher } from "./publisher.ts";

const [EVENTS, CONNECTIONS, ROUNDS] = [1500, 32, 15];

/** Events a second, and the CPU time for each. With an origin, that includes their delivery to it. */
const round = (gateway: Gateway, newQueue: () => Buffer[], origin?: Origin) => async (): Promise<number[]> => {
  const [queue, cpuBefore, start] = [newQueue(), cpuMs(gateway), performance.now()];
  await send(gateway, queue, CONNECTIONS);
  const rate = (1000 * EVENTS) / (performance.now() - start);
  await origin?.received(EVENTS);
  origin?.requests.splice(0);
  return [rate, (cpuMs(gateway) - cpuBefore) / EVENTS];
};

function compare(enabled: boolean): Promise<number[][]> {
  return withGateway({}, (receiving, origin) =>
    withPublisher({}, async (publisher) => {
      await receiving.ok("PATCH", "/api/endpoints/app", { enabled });
      const [application] = await publisher.addApplications(1, ["/"], { disabled: !enabled });
      const messages = (): Buffer[] => Array.from({ length: EVENTS }, () => publisher.request(application!));
      return inTurns(ROUNDS, [
        round(receiving, () => requests(EVENTS), enabled ? origin : undefined),
        round(publisher.gateway, messages, enabled ? publisher.origin : undefined),
      ]);
    }),
  );
}

export async function besideIngest(): Promise<Target[]> {
  const cases = [
    { name: "both delivering as well", medians: await compare(true) },
    { name: "their endpoint off", medians: await compare(false) },
  ];
  const rows = cases.map(({ name, medians }) => [
    name,
    ...medians.flatMap(([rate, cpu]) => [rate!.toFixed(0), `${cpu!.toFixed(2)} ms`]),
  ]);
  console.log(
    markdownTable(["Beside ingest", "Ingested a second", "CPU each", "Published a second", "CPU each"], rows),
  );
  return cases.map(({ name, medians: [ingest, publishing] }) => {
    const ratio = publishing![0]! / ingest![0]!;
    return {
      name: `Publishing over ingest, ${name}`,
      measured: `${ratio.toFixed(2)}x`,
      target: "1x",
      isMet: ratio >= 1,
    };
  });
}
