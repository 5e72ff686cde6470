// One stray import would make a quick command load a large library, and nothing else would notice.
import assert from "node:assert/strict";
import { build } from "../../scripts/build/bundle.ts";

const chunks = await build();

/** The modules that are loaded together with a file of `src/`. */
function loadedWith(file) {
  const loaded = new Set(
    chunks.filter(({ moduleIds }) => moduleIds.some((id) => id.endsWith(`/src/${file}`))),
  );
  assert.equal(loaded.size, 1, file);
  for (const { imports } of loaded) {
    for (const name of imports) loaded.add(chunks.find(({ fileName }) => fileName === name));
  }
  return [...loaded].flatMap(({ moduleIds }) => moduleIds);
}

const LARGE =
  /secretlint|modelcontextprotocol|mdast|dagre|yaml\/.*\/parser\.js|gen\/schemas\.ts|parseargs\/internal\/primordials/;
const WRITING = /node_modules\/yaml\/|src\/agents\/run\//;

for (const [file, spared] of [
  ["cli/main.ts", [LARGE, WRITING, /js-yaml/]],
  ["cli/commands/backlog.ts", [LARGE, WRITING]],
  ["cli/commands/goal.ts", [LARGE, WRITING]],
  ["cli/commands/progress.ts", [LARGE]],
  ["cli/commands/proof.ts", [LARGE]],
  ["cli/commands/go-format.ts", [LARGE]],
  ["record/stores/folder/writes.ts", [LARGE]],
]) {
  Deno.test(`${file} loads no library that it can do without`, () => {
    assert.deepEqual(loadedWith(file).filter((id) => spared.some((pattern) => pattern.test(id))), []);
  });
}
