// Tells, without building a tree, whether JSON is too deep to be parsed safely.

/** Far beyond any real event. Each level costs about a hundred bytes of heap for two of input. */
export const MAX_DEPTH = 1000;

const [QUOTE, BACKSLASH] = [0x22, 0x5c];
/** With this bit set, `[` and `]` become `{` and `}`. */
const BRACKET_TO_BRACE = 0x20;
const [OPEN, CLOSE] = [0x7b, 0x7d];

export function isNestedTooDeeply(json: string): boolean {
  return hasManyBrackets(json) && passesDepth(json);
}

/** Counting brackets is much quicker than following them, and most bodies have few. */
function hasManyBrackets(text: string): boolean {
  if (text.length <= MAX_DEPTH || !/^\s*[[{]/.test(text)) return false;
  let count = 0;
  for (const bracket of "[{") {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1)) {
      if (++count > MAX_DEPTH) return true;
    }
  }
  return false;
}

function passesDepth(text: string): boolean {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if ((code | BRACKET_TO_BRACE) === CLOSE) depth--;
    else if ((code | BRACKET_TO_BRACE) === OPEN && ++depth > MAX_DEPTH) return true;
  }
  return false;
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}
