import type { EventDetail } from "../../gateway-api.ts";
import { path } from "../../gateway-helpers.ts";
import { bodyText, readBodyStart } from "../../stored-body.ts";
import { download, request } from "../lib/api.ts";
import { bytes as size } from "../lib/format.ts";
import { hexDump, layOutForm, layOutJson } from "../lib/payload-text.ts";
import { useOnce } from "../lib/resource.ts";
import { MAX_LAID_OUT_TOKENS, MAX_TEXT_BYTES, PayloadCard, type Preview } from "../ui/payload.tsx";

// Past this, laying the dump out would stall the page.
const MAX_BINARY_BYTES = 4000;

export function Payload({ of: event }: { of: EventDetail }) {
  const preview = useOnce(event.id, () => loadPreview(event));
  const fileName = `${event.id}.${extension(preview.data)}`;
  return <PayloadCard of={preview} download={() => download(path`/events/${event.id}/body`, fileName)} />;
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
