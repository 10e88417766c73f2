import { useLayoutEffect, useRef } from "preact/hooks";
import { withoutReordering } from "../lib/payload-text.ts";
import { useOnce } from "../lib/resource.ts";
import { type Route, route } from "../lib/router.ts";
import type { PortalSession } from "../lib/sending-api.ts";
import { useStore } from "../lib/store.ts";
import { formerScroll } from "../lib/trail.ts";
import { Button } from "../ui/button.tsx";
import { closeDialogs, DialogOutlet } from "../ui/dialog.tsx";
import { Empty, Guarded, Loaded } from "../ui/states.tsx";
import { ThemeButton } from "../ui/theme.tsx";
import { Toasts } from "../ui/toast.tsx";
import { Brand } from "./brand.tsx";
import { EventTypesPage } from "./catalogue/event-types-page.tsx";
import { Ended } from "./ended.tsx";
import { EndpointPage } from "./endpoints/endpoint-page.tsx";
import { EndpointsPage } from "./endpoints/endpoints-page.tsx";
import { links } from "./links.ts";
import { MessagePage } from "./messages/message-page.tsx";
import { MessagesPage } from "./messages/messages-page.tsx";
import { ending, openSession, session, signOut } from "./session.ts";

const TABS = [
  { title: "Endpoints", href: links.endpoints, sections: ["", "endpoints"] },
  { title: "Messages", href: links.messages(), sections: ["messages"] },
  { title: "Event types", href: links.eventTypes, sections: ["event-types"] },
];

export function App() {
  const [opened, cause] = [useStore(session), useStore(ending)];
  if (cause) return <Ended by={cause} />;
  return opened ? <Shell of={opened} /> : <Opening />;
}

function Opening() {
  return (
    <main class="doorway">
      <Loaded from={useOnce("session", openSession)}>{() => null}</Loaded>
    </main>
  );
}

function Shell({ of: { application } }: { of: PortalSession }) {
  const current = useStore(route);
  const main = useRef<HTMLElement>(null);
  const place = `${current.section}/${current.id ?? ""}`;
  useLayoutEffect(() => {
    scrollTo(0, formerScroll());
    // A frame must not take the focus from the page around it.
    if (document.hasFocus()) main.current?.focus({ preventScroll: true });
    return closeDialogs;
  }, [place]);

  return (
    <div class="portal">
      <header>
        <Brand />
        <span class="customer">{withoutReordering(application.name)}</span>
        <ThemeButton />
        <Button kind="quiet" onClick={signOut}>
          Sign out
        </Button>
        <nav aria-label="Sections">
          {TABS.map(({ title, href, sections }) => (
            <a key={href} href={href} aria-current={sections.includes(current.section) ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
      </header>
      <main ref={main} tabIndex={-1}>
        <Guarded key={place}>
          <Page {...current} />
        </Guarded>
      </main>
      <Toasts />
      <DialogOutlet />
    </div>
  );
}

function Page({ section, id, query: { endpoint, type, failing } }: Route) {
  switch (section) {
    case "":
    case "endpoints":
      return id ? <EndpointPage id={id} /> : <EndpointsPage />;
    case "messages":
      return id ? <MessagePage id={id} /> : <MessagesPage filter={{ endpoint, type, failing }} />;
    case "event-types":
      return <EventTypesPage />;
    default:
      return (
        <Empty icon="search" title="There is no such page">
          <a href={links.endpoints}>Go to your endpoints.</a>
        </Empty>
      );
  }
}
