import { useLayoutEffect } from "preact/hooks";
import { navigate } from "../lib/router.ts";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { sections } from "./sections.ts";

const help = (): [keys: string[], does: string][] => [
  [["/"], "Search"],
  [["j"], "Next row"],
  [["k"], "Previous row"],
  [["Enter"], "Open the row"],
  ...sections().map(({ key, title }): [string[], string] => [["g", key], `Go to ${title}`]),
  [["?"], "Show this list"],
];

export function useShortcuts(): void {
  useLayoutEffect(() => {
    let previousKey = "";
    function onKeyDown(event: KeyboardEvent) {
      if (document.querySelector("dialog[open]")) return;
      const shortcut = findShortcut(event, previousKey);
      previousKey = event.key;
      if (!shortcut) return;
      event.preventDefault();
      shortcut();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

export function showShortcuts(): void {
  openDialog(
    <Dialog title="Keyboard shortcuts">
      <ul class="shortcuts">
        {help().map(([keys, does]) => (
          <li key={does}>
            <span>{does}</span>
            {keys.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </li>
        ))}
      </ul>
    </Dialog>,
  );
}

function findShortcut(event: KeyboardEvent, previousKey: string): (() => void) | undefined {
  const { key, metaKey, ctrlKey, altKey } = event;
  const target = event.target as HTMLElement;
  if (metaKey || ctrlKey || altKey) return key === "k" && !altKey ? focusSearch : undefined;
  if (target.matches("input, textarea, select")) return key === "Escape" ? () => target.blur() : undefined;

  const section = previousKey === "g" && sections().find((section) => section.key === key);
  if (section) return () => navigate(`#/${section.path}`);
  return { "/": focusSearch, "?": showShortcuts, j: () => moveRow(1), k: () => moveRow(-1) }[key];
}

function focusSearch(): void {
  const input = document.getElementById("search") as HTMLInputElement;
  input.focus();
  input.select();
}

function moveRow(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>(".row-link")];
  rows[Math.max(0, rows.indexOf(document.activeElement as HTMLElement) + step)]?.focus();
}
