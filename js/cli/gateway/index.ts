import type { Command } from "../command.ts";
import { apply } from "./apply.ts";
import { audit } from "./audit.ts";
import { cancel } from "./cancel.ts";
import { customers } from "./customers.ts";
import { emails } from "./emails.ts";
import { endpoints } from "./endpoints.ts";
import { erase } from "./erase.ts";
import { events } from "./events.ts";
import { exportEvents } from "./export.ts";
import { init } from "./init.ts";
import { listen } from "./listen.ts";
import { preview } from "./preview.ts";
import { publish } from "./publish.ts";
import { quarantine } from "./quarantine.ts";
import { replay } from "./replay.ts";
import { sources } from "./sources.ts";
import { suppressions } from "./suppressions.ts";
import { tail } from "./tail.ts";
import { tokens } from "./tokens.ts";

export const gatewayCommands: Record<string, Command> = {
  init,
  sources,
  endpoints,
  apply,
  events,
  preview,
  tail,
  export: exportEvents,
  replay,
  cancel,
  erase,
  quarantine,
  listen,
  emails,
  suppressions,
  customers,
  publish,
  tokens,
  audit,
};
