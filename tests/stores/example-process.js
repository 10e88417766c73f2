// Runs a documented endpoint, `example-process.js <file>`, and delivers to it each event id that its parent sends.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { outcome, secret, signed } from "../handlers/support.js";

const file = process.argv[2];
const [, provider] = /provider: "([\w-]+)"/.exec(readFileSync(file, "utf8"));
globalThis.secret = secret;
const { POST } = await import(pathToFileURL(file));

process.on("message", async (id) => {
  const request = new Request("https://shop.example/webhooks", signed(provider, { id, event_id: id }, { id }));
  process.send(await outcome(POST(request)));
});
process.on("disconnect", () => process.exit());
process.send("ready");
