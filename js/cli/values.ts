import { CliError } from "./command.ts";

const SECONDS_IN = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };

/** An unset shell variable must not widen a command to everything. */
export function refuseBlanks(values: object, flags: readonly string[]): void {
  const blank = Object.entries(values).find(([flag, value]) => flags.includes(flag) && String(value).trim() === "");
  if (blank) throw new CliError(`--${blank[0]} is empty.`);
}

export function parseCount(flag: string, text: string, most: number): number {
  if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
  throw new CliError(`${flag} takes a whole number from 0 to ${most}, not "${text}".`);
}

/** Seconds, from `90`, `500ms`, `1.5s`, `10m`, `2h` or `7d`. */
export function parseDuration(flag: string, text: string): number {
  const match = /^(-?\d+(?:\.\d+)?) ?(ms|s|m|h|d)?$/.exec(text.trim());
  if (!match) throw new CliError(`${flag} takes a duration such as 500ms, 30s, 10m or 2h, not "${text}".`);
  return Number(match[1]) * SECONDS_IN[(match[2] ?? "s") as keyof typeof SECONDS_IN];
}

/** Milliseconds, from Unix seconds or milliseconds, or a date that names its time zone. */
export function parseTime(flag: string, text: string): number {
  if (/^\d{1,11}$/.test(text)) return Number(text) * 1000;
  if (/^\d{12,13}$/.test(text)) return Number(text);
  const time = /\d:\d\d.*(Z|GMT|UTC|[+-]\d\d:?\d\d)$/i.test(text) ? Date.parse(text) : NaN;
  if (!Number.isNaN(time)) return time;
  throw new CliError(
    `${flag} takes Unix seconds or a time with its zone, such as 2026-03-01T12:00:00Z, not "${text}".`,
  );
}

export function parseHttpUrl(what: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new CliError(`${what} must start with http:// or https://, as in http://localhost:3000/webhooks.`);
}

/** Headers by lower-case name, from `Name: value` arguments. */
export function parseHeaders(flag: string, lines: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    lines.map((line) => {
      const match = /^([\w!#$%&'*+.^`|~-]+):(.*)$/.exec(line.trim());
      if (!match) throw new CliError(`${flag} takes "Name: value".`);
      return [match[1]!.toLowerCase(), match[2]!.trim()];
    }),
  );
}
