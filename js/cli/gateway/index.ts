import type { Command } from "../command.ts";
import { emails } from "./emails.ts";
import { endpoints } from "./endpoints.ts";
import { events } from "./events.ts";
import { init } from "./init.ts";
import { listen } from "./listen.ts";
import { replay } from "./replay.ts";
import { suppressions } from "./suppressions.ts";
import { tail } from "./tail.ts";

export const gatewayCommands: Record<string, Command> = {
  init,
  endpoints,
  events,
  tail,
  replay,
  listen,
  emails,
  suppressions,
};
