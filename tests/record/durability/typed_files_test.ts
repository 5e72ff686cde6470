// Valid YAML that would otherwise lose part of what was typed.
import assert from "node:assert/strict";
import { sandboxTest } from "../../support/sandbox.ts";

const ADD = "ledger add g --file ../items.yaml";

sandboxTest("text that YAML would cut or change is refused, by line", async (box) => {
  await box.init("g");
  for (const [line, cause] of [
    ["item: Fix bug #12 today", /:2: .*cut the text.*quote/],
    ["item: ! grep", /:2: .*tag.*quote/],
    ["item: &so on", /:2: .*anchor.*quote/],
    ["verify: false", /:2: .*"verify" is given twice/],
    ["item: null", /item is required/],
  ]) {
    box.write("../items.yaml", `- verify: true\n  ${line}\n`);
    await box.refused(ADD, "invalid-input", cause);
  }
});

sandboxTest("comments, quoted marks and merge keys are read as YAML means them", async (box) => {
  await box.init("g");
  box.write(
    "../items.yaml",
    `- &first\n  item: "Bug #12" #quoted\n  verify: true # plain\n- <<: *first\n  item: "null"\n`,
  );
  const { added } = await box.ok(ADD);
  assert.deepEqual(added.map(({ item, verify }) => [item, verify]), [["Bug #12", "true"], ["null", "true"]]);
});
