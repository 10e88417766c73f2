// What `hooksieve serve` and its Worker agree on.

/** The dashboard's files, by the path at which each is served. */
export type Assets = Record<string, { file: string; headers: Record<string, string> }>;

export type PrivatePath = "/sweep" | "/drain";

export interface SelfHostedEnv {
  PUBLIC_URL?: string;
  /** For requests to customers' URLs. It connects to public addresses only. */
  PUBLIC_NETWORK: { fetch: typeof fetch };
  ASSETS: Assets;
  FILES: { fetch(url: string, init: RequestInit): Promise<Response> };
}
