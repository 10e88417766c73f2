import { WebhookError } from "./error.ts";
import { MAX_DEPTH, isNestedTooDeeply } from "./nesting.ts";

/** The value of JSON text, or `undefined` for other text. Throws if it is nested too deeply. */
export function parseJson(text: string): unknown {
  if (isNestedTooDeeply(text)) {
    throw new WebhookError(
      "body_too_large",
      `The JSON is nested more than ${MAX_DEPTH} levels deep. Read \`body\` instead.`,
    );
  }
  try {
    return JSON.parse(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text);
  } catch {
    return undefined;
  }
}

const LAZY = Symbol("payload");

interface Holder {
  [LAZY]: { parse: (() => unknown) | undefined; value: unknown };
}

/** Shared by all events: an accessor that is written in an object literal costs microseconds for each. */
const PAYLOAD: PropertyDescriptor & ThisType<Holder> = {
  enumerable: true,
  configurable: true,
  get() {
    const lazy = this[LAZY];
    if (lazy.parse) [lazy.value, lazy.parse] = [lazy.parse(), undefined];
    return lazy.value;
  },
  set(value: unknown) {
    Object.assign(this[LAZY], { value, parse: undefined });
  },
};

/** Adds a `payload` that is parsed when first read. The event stays a plain object, to be spread and compared. */
export function withLazyPayload<Event extends object>(
  event: Event,
  parse: () => unknown,
): Event & { payload: unknown } {
  Object.defineProperty(event, LAZY, { value: { parse, value: undefined } });
  return Object.defineProperty(event, "payload", PAYLOAD) as Event & { payload: unknown };
}
