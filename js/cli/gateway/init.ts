import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { CliError, defineCommand, EXIT, type Invocation, type Options } from "../command.ts";
import { decodeText } from "../files.ts";
import { printable } from "../output.ts";
import { findProvider, notesOn, PROVIDER_OPTIONS, providerSettings } from "../provider.ts";
import { DEV_URL, DEV_VARS } from "./client.ts";
import { type Environment, newEnvironment } from "./environment.ts";
import { firstSource } from "./first-source.ts";
import { dependencies, findInstalled } from "./installation.ts";
import { devVars, localSource, missingIgnores, packageJson, wranglerToml } from "./project-files.ts";

const CONFIG = "wrangler.toml";

/** Wrangler reads these in preference to wrangler.toml. */
const OTHER_CONFIGS = ["wrangler.json", "wrangler.jsonc"];

const PROJECT_OPTIONS = {
  ...PROVIDER_OPTIONS,
  provider: { ...PROVIDER_OPTIONS.provider, help: "The first source's sender; resend by default" },
  source: { type: "string", value: "<name>", help: "The first source's name; the provider's by default" },
  name: { type: "string", value: "<name>", help: "The Worker's name; hooksieve-gateway by default" },
} as const satisfies Options;

const OPTIONS = {
  ...PROJECT_OPTIONS,
  env: {
    type: "string",
    value: "<name>",
    help: "Add a second environment, such as staging, to a new or older project",
  },
} as const satisfies Options;

export const init = defineCommand({
  summary: "Write a gateway project that is ready for wrangler",
  usage: "[<folder>] [options]",
  details: `It writes ${CONFIG}, ${DEV_VARS} with fresh secrets, and package.json if one is needed, and adds to .gitignore.
With --env, it adds the environment to ${CONFIG}, and writes ${DEV_VARS}.<name>. It replaces no file.

  hooksieve init gateway --provider stripe --source billing
  hooksieve init gateway --env staging`,
  options: OPTIONS,
  maxPositionals: 1,
  async run(invocation) {
    const { env } = invocation.values;
    const [target = "."] = invocation.positionals;
    if (env !== undefined && !/^[a-z]([a-z\d-]*[a-z\d])?$/.test(env)) {
      throw new CliError("--env takes small letters, digits and inner dashes, the first a letter.");
    }
    if (env && existsSync(join(target, CONFIG))) addEnvironment(target, env, invocation);
    else await startProject(target, invocation);
    return EXIT.ok;
  },
});

async function startProject(target: string, { values, print }: Invocation<typeof OPTIONS>) {
  const folder = resolve(target);
  const provider = findProvider(values.provider ?? "resend");
  const settings = await providerSettings({ ...values, provider: provider.name });
  const { name = "hooksieve-gateway", source = provider.name, env } = values;
  if (!/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name)) {
    throw new CliError("--name takes up to 63 small letters, digits and inner dashes.");
  }
  if (!/^[a-z][\w-]{0,39}$/i.test(source)) {
    throw new CliError("--source takes up to 40 letters, digits, dashes and underscores, the first a letter.");
  }
  const { table, localTable, variables, liveSecrets, sendFlags } = firstSource(source, provider, settings);

  const installed = findInstalled(folder, "hooksieve");
  const packagePath = installed ?? "node_modules/hooksieve";
  const config = wranglerToml({ name, packagePath, source, table, isReplacedLocally: localTable !== undefined });
  const second = env === undefined ? undefined : newEnvironment(env, config, CONFIG);
  const ownFiles = [CONFIG, ...OTHER_CONFIGS, DEV_VARS, ...(second ? [second.devVarsFile] : [])];
  refuseExisting(target, ownFiles, "Name a new folder, as in `hooksieve init gateway`.");

  const isNewPackage = !installed && !existsSync(join(folder, "package.json"));
  const adminToken = randomBytes(24).toString("base64url");
  const files = writeProject(folder, {
    [CONFIG]: config + (second?.toml ?? ""),
    [DEV_VARS]:
      devVars({ ADMIN_TOKEN: adminToken, ...variables }) + (localTable ? localSource(source, localTable) : ""),
    ...(second && { [second.devVarsFile]: second.devVars }),
    ...(isNewPackage && { "package.json": packageJson(name, dependencies(folder)) }),
  });

  const missing = ["hooksieve", "wrangler"].filter((dependency) => !findInstalled(folder, dependency));
  const steps = [
    ...stepInto(folder),
    isNewPackage ? "npm install" : missing.length > 0 && `npm install --save-dev ${missing.join(" ")}`,
    "npx wrangler dev",
  ].filter(Boolean);
  const text = `Wrote ${files.join(", ")}. Start it:

  ${steps.join("\n  ")}

The dashboard is then at ${DEV_URL}; sign in with ADMIN_TOKEN from ${DEV_VARS}. In another terminal:

  npx hooksieve endpoints add app http://localhost:3000/webhooks
  npx hooksieve send ${DEV_URL}/in/${source} ${sendFlags.map(shellWord).join(" ")}

To go live:

  npx wrangler deploy
  ${["ADMIN_TOKEN", ...liveSecrets].map((secret) => `npx wrangler secret put ${secret}`).join("\n  ")}`;
  const notes = notesOn(provider).map((note) => `Note: ${note}`);
  const result = { folder, files, source, provider: provider.name, secret: table.secret, secrets: liveSecrets, env };
  print(result, [text, ...(second ? [environmentSteps(second, [])] : []), ...notes].join("\n\n"));
}

function addEnvironment(target: string, env: string, { values, print }: Invocation<typeof OPTIONS>) {
  const [folder, path] = [resolve(target), join(target, CONFIG)];
  const second = newEnvironment(
    env,
    attempt(() => decodeText(readFileSync(path), path)),
    path,
  );
  refuseExisting(target, OTHER_CONFIGS, `Wrangler reads it in place of ${CONFIG}, so add the environment there.`);
  refuseExisting(target, [second.devVarsFile], "Move it away, or choose another name.");

  const files = writeProject(folder, { [second.devVarsFile]: second.devVars });
  attempt(() => appendFileSync(path, second.toml));
  const unused = Object.keys(PROJECT_OPTIONS).filter((flag) => flag in values);
  if (unused.length > 0) {
    console.error(`Warning: ${env} has the project's own name and sources. Not used: --${unused.join(", --")}.`);
  }
  const text = `Added [env.${env}] to ${CONFIG}, and wrote ${files.join(", ")}.`;
  const result = { folder, files: [CONFIG, ...files], env, secrets: second.liveSecrets };
  print(result, `${text}\n\n${environmentSteps(second, stepInto(folder))}`);
}

function environmentSteps({ name, devVarsFile, sample, liveSecrets, notes }: Environment, first: string[]): string {
  const block = (lines: string[]) => lines.map((line) => `  ${printable(line)}`).join("\n");
  const send = sample && ["send", `${DEV_URL}/in/${sample.source}`, ...sample.flags].map(shellWord).join(" ");
  return [
    `To run ${name}, whose token the other commands take from --dotenv ${devVarsFile}:`,
    block([
      ...first,
      `npx wrangler dev --env ${name}`,
      `npx hooksieve endpoints add app http://localhost:3000/webhooks --dotenv ${devVarsFile}`,
      ...(send ? [`npx hooksieve ${send}`] : []),
    ]),
    `To deploy ${name}:`,
    block([
      `npx wrangler deploy --env ${name}`,
      ...["ADMIN_TOKEN", ...liveSecrets].map((secret) => `npx wrangler secret put ${secret} --env ${name}`),
    ]),
    ...notes.map((note) => `Note: ${note}`),
  ].join("\n\n");
}

function stepInto(folder: string): string[] {
  return folder === process.cwd() ? [] : [`cd ${shellWord(relative(".", folder))}`];
}

function refuseExisting(target: string, files: string[], advice: string): void {
  const taken = files.map((file) => join(target, file)).find((path) => existsSync(path));
  if (taken) throw new CliError(`${taken} exists already. Nothing was written. ${advice}`, EXIT.refused, "exists");
}

/** Returns the names of the files that it wrote or added to. */
function writeProject(folder: string, files: Record<string, string>): string[] {
  return attempt(() => {
    mkdirSync(folder, { recursive: true });
    // First, so that the secrets are never there for git to see.
    const gitignore = join(folder, ".gitignore");
    const ignores = missingIgnores(existsSync(gitignore) ? decodeText(readFileSync(gitignore), gitignore) : "");
    appendFileSync(gitignore, ignores);
    for (const [name, text] of Object.entries(files)) {
      writeFileSync(join(folder, name), text, { flag: "wx", mode: name.startsWith(DEV_VARS) ? 0o600 : 0o666 });
    }
    return [...Object.keys(files), ...(ignores ? [".gitignore"] : [])];
  });
}

function attempt<Result>(step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    throw new CliError(`Could not write the project: ${(error as Error).message}`);
  }
}

function shellWord(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
