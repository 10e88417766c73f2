// The isolate's memory while several bodies of the largest size arrive at once.
import { sign } from "hooksieve";
import { SECRET } from "../../tests/gateway/harness.js";
import { markdownTable } from "../markdown.ts";
import { inspected, peakDuring } from "./heap.ts";
import { withGateway } from "./load.ts";

const body = Buffer.alloc(25 * 2 ** 20, "x");

function measure(senders: number, collects: boolean) {
  return withGateway(inspected(), (gateway, origin) => {
    const all = Array.from({ length: senders }, () => sign({ provider: "svix", secret: SECRET, body }).headers);
    return peakDuring(gateway, collects, async (): Promise<number> => {
      const request = { method: "POST", body, signal: AbortSignal.timeout(120_000) };
      const answers = await Promise.all(all.map((headers) => gateway.fetch("/in/main", { ...request, headers })));
      if (answers.some(({ status }) => status !== 200 && status !== 503)) throw new Error("A request failed.");
      return (await origin.received(answers.filter(({ status }) => status === 200).length)).length;
    });
  });
}

const rows = [];
for (const senders of [1, 4, 16]) {
  const [live, all] = [await measure(senders, true), await measure(senders, false)];
  const peaks = [live, all].map(({ peakMb }) => `${peakMb.toFixed(0)} MB`);
  rows.push([senders, all.result, senders - all.result, ...peaks].map(String));
}
console.log(markdownTable(["25 MiB bodies at once", "Delivered", "Told 503", "Peak in use", "With garbage"], rows));
