import { useEffect, useState } from "preact/hooks";
import type { Endpoint, SourceList, TestResult } from "../../gateway-api.ts";
import { path, type Warned } from "../../gateway-helpers.ts";
import { AttemptRow } from "../events/attempt.tsx";
import { get } from "../lib/api.ts";
import { change } from "../lib/change.ts";
import { useAction, useOnce } from "../lib/resource.ts";
import { navigateAndWait } from "../lib/router.ts";
import { may } from "../lib/session.ts";
import { Button, CopyField, Switch } from "../ui/button.tsx";
import { confirmation } from "../ui/confirmation.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Choice, Field, formText, VERBATIM } from "../ui/fields.tsx";
import { Loaded, Notice, Warnings } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";
import { selects } from "../../gateway-patterns.ts";
import { OVERLAPS } from "./labels.ts";

export function EndpointSwitch({ of: { name, enabled } }: { of: Endpoint }) {
  async function flip() {
    // Setting it twice does no harm, while an old answer could say that it is off after someone has switched it on.
    const saved = await change<Endpoint>(
      "PATCH",
      path`/endpoints/${name}`,
      { enabled: !enabled },
      { intent: Symbol() },
    );
    const effect = saved.enabled ? "on. All that it is owed is being sent." : "off. Its events are parked.";
    openDialog(confirmation(saved.unansweredSources ? `${name} is off` : `${name} is ${effect}`, saved));
  }
  if (!may("operate")) return <Status is={enabled ? "on" : "off"} />;
  return <Switch label={`Deliver to ${name}`} isOn={enabled} flip={flip} />;
}

/** For an endpoint that is signed for as its senders would, and so must be told which. */
export function TestSourceDialog({ of: endpoint }: { of: Endpoint }) {
  const sources = useOnce("sources", () => get<SourceList>("/sources"));
  const wanted = sources.data?.data.filter(({ name }) => selects(endpoint.sources, name)) ?? [];
  const options = Object.fromEntries(wanted.map(({ name, provider }) => [name, `${name} (${provider ?? "unknown"})`]));
  const run = async (form: FormData) => <TestDialog of={endpoint} source={formText(form, "source")} />;
  return (
    <Dialog title="Send a test event" submit={{ label: "Send", disabled: wanted.length === 0, run }}>
      <Loaded from={sources}>
        {() =>
          wanted[0] ? (
            <Field label="Signed as the source" hint="It has that sender's signature, but is no event of the sender's.">
              <Choice name="source" value={wanted[0].name} options={options} />
            </Field>
          ) : (
            <p>{endpoint.name} wants none of the sources, so there is no sender to sign as.</p>
          )
        }
      </Loaded>
    </Dialog>
  );
}

/** It opens before the answer comes, so that a slow one cannot interrupt whatever the user has gone on to. */
export function TestDialog({ of: { name, queue }, source }: { of: Endpoint; source?: string }) {
  const [result, setResult] = useState<TestResult>();
  // "Try again" is the same test, and opening the dialog again is another.
  const [intent] = useState(() => Symbol());
  const test = useAction(async () =>
    setResult(await change<TestResult>("POST", path`/endpoints/${name}/test`, { source }, { intent })),
  );
  useEffect(() => void test.run(), []);
  return (
    <Dialog title="Test event">
      {result ? (
        <>
          <Notice tone={result.delivered ? "good" : "bad"}>
            {name} {result.delivered ? "accepted" : "did not accept"} the test event.
          </Notice>
          <div class="card">
            <AttemptRow attempt={result.attempt} isOpen isQueue={!!queue} />
          </div>
        </>
      ) : test.error ? (
        <Notice tone="bad" action={<Button onClick={() => test.run()}>Try again</Button>}>
          {test.error}
        </Notice>
      ) : (
        <p role="status">Waiting for {name} to answer…</p>
      )}
    </Dialog>
  );
}

export function RotateDialog({ of: { name, format, previousSecretExpiresAt } }: { of: Endpoint }) {
  async function run(form: FormData) {
    const [overlap, secret] = [Number(formText(form, "overlap")), formText(form, "secret") || undefined];
    const rotated = await change<Endpoint>("POST", path`/endpoints/${name}/rotate`, { overlap, secret });
    return secret ? confirmation(`${name} has a new secret`, rotated) : <SecretDialog of={rotated} />;
  }
  return (
    <Dialog title={`Rotate the secret of ${name}`} submit={{ label: "Rotate secret", run }}>
      {format === "source" ? (
        <>
          <p>During the overlap both secrets sign, but only where the sender's scheme has room for two signatures.</p>
          <Field label="New secret" hint="Left empty, one is made for you to give the app.">
            <input class="program" name="secret" {...VERBATIM} />
          </Field>
        </>
      ) : (
        <p>During the overlap, deliveries are signed with both secrets, so you can update your server at any point.</p>
      )}
      {previousSecretExpiresAt && (
        <Notice tone="warn">
          The last rotation is still in its overlap. The secret from before it signs until{" "}
          <Time at={previousSecretExpiresAt} full /> or the end of this overlap, whichever is sooner.
        </Notice>
      )}
      <Field label="Overlap">
        <Choice name="overlap" value="86400" options={OVERLAPS} />
      </Field>
    </Dialog>
  );
}

export function SecretDialog({ of: { name, secret = "", previousSecretExpiresAt, warnings } }: { of: Endpoint }) {
  return (
    <Dialog title={`Signing secret of ${name}`} isPrecious>
      <p>
        Your server verifies deliveries with this secret. <b>Copy it now: it is not shown again.</b>
      </p>
      <CopyField text={secret} what="the secret" />
      <Warnings of={warnings} />
      {previousSecretExpiresAt && (
        <p class="muted">
          The old secret also signs until <Time at={previousSecretExpiresAt} full />.
        </p>
      )}
    </Dialog>
  );
}

export function DeleteDialog({ of: { name } }: { of: Endpoint }) {
  async function run() {
    const answer = await change<Warned | undefined>("DELETE", path`/endpoints/${name}`);
    // Leaving a page closes its dialogs, so any warnings are opened on the next one.
    await navigateAndWait("#/endpoints");
    return confirmation(`Deleted ${name}`, answer);
  }
  return (
    <Dialog title={`Delete ${name}?`} submit={{ label: "Delete endpoint", danger: true, run }}>
      <p>Its pending and parked deliveries are cancelled, and its secret is gone. The events and their history stay.</p>
      <p class="muted">To stop deliveries and keep its backlog, switch it off instead.</p>
    </Dialog>
  );
}
