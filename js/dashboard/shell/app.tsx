import { useLayoutEffect, useRef } from "preact/hooks";
import type { Holder } from "../../gateway-api.ts";
import { AuditPage } from "../access/audit-page.tsx";
import { TokensPage } from "../access/tokens-page.tsx";
import { CustomersPage } from "../customers/customers-page.tsx";
import { MessagePage } from "../email/message-page.tsx";
import { MessagesPage } from "../email/messages-page.tsx";
import { SuppressionsPage } from "../email/suppressions-page.tsx";
import { EndpointPage } from "../endpoints/endpoint-page.tsx";
import { EndpointsPage } from "../endpoints/endpoints-page.tsx";
import { EventPage } from "../events/event-page.tsx";
import { EventsPage } from "../events/events-page.tsx";
import { forgetDoubt } from "../lib/change.ts";
import { type Route, route } from "../lib/router.ts";
import { session } from "../lib/session.ts";
import { useStore } from "../lib/store.ts";
import { formerScroll } from "../lib/trail.ts";
import { OverviewPage } from "../overview/overview-page.tsx";
import { QuarantinePage } from "../quarantine/quarantine-page.tsx";
import { SearchPage } from "../search/search-page.tsx";
import { SourcesPage } from "../sources/sources-page.tsx";
import { closeDialogs, DialogOutlet } from "../ui/dialog.tsx";
import { Empty, Guarded } from "../ui/states.tsx";
import { Toasts } from "../ui/toast.tsx";
import { AskingForHolder } from "./holder.tsx";
import { Sidebar, TopBar } from "./navigation.tsx";
import { useShortcuts } from "./shortcuts.tsx";
import { SignIn } from "./sign-in.tsx";

export function App() {
  const { token, holder, notice } = useStore(session);
  return (
    <>
      {token === null ? (
        <SignIn notice={notice} />
      ) : holder ? (
        <Shell holder={holder} />
      ) : (
        <AskingForHolder token={token} />
      )}
      {/* Outside the shell, so that a secret on show outlasts the session. */}
      <DialogOutlet />
    </>
  );
}

function Shell({ holder }: { holder: Holder }) {
  const current = useStore(route);
  const main = useRef<HTMLElement>(null);
  const place = `${current.section}/${current.id ?? ""}`;
  useShortcuts();
  useLayoutEffect(() => {
    scrollTo(0, formerScroll());
    main.current?.focus({ preventScroll: true });
    return () => {
      closeDialogs();
      forgetDoubt();
    };
  }, [place]);

  return (
    <div class="shell">
      <Sidebar section={current.section} />
      <TopBar holder={holder} searched={current.section === "search" ? (current.query.q ?? "") : ""} />
      <main ref={main} tabIndex={-1}>
        <Guarded key={place}>
          <Page {...current} />
        </Guarded>
      </main>
      <Toasts />
    </div>
  );
}

function Page({ section, id, query }: Route) {
  switch (section) {
    case "":
      return <OverviewPage query={query} />;
    case "events":
      return id ? <EventPage id={id} /> : <EventsPage query={query} />;
    case "emails":
      return id ? <MessagePage id={id} recipient={query.recipient} /> : <MessagesPage />;
    case "suppressions":
      return <SuppressionsPage prefix={query.prefix ?? ""} />;
    case "endpoints":
      return id ? <EndpointPage name={id} /> : <EndpointsPage />;
    case "sources":
      return id ? <QuarantinePage source={id} /> : <SourcesPage />;
    case "customers":
      return <CustomersPage search={query.search ?? ""} failing={query.failing} />;
    case "audit":
      return <AuditPage token={query.token ?? ""} target={query.target ?? ""} />;
    case "tokens":
      return <TokensPage />;
    case "search":
      return <SearchPage text={(query.q ?? "").trim()} />;
    default:
      return (
        <Empty icon="search" title="There is no such page">
          The link may be cut short. <a href="#/">Go to the overview.</a>
        </Empty>
      );
  }
}
