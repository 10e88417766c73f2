import { path } from "../../../gateway-helpers.ts";
import { get } from "../../lib/api.ts";
import { collectAll } from "../../lib/paging.ts";
import { type Resource, useOnce } from "../../lib/resource.ts";
import type { EventType } from "../../lib/sending-api.ts";

let kept: EventType[] | undefined;

/** Without their schemas, which are read one at a time. It is dear to read, and so is kept until a reload. */
export function useCatalogue(): Resource<EventType[]> {
  return useOnce(
    "catalogue",
    async () => (kept ??= await collectAll<EventType>("/v1/event-type", { with_content: "false" })),
  );
}

/** Those of its latest version. */
export async function examplesOf(name: string): Promise<unknown[]> {
  const { schemas } = await get<EventType>(path`/v1/event-type/${name}`);
  const versions = Object.keys(schemas ?? {}).sort((one, other) => one.localeCompare(other, "en", { numeric: true }));
  const { examples, example } = schemas?.[versions.at(-1) ?? ""] ?? {};
  if (Array.isArray(examples) && examples.length > 0) return examples;
  return example === undefined ? [] : [example];
}

export function matching(types: EventType[], typed: string): EventType[] {
  const words = typed.toLowerCase().split(/\s+/);
  return types.filter(({ name, description, groupName }) => {
    const text = [name, description, groupName].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
