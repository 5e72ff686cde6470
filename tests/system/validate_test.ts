import assert from "node:assert/strict";
import { generateContract } from "../../scripts/codegen/contracts.ts";
import { validated } from "../../src/system/formats/validate.ts";

/** Generates a validator as `deno task gen` does, and gives what it says of `value`. */
async function refusal(properties, value) {
  const source = generateContract({ title: "Example", type: "object", properties })
    .replace("../runtime.ts", import.meta.resolve("../../gen/runtime.ts"));
  const { contract } = await import(`data:application/typescript,${encodeURIComponent(source)}`);
  try {
    validated(contract, value, { code: "invalid-input", hint: "Fix it", locate: (path) => path.join(" > ") });
  } catch (error) {
    return error.message;
  }
}

Deno.test("uniqueItems compares objects by their content", async () => {
  const schema = { links: { type: "array", uniqueItems: true, items: { type: "object" } } };
  assert.equal(await refusal(schema, { links: [{ to: "a" }, { to: "b" }] }), undefined);
  assert.equal(
    await refusal(schema, { links: [{ to: "a" }, { to: "a" }] }),
    "links must not repeat an entry",
  );
});

Deno.test("a refusal names the key as it was written, and words a pattern by its comment", async () => {
  const schema = {
    labels: { type: "object", additionalProperties: { pattern: "^x", $comment: "an x word" } },
  };
  assert.equal(
    await refusal(schema, { labels: { "a/~b": "y" } }),
    `labels > a/~b must be an x word (got "y")`,
  );
});
