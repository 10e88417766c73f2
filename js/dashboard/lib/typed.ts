// Reading what is typed into a form.

export function parseHeaders(text: string): [string, string][] {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  return lines.map((line) => {
    const colon = line.indexOf(":");
    if (colon < 1) refuse("Write each extra header as Name: value.");
    return [line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim()];
  });
}

export function refuse(message: string): never {
  throw new Error(message);
}
