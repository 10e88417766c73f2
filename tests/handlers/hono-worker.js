// A Hono app for workerd, whose handler goes on until `/finish` is called.
import { Hono } from "hono";
import { webhookHandler } from "hooksieve/fetch";
import { memoryStore } from "hooksieve/memory";

const state = { runs: 0, hungUp: false, mayFinish: false };
const options = { provider: "stripe", secret: (_request, c) => c.env.SECRET, store: memoryStore() };

const endpoint = webhookHandler(options, async (_event, { request }) => {
  state.runs += 1;
  request.signal.addEventListener("abort", () => (state.hungUp = true));
  // Polled, since one request cannot wake another.
  while (!state.mayFinish) await scheduler.wait(10);
});

export default new Hono()
  .post("/hooks/:tenant", endpoint)
  .get("/state", (c) => c.json(state))
  .get("/finish", (c) => c.json((state.mayFinish = true)));
