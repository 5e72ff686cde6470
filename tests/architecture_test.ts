import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { schemas } from "../gen/schemas.ts";
import { cycles } from "../src/backlog/states/graph.ts";
import { PROJECT } from "./support/sandbox.ts";

/** Each folder may import those before it. */
const FEATURES = ["system", "git", "record", "backlog", "gate", "review", "agents", "cli"];

const PURE = [
  "record/format",
  "record/transitions",
  "record/merge",
  "backlog/states",
  "backlog/tasks",
  "gate/verdict",
  "review/views",
  "review/pictures",
  "review/page",
  "agents/loop",
];

const SRC = join(PROJECT, "src");
const sources = fs.readdirSync(SRC, { recursive: true }).filter((file) => file.endsWith(".ts"))
  .map((file) => ({ file, feature: file.split("/")[0], text: fs.readFileSync(join(SRC, file), "utf8") }));

/** The files of `src/` that a file imports, statically or not, types included. */
const importsOf = ({ file, text }) =>
  [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
    .map(([, target]) => relative(SRC, join(SRC, dirname(file), target)))
    .filter((target) => !target.startsWith(".."));

Deno.test("imports run one way", () => {
  for (const source of sources) {
    assert.ok(FEATURES.includes(source.feature), source.file);
    for (const target of importsOf(source)) {
      assert.ok(
        FEATURES.indexOf(target.split("/")[0]) <= FEATURES.indexOf(source.feature),
        `${source.file} imports ${target}`,
      );
    }
  }
});

Deno.test("no files import each other, even through others or on demand", () => {
  const targets = new Map(sources.map((source) => [source.file, importsOf(source)]));
  assert.deepEqual(cycles(targets.keys(), (file) => targets.get(file) ?? []), []);
});

Deno.test("no folders import each other, at any depth or through others", () => {
  const targets = new Map();
  for (const source of sources) {
    const from = dirname(source.file);
    targets.set(from, [...targets.get(from) ?? [], ...importsOf(source).map(dirname)]);
  }
  assert.deepEqual(cycles(targets.keys(), (folder) => targets.get(folder) ?? []), []);
});

Deno.test("commands only join use cases to views, and touch no file or lock", () => {
  for (const { file, text } of sources.filter(({ file }) => file.startsWith("cli/commands/"))) {
    assert.doesNotMatch(text, /\bDeno\.|\.disk\b|\.(exclusively|update|create|lock)\((?![/"])/, file);
  }
});

Deno.test("the rules and the views touch no file, clock or randomness", () => {
  // These hold the text of scripts that run in the reader's browser.
  const forBrowsers = ["review/page/live.ts", "review/page/script.ts"];
  for (const folder of PURE) {
    const inside = sources.filter(({ file }) => dirname(file) === folder && !forBrowsers.includes(file));
    assert.ok(inside.length > 0, folder);
    for (const { file, text } of inside) {
      assert.doesNotMatch(text, /\bDeno\.|Date\.now|new Date\(\)|Math\.random/, file);
    }
  }
});

Deno.test("every field of every schema is described, and no pattern looks around", () => {
  function visit(schema, path) {
    assert.doesNotMatch(schema.pattern ?? "", /\(\?/, path);
    if (schema.items) visit(schema.items, `${path}[]`);
    for (const [key, field] of Object.entries(schema.properties ?? {})) {
      assert.ok(field.description, `${path}.${key} has no description`);
      visit(field, `${path}.${key}`);
    }
  }
  for (const [name, schema] of Object.entries(schemas)) visit(schema, name);
});
