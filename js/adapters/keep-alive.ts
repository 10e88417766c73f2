// A Worker is stopped in mid-handler when the sender hangs up, unless the work was given to `waitUntil`.

/** Where each host keeps the object that has `waitUntil`, starting from the handler's arguments. */
const PLACES: readonly (readonly PropertyKey[])[] = [
  ["ctx"], // Workers
  ["input", "executionCtx"], // Hono
  ["input", "platform", "ctx"], // SvelteKit
  ["input", "platform", "context"], // SvelteKit's older name
  ["input", "locals", "cfContext"], // Astro 6
  ["input", "locals", "runtime", "ctx"], // Astro 5
  ["input", "context", "cloudflare", "ctx"], // React Router and Remix
  ["input", "context"], // Hydrogen
  ["input"], // Pages Functions
  ["env"], // Netlify
  ["globalThis", Symbol.for("__cloudflare-context__"), "ctx"], // Next.js through OpenNext
];

export function keepAlive(work: Promise<unknown>, input: unknown, env: unknown, ctx: unknown): void {
  const start = { input, env, ctx, globalThis };
  for (const path of PLACES) {
    try {
      const host = path.reduce(property, start) as { waitUntil?: unknown } | undefined;
      if (typeof host?.waitUntil === "function") return void host.waitUntil(work);
    } catch {
      // Hono's getter throws off Workers, and Astro 6 throws for its older name.
    }
  }
}

function property(object: unknown, name: PropertyKey): unknown {
  return (object as Record<PropertyKey, unknown> | undefined)?.[name];
}
