// Who has replayed an event, from the audit.
import type { AuditEntry, AuditPage, EventDetail } from "../../gateway-api.ts";
import { get } from "../lib/api.ts";
import { useResource } from "../lib/resource.ts";
import { links } from "../lib/router.ts";
import { Card } from "../ui/layout.tsx";
import { Time } from "../ui/values.tsx";

/** Each bulk replay costs a request. */
const MOST_SHOWN = 10;

export function Replayers({ of: { id, deliveries } }: { of: EventDetail }) {
  const replayed = deliveries.flatMap(({ attempts }) => attempts.filter(({ replay }) => replay));
  const replayIds = [...new Set(replayed.flatMap(({ replayId }) => replayId ?? []))].slice(-MOST_SHOWN);
  const { data = [], error } = useResource(`${id} ${replayIds} ${replayed.length}`, () =>
    findReplays([id, ...replayIds]),
  );
  if (data.length === 0 && !error) return null;
  return (
    <Card title="Replayed by">
      {error && <p class="card-note">The audit could not be read. {error.message}</p>}
      <ul class="replayers">
        {data.map(({ id: key, at, token, target, details, outcome }) => (
          <li key={key}>
            <a href={links.audit({ target })}>{token}</a>
            <span class="muted">
              {target === id ? "this event alone" : `in the bulk replay ${target}`}
              {details.force === true && ", forced"}
              {outcome === "unknown" && ", perhaps without effect"}
            </span>
            <small>
              <Time at={at} />
            </small>
          </li>
        ))}
      </ul>
    </Card>
  );
}

async function findReplays(targets: string[]): Promise<AuditEntry[]> {
  const pages = await Promise.all(targets.map((target) => get<AuditPage>("/audit", { target, limit: MOST_SHOWN })));
  const starts = pages.flatMap(({ data }) =>
    data.filter(({ action }) => /^(event\.replay|replay\.start)$/.test(action)),
  );
  return starts.sort((a, b) => Number(b.id) - Number(a.id)).slice(0, MOST_SHOWN);
}
