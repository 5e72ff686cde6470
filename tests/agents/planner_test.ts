import assert from "node:assert/strict";
import { parsePlan } from "../../src/agents/loop/answers.ts";
import { retryDelaySeconds } from "../../src/agents/loop/next-step.ts";

const plan = [{ item: "It is [done]", verify: `[ "$(cat a)" = "]" ]` }];
const json = JSON.stringify(plan, null, 2);

for (
  const [name, output] of Object.entries({
    "alone": json,
    "in a fence": `Here it is:\r\n\`\`\`json\r\n${json}\r\n\`\`\`\r\nGood luck.`,
    "in prose with stray brackets":
      `See [1], a[0] and "[ ] todo :-] [{oops\n${json}\nThen ] and [] and [{"other": 1}]`,
    "after a draft": `[{"item": "draft", "verify": "false"}]\nOn second thought:\n${json}`,
    "inside an object": `{"items": ${json}}`,
    "with padded values and other letter case": JSON.stringify([{
      Item: ` ${plan[0].item} `,
      VERIFY: plan[0].verify,
    }]),
  })
) Deno.test(`parsePlan() finds a plan ${name}`, () => assert.deepEqual(parsePlan(output), { items: plan }));

Deno.test("parsePlan() takes the type of the last plan, which needs no item", () => {
  const draft = `{"type": "chore", "items": []}`;
  assert.deepEqual(parsePlan(`Perhaps:\n${draft}`), { type: "chore", items: [] });
  assert.deepEqual(parsePlan(`${draft} No: {"items": ${json}, "type": "fix"}`), { type: "fix", items: plan });
  assert.deepEqual(parsePlan(`${draft} No: ${json}`), { items: plan });
});

for (const output of ["", " \n", "[]", "```json\n[]\n```"]) {
  Deno.test(`parsePlan() takes ${JSON.stringify(output)} for an empty plan`, () =>
    assert.deepEqual(parsePlan(output), { items: [] }));
}

for (
  const [output, reason] of [
    ["I would write tests first.\n- [ ] do it", /no JSON/],
    [`[{"item": "a", "verify": "b"},]`, /not valid JSON/],
    [`[{"item": "a", "verify": "b"}, {"item": "cut`, /not valid JSON/],
    [`{"type": "docs", "items": []}`, /type must be/],
    [`[{"item": "a"}]`, /\[0\]\.verify is required/],
    [`[{"item": " ", "verify": "b"}]`, /\[0\]\.item must be non-blank/],
  ]
) {
  Deno.test(`parsePlan() refuses ${JSON.stringify(output)}`, () =>
    assert.throws(() => parsePlan(output), reason));
}

Deno.test("the retry ladder doubles up to five minutes", () => {
  assert.deepEqual([1, 2, 3, 8, 9, 50].map((tries) => retryDelaySeconds(2, tries)), [2, 4, 8, 256, 300, 300]);
});
