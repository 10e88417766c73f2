// The entry module under `hooksieve serve`: the Worker, and what Cloudflare would do around it.
import Gateway, { Shard as GatewayShard } from "hooksieve/gateway";
import { counted, drain, includeInDrain } from "./drain.ts";
import type { Assets, PrivatePath, SelfHostedEnv } from "./self-hosted-env.ts";

export { Control } from "hooksieve/gateway";

includeInDrain(globalThis);

/** Only these objects send to customers, and an alarm can wake one before any request has come. */
export class Shard extends GatewayShard {
  constructor(state: never, env: SelfHostedEnv) {
    includeInDrain(env.PUBLIC_NETWORK);
    super(state, env);
  }
}

export default class Public extends Gateway<SelfHostedEnv> {
  fetch(request: Request): Promise<Response> {
    const { ASSETS, REQUEST_ORIGIN } = this.env;
    const [, host, path = "", query] = /^http:\/\/([^/?]*)([^?]*)(.*)/s.exec(request.url) ?? [];
    const isRead = request.method === "GET" || request.method === "HEAD";
    if (isRead && Object.hasOwn(ASSETS, path)) return this.#file(request, ASSETS[path]!);

    // Of a chain of proxies, the first is the one that the sender reached.
    const wasHttps = /^https\b/i.test(request.headers.get("x-forwarded-proto") ?? "");
    const origin = REQUEST_ORIGIN ?? (wasHttps ? `https://${host}` : undefined);
    // A new Request would respell the URL, which some senders sign.
    if (origin) Object.defineProperty(request, "url", { value: origin + path + query });
    return counted("incoming", super.fetch(request));
  }

  async #file(request: Request, { file, headers }: Assets[string]): Promise<Response> {
    if (request.headers.get("if-none-match") === headers.etag) return new Response(null, { status: 304, headers });
    const { body, status } = await this.env.FILES.fetch(`http://files/${file}`, { method: request.method });
    return new Response(body, { status, headers });
  }
}

/** Only the command's own socket leads here. */
export class Private extends Gateway<SelfHostedEnv> {
  async fetch(request: Request): Promise<Response> {
    switch (new URL(request.url).pathname as PrivatePath) {
      case "/sweep":
        await this.scheduled({ cron: "*/5 * * * *", scheduledTime: Date.now() });
        return new Response();
      case "/drain":
        // workerd does not exit while this answer is open. Its first chunk says that the signal can now be sent.
        return new Response(drainingBody());
    }
  }
}

function drainingBody(): ReadableStream {
  return new ReadableStream({
    async start(body) {
      body.enqueue(new Uint8Array(1));
      await drain();
      body.close();
    },
  });
}
