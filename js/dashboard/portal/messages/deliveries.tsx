import { AttemptRow } from "../../events/attempt.tsx";
import { change } from "../../lib/change.ts";
import { withoutReordering } from "../../lib/payload-text.ts";
import { type Destination, type MessageAttempt, OUTCOMES } from "../../lib/sending-api.ts";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/layout.tsx";
import { Empty } from "../../ui/states.tsx";
import { toast } from "../../ui/toast.tsx";
import { Time } from "../../ui/values.tsx";
import { links } from "../links.ts";
import { own } from "../session.ts";
import { asShown } from "./attempts.ts";
import { isUnsettled, OutcomeBadge } from "./outcome.tsx";

interface DeliveriesProps {
  message: string;
  destinations: Destination[];
  attempts: MessageAttempt[];
  isErased: boolean;
}

export function Deliveries({ message, destinations, attempts, isErased }: DeliveriesProps) {
  const orphans = attempts.filter(({ endpointId }) => destinations.every(({ id }) => id !== endpointId));
  const deleted = [...new Set(orphans.map(({ endpointId }) => endpointId))];
  const attemptsAt = (id: string) => (
    <Attempts of={attempts.filter(({ endpointId }) => endpointId === id)} isErased={isErased} />
  );
  if (destinations.length + deleted.length === 0) {
    return (
      <Card title="Deliveries">
        <Empty icon="endpoints" title="It was sent to no endpoint">
          None that you have now was subscribed to it at the time.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      {destinations.map((destination) => {
        const { id, url, status } = destination;
        const title = (
          <>
            <span>
              To <a href={links.endpoint(id)}>{withoutReordering(url)}</a>
            </span>
            <OutcomeBadge of={OUTCOMES[status]} />
          </>
        );
        const replayButton = (
          <Button needs="CreateAttempts" icon="replay" onClick={() => replay(message, destination)}>
            Replay
          </Button>
        );
        return (
          <Card key={id} title={title} actions={!isErased && replayButton}>
            {!isErased && <Outlook for={destination} />}
            {attemptsAt(id)}
          </Card>
        );
      })}
      {deleted.map((id) => (
        <Card key={id} title="To an endpoint that has been deleted">
          {attemptsAt(id)}
        </Card>
      ))}
    </>
  );
}

function Attempts({ of: attempts, isErased }: { of: MessageAttempt[]; isErased: boolean }) {
  const rows = attempts.map((attempt, index) => (
    <AttemptRow
      key={attempt.id}
      attempt={asShown(attempt, index + 1)}
      isOpen={index === attempts.length - 1}
      isErased={isErased}
    />
  ));
  return <>{rows.reverse()}</>;
}

function Outlook({ for: { status, disabled, nextAttempt } }: { for: Destination }) {
  const outcome = OUTCOMES[status];
  if (outcome === "fail") return <p class="card-note">No attempts are left. Mend the endpoint, then replay.</p>;
  if (!isUnsettled(outcome)) return null;
  if (disabled) return <p class="card-note">The endpoint is off. This is sent once it is on.</p>;
  const isLater = nextAttempt && Date.parse(nextAttempt) > Date.now() + 1000;
  return <p class="card-note">Next attempt {isLater ? <Time at={nextAttempt} /> : "as soon as possible"}.</p>;
}

async function replay(message: string, { id, disabled }: Destination): Promise<void> {
  await change("POST", own`/msg/${message}/endpoint/${id}/resend`);
  toast(disabled ? "It is sent again once the endpoint is on" : "It is being sent again");
}
