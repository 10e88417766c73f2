import { request, save } from "../../lib/api.ts";
import { collectAll } from "../../lib/paging.ts";
import { layOutJson, memberText } from "../../lib/payload-text.ts";
import { useOnce } from "../../lib/resource.ts";
import { type Destination, OUTCOMES, type PublishedMessage } from "../../lib/sending-api.ts";
import { listLink } from "../../lib/trail.ts";
import { CopyButton } from "../../ui/button.tsx";
import { Card, Facts, PageHeader } from "../../ui/layout.tsx";
import { MAX_LAID_OUT_TOKENS, MAX_TEXT_BYTES, PayloadCard, type Preview } from "../../ui/payload.tsx";
import { Loaded, Notice } from "../../ui/states.tsx";
import { Time } from "../../ui/values.tsx";
import { own } from "../session.ts";
import { useSettling } from "../settling.ts";
import { attemptsOf } from "./attempts.ts";
import { Deliveries } from "./deliveries.tsx";
import { isUnsettled } from "./outcome.tsx";

/** What stands in place of a payload that the sender has removed. */
const ERASED = /^\{\s*"expired"\s*:\s*true\s*\}$/;

type FullMessage = PublishedMessage & { body: string; preview: Preview };

export function MessagePage({ id }: { id: string }) {
  const message = useOnce(id, () => readMessage(id));
  const back = { href: listLink("messages"), label: "Messages" };
  return (
    <Loaded from={message} back={back}>
      {({ body, preview, ...facts }) => {
        const isErased = ERASED.test(body);
        return (
          <>
            <PageHeader title={facts.eventType} back={back} />
            {isErased && <Notice tone="warn">Its payload was erased, so it cannot be read or replayed.</Notice>}
            <div class="main-and-side">
              <div class="stack">
                <LiveDeliveries message={facts.id} isErased={isErased} />
                {!isErased && (
                  <PayloadCard of={{ ...message, data: preview }} download={() => save([body], `${facts.id}.json`)} />
                )}
              </div>
              <Details of={facts} />
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

function LiveDeliveries({ message, isErased }: { message: string; isErased: boolean }) {
  async function read() {
    // In this order, so that a delivery that has settled comes with the attempt that settled it.
    const destinations = await collectAll<Destination>(own`/msg/${message}/endpoint`);
    return { destinations, attempts: await attemptsOf(message) };
  }
  const isMoving = ({ status, disabled }: Destination) => isUnsettled(OUTCOMES[status]) && !disabled;
  const deliveries = useSettling(message, read, ({ destinations }) => destinations.some(isMoving));
  return <Loaded from={deliveries}>{(read) => <Deliveries message={message} isErased={isErased} {...read} />}</Loaded>;
}

function Details({ of: { id, eventId, timestamp, channels, tags } }: { of: PublishedMessage }) {
  return (
    <Card title="Details" actions={<CopyButton text={id} what="the message's id" />}>
      <Facts
        of={{
          Id: <code>{id}</code>,
          "Event id": eventId && <code>{eventId}</code>,
          Sent: <Time at={timestamp} full />,
          Channels: channels?.join(", "),
          Tags: tags?.join(", "),
        }}
      />
    </Card>
  );
}

/** The payload is cut from the answer's text, since parsing it would round long numbers. */
async function readMessage(id: string): Promise<FullMessage> {
  const text = await (await request(own`/msg/${id}`)).text();
  const body = memberText(text, "payload") ?? "";
  return { ...JSON.parse(text), body, preview: previewOf(body) };
}

function previewOf(body: string): Preview {
  if (body.length > MAX_TEXT_BYTES) {
    return { raw: body.slice(0, MAX_TEXT_BYTES), note: "Showing only its start. Download it for the rest." };
  }
  const tokens = layOutJson(body);
  return { raw: body, tokens: tokens && tokens.length <= MAX_LAID_OUT_TOKENS ? tokens : undefined };
}
