import { useMemo, useState } from "preact/hooks";
import { layOutJson, type Token, withoutReordering } from "../lib/payload-text.ts";
import type { Resource } from "../lib/resource.ts";
import { Button, CopyButton, Segments } from "./button.tsx";
import { Card } from "./layout.tsx";
import { Loaded } from "./states.tsx";

// Past these, laying the text out would stall the page.
export const MAX_TEXT_BYTES = 200_000;
const MAX_COLOURED_TOKENS = 10_000;
export const MAX_LAID_OUT_TOKENS = 60_000;

const VIEWS = ["Formatted", "Raw"] as const;

export interface Preview {
  /** What is shown unformatted: the text, or a hex dump. */
  raw: string;
  tokens?: Token[];
  /** Set if `raw` is not the whole payload as text. */
  note?: string;
  /** It starts with a byte-order mark. */
  hasMark?: boolean;
  /** The compression that was undone, if any. */
  decodedFrom?: string;
}

export function PayloadCard({ of: preview, download }: { of: Resource<Preview>; download(): unknown }) {
  const [view, setView] = useState<(typeof VIEWS)[number]>("Formatted");
  const { data } = preview;
  const content = useMemo(() => data && draw(data, view === "Formatted"), [data, view]);
  const actions = (
    <>
      {data?.tokens && <Segments label="View" options={VIEWS} value={view} onChange={setView} />}
      {data && !data.note && <CopyButton text={data.raw} what="the payload" />}
      <Button kind="quiet" icon="download" label="Download the exact bytes" onClick={download} />
    </>
  );
  return (
    <Card title="Payload" actions={actions}>
      <Loaded from={preview}>
        {({ raw, note, hasMark, decodedFrom }) => (
          <>
            {decodedFrom && (
              <p class="card-note">
                Decompressed from {decodedFrom}. Endpoints and the download get the bytes as they came.
              </p>
            )}
            {hasMark && (
              <p class="card-note">It starts with a byte-order mark, which cannot be seen. Copy includes it.</p>
            )}
            {note && <p class="card-note">{note}</p>}
            {raw !== "" && (
              <pre class="code-block payload" tabIndex={0} role="region" aria-label="Payload">
                {content}
              </pre>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** Laid out if it is JSON, and cut if it is long. */
export function JsonText({ text }: { text: string }) {
  const content = useMemo(() => {
    const raw = text.length > MAX_TEXT_BYTES ? `${text.slice(0, MAX_TEXT_BYTES)}…` : text;
    const tokens = layOutJson(raw);
    return draw({ raw, tokens }, (tokens?.length ?? 0) <= MAX_LAID_OUT_TOKENS);
  }, [text]);
  return <>{content}</>;
}

function draw({ raw, tokens }: Preview, isFormatted: boolean) {
  if (!tokens || !isFormatted) return withoutReordering(raw);
  if (tokens.length > MAX_COLOURED_TOKENS) return withoutReordering(tokens.map(({ text }) => text).join(""));
  return tokens.map(({ text, kind }) => (kind ? <span class={kind}>{withoutReordering(text)}</span> : text));
}
