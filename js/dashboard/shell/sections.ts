import { may } from "../lib/session.ts";
import type { Need } from "../lib/site.ts";
import type { IconName } from "../ui/icon.tsx";

interface Section {
  path: string;
  title: string;
  icon: IconName;
  /** Pressed after `g`. */
  key: string;
  needs?: Need;
  /** A phone's bar has no room for it, so there it is reached from who is signed in. */
  isAboutAccess?: boolean;
}

const SECTIONS: Section[] = [
  { path: "", title: "Overview", icon: "overview", key: "o" },
  { path: "events", title: "Events", icon: "events", key: "e" },
  { path: "emails", title: "Emails", icon: "emails", key: "m" },
  { path: "suppressions", title: "Suppressions", icon: "suppressions", key: "u" },
  { path: "endpoints", title: "Endpoints", icon: "endpoints", key: "n" },
  { path: "sources", title: "Sources", icon: "sources", key: "s" },
  { path: "customers", title: "Customers", icon: "customers", key: "c" },
  { path: "audit", title: "Audit", icon: "audit", key: "a", isAboutAccess: true },
  { path: "tokens", title: "Tokens", icon: "tokens", key: "t", isAboutAccess: true, needs: "admin" },
];

/** Those that the token may open. */
export function sections(): Section[] {
  return SECTIONS.filter(({ needs = "read" }) => may(needs));
}
