// An endpoint's `sources` and `types`, read as the gateway reads them.

/** `*` is any run of characters. A leading `!` excludes, and exclusions alone leave everything else. */
export function selects(patterns: readonly string[], name: string): boolean {
  const excluded = patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1));
  const included = patterns.filter((pattern) => !pattern.startsWith("!"));
  const fitsName = (pattern: string) => fits(pattern, name);
  return !excluded.some(fitsName) && (included.length === 0 || included.some(fitsName));
}

function fits(pattern: string, name: string): boolean {
  const parts = pattern.split("*").map((part) => part.replace(/[$()+.?[\\\]^{|}]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "s").test(name);
}
