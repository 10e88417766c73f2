import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useOnce } from "../../lib/resource.ts";
import type { EventType } from "../../lib/sending-api.ts";
import { VERBATIM } from "../../ui/fields.tsx";
import { JsonText } from "../../ui/payload.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Status } from "../../ui/values.tsx";
import { examplesOf, matching } from "./catalogue.ts";

/** Fewer are taken in at a glance. */
const FEWEST_TO_SEARCH = 8;

interface TypeListProps {
  types: EventType[];
  /** What stands for a type's name. */
  children(name: string): ComponentChildren;
}

/** Event types, each with its description and its examples. */
export function TypeList({ types, children: title }: TypeListProps) {
  const [typed, setTyped] = useState("");
  const shown = matching(types, typed);
  return (
    <div class="card types">
      {types.length >= FEWEST_TO_SEARCH && (
        <input
          type="search"
          aria-label="Search event types"
          placeholder="Search event types"
          onInput={(event) => setTyped(event.currentTarget.value)}
          // It would submit the form around it.
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
          {...VERBATIM}
        />
      )}
      <ul>
        {shown.map(({ name, description, deprecated, groupName }) => (
          <li key={name}>
            <div class="title">
              {title(name)}
              {groupName && <span class="tag">{groupName}</span>}
              {deprecated && <Status is="deprecated" tone="warn" />}
            </div>
            {description && <p class="muted">{description}</p>}
            <ExampleToggle name={name} />
          </li>
        ))}
        {shown.length === 0 && <li class="muted">No event type matches.</li>}
      </ul>
    </div>
  );
}

function ExampleToggle({ name }: { name: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="advanced" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary aria-label={`Example of ${name}`}>Example</summary>
      {isOpen && <Examples name={name} />}
    </details>
  );
}

function Examples({ name }: { name: string }) {
  return (
    <Loaded from={useOnce(name, () => examplesOf(name))}>
      {(examples) =>
        examples.length > 0 ? (
          examples.map((example) => (
            <pre class="payload example" tabIndex={0}>
              <JsonText text={JSON.stringify(example)} />
            </pre>
          ))
        ) : (
          <small>It has no example.</small>
        )
      }
    </Loaded>
  );
}
