// How setup's edits lay out a settings file's text.
import fc from "fast-check";
import assert from "node:assert/strict";
import * as prettier from "prettier";
import { HOSTS as FILES } from "../../../src/cli/setup/hosts.ts";
import { json } from "../../../src/cli/setup/json.ts";

Deno.test("json: adding and removing an entry keep every value and comment, in any layout", () => {
  const gap = fc.constantFrom("", " ", "\n", "\r\n\t", " // a, b }\n", "/* , */");
  fc.assert(
    fc.property(fc.nat(3), fc.infiniteStream(gap), fc.boolean(), (size, gaps, trailingComma) => {
      const next = () => gaps.next().value;
      const keys = ["a", "b", "c"].slice(0, size);
      const body = keys.map((key) => `${next()}"${key}":${next()}1${next()}`).join(",");
      const text = `${next()}{${body}${trailingComma && size ? "," : ""}${next()}}${next()}`;
      const value = { ...json.parse(text) };
      const plain = (it) => JSON.parse(JSON.stringify(json.parse(it)));

      const added = json.add(text, ["new"], { list: [1] });
      assert.deepEqual(plain(added), { ...value, new: { list: [1] } });
      const removed = json.remove(added, ["new"]);
      assert.deepEqual(plain(removed), value);
      for (const it of [added, removed]) assert.equal(json.countComments(it), json.countComments(text));
      for (const key of keys) {
        assert.deepEqual(Object.keys(plain(json.remove(text, [key]))), keys.filter((it) => it !== key));
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});

Deno.test("setup: settings that passed Prettier's default check still do", async () => {
  const words = fc.array(fc.nat(70).map((length) => "x".repeat(length)), { maxLength: 3 });
  const hook = fc.record(
    { hooks: fc.array(fc.record({ command: fc.constant("say") }), { maxLength: 2 }), a: words },
    { requiredKeys: [] },
  );
  const optional = (fields) => fc.record(fields, { requiredKeys: [] });
  const user = optional({
    hooks: optional({ Stop: fc.array(hook, { maxLength: 2 }), stop: fc.array(hook, { maxLength: 2 }) }),
    mcpServers: optional({ db: optional({ args: words }) }),
    allow: words,
  });
  const files = Object.values(FILES).flatMap((host) => host(() => "goal").settings)
    .filter(({ path }) => path.endsWith(".json"));
  const format = (text) => prettier.format(text, { parser: "json" });
  await fc.assert(
    fc.asyncProperty(user, fc.constantFrom(0, 2), fc.constantFrom(...files), async (value, indent, file) => {
      const edited = file.install(await format(JSON.stringify(value, null, indent)));
      assert.equal(edited, await format(edited));
    }),
    { seed: 1, numRuns: 300, examples: [[{ allow: ["x".repeat(65)] }, 2, files[0]]] },
  );
});
