import { Card, PageHeader } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { useCatalogue } from "./catalogue.ts";
import { TypeList } from "./type-list.tsx";

export function EventTypesPage() {
  return (
    <>
      <PageHeader title="Event types" about="What your endpoints can subscribe to." />
      <Loaded from={useCatalogue()}>
        {(types) =>
          types.length > 0 ? (
            <TypeList types={types}>{(name) => <h2>{name}</h2>}</TypeList>
          ) : (
            <Card>
              <Empty icon="events" title="No event types are listed">
                An endpoint can still take all messages, or the types that you name.
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </>
  );
}
