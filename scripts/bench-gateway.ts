// `npm run bench:gateway [-- part...]`: the Worker on bare workerd, as Markdown tables. Linux only.
import { runBenchmarks } from "./benchmarks.ts";
import { build } from "./build.ts";

const names = [
  "ingest",
  "delivery",
  "backlog",
  "isolation",
  "memory",
  "burst",
  "rows",
  "search",
  "programs",
  "sending",
];
const parts = names.map((name) => [name, [`bench/gateway/${name}.ts`]]);
await runBenchmarks(Object.fromEntries(parts), build);
