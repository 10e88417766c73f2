// First, since it takes the token out of the address before the router reads that.
import { link } from "./link.ts";
import { render } from "preact";
import { setSite } from "../lib/site.ts";
import { App } from "./app.tsx";
import { operator } from "./brand.tsx";
import { LABELS } from "./endpoints/labels.ts";
import { end, may } from "./session.ts";

setSite({
  name: operator.name,
  server: "The service",
  labels: LABELS,
  token: () => link.token,
  may,
  onUnauthorized: () => end("refused"),
});
if (link.theme) document.documentElement.dataset.theme = link.theme;
render(<App />, document.getElementById("app")!);
