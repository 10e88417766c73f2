// What `hooksieve serve` and its Worker agree on.

/** The dashboard's files, by the path at which each is served. */
export type Assets = Record<string, { file: string; headers: Record<string, string> }>;

export type PrivatePath = "/sweep" | "/drain";

export interface SelfHostedEnv {
  /** From `--public-url` alone: a PUBLIC_URL that was set for another program must not change what senders signed. */
  REQUEST_ORIGIN?: string;
  /** For requests to customers' URLs. It connects to public addresses only. */
  PUBLIC_NETWORK: { fetch: typeof fetch };
  ASSETS: Assets;
  FILES: { fetch(url: string, init: RequestInit): Promise<Response> };
}
