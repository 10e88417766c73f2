import { refresh } from "../../lib/api.ts";
import { withoutReordering } from "../../lib/payload-text.ts";
import { navigate, redirect } from "../../lib/router.ts";
import { Button } from "../../ui/button.tsx";
import { openDialog } from "../../ui/dialog.tsx";
import { Checkbox, FilterSelect, formText, VERBATIM } from "../../ui/fields.tsx";
import { Card, PageHeader } from "../../ui/layout.tsx";
import { Empty, Loaded, ShowMore } from "../../ui/states.tsx";
import { useCatalogue } from "../catalogue/catalogue.ts";
import { useEndpoints } from "../endpoints/endpoints.ts";
import { RecoverDialog } from "../endpoints/recover-dialog.tsx";
import { links, type MessageFilter } from "../links.ts";
import { useLiveMessages } from "./live-messages.ts";
import { MessageTable } from "./message-table.tsx";

export function MessagesPage({ filter }: { filter: MessageFilter }) {
  const messages = useLiveMessages(filter, 25);
  const endpoints = useEndpoints().data ?? [];
  const types = useCatalogue().data?.map(({ name }) => name) ?? [];
  const chosen = endpoints.find(({ id }) => id === filter.endpoint);
  const apply = (changes: MessageFilter) => redirect(links.messages({ ...filter, ...changes }));
  return (
    <>
      <PageHeader title="Messages" about="All that was sent to you, newest first.">
        {chosen && (
          <Button needs="CreateAttempts" icon="replay" onClick={() => openDialog(<RecoverDialog of={chosen} />)}>
            Recover…
          </Button>
        )}
        <Button onClick={refresh}>Refresh</Button>
      </PageHeader>
      <div class="toolbar">
        <FindById />
        <FilterSelect
          label="Endpoint"
          value={filter.endpoint}
          options={endpoints.map(({ id }) => id)}
          describe={(id) => withoutReordering(endpoints.find((endpoint) => endpoint.id === id)?.url ?? id)}
          onChange={(endpoint) => apply({ endpoint })}
        />
        {(types.length > 0 || filter.type) && (
          <FilterSelect label="Event type" value={filter.type} options={types} onChange={(type) => apply({ type })} />
        )}
        <Checkbox name="failing" checked={!!filter.failing} onChange={(isOn) => apply({ failing: isOn ? "true" : "" })}>
          Only failing
        </Checkbox>
      </div>
      <Card>
        <Loaded from={messages} back={{ href: links.messages(), label: "all messages" }}>
          {({ items, more }) =>
            items.length > 0 ? <MessageTable messages={items} /> : <NoneFound filter={filter} more={more} />
          }
        </Loaded>
        <ShowMore of={messages}>Load older messages</ShowMore>
      </Card>
    </>
  );
}

function FindById() {
  function open(event: SubmitEvent) {
    event.preventDefault();
    const id = formText(new FormData(event.currentTarget as HTMLFormElement), "id").replace(/^"(.*)",?$/, "$1");
    if (id) navigate(links.message(id));
  }
  return (
    <form role="search" onSubmit={open}>
      <input
        name="id"
        type="search"
        aria-label="Message id or event id"
        placeholder="Message id or event id"
        {...VERBATIM}
      />
    </form>
  );
}

function NoneFound({ filter: { endpoint, type, failing }, more }: { filter: MessageFilter; more: boolean }) {
  if (more) {
    return (
      <Empty icon="search" title="None of the latest messages match">
        Older ones may.
      </Empty>
    );
  }
  if (failing) return <Empty icon="check" title="No message is failing" />;
  if (endpoint || type) return <Empty icon="search" title="No messages match" />;
  return (
    <Empty icon="events" title="No messages yet">
      They appear here as they are sent.
    </Empty>
  );
}
