import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../lib/resource.ts";
import { Store, useStore } from "../lib/store.ts";
import { Button } from "./button.tsx";
import { Notice } from "./states.tsx";

/** Longer than the gap in a double click, whose second half would land on the button of the dialog that it opened. */
const SETTLING_MS = 600;

interface Entry {
  key: number;
  content: ComponentChildren;
  /** Nothing but its own button closes it. */
  isHeld: boolean;
}

/** One that opens late goes on top, and each closes only itself, so none takes away another. */
const stack = new Store<Entry[]>([]);
const OwnEntry = createContext<Entry | undefined>(undefined);
let opened = 0;

/** Shows a `Dialog`, if given one. */
export function openDialog(content: ComponentChildren): void {
  if (content) stack.set([...stack.value, { key: ++opened, content, isHeld: false }]);
}

/** For when their page is left. */
export function closeDialogs(): void {
  stack.set(stack.value.filter(({ isHeld }) => isHeld));
}

export function DialogOutlet() {
  return useStore(stack).map((entry) => (
    <OwnEntry.Provider key={entry.key} value={entry}>
      {entry.content}
    </OwnEntry.Provider>
  ));
}

interface DialogProps {
  title: string;
  /** The main button. Without one, the dialog only informs. Once `run` succeeds, what it returns takes its place. */
  submit?: {
    label: string;
    danger?: boolean;
    disabled?: boolean;
    run(form: FormData): Promise<ComponentChildren | void>;
  };
  /** The button that closes it, where "Cancel" or "Done" would mislead. */
  closeLabel?: string;
  /** It shows something that cannot be shown again. */
  isPrecious?: boolean;
  children: ComponentChildren;
}

export function Dialog({ title, submit, closeLabel, isPrecious = false, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const entry = useContext(OwnEntry)!;
  const titleId = useId();
  const close = () => stack.set(stack.value.filter((other) => other !== entry));
  const action = useAction(async (form: HTMLFormElement) => {
    if (!submit) return;
    const next = await submit.run(new FormData(form));
    close();
    openDialog(next ?? null);
  });
  const isSettling = useGuard(isPrecious);
  // A request cannot be called back, so while one is out there is nothing that Cancel could do.
  entry.isHeld = isPrecious || action.busy;
  useLayoutEffect(() => {
    const element = dialog.current!;
    const opener = document.activeElement;
    element.showModal();
    // Chromium focuses a body that scrolls, in place of its first field.
    if (document.activeElement?.matches(".dialog-body"))
      element.querySelector<HTMLElement>("input, select, textarea")?.focus();
    return () => {
      // Closing, unlike removing, gives the focus back. What had it may have gone with its page or row.
      element.close();
      if (!opener?.isConnected) document.querySelector("main")?.focus({ preventScroll: true });
    };
  }, []);

  // A browser lets a page refuse only the first Escape. The event also comes, late, from a dialog that has gone.
  function onClose() {
    if (!dialog.current?.isConnected) return;
    if (entry.isHeld) dialog.current.showModal();
    else close();
  }
  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    void action.run(event.currentTarget as HTMLFormElement);
  }
  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onCancel={(event) => entry.isHeld && event.preventDefault()}
      onClose={onClose}
    >
      <form onSubmit={onSubmit}>
        <h2 id={titleId}>{title}</h2>
        <div class="dialog-body">{children}</div>
        {action.error && <Notice tone="bad">{action.error}</Notice>}
        <footer>
          <Button disabled={action.busy || isSettling} onClick={close}>
            {closeLabel ?? (submit ? "Cancel" : "Done")}
          </Button>
          {submit && (
            <Button
              type="submit"
              kind={submit.danger ? "danger" : "primary"}
              busy={action.busy}
              disabled={submit.disabled}
            >
              {submit.label}
            </Button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

/** Has the browser ask before the tab is closed or reloaded, and says whether the dialog has only just opened. */
function useGuard(isPrecious: boolean): boolean {
  const [isSettling, setSettling] = useState(isPrecious);
  useEffect(() => {
    if (!isPrecious) return;
    const timer = setTimeout(() => setSettling(false), SETTLING_MS);
    const ask = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", ask);
    return () => {
      clearTimeout(timer);
      removeEventListener("beforeunload", ask);
    };
  }, [isPrecious]);
  return isSettling;
}
