import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { schemas } from "../../gen/schemas.ts";
import { PROJECT } from "../support/sandbox.ts";

const MAY_IMPORT = {
  domain: [],
  views: ["domain"],
  proof: ["domain"],
  store: ["domain", "views"],
  gate: ["domain", "proof", "store"],
  run: ["domain", "views", "proof", "store", "gate"],
  commands: ["domain", "views", "proof", "store", "gate", "run"],
  hosts: ["domain", "views", "proof", "store", "gate", "run", "commands"],
};

const SRC = join(PROJECT, "src");
const sources = fs.readdirSync(SRC, { recursive: true }).filter((file) => file.endsWith(".ts"))
  .map((file) => ({ file, layer: file.split("/")[0], text: fs.readFileSync(join(SRC, file), "utf8") }));

Deno.test("imports run one way", () => {
  for (const { file, layer, text } of sources) {
    for (const [, target] of text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
      const [other] = relative(SRC, join(SRC, dirname(file), target)).split("/");
      assert.ok([layer, "..", ...MAY_IMPORT[layer]].includes(other), `${file} imports ${target}`);
    }
  }
});

const ORDER_WITHIN = {
  domain: ["base", "record", "catalog", "ledger", "transitions", "documents", "gate", "run"],
  store: ["files", "formats", "read", "catalog", "write"],
};

Deno.test("imports run one way between the subfolders of the domain and of the store", () => {
  for (const { file, layer, text } of sources.filter(({ file, layer }) =>
    ORDER_WITHIN[layer] && file.split("/").length > 2
  )) {
    const rank = (name) => ORDER_WITHIN[layer].indexOf(name);
    for (const [, folder] of text.matchAll(/(?:from |import\()"\.\.\/(\w+)\//g)) {
      assert.ok(
        rank(folder) >= 0 && rank(folder) < rank(file.split("/")[1]),
        `${file} imports from ${folder}`,
      );
    }
  }
});

Deno.test("the domain and the views touch no file, clock or randomness", () => {
  for (const { file, text } of sources.filter(({ layer }) => layer === "domain" || layer === "views")) {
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
