import type { Refusal, Source } from "../../gateway-api.ts";
import { plural } from "../lib/format.ts";
import { links } from "../lib/router.ts";
import { type Kept, QuarantineSummary } from "../quarantine/summary.tsx";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Card, Facts } from "../ui/layout.tsx";
import { Notice, Warnings } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";
import { Address } from "./address.tsx";
import { Refusals } from "./refusals.tsx";
import { SetupToken } from "./setup-token.tsx";
import { DeleteSourceDialog, RotateSourceDialog } from "./source-actions.tsx";
import { EditSourceDialog } from "./source-form.tsx";
import { troubleOf } from "./trouble.ts";

/** What the API gives for a name that could be the secret itself. */
const HIDDEN_NAME = "(hidden)";

export function SourceCard({
  source,
  refusals,
  kept,
}: {
  source: Source;
  refusals: Refusal[];
  kept: Kept | undefined;
}) {
  const { name, status, provider, mode, shards, secrets, warnings, ownAnswer, readOnly, unconfirmed } = source;
  const trouble = troubleOf(source);
  const title = (
    <>
      {name}
      <Status is={status} />
      {unconfirmed && <Status is="unconfirmed" tone="warn" />}
    </>
  );
  const actions = (
    <>
      {mode === "store" && <a href={links.events({ source: name })}>See its events</a>}
      {!readOnly && <Changes of={source} />}
    </>
  );
  const until = source.previousSecretExpiresAt;
  return (
    <Card title={title} actions={actions}>
      <div class="source">
        <div class="stack">
          {trouble && <Notice tone="bad">{trouble}</Notice>}
          <Warnings of={warnings} />
          {ownAnswer && (
            <Notice tone="warn">
              <b>The gateway answers this sender itself.</b> {ownAnswer} If you use this, send it to a source{" "}
              {readOnly ? (
                <>
                  with <code>mode = "proxy"</code>
                </>
              ) : (
                "whose mode, under Advanced, is to pass through"
              )}
              .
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
              Secret: secrets.length > 0 && <Secrets of={source} />,
              "Old secret": until && (
                <>
                  Also verifies until <Time at={until} full />
                </>
              ),
              Mode:
                mode === "proxy" ? "Passed through, not stored" : shards > 1 && `Stored on ${plural(shards, "shard")}`,
              "Read-only": readOnly && "It is set in wrangler.toml, and can be changed only there.",
            }}
          />
          <SetupToken of={source} />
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

function Changes({ of: source }: { of: Source }) {
  return (
    <>
      <Button needs="admin" kind="quiet" onClick={() => openDialog(<EditSourceDialog of={source} />)}>
        Edit
      </Button>
      {source.secrets.some(({ name }) => name === "secret") && (
        <Button needs="admin" kind="quiet" onClick={() => openDialog(<RotateSourceDialog of={source} />)}>
          Rotate…
        </Button>
      )}
      <Button needs="admin" kind="quiet" onClick={() => openDialog(<DeleteSourceDialog of={source} />)}>
        Delete…
      </Button>
    </>
  );
}

/** A source of wrangler.toml names Worker secrets, and any other has an entry for each value that it holds. */
function Secrets({ of: { secrets, readOnly } }: { of: Source }) {
  if (!readOnly) {
    const keys = secrets.map(({ name }) => name);
    const held = [...new Set(keys)].map((key) =>
      key === "secret" ? plural(keys.filter((other) => other === key).length, "secret") : key,
    );
    return (
      <>
        {held.join(", ")} <span class="muted">set, and never shown</span>
      </>
    );
  }
  return secrets.map(({ name, set }) => (
    <p key={name}>
      {name === HIDDEN_NAME ? "The secret that wrangler.toml names" : <code>{name}</code>}{" "}
      {set ? <span class="muted">is set</span> : <b class="alarming">is not set</b>}
    </p>
  ));
}
