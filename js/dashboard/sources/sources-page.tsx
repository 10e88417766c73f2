import type { Refusal, Source, SourceList } from "../../gateway-api.ts";
import type { List } from "../../gateway-helpers.ts";
import { get } from "../lib/api.ts";
import { count, plural } from "../lib/format.ts";
import { useResource } from "../lib/resource.ts";
import { links } from "../lib/router.ts";
import { type Kept, QuarantineSummary, useKept } from "../quarantine/summary.tsx";
import { CopyField } from "../ui/button.tsx";
import { Card, Facts, PageHeader } from "../ui/layout.tsx";
import { Empty, Loaded, Notice, Warnings } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";
import { troubleOf } from "./trouble.ts";

const SHOWN_REFUSALS = 3;

/** What the API gives for a name that could be the secret itself. */
const HIDDEN_NAME = "(hidden)";

const EXAMPLE = `[vars.SOURCES.billing]
provider = "stripe"
secret = "STRIPE_SECRET"`;

export function SourcesPage() {
  const load = () => Promise.all([get<SourceList>("/sources"), get<List<Refusal>>("/refusals")]);
  const resource = useResource("sources", load, 10);
  const kept = useKept();
  return (
    <>
      <PageHeader title="Sources" about="Who sends you webhooks. They are set in wrangler.toml." />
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
                <Empty icon="sources" title="No sources yet" action={<CopyField text={EXAMPLE} what="the example" />}>
                  Add a table like this to wrangler.toml, set the secret with <code>wrangler secret put</code>, and
                  deploy.
                </Empty>
              </Card>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function SourceCard({ source, refusals, kept }: { source: Source; refusals: Refusal[]; kept: Kept | undefined }) {
  const { name, status, provider, mode, shards, secrets, warnings, ownAnswer, setupToken, unconfirmed } = source;
  const trouble = troubleOf(source);
  const title = (
    <>
      {name}
      <Status is={status} />
      {unconfirmed && <Status is="unconfirmed" tone="warn" />}
    </>
  );
  const secretStates = secrets.map(({ name, set }) => (
    <p key={name}>
      {name === HIDDEN_NAME ? "The secret that wrangler.toml names" : <code>{name}</code>}{" "}
      {set ? <span class="muted">is set</span> : <b class="alarming">is not set</b>}
    </p>
  ));
  return (
    <Card title={title} actions={mode === "store" && <a href={links.events({ source: name })}>See its events</a>}>
      <div class="source">
        <div class="stack">
          {trouble && <Notice tone="bad">{trouble}</Notice>}
          <Warnings of={warnings} />
          {ownAnswer && (
            <Notice tone="warn">
              <b>The gateway answers this sender itself.</b> {ownAnswer} If you use this, send it to a source with{" "}
              <code>mode = "proxy"</code>.
            </Notice>
          )}
          {unconfirmed && (
            <Notice tone="warn">
              <b>This preset is unconfirmed.</b> Its scheme rests on a third party's account, and not on the vendor's
              own. Send a test event before you rely on it.
            </Notice>
          )}
          <Address of={source} />
          <Facts
            of={{
              Provider: provider,
              Secret: secrets.length > 0 && secretStates,
              Mode:
                mode === "proxy" ? "Passed through, not stored" : shards > 1 && `Stored on ${plural(shards, "shard")}`,
            }}
          />
          {setupToken && (
            <div>
              <h3>
                Set-up token, received <Time at={setupToken.at} />
              </h3>
              <CopyField text={setupToken.token} what="the token" />
              <small>
                Make it this source's secret, and paste it at the provider if that asks for it. Anyone can send one, so
                use it only if it arrived when you set the webhook up.
              </small>
            </div>
          )}
        </div>
        <div class="stack">
          {kept && (
            <div>
              <h3>
                Quarantine
                {kept.requests > 0 && (
                  <>
                    {" "}
                    · <a href={links.quarantine(name)}>See the requests</a>
                  </>
                )}
              </h3>
              <QuarantineSummary source={name} kept={kept} />
            </div>
          )}
          <Refusals of={refusals} />
        </div>
      </div>
    </Card>
  );
}

function Address({ of: { name, url, needsPassword } }: { of: Source }) {
  return (
    <div>
      <h3>URL to paste at the provider</h3>
      <CopyField text={needsPassword ? url.replace("://", "://user:password@") : url} what={`the URL of ${name}`} />
      {needsPassword && (
        <small>
          This sender does not sign. Replace <code>user:password</code> with the value of the secret, or leave it out
          and give both in the sender's own fields for Basic authentication.
        </small>
      )}
    </div>
  );
}

function Refusals({ of: refusals }: { of: Refusal[] }) {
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
