import { Button } from "./button.tsx";

const KEY = "hooksieve.theme";
const page = document.documentElement;

page.dataset.theme = withStorage((storage) => storage.getItem(KEY)) ?? "system";

export function ThemeButton() {
  return <Button kind="quiet" icon="theme" label="Switch between light and dark" onClick={switchTheme} />;
}

/** Switching back to what the system prefers makes the page follow the system again. */
function switchTheme(): void {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  const theme = page.dataset.theme === opposite ? "system" : opposite;
  page.dataset.theme = theme;
  withStorage((storage) => storage.setItem(KEY, theme));
}

/** In another site's frame, a browser may throw at the mere mention of storage. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
