const DAY_SECONDS = 86_400;
const UNITS = [
  ["day", DAY_SECONDS],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const;

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const count = whole.format;
export const compact = short.format;

export function plural(amount: number, noun: string, nouns = `${noun}s`): string {
  return `${count(amount)} ${amount === 1 ? noun : nouns}`;
}

export function duration(milliseconds: number | null): string {
  if (milliseconds === null) return "–";
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  const seconds = milliseconds / 1000;
  if (seconds < 120) return `${compact(seconds)} s`;
  return seconds < 7200 ? `${compact(seconds / 60)} min` : `${compact(seconds / 3600)} h`;
}

/** For a figure from a histogram. */
export function estimatedDuration(milliseconds: number | null): string {
  return milliseconds === null ? "–" : `≈ ${duration(Number(milliseconds.toPrecision(2)))}`;
}

/** For a count that is still being made. */
export function countSoFar(amount: number, isExact: boolean): string {
  return isExact ? count(amount) : `${count(amount)}+`;
}

export function bytes(size: number): string {
  if (size < 1000) return plural(size, "byte");
  return size < 1e6
    ? `${compact(size / 1e3)} kB`
    : size < 1e9
      ? `${compact(size / 1e6)} MB`
      : `${compact(size / 1e9)} GB`;
}

export function fullTime(time: string): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? time : dateAndTime.format(date);
}

export function fromNow(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  if (!(Math.abs(seconds) < 30 * DAY_SECONDS)) return fullTime(time);
  if (seconds > -5 && seconds < 1) return "just now";
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length)!;
  return relative.format(Math.round(seconds / length), unit);
}

/** A label such as a SendGrid category has no value. */
export function tagText(name: string, value: string): string {
  return value === "" ? name : `${name} = ${value}`;
}

/** As a sentence starts: `refusal_spike` becomes "Refusal spike". */
export function sentence(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
}
