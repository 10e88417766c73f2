// A gateway's port changes when it restarts. This gives it one that does not, and lets a test act between two chunks.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream/promises";

/** `onRequest` and `onAnswer` can be replaced. Each gets a chunk, which is passed on once they have finished. */
export async function startFront(t, gateway) {
  const front = { url: "", onRequest() {}, onAnswer() {} };
  const through = (hook) =>
    async function* (chunks) {
      for await (const chunk of chunks) {
        await front[hook](chunk);
        yield chunk;
      }
    };
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(gateway.url).port), "127.0.0.1");
    const directions = [
      pipeline(client, through("onRequest"), upstream),
      pipeline(upstream, through("onAnswer"), client),
    ];
    Promise.all(directions).catch(() => [client, upstream].forEach((socket) => socket.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  front.url = `http://127.0.0.1:${server.address().port}`;
  return front;
}
