// What the link that opened the portal gave it. That is kept in the history's entries, not in storage: it then outlasts
// a reload where storage is blocked, and no other tab or frame, which may be another customer's, can see it.

interface Link {
  token: string | null;
  /** For a frame that must match the page around it. */
  theme: string | null;
}

/** Fixed until the page is loaded again, so that nothing read with one token is ever shown under another. */
export const link: Link = takeLink() ?? { token: null, theme: null };

// Following a link within the page makes an entry with no state. Only `popstate` tells of one to the same place.
for (const type of ["popstate", "hashchange"]) {
  addEventListener(type, () => {
    const current = takeLink();
    if (!current) history.replaceState(link, "");
    else if (current.token !== link.token) location.reload();
  });
}

/** That of the present entry. One in the address is moved out of sight. */
function takeLink(): Link | null {
  const given = new URLSearchParams(location.hash.slice(1));
  if (given.has("token")) {
    // A link in a sentence or a chat gets pasted with the marks around it.
    const token = /[!-~]*[\w=-]/.exec(given.get("token")!)?.[0] ?? null;
    history.replaceState({ token, theme: given.get("theme") } satisfies Link, "", "#/");
  }
  return history.state;
}
