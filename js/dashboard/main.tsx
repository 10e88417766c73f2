import { render } from "preact";
import { may, session, signOut } from "./lib/session.ts";
import { setSite } from "./lib/site.ts";
import { FIELD_LABELS } from "./lib/words.ts";
import { App } from "./shell/app.tsx";

setSite({
  name: "hooksieve",
  server: "The gateway",
  labels: FIELD_LABELS,
  token: () => session.value.token,
  may,
  onUnauthorized: () => signOut("The token is no longer accepted. Sign in again."),
});
render(<App />, document.getElementById("app")!);
