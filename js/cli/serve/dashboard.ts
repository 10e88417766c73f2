// What Cloudflare works out for a Worker's assets: the file and the headers for each path.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import type { Assets } from "../../worker/self-hosted-env.ts";

const HEADERS_FILE = "_headers";

const CONTENT_TYPES: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
  ".woff2": "font/woff2",
};

export function listAssets(folder: string): Assets {
  // The file has one rule, for all paths.
  const lines = readFileSync(join(folder, HEADERS_FILE), "utf8").matchAll(/^ +([\w-]+): *(.+)$/gm);
  const common = Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
  const files = readdirSync(folder).filter((file) => file !== HEADERS_FILE);
  return Object.fromEntries(
    files.map((file) => {
      const hash = createHash("sha256").update(readFileSync(join(folder, file)));
      const headers = {
        ...common,
        "content-type": CONTENT_TYPES[extname(file)] ?? "application/octet-stream",
        "cache-control": "no-cache",
        etag: `"${hash.digest("base64url")}"`,
      };
      return [file === "index.html" ? "/" : `/${file}`, { file, headers }];
    }),
  );
}
