import { type Query, queryString } from "../../gateway-helpers.ts";
import { inFormWords, site } from "./site.ts";
import { Store } from "./store.ts";

const ANSWER_TIMEOUT_MS = 75_000;

export class ApiError extends Error {
  /** 0 if there was no answer. */
  readonly status: number;
  readonly code: string | undefined;

  constructor(message: string, status: number, code?: string) {
    super(inFormWords(message));
    this.code = code;
    this.status = status;
  }

  /** Whether the request may have been carried out all the same. */
  get isInDoubt(): boolean {
    return this.status === 0 || this.status >= 500 || this.code === "in_progress";
  }
}

/** Rises whenever what is on show should be read again, as after a change made from this page. */
export const changes = new Store(0);

export function refresh(): void {
  changes.set(changes.value + 1);
}

export function request(path: string, init?: RequestInit, token?: string): Promise<Response> {
  return requestUrl(`/api${path}`, init, token);
}

export async function requestUrl(url: string, init: RequestInit = {}, token = site.token()): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", ...init.headers };
  const signal = init.signal ?? AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  const response = await fetch(url, { ...init, headers, signal, cache: "no-store" }).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 401 && token === site.token()) site.onUnauthorized();
  const { message, code } = refusalOf((await response.json().catch(() => undefined)) ?? {});
  throw new ApiError(message ?? `${site.server} answered ${response.status}.`, response.status, code);
}

interface ErrorBody {
  error?: { message: string; code: string };
  /** This and `detail` are what /api/v1 has in place of `error`. */
  code?: string;
  detail?: string | { loc: string[]; msg: string }[];
}

function refusalOf({ error, code, detail }: ErrorBody): { message?: string; code?: string } {
  if (!Array.isArray(detail)) return error ?? { message: detail, code };
  const withField = ({ loc: [, field], msg }: (typeof detail)[number]) =>
    !field || msg.includes(`\`${field}\``) ? msg : `\`${field}\`: ${msg}`;
  return { message: detail.map(withField).join(" ") };
}

export async function get<Answer>(path: string, query: Query = {}): Promise<Answer> {
  return answerOf(await request(path + queryString(query)));
}

/** Null where there is no such thing. */
export function find<Answer>(path: string): Promise<Answer | null> {
  return get<Answer>(path).catch((error: ApiError) => (error.status === 404 ? null : Promise.reject(error)));
}

/** A POST that changes nothing. */
export async function ask<Answer>(path: string, body: object): Promise<Answer> {
  return answerOf(await request(path, { method: "POST", body: encode(body) }));
}

export function encode(body: object | undefined): BodyInit | undefined {
  return body instanceof Blob ? body : JSON.stringify(body);
}

export async function answerOf<Answer>(response: Response): Promise<Answer> {
  return response.status === 204 ? (undefined as Answer) : response.json().catch(unreachable);
}

export async function download(path: string, fileName: string): Promise<void> {
  save([await (await request(path)).blob()], fileName);
}

export function save(parts: BlobPart[], fileName: string): void {
  // Under the sender's own content type, a payload opened from this link would run as one of our pages.
  const blob = new Blob(parts, { type: "application/octet-stream" });
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function unreachable(): never {
  throw new ApiError(`${site.server} cannot be reached. Check your connection.`, 0);
}
