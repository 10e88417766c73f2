// Lists the public API as one fact a line, so that an addition adds lines and only a break takes one away.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { commands } from "../../js/cli/commands/index.ts";
import { EXIT } from "../../js/cli/command.ts";
import { root } from "../../scripts/shell.js";

const readJson = (path) => JSON.parse(readFileSync(join(root, path), "utf8"));
const entries = Object.entries(readJson("package.json").exports).filter(([path]) => !path.endsWith(".json"));

export async function surface() {
  const { providers } = await import("hooksieve");
  const facts = [
    ...(await exportedValues()),
    ...declaredTypes(),
    ...providers.map(({ name }) => `provider ${name}`),
    ...commandLine(),
    ...httpApi(readJson("docs/openapi.json")),
  ];
  return [...new Set(facts)].sort();
}

async function exportedValues() {
  const lists = entries.map(async ([path, conditions]) => {
    const entry = path.replace(".", "hooksieve");
    const names = path === "./gateway" ? exportsOf(conditions.import.default) : Object.keys(await import(entry));
    return names.map((name) => `export ${entry} ${name}`);
  });
  return (await Promise.all(lists)).flat();
}

/** For a module that only workerd can load. */
function exportsOf(file) {
  const { metafile } = buildSync({ entryPoints: [join(root, file)], format: "esm", metafile: true, write: false });
  return Object.values(metafile.outputs)[0].exports;
}

function declaredTypes() {
  const files = new Set(entries.map(([, conditions]) => join(root, conditions.import.types)));
  const facts = [];
  for (const file of files) {
    const source = readFileSync(file, "utf8").replace(/\/\*[^]*?\*\/|^\/\/.*/gm, "");
    for (const [, path] of source.matchAll(/from "(\..*)\.[jt]s"/g)) files.add(join(dirname(file), `${path}.d.ts`));
    facts.push(...declarations(source));
  }
  return facts;
}

/** Each member under the name of its declaration, and each name of a union on its own. */
export function declarations(source) {
  let owner;
  return source.split("\n").flatMap((line) => {
    const text = line.trim().replace(/^export (declare |default )?/, "");
    if (!/\w/.test(text) || /^(import|type \*|\*|(type )?\{)/.test(text)) return [];
    const [, union, names] = text.match(/^type (\w+) = ("[^{]*");$/) ?? [];
    if (union) return names.split(" | ").map((name) => `type ${union} > ${name}`);
    if (line.startsWith(" ") || line.startsWith("}")) return [`type ${owner} > ${text}`];
    owner = text.match(/^\w+ (\w+)/)?.[1];
    return [`type ${text}`];
  });
}

function commandLine() {
  const flags = Object.entries(commands).flatMap(([command, { options }]) => [
    `cli ${command}`,
    ...Object.entries(options).flatMap(([name, { type, short }]) => [
      `cli ${command} --${name} ${type}`,
      ...(short ? [`cli ${command} -${short} for --${name}`] : []),
    ]),
  ]);
  return [...flags, ...Object.entries(EXIT).map(([meaning, code]) => `cli exit ${code} ${meaning}`)];
}

function httpApi({ paths, components }) {
  const resolve = (node) => (node.$ref ? components[node.$ref.split("/")[2]][node.$ref.split("/")[3]] : node);
  const contentOf = (at, node) =>
    Object.entries(resolve(node).content ?? {}).flatMap(([type, { schema }]) => fields(`${at} ${type}`, schema));
  const routes = Object.entries(paths).flatMap(([path, { parameters: shared = [], ...methods }]) =>
    Object.entries(methods).flatMap(([method, { parameters = [], requestBody = {}, responses }]) => {
      const route = `route ${path} ${method.toUpperCase()}`;
      return [
        ...[...shared, ...parameters].map(resolve).map((parameter) => `${route} ${parameter.in} ${parameter.name}`),
        ...contentOf(`${route} takes`, requestBody),
        ...Object.entries(responses).flatMap(([status, response]) => [
          `${route} ${status}`,
          ...(status.startsWith("2") ? contentOf(`${route} ${status}`, response) : []),
        ]),
      ];
    }),
  );
  return [...routes, ...Object.entries(components.schemas).flatMap(([name, schema]) => fields(`json ${name}`, schema))];
}

function fields(at, schema = {}) {
  const kinds = schema.$ref ? [schema.$ref.split("/").at(-1)] : (schema.enum?.map(JSON.stringify) ?? schema.type);
  return [
    ...[kinds ?? []].flat().map((kind) => `${at}: ${kind}`),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, member]) => fields(`${at}.${name}`, member)),
    ...(schema.items ? fields(`${at}[]`, schema.items) : []),
    ...[schema.allOf, schema.anyOf, schema.oneOf].flatMap((parts = []) => parts.flatMap((part) => fields(at, part))),
  ];
}
