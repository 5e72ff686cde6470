// One stray import between the bundle's layers would slow every quick command, and nothing else would notice.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../support/sandbox.ts";

const LIB = join(PROJECT, "dist/lib");
const nameOf = (file) => file.replace(/-[\w-]{8}\.js$/, "");

/** The names of the chunks that are loaded together with those called `name`. */
function loadedWith(name) {
  const files = new Set(fs.readdirSync(LIB).filter((file) => nameOf(file) === name));
  assert.ok(files.size > 0, `No chunk is called ${name}`);
  for (const file of files) {
    const code = fs.readFileSync(join(LIB, file), "utf8");
    for (const [, target] of code.matchAll(/\b(?:from|import)"\.\/([\w.-]+)"/g)) files.add(target);
  }
  return [...files].map(nameOf);
}

for (const [name, needed, spared] of [
  ["backlog", "start", ["rules", "goal", "read", "write"]],
  ["goal", "rules", ["read", "write"]],
  ["tree", "git", ["read", "write"]],
  ["write", "read", ["backlog", "goal"]],
]) {
  Deno.test(`the bundle's ${name} chunk loads none of ${spared.join(", ")}`, () => {
    const loaded = loadedWith(name);
    assert.ok(loaded.includes(needed));
    assert.deepEqual(spared.filter((it) => loaded.includes(it)), []);
  });
}
