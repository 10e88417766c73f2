import { useState } from "preact/hooks";
import type { Suppression } from "../../gateway-api.ts";
import { download } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { usePaged } from "../lib/paging.ts";
import { links, redirect } from "../lib/router.ts";
import { may } from "../lib/session.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { useTypedFilter, VERBATIM } from "../ui/fields.tsx";
import { Card, PageHeader, Table } from "../ui/layout.tsx";
import { Empty, Loaded, ShowMore } from "../ui/states.tsx";
import { Status, TimeCell } from "../ui/values.tsx";
import { ImportDialog } from "./import-dialog.tsx";
import { groundsOf, RemoveDialog } from "./suppressed.tsx";
import { AddDialog, ChooseRemovalsDialog, NoteDialog } from "./suppression-forms.tsx";

/** `prefix` is the start of an address or, with `@` before it, a domain. */
export function SuppressionsPage({ prefix }: { prefix: string }) {
  const [typed, setTyped] = useTypedFilter(prefix, (text) => redirect(links.suppressions(text)));
  const isDomain = /^\*?@./.test(prefix);
  const suppressions = usePaged<Suppression>("/suppressions", isDomain ? { domain: prefix } : { prefix }, 100);
  const [ticked, setTicked] = useState<string[]>([]);
  const shown = suppressions.data?.items.map(({ address }) => address) ?? [];
  const selected = shown.filter((address) => ticked.includes(address));
  const total = suppressions.data?.total;
  return (
    <>
      <PageHeader title="Suppressions" about="Addresses that bounced permanently or reported spam.">
        <Button icon="download" onClick={() => download("/suppressions.csv", "suppressions.csv")}>
          Export CSV
        </Button>
        <Button needs="admin" icon="upload" onClick={() => openDialog(<ImportDialog />)}>
          Import CSV
        </Button>
        <Button needs="admin" kind="primary" icon="plus" onClick={() => openDialog(<AddDialog />)}>
          Add addresses
        </Button>
      </PageHeader>
      <div class="toolbar">
        <input
          aria-label="Address starts with, or @domain"
          placeholder="Start of address, or @domain"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
          {...VERBATIM}
        />
        <Button needs="admin" disabled={shown.length === 0} onClick={() => setTicked(selected.length > 0 ? [] : shown)}>
          {selected.length > 0 ? "Select none" : "Select all shown"}
        </Button>
        <Button
          needs="admin"
          onClick={() =>
            openDialog(selected.length > 0 ? <RemoveDialog addresses={selected} /> : <ChooseRemovalsDialog />)
          }
        >
          {selected.length > 0 ? `Remove ${selected.length} selected…` : "Remove several…"}
        </Button>
        {total != null && (
          <span class="muted">
            {prefix ? plural(total, "address matches", "addresses match") : plural(total, "address", "addresses")}
          </span>
        )}
      </div>
      <Card>
        <Loaded from={suppressions}>
          {({ items }) =>
            items.length > 0 ? (
              <Table class="suppressions" columns={["Address", "Reason", "Detail", "#Added", ""]}>
                {items.map((suppression) => (
                  <Row
                    key={suppression.address}
                    of={suppression}
                    isSelected={selected.includes(suppression.address)}
                    onSelect={(isOn) =>
                      setTicked(
                        isOn
                          ? [...selected, suppression.address]
                          : selected.filter((other) => other !== suppression.address),
                      )
                    }
                  />
                ))}
              </Table>
            ) : (
              <NoneFound prefix={prefix} isDomain={isDomain} />
            )
          }
        </Loaded>
        <ShowMore of={suppressions}>Load more</ShowMore>
      </Card>
    </>
  );
}

function NoneFound({ prefix, isDomain }: { prefix: string; isDomain: boolean }) {
  const title = isDomain
    ? "No address is at that domain"
    : prefix
      ? "No address starts with that"
      : "No address is suppressed";
  const asDomain = /^[^@]+\.[^@]+$/.test(prefix) && <a href={links.suppressions(`@${prefix}`)}>Search for @{prefix}</a>;
  return (
    <Empty icon="suppressions" title={title} action={asDomain}>
      Permanent bounces and complaints are added as they arrive, and stay until you remove them.
    </Empty>
  );
}

interface RowProps {
  of: Suppression;
  isSelected: boolean;
  onSelect(isSelected: boolean): void;
}

function Row({ of: suppression, isSelected, onSelect }: RowProps) {
  const { address, note, createdAt } = suppression;
  const grounds = groundsOf(suppression);
  return (
    <tr>
      <td class="lead">
        <div class="checkbox">
          {may("admin") && (
            <input
              type="checkbox"
              aria-label={`Select ${address}`}
              checked={isSelected}
              onChange={(event) => onSelect(event.currentTarget.checked)}
            />
          )}
          <a class="row-link" href={links.search(address)}>
            {address}
          </a>
        </div>
      </td>
      <td class="corner">
        <span class="outcomes">
          {grounds.map(({ reason }) => (
            <Status key={reason} is={reason} />
          ))}
        </span>
      </td>
      <td class="fill muted">
        {grounds.map(({ reason, cause }) => cause && <p key={reason}>{cause}</p>)}
        {note && <p>Note: {note}</p>}
      </td>
      <TimeCell at={createdAt} href={links.search(address)} />
      <td class="number controls">
        <Button needs="admin" kind="quiet" onClick={() => openDialog(<NoteDialog of={suppression} />)}>
          Edit
        </Button>
        <Button needs="admin" kind="quiet" onClick={() => openDialog(<RemoveDialog addresses={[address]} />)}>
          Remove
        </Button>
      </td>
    </tr>
  );
}
