import { plural } from "../lib/format.ts";
import type { Paged } from "../lib/paging.ts";
import { Button } from "../ui/button.tsx";

/** How far a search in bodies has got. Rows read are billed, so it goes on only when asked. */
export function Examined({ in: search }: { in: Paged<unknown> }) {
  if (!search.data) return null;
  const { examined = 0, more } = search.data;
  return (
    <div class="show-more">
      <small role="status">
        {plural(examined, "event")} examined{more ? " so far." : ", back to the oldest."}
      </small>
      {more && (
        <Button busy={search.isLoadingMore} onClick={search.showMore}>
          Search older events
        </Button>
      )}
    </div>
  );
}
