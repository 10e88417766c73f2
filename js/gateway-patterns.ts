// The gateway's patterns for sources and types, for hints and previews. It does the matching that counts.

/** A list that only excludes starts from everything. */
export function selects(patterns: readonly string[], text: string): boolean {
  const wanted = inclusions(patterns);
  const isExcluded = patterns.some((pattern) => pattern.startsWith("!") && matches(pattern.slice(1), text));
  return (wanted.length === 0 || wanted.some((pattern) => matches(pattern, text))) && !isExcluded;
}

export function inclusions(patterns: readonly string[]): string[] {
  return patterns.filter((pattern) => !pattern.startsWith("!"));
}

/** `*` is any run of characters. */
export function matches(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return pattern === text;
  let end = first.length;
  for (const part of middle) {
    const at = text.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return text.startsWith(first) && text.slice(end).endsWith(last);
}
