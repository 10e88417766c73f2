import type { Refusal } from "../../gateway-api.ts";
import { count } from "../lib/format.ts";
import { Time } from "../ui/values.tsx";

const SHOWN_REFUSALS = 3;

export function Refusals({ of: refusals }: { of: Refusal[] }) {
  const rows = refusals.map(({ at, code, status, message, count: times, causes }) => (
    <div key={at + code} class="refusal">
      <div class="title">
        <span class="badge code bad">{status}</span>
        <code>{code}</code>
        {times > 1 && <small>×{count(times)}</small>}
        <Time at={at} />
      </div>
      <p class="muted">{message}</p>
      {causes.map(({ cause, message }) => (
        <p key={cause}>
          <b>Cause:</b> {message}
        </p>
      ))}
    </div>
  ));
  return (
    <div>
      <h3>Recent refusals</h3>
      {rows.length > 0 ? rows.slice(0, SHOWN_REFUSALS) : <p class="muted">None.</p>}
      {rows.length > SHOWN_REFUSALS && (
        <details class="advanced">
          <summary>{rows.length - SHOWN_REFUSALS} earlier</summary>
          {rows.slice(SHOWN_REFUSALS)}
        </details>
      )}
    </div>
  );
}
