// The isolate's memory while thousands of genuine bodies of middling size arrive at once, and are delivered.
import { once } from "node:events";
import { type Socket, connect } from "node:net";
import { until } from "../../tests/gateway/harness.js";
import { eventOfSize } from "../library/fixtures.ts";
import { markdownTable } from "../markdown.ts";
import { inspected, peakDuring } from "./heap.ts";
import { type Gateway, signedHead, waitAtMost, withGateway } from "./load.ts";
import { targetTable } from "./targets.ts";

const [SENDERS, KIB, TARGET_MB, ANSWER_LIMIT_MS, DELIVERY_LIMIT_MS] = [2000, 200, 100, 90_000, 30_000];

const text = eventOfSize(KIB * 1024);
const body = Buffer.from(text);

/** Each sender's status, or undefined where none came in time. All are connected before any sends. */
async function sendAtOnce({ url }: Gateway): Promise<(string | undefined)[]> {
  const heads = Array.from({ length: SENDERS }, () => signedHead(text));
  const sockets: Socket[] = [];
  try {
    for (let n = 0; n < SENDERS; n++) {
      sockets.push(connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {}));
      await once(sockets[n]!, "connect");
    }
    const answers = sockets.map(async (socket, n) => {
      socket.write(heads[n]!);
      socket.write(body);
      const answer = new Promise((resolve) => socket.once("data", resolve).once("close", resolve));
      return `${await waitAtMost(ANSWER_LIMIT_MS, answer)}`.match(/^HTTP\/1.1 (\d+)/)?.[1];
    });
    return await Promise.all(answers);
  } finally {
    for (const socket of sockets) socket.destroy();
  }
}

function measure(collects: boolean) {
  return withGateway(inspected(), async (gateway, origin) => {
    const delivered = new Set<string>();
    origin.handler = ({ headers }) => {
      delivered.add(headers["webhook-id"]);
      origin.requests.length = 0;
    };
    const { result, peakMb, wasmMb } = await peakDuring(gateway, collects, async () => {
      const statuses = await sendAtOnce(gateway);
      const count = (wanted: string): number => statuses.filter((status) => status === wanted).length;
      const [accepted, refused] = [count("200"), count("503")];
      // The table shows any shortfall.
      await until(() => delivered.size >= accepted, DELIVERY_LIMIT_MS).catch(() => {});
      return [accepted, refused, SENDERS - accepted - refused, delivered.size];
    });
    return { name: collects ? "in use" : "with garbage", counts: result, peakMb, wasmMb };
  });
}

const megabytes = (count: number): string => `${count.toFixed(0)} MB`;
const runs = [await measure(true), await measure(false)];
console.log(
  markdownTable(
    [`${SENDERS} bodies of ${KIB} KiB at once`, "Got 200", "Got 503", "Neither", "Delivered", "Peak", "Of it, wasm"],
    runs.map(({ name, counts, peakMb, wasmMb }) => [
      `Memory ${name}`,
      ...counts.map(String),
      ...[peakMb, wasmMb].map(megabytes),
    ]),
  ),
);
console.log(
  targetTable(
    runs.map(({ name, peakMb }) => ({
      name: `The isolate's peak in that burst, ${name}`,
      measured: megabytes(peakMb),
      target: `under ${megabytes(TARGET_MB)}`,
      isMet: peakMb < TARGET_MB,
    })),
  ),
);
