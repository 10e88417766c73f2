// A delivery usually settles within a moment, but may wait days for a retry. So what is still moving is read again
// after a second, and then twice as late each time. Any change made from the page starts that anew.
import { useRef } from "preact/hooks";
import { type Resource, useResource } from "../lib/resource.ts";

const LONGEST_WAIT_SECONDS = 600;

export const FIRST_WAIT_SECONDS = 1;

export function nextWait(seconds: number): number {
  return Math.min(seconds * 2, LONGEST_WAIT_SECONDS);
}

/** `atRest` is the seconds between reads of what is not moving, or null for none. */
export function useSettling<Data>(
  key: string,
  load: () => Promise<Data>,
  isMoving: (data: Data) => boolean,
  atRest: number | null = null,
): Resource<Data> {
  const wait = useRef(FIRST_WAIT_SECONDS);
  return useResource<Data>(
    key,
    (shown) => {
      wait.current = shown === undefined ? FIRST_WAIT_SECONDS : nextWait(wait.current);
      return load();
    },
    (data) => (data !== undefined && isMoving(data) ? Math.min(wait.current, atRest ?? Infinity) : atRest),
  );
}
