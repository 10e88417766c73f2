// Importing a CSV file into the suppression list. What it holds is shown before anything is added.
import { useState } from "preact/hooks";
import type { Added, Imported } from "../../gateway-api.ts";
import { describeAdded, queryString } from "../../gateway-helpers.ts";
import { ask } from "../lib/api.ts";
import { change } from "../lib/change.ts";
import { plural } from "../lib/format.ts";
import { useOnce } from "../lib/resource.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Field, formText, useTypedFilter, VERBATIM } from "../ui/fields.tsx";
import { Notice } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";

export function ImportDialog() {
  const [chosen, setChosen] = useState<{ file?: File; turn: number }>({ turn: 0 });
  const [column, setColumn] = useState("");
  const [typedColumn, setTypedColumn] = useTypedFilter(column, setColumn);
  const { file, turn } = chosen;
  const route = (query: Record<string, string>) => `/suppressions/import${queryString({ column, ...query })}`;
  const preview = useOnce(`${turn} ${column}`, async () => file && ask<Imported>(route({ dryRun: "true" }), file));
  const found = typedColumn.trim() === column ? (preview.data?.found ?? 0) : 0;

  async function run(form: FormData) {
    const target = route({ note: formText(form, "note") });
    toast(
      describeAdded(
        await change<Added>("POST", target, file, { intent: JSON.stringify([target, file?.name, file?.lastModified]) }),
      ),
    );
  }
  const label = found > 0 ? `Import ${plural(found, "address", "addresses")}` : "Import";
  return (
    <Dialog title="Import into the suppression list" submit={{ label, disabled: found === 0, run }}>
      <Field
        label="CSV file"
        hint="As your email provider or a spreadsheet exports it. Every address in it is suppressed."
      >
        <input
          type="file"
          accept=".csv,.tsv,.txt,text/csv"
          onChange={(event) => setChosen({ file: event.currentTarget.files?.[0], turn: turn + 1 })}
        />
      </Field>
      <div class="field-pairs">
        <Field label="Column" hint="Only if several hold addresses.">
          <input
            placeholder={preview.data?.column}
            value={typedColumn}
            onInput={(event) => setTypedColumn(event.currentTarget.value)}
            {...VERBATIM}
          />
        </Field>
        <Field label="Note" hint="Optional.">
          <input name="note" autocomplete="off" />
        </Field>
      </div>
      {preview.error && <Notice tone="bad">{preview.error.message}</Notice>}
      {preview.data && <Preview of={preview.data} />}
    </Dialog>
  );
}

function Preview({ of: { found, column, sample, skipped, skippedRows } }: { of: Imported }) {
  return (
    <>
      <p>
        <b>{plural(found, "address", "addresses")}</b> in the column “{column}”{found > 0 && `: ${sample.join(", ")}`}
        {found > sample.length ? ", …" : "."}
      </p>
      {skipped > 0 && (
        <Notice tone="warn">
          <b>{plural(skipped, "row")} will be left out.</b>
          {skippedRows.map(({ line, message }) => (
            <p key={line}>
              Line {line}: {message}
            </p>
          ))}
          {skipped > skippedRows.length && <p>And {skipped - skippedRows.length} more.</p>}
        </Notice>
      )}
    </>
  );
}
