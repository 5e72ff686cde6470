import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { schemas } from "../../gen/schemas.ts";
import { cycles } from "../../src/model/backlog/graph.ts";
import { repeated } from "../../src/model/base/text.ts";
import { PROJECT } from "../support/sandbox.ts";

/** Each folder may import those before it. */
const LAYERS = [
  "model",
  "views",
  "system",
  "formats",
  "importers",
  "worktree",
  "exec",
  "stores",
  "setup",
  "app",
  "commands",
  "frontends",
];

const SRC = join(PROJECT, "src");
const sources = fs.readdirSync(SRC, { recursive: true }).filter((file) => file.endsWith(".ts"))
  .map((file) => ({ file, layer: file.split("/")[0], text: fs.readFileSync(join(SRC, file), "utf8") }));

/** The files of `src/` that a file imports, statically or not, types included. */
const importsOf = ({ file, text }) =>
  [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
    .map(([, target]) => relative(SRC, join(SRC, dirname(file), target)))
    .filter((target) => !target.startsWith(".."));

Deno.test("imports run one way", () => {
  for (const source of sources) {
    assert.ok(LAYERS.includes(source.layer), source.file);
    for (const target of importsOf(source)) {
      assert.ok(
        LAYERS.indexOf(target.split("/")[0]) <= LAYERS.indexOf(source.layer),
        `${source.file} imports ${target}`,
      );
    }
  }
});

Deno.test("no files import each other, even through others or on demand", () => {
  const targets = new Map(sources.map((source) => [source.file, importsOf(source)]));
  assert.deepEqual(cycles(targets.keys(), (file) => targets.get(file) ?? []), []);
});

Deno.test("commands only join use cases to views, and touch no file or lock", () => {
  for (const source of sources.filter(({ layer }) => layer === "commands")) {
    assert.doesNotMatch(
      source.text,
      /\bDeno\.|\.disk\b|\.(exclusively|update|create|replace|lock)\((?![/"])/,
      source.file,
    );
    for (const target of importsOf(source)) {
      assert.match(target, /^(app|views|model|commands)\//, `${source.file} imports ${target}`);
    }
  }
});

Deno.test("no two folders have one name", () => {
  const folders = new Set(sources.map(({ file }) => dirname(file)));
  assert.deepEqual(repeated([...folders].map((folder) => basename(folder))), []);
});

Deno.test("the model and the views touch no file, clock or randomness", () => {
  // These hold the text of scripts that run in the reader's browser.
  const forBrowsers = ["views/report/live.ts", "views/report/script.ts"];
  for (const { file, text } of sources.filter(({ layer }) => layer === "model" || layer === "views")) {
    if (forBrowsers.includes(file)) continue;
    assert.doesNotMatch(text, /\bDeno\.|Date\.now|new Date\(\)|Math\.random/, file);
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
