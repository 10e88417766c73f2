import { useEffect, useRef, useState } from "preact/hooks";
import { changes } from "./api.ts";
import { lastInput, slowdown, TYPING_PAUSE_MS } from "./pace.ts";

export interface Resource<Data> {
  /** Kept while it is read again, and if that fails. */
  data: Data | undefined;
  error: Error | undefined;
  /** Reads it afresh. */
  reload(): void;
  /** Reads now as the timer would, going on from what is on show. */
  update(): void;
}

/** Seconds until the next read while the page is in use, or null for none. */
export type Every<Data> = number | null | ((data: Data | undefined) => number | null);

/**
 * Reads when `key` changes, after any change made from this page, and on a timer while the tab is in view.
 * The timer gives `load` the data on show, and slows down while its `visible` part stays the same.
 */
export function useResource<Data>(
  key: string,
  load: (shown: NoInfer<Data> | undefined) => Promise<Data>,
  every: Every<Data> = null,
  visible: (data: Data) => unknown = (data) => data,
): Resource<Data> {
  const [state, setState] = useState<{ key?: string; data?: Data; error?: Error }>({});
  const latest = useRef({ load, every, reload: () => {}, update: () => {} });
  Object.assign(latest.current, { load, every });

  useEffect(() => {
    let data: Data | undefined;
    let timer: number | undefined;
    let turn = 0;
    /** Undefined while a read is under way. */
    let readAt: number | undefined;
    let news = { text: "", at: 0 };

    async function read(shown?: Data) {
      clearTimeout(timer);
      readAt = undefined;
      const myTurn = ++turn;
      const outcome = await latest.current.load(shown).then(
        (data) => ({ data }),
        (error: Error) => ({ data, error }),
      );
      if (myTurn !== turn) return;
      data = outcome.data;
      readAt = Date.now();
      setState({ key, ...outcome });
      const text = data !== undefined && interval() !== null ? JSON.stringify(visible(data)) : "";
      if (text !== news.text) news = { text, at: readAt };
      schedule();
    }
    function interval() {
      const { every } = latest.current;
      return typeof every === "function" ? every(data) : every;
    }
    function schedule() {
      clearTimeout(timer);
      const seconds = interval();
      if (seconds === null || readAt === undefined) return;
      timer = setTimeout(poll, readAt + seconds * 1000 * slowdown(news.at) - Date.now());
    }
    function poll() {
      if (!document.hidden && interval() !== null) void read(data);
    }

    const reload = () => read();
    Object.assign(latest.current, { reload, update: () => read(data) });
    void read();
    const subscriptions = [changes.subscribe(reload), lastInput.subscribe(schedule)];
    return () => {
      turn++;
      clearTimeout(timer);
      for (const unsubscribe of subscriptions) unsubscribe();
    };
  }, [key]);

  const { data, error } = state.key === key ? state : ({} as typeof state);
  return { data, error, reload: () => latest.current.reload(), update: () => latest.current.update() };
}

/** For what is dear to read and need not follow changes: once `load` has succeeded, its result is kept. */
export function useOnce<Data>(key: string, load: () => Promise<Data>): Resource<Data> {
  const kept = useRef<{ key: string; data: Data } | undefined>(undefined);
  return useResource(key, async () => {
    if (kept.current?.key !== key) kept.current = { key, data: await load() };
    return kept.current.data;
  });
}

export interface Action<Arguments extends unknown[]> {
  run(...args: Arguments): Promise<void>;
  busy: boolean;
  error: string | undefined;
}

/** Something the user asks for: it runs once at a time, and keeps its failure to show. */
export function useAction<Arguments extends unknown[]>(
  perform: (...args: Arguments) => Promise<unknown>,
): Action<Arguments> {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const isRunning = useRef(false);
  async function run(...args: Arguments) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ busy: true });
    const error = await perform(...args).then(
      () => undefined,
      (error: Error) => error.message,
    );
    isRunning.current = false;
    setState({ busy: false, error });
  }
  return { run, busy: state.busy, error: state.error };
}

export interface Trial<Data> {
  /** The last answer, which stays while the next is awaited. */
  data?: Data;
  error?: Error;
  isStale: boolean;
}

/**
 * Asks the gateway about what is being typed, once `key` has rested. A null key asks nothing. An answer that a later
 * key has overtaken is dropped, and `isWanted` lets `load` stop early then.
 */
export function useTrial<Data>(key: string | null, load: (isWanted: () => boolean) => Promise<Data>): Trial<Data> {
  const [state, setState] = useState<{ key?: string; data?: Data; error?: Error }>({});
  useEffect(() => {
    if (key === null) return setState({});
    let isWanted = true;
    const timer = setTimeout(async () => {
      const outcome = await load(() => isWanted).then(
        (data) => ({ data }),
        (error: Error) => ({ error }),
      );
      if (isWanted) setState({ key, ...outcome });
    }, TYPING_PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key]);
  return key === null ? { isStale: false } : { data: state.data, error: state.error, isStale: state.key !== key };
}
