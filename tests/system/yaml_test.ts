import fc from "fast-check";
import { load, YAML11_SCHEMA } from "js-yaml";
import assert from "node:assert/strict";
import { parse } from "yaml";
import { contract as attemptContract } from "../../gen/records/goal-attempt.ts";
import { contract as criteriaContract } from "../../gen/records/goal-criteria.ts";
import { contract as goalContract } from "../../gen/records/goal.ts";
import { openAttempt } from "../../src/record/transitions/attempts.ts";
import { changePlan } from "../../src/record/transitions/checkpoint.ts";
import { newRecord } from "../../src/record/transitions/create.ts";
import { withInitialItems } from "../../src/record/transitions/items.ts";
import { decodeStored, parseStored } from "../../src/system/formats/read-yaml.ts";
import { encodeStored } from "../../src/system/formats/write-yaml.ts";
import { awkwardText } from "../support/text.ts";

const now = "2030-01-01T00:00:00Z";

function recordFullOf(text) {
  const criteria = [{ criterionID: "no", required: true, statement: text, evidenceMethod: text }];
  const lineage = [{ goalRef: { name: "1e3" }, reason: text, dropped: [] }];
  let record = newRecord({
    id: "123",
    title: text,
    scope: "project",
    ownerRoot: ".",
    criteria,
    spec: { objective: text, lineage },
  }, now);
  Object.assign(record.goal.metadata.annotations, { on: ` ${text}\n`, "1": "" });
  record = withInitialItems(record, {
    drafts: [{ item: text, verify: text }],
    tree: `sha256:${"0".repeat(64)}`,
  });
  record = changePlan(record, { planId: "y", planStrategy: text });
  record = changePlan(record, { planId: "y", planState: "rejected", planRejectionReason: text });
  const fields =
    "stableDefect hypothesis subject dominantFailure measurableDelta nextAction blocker resumeCondition"
      .split(" ");
  return openAttempt(
    record,
    { now, newAttemptID: "0o7" },
    { notes: Object.fromEntries(fields.map((key) => [key, text])) },
  );
}

Deno.test("any text in any free-text field comes back exactly, from both libraries and in YAML 1.1", () => {
  fc.assert(
    fc.property(awkwardText, (text) => {
      const { goal, snapshots, attempts } = recordFullOf(text);
      for (const [contract, document] of [
        [goalContract, goal],
        [criteriaContract, snapshots[0]],
        [attemptContract, attempts[0]],
      ]) {
        const stored = encodeStored(contract, document, "file");
        const expected = JSON.parse(JSON.stringify(document));
        assert.deepEqual(decodeStored(contract, stored, "file"), expected);
        for (const read of [
          parse(stored),
          parse(stored, { version: "1.1" }),
          load(stored),
          load(stored, { schema: YAML11_SCHEMA }),
        ]) {
          assert.deepEqual(read, expected);
        }
      }
    }),
    { seed: 5, numRuns: 300 },
  );
});

Deno.test("parseStored() reads the Go implementation's unquoted text as that does", () => {
  const text =
    `a: x\ty\nb: "x\ty"\nc: 1e3\nd: <<\ne: ---\nf: x\x01y\ng: .inf\nh: |-\n  x\ty\ni: null\n---\nignored: 1\n`;
  const expected = {
    a: "xy",
    b: "x\ty",
    c: "1e3",
    d: "<<",
    e: "---",
    f: "x\x01y",
    g: "+Inf",
    h: "x\ty",
    i: null,
  };
  assert.deepEqual(parseStored(text), expected);
});
