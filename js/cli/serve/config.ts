// Lays out what workerd reads. It runs in the data folder, so no path that the user chose has to be quoted.
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { fileURLToPath } from "node:url";
import { listAssets } from "./dashboard.ts";
import { OBJECTS, RUN } from "./folder.ts";

export const CONFIG = `${RUN}/config.capnp`;
export const PRIVATE_SOCKET = `${RUN}/private.sock`;

const SETTINGS = [
  "ALERT_URL",
  "RETENTION_DAYS",
  "STORAGE_LIMIT_MB",
  "REFUSAL_SPIKE",
  "SEND_RETRY",
  "SWITCH_OFF_AFTER_DAYS",
  "ALLOW_PRIVATE_URLS",
  "PUBLIC_URL",
  "PORTAL_NAME",
  "PORTAL_LOGO_URL",
  "PORTAL_ORIGINS",
];

/**
 * workerd's "public" leaves out loopback, private, shared, link-local and multicast addresses, IPv4-mapped ones too.
 * It lets these through, though they can lead into a local network.
 */
const ALSO_NOT_PUBLIC = ["0.0.0.0/8", "198.18.0.0/15", "::/96", "64:ff9b:1::/48", "2002::/16", "fec0::/10"];

/** The Worker's variables. The runtime takes them from its environment, so that no secret is written down. */
export function workerVariables(token: string, publicUrl: string | null): Record<string, string> {
  const given = SETTINGS.filter((name) => process.env[name]).map((name) => [name, process.env[name]]);
  const addresses = publicUrl && { PUBLIC_URL: publicUrl, REQUEST_ORIGIN: publicUrl };
  return { ...Object.fromEntries(given), ADMIN_TOKEN: token, ...addresses };
}

// The unique keys name the objects' folders, and every id is derived from them. They can never change.
// Node's authorities are trusted beside the system's, since a slim container image has none.
const configText = (variables: string[]) => `using Workerd = import "/workerd/workerd.capnp";
const tls :Workerd.TlsOptions = (trustBrowserCas = true, trustedCertificates = ${JSON.stringify(rootCertificates)});
const config :Workerd.Config = (
  services = [
    (name = "gateway", worker = (
      modules = [
        (name = "self-hosted.js", esModule = embed "gateway/self-hosted.js"),
        (name = "index.js", esModule = embed "gateway/index.js"),
        (name = "index_bg.wasm", wasm = embed "gateway/index_bg.wasm")],
      compatibilityDate = "2026-04-01",
      bindings = [
        ${variables.map((name) => `(name = "${name}", fromEnvironment = "${name}")`).join(",\n        ")},
        (name = "SELF_HOSTED", text = "true"),
        (name = "ASSETS", json = embed "assets.json"),
        (name = "FILES", service = "dashboard"),
        (name = "PUBLIC_NETWORK", service = "public"),
        (name = "SHARDS", durableObjectNamespace = "Shard"),
        (name = "CONTROL", durableObjectNamespace = "Control")],
      durableObjectNamespaces = [
        (className = "Shard", uniqueKey = "hooksieve-shard", enableSql = true),
        (className = "Control", uniqueKey = "hooksieve-control", enableSql = true)],
      durableObjectStorage = (localDisk = "objects"))),
    (name = "objects", disk = (path = "${OBJECTS}", writable = true)),
    (name = "dashboard", disk = (path = "${RUN}/dashboard")),
    (name = "internet", network = (allow = ["public", "private"], deny = ["unix", "unix-abstract"], tlsOptions = .tls)),
    (name = "public", network = (allow = ["public"], deny = ${JSON.stringify(ALSO_NOT_PUBLIC)}, tlsOptions = .tls))],
  sockets = [
    (name = "http", http = (), service = "gateway"),
    (name = "private", address = "unix:${PRIVATE_SOCKET}", http = (), service = (name = "gateway", entrypoint = "Private"))]);
`;

/** Removes all that the last run left. */
export function clearRun(folder: string): void {
  rmSync(join(folder, RUN), { recursive: true, force: true });
}

/** The files are copies, so that updating the package changes nothing under a running gateway. */
export function layOut(folder: string, variables: string[]): void {
  const run = join(folder, RUN);
  clearRun(folder);
  mkdirSync(run, { mode: 0o700 });
  for (const part of ["gateway", "dashboard"]) {
    // The CLI runs as dist/cli.js.
    cpSync(fileURLToPath(new URL(part, import.meta.url)), join(run, part), { recursive: true });
  }
  writeFileSync(join(run, "assets.json"), JSON.stringify(listAssets(join(run, "dashboard"))));
  writeFileSync(join(folder, CONFIG), configText(variables));
}
