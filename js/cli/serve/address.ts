// Where the gateway listens, and where it is reached.
import { lookup } from "node:dns/promises";
import { CliError } from "../command.ts";
import { parseHttpUrl } from "../values.ts";

const LOOPBACK_OF_WILDCARD: Record<string, string> = { "0.0.0.0": "127.0.0.1", "[::]": "[::1]" };

/** One address, as in a URL. Given a name, workerd would listen on each of its addresses, at port 0 on as many ports. */
export async function resolveHost(host: string): Promise<string> {
  const { address, family } = await lookup(host.replace(/^\[(.*)\]$/, "$1"), { verbatim: false }).catch(() => {
    throw new CliError(`--host takes an address of this machine, such as 127.0.0.1 or 0.0.0.0, not "${host}".`);
  });
  return family === 6 ? `[${address}]` : address;
}

/** The URL for a client on this machine. */
export function localUrl(host: string, port: number): string {
  return `http://${LOOPBACK_OF_WILDCARD[host] ?? host}:${port}`;
}

export function parsePublicUrl(text: string): string {
  const { origin, href } = parseHttpUrl("--public-url", text);
  if (href === `${origin}/`) return origin;
  throw new CliError("--public-url takes a scheme and a host with no path, as in https://hooks.example.com.");
}
