import { Empty } from "../ui/states.tsx";
import { Brand, operator } from "./brand.tsx";
import { type Ending, session } from "./session.ts";

const EXPLANATIONS: Record<Ending | "expired", [title: string, why: string]> = {
  no_link: ["This page needs your own link", "Its address alone does not sign you in, even in a new tab."],
  expired: ["This link has expired", "Each link works only for a while."],
  refused: ["This link no longer works", "It has expired or been withdrawn, or only part of it was copied."],
  signed_out: ["You have signed out", "The link that you used no longer works."],
};

export function Ended({ by: cause }: { by: Ending }) {
  const hasExpired = cause === "refused" && Date.parse(session.value?.expiresAt ?? "") <= Date.now();
  const [title, why] = EXPLANATIONS[hasExpired ? "expired" : cause];
  return (
    <main class="doorway">
      <Brand />
      <div class="card" role="alert">
        <Empty icon="tokens" title={title}>
          {why} To get a new one, open your webhook settings{operator.name && ` at ${operator.name}`} again.
        </Empty>
      </div>
    </main>
  );
}
