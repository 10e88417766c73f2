// `npm run test:vendors`: the oracles again, with the SDK of every vendor that has one. Build first.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fail, root, run, step } from "./shell.js";
import { ensurePackages } from "./toolchain.js";

if (!existsSync(join(root, "dist", "index.js"))) fail("There is nothing to test yet. Run `npm run build` first.");

for (const folder of ["oracles", "vendors"]) ensurePackages(join(root, "tests", folder));
step("Testing against the vendors' SDKs");
process.env.HOOKSIEVE_VENDOR_SDKS = "1";
const files = ["agreement", "forwarding"].map((name) => `tests/oracles/${name}.test.js`);
run("node", ["--test", "--test-reporter=spec", ...process.argv.slice(2), ...files]);
