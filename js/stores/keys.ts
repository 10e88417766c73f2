// Three such parts in UTF-8 fit in one entry of a PostgreSQL index (2,704 bytes).
const MAX_PLAIN_LENGTH = 256;
const NEEDS_HASH = /^~|[\0\p{Surrogate}]/u;

/**
 * Text that any store can index, and that differs wherever the input does: the text itself or, if it is long or is
 * not storable, `~` and a hash. This is a stored format.
 */
export async function storableKey(text: string): Promise<string> {
  if (text.length <= MAX_PLAIN_LENGTH && !NEEDS_HASH.test(text)) return text;
  // JSON keeps lone surrogates apart, which UTF-8 would merge.
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(text)));
  return `~${Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** A namespace and a key as one string, for stores that have no columns. This is a stored format. */
export async function scopedKey(namespace: string, dedupKey: string): Promise<string> {
  return (await scopePrefix(namespace)) + (await storableKey(dedupKey));
}

/** The start of every scoped key in this namespace, and of none in another. */
export async function scopePrefix(namespace: string): Promise<string> {
  return `${(await storableKey(namespace)).replace(/[%:]/g, encodeURIComponent)}:`;
}
