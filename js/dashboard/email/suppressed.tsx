// Which addresses are on the suppression list, and why.
import { useState } from "preact/hooks";
import type { Suppression, SuppressionGround } from "../../gateway-api.ts";
import type { List } from "../../gateway-helpers.ts";
import { ask } from "../lib/api.ts";
import { change } from "../lib/change.ts";
import { plural } from "../lib/format.ts";
import { useOnce, useResource } from "../lib/resource.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { Time } from "../ui/values.tsx";

/** So many of the longest addresses fit in a request. */
const ADDRESSES_A_REQUEST = 200;
const MOST_SHOWN = 5;

const REASONS: Record<Suppression["reason"], string> = {
  bounced: "It bounced permanently",
  complained: "Its owner reported spam",
  manual: "It was added by hand",
};

export function groundsOf(suppression: Suppression): SuppressionGround[] {
  return [suppression, ...suppression.later];
}

/** A notice for each of these addresses that is on the suppression list. */
export function Suppressed({ among }: { among: string[] }) {
  const { data = [], error } = useResource(among.join(), () => lookUp(among));
  const notices = data.map((suppression) => (
    <Notice
      key={suppression.address}
      tone="warn"
      action={
        <Button needs="admin" onClick={() => openDialog(<RemoveDialog addresses={[suppression.address]} />)}>
          Remove from list
        </Button>
      }
    >
      <b>{suppression.address} is suppressed.</b>
      {groundsOf(suppression).map(({ reason, createdAt }) => (
        <span key={reason}>
          {" "}
          {REASONS[reason]} <Time at={createdAt} />.
        </span>
      ))}
    </Notice>
  ));
  return (
    <div class="notices">
      {error && <Notice tone="warn">The suppression list could not be checked. {error.message}</Notice>}
      {notices.slice(0, MOST_SHOWN)}
      {notices.length > MOST_SHOWN && (
        <details class="advanced">
          <summary>{notices.length - MOST_SHOWN} more are suppressed</summary>
          <div class="notices">{notices.slice(MOST_SHOWN)}</div>
        </details>
      )}
    </div>
  );
}

/** It looks them up afresh, since a complaint may have come after the page was read. */
export function RemoveDialog({ addresses }: { addresses: string[] }) {
  const [round, setRound] = useState(0);
  const listed = useOnce(`listed ${round}`, () => lookUp(addresses));
  const found = listed.data?.map(({ address }) => address) ?? [];
  async function run() {
    const warnedOf = new Set(complainersAmong(listed.data!));
    if (complainersAmong(await lookUp(found)).some((address) => !warnedOf.has(address))) {
      setRound(round + 1);
      throw new Error("A spam complaint has come in meanwhile, so nothing was removed.");
    }
    for (const part of inParts(found)) await change("POST", "/suppressions/remove", { addresses: part });
    toast(`${found.length === 1 ? `${found[0]} is` : `${found.length} addresses are`} no longer suppressed`);
  }
  const label = found.length > 1 ? `Remove ${found.length} addresses` : "Remove";
  return (
    <Dialog
      title="Remove from the suppression list?"
      submit={{ label, danger: true, disabled: found.length === 0, run }}
    >
      <Loaded from={listed}>
        {(listed) => <Removal of={listed} unlisted={new Set(addresses).size - listed.length} />}
      </Loaded>
      <p class="muted">
        A new bounce or complaint puts an address back. Your email provider may keep a list of its own, which this does
        not change.
      </p>
    </Dialog>
  );
}

function Removal({ of: listed, unlisted }: { of: Suppression[]; unlisted: number }) {
  const complainers = complainersAmong(listed);
  return (
    <>
      {complainers.length > 0 && (
        <Notice tone="bad">
          <b>There is a spam complaint from {complainers.join(", ")}.</b> More mail after a complaint harms your
          reputation as a sender, unless they have asked for it again.
        </Notice>
      )}
      {listed.slice(0, MOST_SHOWN).map((suppression) => (
        <div key={suppression.address}>
          <b>{suppression.address}</b>
          {groundsOf(suppression).map(({ reason, cause }) => (
            <p key={reason}>{REASONS[reason] + (cause ? `: ${cause}` : ".")}</p>
          ))}
          {suppression.note && <p>Note: {suppression.note}</p>}
        </div>
      ))}
      {listed.length > MOST_SHOWN && <p>And {plural(listed.length - MOST_SHOWN, "other")}.</p>}
      {unlisted > 0 && <p>{plural(unlisted, "address is", "addresses are")} not on the list.</p>}
    </>
  );
}

function complainersAmong(listed: Suppression[]): string[] {
  const hasComplained = (one: Suppression) => groundsOf(one).some(({ reason }) => reason === "complained");
  return listed.filter(hasComplained).map(({ address }) => address);
}

function* inParts(addresses: string[]): Generator<string[]> {
  for (let start = 0; start < addresses.length; start += ADDRESSES_A_REQUEST) {
    yield addresses.slice(start, start + ADDRESSES_A_REQUEST);
  }
}

async function lookUp(addresses: string[]): Promise<Suppression[]> {
  const found = new Map<string, Suppression>();
  for (const part of inParts([...new Set(addresses)])) {
    const { data } = await ask<List<Suppression>>("/suppressions/check", { addresses: part });
    for (const suppression of data) found.set(suppression.address, suppression);
  }
  return [...found.values()];
}
