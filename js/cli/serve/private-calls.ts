// What the command asks of the Worker, over a socket that only the folder's owner can reach.
import { type IncomingMessage, request } from "node:http";
import type { PrivatePath } from "../../worker/self-hosted-env.ts";
import { PRIVATE_SOCKET } from "./config.ts";

/** Resolves at the start of the answer. */
export function callWorker(path: PrivatePath): Promise<void> {
  return new Promise((resolve, reject) => {
    const settle = ({ statusCode }: IncomingMessage) =>
      statusCode === 200 ? resolve() : reject(new Error(`the Worker answered ${statusCode}`));
    const options = { socketPath: PRIVATE_SOCKET, method: "POST", path, agent: false };
    request(options, (response) => settle(response.resume()))
      .on("error", reject)
      .end();
  });
}
