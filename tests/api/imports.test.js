// Rust lets modules import each other in a circle, but then none of them can be read or changed on its own.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { describe, it } from "node:test";

const SOURCE = new URL("../../src/", import.meta.url);

const USE = /\buse\s+([\w\s:{},*]+);/g;
const PATH_IN_CODE = /\b(?:crate|super)(?:::\w+)+/g;
const STRING_OR_COMMENT = /'\\?"'|"(?:[^"\\]|\\[^])*"|\/\/.*/g;

/** Each file's text by its module's path: `verify/mod.rs` is `crate::verify`. */
function readCrate() {
  const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith(".rs"));
  const moduleOf = (file) => ["crate", ...file.slice(0, -3).split(/[\\/]/)].join("::").replace(/::(mod|lib)$/, "");
  return Object.fromEntries(files.map((file) => [moduleOf(file), readFileSync(new URL(file, SOURCE), "utf8")]));
}

/** `a::{self, b as c}` gives the name `a` for the path `a`, and `c` for `a::b`. */
function importsIn(tree) {
  const innermostGroup = /([\w:]*)\{([^{}]*)\}/;
  const spread = (_, prefix, items) => items.replace(/[^,\s][^,]*/g, (item) => prefix + item);
  let list = tree;
  while (innermostGroup.test(list)) list = list.replace(innermostGroup, spread);
  return (list.match(/[^,\s][^,]*/g) ?? []).map((item) => {
    const [written, alias] = item.trim().split(/\s+as\s+/);
    const path = written.replace(/::self$/, "").split("::");
    return { name: alias ?? path.at(-1), path };
  });
}

function parse(text) {
  const code = text.replace(STRING_OR_COMMENT, "");
  const imports = [...code.matchAll(USE)].flatMap(([, tree]) => importsIn(tree));
  const inCode = code.replace(USE, "").match(PATH_IN_CODE) ?? [];
  return { imports, paths: [...imports.map(({ path }) => path), ...inCode.map((path) => path.split("::"))] };
}

/** The module that defines what `path` names in `from`, after any re-exports; undefined for another crate's. */
function definingModule(modules, from, path) {
  let module = from;
  for (const [index, step] of path.entries()) {
    if (step === "crate") module = "crate";
    else if (step === "super") module = module.slice(0, module.lastIndexOf("::"));
    else if (modules.has(`${module}::${step}`)) module = `${module}::${step}`;
    else if (step !== "self") {
      // A macro is exported by a `use` of its own bare name, which leads nowhere else.
      const source = modules.get(module).imports.find((it) => it.name === step && it.path[0] !== step);
      if (source && step !== "*") return definingModule(modules, module, [...source.path, ...path.slice(index + 1)]);
      return index === 0 ? undefined : module;
    }
  }
  return module;
}

/** For each module, the siblings that it imports. A folder stands for all its files, and has no sibling inside it. */
function siblingImports(crate) {
  const modules = new Map(Object.entries(crate).map(([module, text]) => [module, parse(text)]));
  const graph = new Map();
  for (const [module, { paths }] of modules) {
    for (const path of paths) {
      const [from, to] = [module.split("::"), definingModule(modules, module, path)?.split("::") ?? []];
      const fork = from.findIndex((step, depth) => step !== to[depth]);
      if (fork === -1 || fork === to.length) continue;
      const [importer, imported] = [from, to].map((steps) => steps.slice(0, fork + 1).join("::"));
      graph.set(importer, (graph.get(importer) ?? new Set()).add(imported));
    }
  }
  return graph;
}

/** At least one circle for each knot of modules, as `a -> b -> a`. */
function circles(graph) {
  const [found, visited] = [[], new Set()];
  const visit = (module, trail) => {
    if (trail.includes(module)) found.push([...trail.slice(trail.indexOf(module)), module].join(" -> "));
    if (visited.has(module)) return;
    visited.add(module);
    for (const next of graph.get(module) ?? []) visit(next, [...trail, module]);
  };
  for (const module of graph.keys()) visit(module, []);
  return found;
}

describe("the crate's imports", () => {
  const found = circles(siblingImports(readCrate()));

  for (const folder of ["document", "request", "scheme", "event", "providers", "verify", "bindings", "relay"]) {
    it(`make no circle inside src/${folder}`, () => {
      const inside = found.filter((circle) => circle.startsWith(`crate::${folder}::`));
      assert.deepEqual(inside, []);
    });
  }

  it("make no circle among the modules of src", () => {
    const atTheTop = found.filter((circle) => /^crate::\w+ /.test(circle));
    assert.deepEqual(atTheTop, []);
  });

  it("are followed through re-exports, groups, folders and paths in code", () => {
    const crate = {
      crate: "pub use a::{b::{self, B as Renamed}};",
      "crate::a": "pub use c::inner::C;",
      "crate::a::b": "fn f() { super::C::new() }",
      "crate::a::c": "",
      "crate::a::c::inner": "use crate::{Error, Renamed};",
    };
    assert.deepEqual(circles(siblingImports(crate)), ["crate::a::b -> crate::a::c -> crate::a::b"]);
    assert.deepEqual(circles(siblingImports({ ...crate, "crate::a::b": 'f("super::C") // super::C' })), []);
  });
});
