import { path, splitList } from "../../gateway-helpers.ts";
import { CliError, defineCommand, EXIT } from "../command.ts";
import { readText } from "../files.ts";
import { printable } from "../output.ts";
import { refuseBlanks } from "../values.ts";
import { connect, TOKEN_HELP, WRITE_OPTIONS } from "./client.ts";
import { explainSendingAge, type PublishedMessage } from "./sending.ts";

export const publish = defineCommand({
  summary: "Send a webhook to one of your customers, through a gateway",
  usage: "<customer> <type> [<payload>] [options]",
  details: `The payload is a JSON object: the text itself, a file that holds it, or else standard input.
${TOKEN_HELP}

  hooksieve publish acme invoice.paid '{"id":"in_1042"}'
  hooksieve publish acme invoice.paid invoice.json --event-id in_1042.paid`,
  options: {
    "event-id": { type: "string", value: "<id>", help: "Your own id for it; a second message with it is refused" },
    channel: { type: "string", multiple: true, value: "<name>", help: "A channel that endpoints can listen to" },
    ...WRITE_OPTIONS,
  },
  maxPositionals: 3,
  async run({ values, positionals, print }) {
    const [customer, eventType, given] = positionals.map((word) => word.trim());
    if (!customer || !eventType)
      throw new CliError("Name the customer and the type: hooksieve publish acme order.paid");
    refuseBlanks(values, ["event-id", "channel"]);
    const payload = await readPayload(given);
    const labels = { eventType, eventId: values["event-id"]?.trim(), channels: values.channel?.flatMap(splitList) };
    // The payload goes in as it was written, since parsing it would round its large numbers.
    const body = new Blob([JSON.stringify(labels).slice(0, -1), ',"payload":', payload, "}"]);

    const gateway = await connect(values);
    const route = path`/v1/app/${customer}/msg`;
    const message = await gateway.write<PublishedMessage>("POST", route, body).catch(explainSendingAge);
    print(message, printable(`Published ${message.id}.`));
    return EXIT.ok;
  },
});

async function readPayload(given: string | undefined): Promise<string> {
  if (given === undefined && process.stdin.isTTY) throw new CliError("Give the payload, name its file, or pipe it in.");
  const text = given !== undefined && /^[{[]/.test(given) ? given : (await readText(given ?? "-")).trim();
  if (!text.startsWith("{")) throw new CliError('The payload must be a JSON object, such as {"id":"in_1042"}.');
  try {
    JSON.parse(text);
  } catch (error) {
    throw new CliError(`The payload is not JSON: ${(error as Error).message}.`);
  }
  return text;
}
