// Bundles the dashboard and the portal into dist/dashboard, which the Worker serves. Projects made by `hooksieve init`
// name this path. The demo gives a folder of its own as the argument.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { dashboardPresets } from "./dashboard-presets.ts";
import { root, step } from "./shell.js";

const BUNDLED_PACKAGES = ["preact", "@fontsource-variable/inter"];

export async function buildDashboard(outdir: string): Promise<void> {
  step("Bundling the dashboard");
  await build({
    absWorkingDir: join(root, "js/dashboard"),
    entryPoints: [
      { in: "main.tsx", out: "app" },
      { in: "styles/index.css", out: "app" },
      { in: "portal/main.tsx", out: "portal" },
      { in: "portal/portal.css", out: "portal" },
    ],
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    target: ["es2022", "chrome123", "firefox120", "safari17.5"],
    define: { PRESETS: JSON.stringify(dashboardPresets()) },
    loader: { ".woff2": "file" },
    assetNames: "[name]",
    logLevel: "warning",
  });
  cpSync(join(root, "js/dashboard/public"), outdir, { recursive: true });
  const licence = (name: string) => `${name}\n\n${readFileSync(join(root, "node_modules", name, "LICENSE"), "utf8")}`;
  writeFileSync(join(outdir, "licenses.txt"), BUNDLED_PACKAGES.map(licence).join("\n\n"));
}

if (import.meta.main) await buildDashboard(process.argv[2] ?? join(root, "dist/dashboard"));
