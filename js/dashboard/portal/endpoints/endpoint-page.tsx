import { get } from "../../lib/api.ts";
import { change } from "../../lib/change.ts";
import { countSoFar } from "../../lib/format.ts";
import { withoutReordering } from "../../lib/payload-text.ts";
import { useResource } from "../../lib/resource.ts";
import { navigateAndWait } from "../../lib/router.ts";
import type { CustomerEndpoint, EndpointCounts, EndpointHeaders, Outcome } from "../../lib/sending-api.ts";
import { Button } from "../../ui/button.tsx";
import { Dialog, openDialog } from "../../ui/dialog.tsx";
import { Card, Facts, PageHeader, Tile } from "../../ui/layout.tsx";
import { Empty, Loaded, Notice } from "../../ui/states.tsx";
import { toast } from "../../ui/toast.tsx";
import { Time } from "../../ui/values.tsx";
import { links } from "../links.ts";
import { useLiveMessages } from "../messages/live-messages.ts";
import { MessageTable } from "../messages/message-table.tsx";
import { own } from "../session.ts";
import { useSettling } from "../settling.ts";
import { EditEndpointDialog } from "./endpoint-form.tsx";
import { FORMATS, LABELS } from "./labels.ts";
import { RecoverDialog } from "./recover-dialog.tsx";
import { SecretCard } from "./secret.tsx";
import { EndpointSwitch, StandingNotice } from "./standing.tsx";
import { TestDialog } from "./test-dialog.tsx";

export function EndpointPage({ id }: { id: string }) {
  const isMoving = ({ backlog, disabled }: CustomerEndpoint) => backlog > 0 && !disabled;
  const endpoint = useSettling(id, () => get<CustomerEndpoint>(own`/endpoint/${id}`), isMoving, 30);
  const back = { href: links.endpoints, label: "Endpoints" };
  return (
    <Loaded from={endpoint} back={back}>
      {(endpoint) => (
        <>
          <PageHeader
            title={withoutReordering(endpoint.url)}
            badge={<EndpointSwitch of={endpoint} />}
            back={back}
            about={withoutReordering(endpoint.description)}
          >
            <Button needs="CreateAttempts" onClick={() => openDialog(<TestDialog of={endpoint} />)}>
              Send test…
            </Button>
            <Button needs="CreateAttempts" icon="replay" onClick={() => openDialog(<RecoverDialog of={endpoint} />)}>
              Recover…
            </Button>
            <Button needs="ManageEndpoint" kind="primary" onClick={() => edit(endpoint)}>
              Edit
            </Button>
          </PageHeader>
          <StandingNotice of={endpoint} />
          <Counts of={endpoint} />
          <div class="main-and-side">
            <RecentMessages endpoint={endpoint.id} />
            <div class="stack">
              <SecretCard of={endpoint} />
              <Settings of={endpoint} />
              <div>
                <Button needs="ManageEndpoint" onClick={() => openDialog(<DeleteDialog of={endpoint} />)}>
                  Delete endpoint…
                </Button>
              </div>
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

function headersOf(id: string): Promise<EndpointHeaders> {
  return get(own`/endpoint/${id}/headers`);
}

async function edit(endpoint: CustomerEndpoint): Promise<void> {
  openDialog(<EditEndpointDialog of={endpoint} headers={await headersOf(endpoint.id)} />);
}

/** They take up to 20,000 messages to count, so they are seldom read unless some are on their way. */
function Counts({ of: { id, disabled } }: { of: CustomerEndpoint }) {
  const isMoving = ({ pending, sending }: EndpointCounts) => pending + sending > 0 && !disabled;
  const { data, error } = useSettling(id, () => get<EndpointCounts>(own`/endpoint/${id}/stats`), isMoving, 300);
  const total = (...outcomes: Outcome[]) =>
    data
      ? countSoFar(
          outcomes.reduce((sum, outcome) => sum + data[outcome], 0),
          data.exact,
        )
      : "–";
  return (
    <>
      {error && <Notice tone="warn">Its figures could not be brought up to date. {error.message}</Notice>}
      <div class="card tiles">
        <Tile label="Delivered" value={total("success")} note="In 28 days" />
        <Tile
          label="Failing"
          value={total("fail")}
          note="At the latest attempt"
          href={links.messages({ endpoint: id, failing: "true" })}
          isAlarming={!!data?.fail}
        />
        <Tile label="Pending" value={total("pending", "sending")} note="About to be sent" />
      </div>
    </>
  );
}

function RecentMessages({ endpoint }: { endpoint: string }) {
  const messages = useLiveMessages({ endpoint }, 10);
  return (
    <Card title="Recent messages" actions={<a href={links.messages({ endpoint })}>See all</a>}>
      <Loaded from={messages}>
        {({ items }) =>
          items.length > 0 ? (
            <MessageTable messages={items} />
          ) : (
            <Empty icon="events" title="No recent messages">
              It gets those that are sent from now on and match its settings.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function Settings({ of: { id, eventTypes, channels, throttleRate, format, createdAt } }: { of: CustomerEndpoint }) {
  const { data } = useResource(id, () => headersOf(id));
  return (
    <Card title="Settings">
      <Facts
        of={{
          [LABELS.eventTypes]: eventTypes?.join(", ") ?? "All",
          [LABELS.channels]: channels?.join(", "),
          [LABELS.throttleRate]: !!throttleRate && `${throttleRate} a second`,
          [LABELS.format]: FORMATS[format],
          Headers: data && [...Object.keys(data.headers), ...data.sensitive].join(", "),
          Added: <Time at={createdAt} full />,
          Id: <code>{id}</code>,
        }}
      />
    </Card>
  );
}

function DeleteDialog({ of: { id, url } }: { of: CustomerEndpoint }) {
  async function run() {
    await change("DELETE", own`/endpoint/${id}`);
    await navigateAndWait(links.endpoints);
    toast("Deleted the endpoint");
  }
  return (
    <Dialog title="Delete the endpoint?" submit={{ label: "Delete endpoint", danger: true, run }}>
      <p>
        Nothing more is sent to <code>{withoutReordering(url)}</code>, not even what is waiting, and its secret is gone.
      </p>
      <p class="muted">To stop deliveries and keep its messages, switch it off instead.</p>
    </Dialog>
  );
}
