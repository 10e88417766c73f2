import type { ApplicationStanding } from "../../gateway-api.ts";
import { plural } from "../lib/format.ts";
import { usePaged } from "../lib/paging.ts";
import { withoutReordering } from "../lib/payload-text.ts";
import { links, redirect } from "../lib/router.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Checkbox, TextFilter } from "../ui/fields.tsx";
import { Card, PageHeader, Table } from "../ui/layout.tsx";
import { Empty, Loaded, ShowMore } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";
import { AddCustomerDialog, DeleteCustomerDialog, PortalDialog } from "./customer-dialogs.tsx";

type Filter = { search: string; failing: string | undefined };

export function CustomersPage(filter: Filter) {
  const customers = usePaged<ApplicationStanding>("/applications", filter, 50);
  const apply = (changes: Partial<Filter>) => redirect(links.customers({ ...filter, ...changes }));
  return (
    <>
      <PageHeader
        title="Customers"
        about="Those you send webhooks to. Each has its own endpoints, messages and portal."
      >
        <Button needs="send" kind="primary" icon="plus" onClick={() => openDialog(<AddCustomerDialog />)}>
          Add customer
        </Button>
      </PageHeader>
      <div class="toolbar">
        <TextFilter label="Part of a name, uid or id" value={filter.search} apply={(search) => apply({ search })} />
        <Checkbox name="failing" checked={!!filter.failing} onChange={(isOn) => apply({ failing: isOn ? "true" : "" })}>
          Only those in trouble
        </Checkbox>
      </div>
      <Card>
        <Loaded from={customers}>
          {({ items, more }) =>
            items.length > 0 ? (
              <Table class="customers" columns={["Name", "State", "#Added", ""]}>
                {items.map((customer) => (
                  <Row key={customer.id} of={customer} />
                ))}
              </Table>
            ) : (
              <NoneFound filter={filter} more={more} />
            )
          }
        </Loaded>
        <ShowMore of={customers}>Load more</ShowMore>
      </Card>
    </>
  );
}

function Row({ of: customer }: { of: ApplicationStanding }) {
  const name = withoutReordering(customer.name);
  return (
    <tr>
      <td class="lead">
        <b>{name}</b>
        <small>{customer.uid ?? customer.id}</small>
      </td>
      <td class="fill">
        <Standing of={customer} />
      </td>
      <td class="number muted" data-label="Added">
        <Time at={customer.createdAt} />
      </td>
      <td class="number controls">
        <Button needs="send" label={`Portal of ${name}`} onClick={() => openDialog(<PortalDialog of={customer} />)}>
          Portal
        </Button>{" "}
        <Button
          needs="send"
          kind="quiet"
          label={`Delete ${name}`}
          onClick={() => openDialog(<DeleteCustomerDialog of={customer} />)}
        >
          Delete
        </Button>
      </td>
    </tr>
  );
}

function Standing({
  of: { failingEndpoints, failingSince, switchedOffEndpoints, storageShort },
}: {
  of: ApplicationStanding;
}) {
  if (failingEndpoints + switchedOffEndpoints === 0 && !storageShort) return <Status is="no_trouble" tone="good" />;
  return (
    <span class="tags">
      {switchedOffEndpoints > 0 && (
        <Status is={`${plural(switchedOffEndpoints, "endpoint")} switched off`} tone="bad" />
      )}
      {storageShort && <Status is="short_of_storage" tone="bad" />}
      {failingEndpoints > 0 && <Status is={`${plural(failingEndpoints, "endpoint")} failing`} tone="warn" />}
      {failingEndpoints > 0 && failingSince && (
        <small>
          first failed <Time at={failingSince} />
        </small>
      )}
    </span>
  );
}

function NoneFound({ filter: { search, failing }, more }: { filter: Filter; more: boolean }) {
  if (more) return <Empty icon="search" title="None of the newest customers match" />;
  if (search) return <Empty icon="search" title="No customer matches" />;
  if (failing) return <Empty icon="check" title="No customer is in trouble" />;
  return (
    <Empty icon="customers" title="No customers yet">
      Add one here, or from your code: point a Svix SDK's <code>serverUrl</code> at <code>{location.origin}</code>, give
      it a token with the scope <code>send</code>, and create an application. Your customer then adds endpoints in their
      portal, and you publish messages.
    </Empty>
  );
}
