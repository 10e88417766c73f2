import { path, queryString } from "../../gateway-helpers.ts";

export type MessageFilter = { endpoint?: string; type?: string; failing?: string };

export const links = {
  endpoints: "#/",
  endpoint: (id: string) => path`#/endpoints/${id}`,
  messages: (filter: MessageFilter = {}) => `#/messages${queryString(filter)}`,
  message: (id: string) => path`#/messages/${id}`,
  eventTypes: "#/event-types",
};
