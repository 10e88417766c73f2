import { CliError, EXIT } from "./command.ts";

/** `fetch` with a time limit and no redirects followed. A server that cannot be reached becomes a `CliError`. */
export async function request(url: URL | string, init: RequestInit = {}, timeoutSeconds = 30): Promise<Response> {
  try {
    return await fetch(url, {
      redirect: "manual",
      signal: AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000)),
      ...init,
    });
  } catch (error) {
    const { cause, name, message } = error as Error & { cause?: NodeJS.ErrnoException };
    const reason = name === "TimeoutError" ? `no answer in ${timeoutSeconds} s` : (cause?.code ?? cause?.message);
    throw new CliError(`Could not reach ${new URL(url).origin}: ${reason ?? message}.`, EXIT.unreachable);
  }
}

/** A time limit for each step of a long request, so that neither its length nor a slow reader counts against it. */
export function stepLimit(timeoutSeconds: number) {
  const controller = new AbortController();
  const abort = () => controller.abort(new DOMException("No progress", "TimeoutError"));
  function within<Result>(step: Promise<Result>): Promise<Result> {
    const timer = setTimeout(abort, timeoutSeconds * 1000);
    return step.finally(() => clearTimeout(timer));
  }
  return { signal: controller.signal, abort, within };
}
