// `npm run build`: the npm package in dist, and the Worker that wrangler.toml points to in build.
import { buildDashboard } from "./build-dashboard.ts";
import { buildGatewayKit } from "./build-gateway-kit.ts";
import { buildJs } from "./build-js.ts";
import { buildWorker } from "./build-worker.ts";
import { scriptSucceeds } from "./shell.js";

export async function build(): Promise<void> {
  // Side by side, since each spends most of its time on one core.
  const core = scriptSucceeds("build-wasm.ts", [], [2, 2]);
  buildWorker();
  if (!(await core)) process.exit(1);
  await buildJs();
  await buildDashboard();
  await buildGatewayKit();
}

if (import.meta.main) await build();
