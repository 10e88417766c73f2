// Gives a type to a body of the user's own, which is never changed.
import { randomUUID } from "node:crypto";
import { createVerifier, WebhookError, type CustomCredentials } from "hooksieve";
import { templatesOf } from "./index.ts";

type HeaderValues = Record<string, string>;

/** What tells how a sender's events are read: a preset's name, or a custom scheme's own rules. */
export type EventRules = Pick<CustomCredentials, "eventsOf" | "type" | "batch">;

/** What a sample is called where its sender gives no type. */
const NO_TYPE = "event";

/** The gateway gives the type in a form, in a header that only its own scheme reads. */
const FACTS_HEADER = "hooksieve-facts";
const isGateway = ({ eventsOf }: EventRules) => eventsOf === "hooksieve";

const titleCase = (type: string) => type.replaceAll("_", " ").replace(/\b[a-z]/g, (letter) => letter.toUpperCase());

/** The ways in which a header gives a type: all of `order.paid`, `order`, `paid`, or as in `Tag Push Hook`. */
const SPELLINGS: ((type: string) => string | undefined)[] = [
  (type) => type,
  (type) => type.split(".")[0],
  (type) => /\.(.+)/.exec(type)?.[1],
  (type) => (type.endsWith(" Hook") ? type : `${titleCase(type)} Hook`),
];

/** The headers in which this sender names an event's type. Most have none. */
export function typeHeaders(rules: EventRules, type: string, body: Uint8Array): HeaderValues {
  if (rules.type !== undefined) return declaredHeader(rules.type, type);
  if (isGateway(rules)) return { [FACTS_HEADER]: String(new URLSearchParams({ source: "test", type })) };
  const templates = templatesOf(rules.eventsOf ?? "");
  const names = new Set(templates.flatMap(({ headers = {} }) => Object.keys(headers)));
  const [likeliest, other]: [HeaderValues, HeaderValues] = [{}, {}];
  for (const name of names) {
    const having = templates.filter(({ headers }) => headers?.[name] !== undefined);
    const fitting = SPELLINGS.filter((spell) => having.every((sample) => spell(sample.type) === sample.headers![name]));
    const [first, second = first] = fitting.map((spell) => spell(type));
    if (first !== undefined) [likeliest[name], other[name]] = [first, second!];
  }
  // Samples whose types have no dot leave it open whether the body adds the rest.
  const fits = (headers: HeaderValues) => readTypes(rules, body, headers).includes(type);
  return !fits(likeliest) && fits(other) ? other : likeliest;
}

function declaredHeader(locator: string | readonly string[], type: string): HeaderValues {
  const header = String([locator].flat()[0])
    .split("|")
    .find((place) => /^[^/?]/.test(place));
  return header === undefined ? {} : { [header.replace(/^header:/, "").toLowerCase()]: type };
}

/** Throws unless a receiver would see this type, perhaps with an action added. A test would else try the wrong thing. */
export function checkType(type: string, seen: (string | undefined)[]): void {
  if (seen.some((each = NO_TYPE) => each === type || each.startsWith(`${type}.`))) return;
  const found = seen[0] === undefined ? "with no type" : `as ${JSON.stringify(seen[0])}`;
  throw new WebhookError(
    "invalid_config",
    `This event would arrive ${found}, not as ${JSON.stringify(type)}. This sender has that in the body, so put it there.`,
  );
}

/** Through a token scheme, since a private key cannot verify what it signs. */
export function readTypes(rules: EventRules, body: Uint8Array, headers: HeaderValues): (string | undefined)[] {
  if (isGateway(rules)) return [new URLSearchParams(headers[FACTS_HEADER]).get("type") ?? undefined];
  const [header, secret] = ["x-sample-token", randomUUID()];
  const verifier = createVerifier({ provider: { ...rules, auth: "token", header }, secret, maxBodyBytes: Infinity });
  return verifier.verify({ body, headers: { ...headers, [header]: secret } }).events.map(({ type }) => type);
}
