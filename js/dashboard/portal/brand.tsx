// The operator's name and logo, which the Worker writes into the page. Either may be empty.
import { useState } from "preact/hooks";

const { name = "", logo = "" } = document.getElementById("app")!.dataset;
export const operator = { name, logo };

export function Brand() {
  const [isBroken, setBroken] = useState(false);
  return (
    <div class="brand">
      {logo && !isBroken && <img src={logo} alt="" onError={() => setBroken(true)} />}
      <span>{name || "Webhooks"}</span>
    </div>
  );
}
