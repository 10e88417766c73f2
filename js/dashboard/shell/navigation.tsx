import { useLayoutEffect, useRef } from "preact/hooks";
import type { Holder } from "../../gateway-api.ts";
import { refresh } from "../lib/api.ts";
import { links, navigate } from "../lib/router.ts";
import { signOut } from "../lib/session.ts";
import { Button } from "../ui/button.tsx";
import { VERBATIM } from "../ui/fields.tsx";
import { Icon } from "../ui/icon.tsx";
import { ThemeButton } from "../ui/theme.tsx";
import { HolderButton } from "./holder.tsx";
import { sections } from "./sections.ts";
import { showShortcuts } from "./shortcuts.tsx";

export function Brand() {
  return (
    <div class="brand">
      <img src="/logo.svg" alt="" width="26" height="26" />
      hooksieve
    </div>
  );
}

export function Sidebar({ section }: { section: string }) {
  return (
    <aside class="sidebar">
      <Brand />
      <nav aria-label="Sections">
        {sections().map(({ path, title, icon, isAboutAccess }) => (
          <a
            key={path}
            href={`#/${path}`}
            class={isAboutAccess ? "wide-only" : undefined}
            aria-current={path === section ? "page" : undefined}
          >
            <Icon name={icon} />
            {title}
          </a>
        ))}
      </nav>
      <p class="host">{location.host}</p>
    </aside>
  );
}

export function TopBar({ searched, holder }: { searched: string; holder: Holder }) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => void (input.current!.value = searched), [searched]);

  function search(event: SubmitEvent) {
    event.preventDefault();
    const text = input.current!.value.trim();
    if (text === searched) refresh();
    navigate(links.search(text));
    input.current!.blur();
  }
  return (
    <div class="top-bar">
      <form role="search" onSubmit={search}>
        <Icon name="search" />
        <input
          ref={input}
          id="search"
          type="search"
          aria-label="Search"
          placeholder="Recipient, order = 1042, an id, or any text in a body"
          {...VERBATIM}
        />
        <kbd>/</kbd>
      </form>
      <HolderButton of={holder} />
      <span class="wide-only">
        <Button kind="quiet" icon="keyboard" label="Keyboard shortcuts" onClick={showShortcuts} />
      </span>
      <ThemeButton />
      <Button kind="quiet" icon="power" label="Sign out" onClick={() => signOut()} />
    </div>
  );
}
