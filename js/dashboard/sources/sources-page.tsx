import type { Refusal, SourceList, Stats } from "../../gateway-api.ts";
import type { List } from "../../gateway-helpers.ts";
import { get } from "../lib/api.ts";
import { useResource } from "../lib/resource.ts";
import { links } from "../lib/router.ts";
import { may } from "../lib/session.ts";
import { useKept } from "../quarantine/summary.tsx";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Card, PageHeader } from "../ui/layout.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { SourceCard } from "./source-card.tsx";
import { AddSourceDialog } from "./source-form.tsx";

export function SourcesPage() {
  const load = () => Promise.all([get<SourceList>("/sources"), get<List<Refusal>>("/refusals")]);
  const resource = useResource("sources", load, 10);
  const kept = useKept();
  const [listed] = resource.data ?? [];
  return (
    <>
      <PageHeader title="Sources" about="Who sends you webhooks. Each has its own URL and secret.">
        <Button
          needs="admin"
          kind="primary"
          icon="plus"
          disabled={!listed}
          onClick={() => listed && openDialog(<AddSourceDialog to={listed} />)}
        >
          Add source
        </Button>
      </PageHeader>
      <Loaded from={resource}>
        {([sources, refusals]) => (
          <>
            {sources.errors.map((error) => (
              <Notice key={error} tone="bad">
                {error}
              </Notice>
            ))}
            {kept.error && <Notice tone="warn">The quarantines could not be read. {kept.error.message}</Notice>}
            {sources.data.map((source) => (
              <SourceCard
                key={source.name}
                source={source}
                kept={kept.data?.find(({ name }) => name === source.name)}
                refusals={refusals.data.filter((refusal) => refusal.source === source.name)}
              />
            ))}
            {sources.data.length === 0 && (
              <Card>
                <Empty icon="sources" title="No sources yet">
                  {may("admin")
                    ? "Add one: pick the provider, paste its secret, and give it the URL."
                    : "Someone with an admin token can add one."}
                </Empty>
              </Card>
            )}
            <FormerSources present={sources.data.map(({ name }) => name)} />
          </>
        )}
      </Loaded>
    </>
  );
}

/** Only the statistics still name a source that is gone. */
function FormerSources({ present }: { present: string[] }) {
  const stats = useResource("stats", () => get<Stats>("/stats", { range: "1h" }));
  const former = stats.data?.sources.filter(({ name, storageBytes }) => storageBytes > 0 && !present.includes(name));
  if (!former?.length) return null;
  return (
    <Card title="Deleted sources">
      <p class="card-note tags">
        Their events stay until they expire:
        {former.map(({ name }) => (
          <a key={name} class="tag" href={links.events({ source: name })}>
            {name}
          </a>
        ))}
      </p>
    </Card>
  );
}
