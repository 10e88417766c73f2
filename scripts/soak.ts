// The long form of the crash test: `node scripts/run.js soak [kills] [seed]`, after `npm run build`.
import { crashRepeatedly } from "../tests/gateway/crashes.js";
import { fail } from "./shell.js";

const [kills = 200, seed = Date.now()] = process.argv.slice(2).map(Number);
if (!Number.isInteger(kills) || !Number.isInteger(seed)) fail("Usage: soak [kills] [seed], both whole numbers.");

const onKill = (kill: number, events: number, messages: number): void =>
  console.error(`kill ${kill} of ${kills}: ${events} events, ${messages} messages`);
const { events, messages, faults } = await crashRepeatedly({ kills, seed, onKill });
console.log(`Seed ${seed}: ${events} events and ${messages} messages acknowledged.`);
if (Object.values(faults).flat().length > 0) fail(JSON.stringify(faults));
console.log("None was refused, lost or sent under several ids, and each message is stored once.");
