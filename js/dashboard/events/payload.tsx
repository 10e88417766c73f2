import { useMemo, useState } from "preact/hooks";
import type { EventDetail } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { bodyText, readBodyStart } from "../../stored-body.ts";
import { download, request } from "../lib/api.ts";
import { bytes as size } from "../lib/format.ts";
import { useOnce } from "../lib/resource.ts";
import { Button, CopyButton, Segments } from "../ui/button.tsx";
import { Card } from "../ui/layout.tsx";
import { Loaded } from "../ui/states.tsx";
import { hexDump, layOutForm, layOutJson, type Token, withoutReordering } from "./payload-text.ts";

// Past these, laying the text out would stall the page.
const MAX_TEXT_BYTES = 200_000;
const MAX_BINARY_BYTES = 4000;
const MAX_COLOURED_TOKENS = 10_000;
const MAX_LAID_OUT_TOKENS = 60_000;

const VIEWS = ["Formatted", "Raw"] as const;

interface Preview {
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

export function Payload({ of: event }: { of: EventDetail }) {
  const [view, setView] = useState<(typeof VIEWS)[number]>("Formatted");
  const preview = useOnce(event.id, () => loadPreview(event));
  const { data } = preview;
  const content = useMemo(() => data && draw(data, view === "Formatted"), [data, view]);
  const actions = (
    <>
      {data?.tokens && <Segments label="View" options={VIEWS} value={view} onChange={setView} />}
      {data && !data.note && <CopyButton text={data.raw} what="the payload" />}
      <Button
        kind="quiet"
        icon="download"
        label="Download the exact bytes"
        onClick={() => download(path`/events/${event.id}/body`, `${event.id}.${extension(data)}`)}
      />
    </>
  );
  return (
    <Card title="Payload" actions={actions}>
      <Loaded from={preview}>
        {({ note, hasMark, decodedFrom }) => (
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
            {event.size > 0 && (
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

function extension(preview: Preview | undefined): string {
  if (preview?.decodedFrom) return preview.decodedFrom === "gzip" ? "gz" : "bin";
  return preview?.tokens ? "txt" : "bin";
}

async function loadPreview(event: EventDetail): Promise<Preview> {
  if (event.size === 0) return { raw: "", note: "The body is empty." };
  const start = await readBodyStart(await request(path`/events/${event.id}/body`), event, MAX_TEXT_BYTES);
  const { bytes, isPartial, decodedFrom } = start;
  const whole = decodedFrom ? "" : ` of ${size(event.size)}`;
  const part = (shown: number) => `Showing the first ${size(shown)}${whole}. Download it for the rest.`;

  const text = bodyText(start);
  if (text === undefined) {
    const note = `This is not UTF-8 text. ${bytes.length > MAX_BINARY_BYTES ? part(MAX_BINARY_BYTES) : ""}`;
    return { raw: hexDump(bytes.subarray(0, MAX_BINARY_BYTES)), note, decodedFrom };
  }
  if (isPartial) return { raw: text, note: part(bytes.length), decodedFrom };
  const isForm = /x-www-form-urlencoded/i.test(event.contentType ?? "");
  const unmarked = text.replace(/^\uFEFF/, "");
  const tokens = layOutJson(unmarked) ?? (isForm ? layOutForm(unmarked) : undefined);
  return {
    raw: text,
    hasMark: unmarked !== text,
    tokens: tokens && tokens.length <= MAX_LAID_OUT_TOKENS ? tokens : undefined,
    decodedFrom,
  };
}
