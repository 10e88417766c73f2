import type { Command } from "../command.ts";
import { gatewayCommands } from "../gateway/index.ts";
import { serve } from "../serve/index.ts";
import { providers } from "./providers.ts";
import { secret } from "./secret.ts";
import { send } from "./send.ts";
import { sign } from "./sign.ts";
import { verify } from "./verify.ts";

export const commands: Record<string, Command> = { verify, sign, send, providers, secret, serve, ...gatewayCommands };
