import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { schemas } from "../../gen/schemas.ts";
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

Deno.test("imports run one way", () => {
  for (const { file, layer, text } of sources) {
    for (const [, target] of text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
      const [other] = relative(SRC, join(SRC, dirname(file), target)).split("/");
      assert.ok(LAYERS.indexOf(other) <= LAYERS.indexOf(layer), `${file} imports ${target}`);
    }
  }
});

Deno.test("the model and the views touch no file, clock or randomness", () => {
  for (const { file, text } of sources.filter(({ layer }) => layer === "model" || layer === "views")) {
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
