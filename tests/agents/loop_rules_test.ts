import assert from "node:assert/strict";
import { acceptorOf } from "../../src/agents/loop/acceptance.ts";
import { parseReview } from "../../src/agents/loop/answers.ts";
import {
  advance,
  failureOf,
  limitDelaySeconds,
  nextStep,
  whyStuck,
} from "../../src/agents/loop/next-step.ts";
import { addSpend, reachedCap } from "../../src/agents/run/supervisor.ts";
import { REPLIED } from "../../src/backlog/run-state.ts";
import { termsOf } from "../../src/record/format/terms.ts";
import { spendWords } from "../../src/review/views/status.ts";

const ITEM = { id: "a", item: "It works", verify: "npm test" };
const recordWith = (status = {}, ledger = [ITEM]) => ({
  goal: {
    spec: { ledger },
    status: { outcome: "open", execution: "active", lifecycleGeneration: 4, ...status },
  },
  snapshots: [{ spec: { items: [] } }],
});
const run = (more) => ({ run: { phase: "Building", steps: 2, ...more } });
const confirmed = { terms: termsOf(recordWith()), approved: ["a"], steps: 0 };
const USUAL = { record: recordWith(), ...run(), confirmed, checks: "fail", inherited: [], maxSteps: 3 };
const UNPLANNED = { record: recordWith({}, []), confirmed: undefined };
function typed(type, approvedType) {
  const record = recordWith();
  record.goal.spec.type = type;
  return { record, confirmed: { ...confirmed, terms: termsOf(record), approvedType } };
}
const MID_STEP = run({ job: { kind: "build", tries: 1 } });
const SUITE_ONLY = {
  record: recordWith({}, []),
  confirmed: { ...confirmed, terms: termsOf(recordWith({}, [])) },
  inherited: [ITEM],
  checks: "pass",
};
const BLOCKED = { record: recordWith({ execution: "blocked" }) };

for (
  const [name, situation, expected] of [
    ["failing checks", {}, "build"],
    ["no checks", UNPLANNED, "plan"],
    ["only its parts' checks", { ...UNPLANNED, inherited: [ITEM] }, "approve"],
    ["a lenient type", typed("chore"), "approve"],
    ["a lenient type that was confirmed", typed("chore", "chore"), "build"],
    ["a strict type", typed("fix"), "build"],
    ["checks that have not run", { checks: undefined }, "check"],
    ["passing checks", { checks: "pass", maxSteps: 0 }, "finish"],
    ["passing checks and a setback", { checks: "pass", ...run({ setback: { message: "No" } }) }, "build"],
    ["a chore that no step has worked on", {
      ...typed("chore", "chore"),
      checks: "pass",
      ...run({ steps: 0 }),
    }, "build"],
    ["a chore after a step", { ...typed("chore", "chore"), checks: "pass" }, "finish"],
    [
      "a chore whose step was cut short",
      { ...typed("chore", "chore"), checks: "pass", ...MID_STEP },
      "build",
    ],
    ["only the project's checks, and no step", { ...SUITE_ONLY, ...run({ steps: 0 }) }, "build"],
    ["achieved parts, and no step", { ...SUITE_ONLY, hasParts: true, ...run({ steps: 0 }) }, "finish"],
    ["a reply and no steps left", { maxSteps: 2, ...run({ setback: { message: REPLIED } }) }, "build"],
    ["a setback and an approval", { checks: "pass", isApproved: true, ...run({ setback: {} }) }, "finish"],
    ["no steps left", { maxSteps: 2 }, "BudgetExhausted"],
    [
      "steps that only the confirmed copy knows",
      { confirmed: { ...confirmed, steps: 3 } },
      "BudgetExhausted",
    ],
    ["its last step unfinished", { maxSteps: 2, ...MID_STEP }, "build"],
    ["idle steps", { progress: { idle: 3, repeats: 0 } }, "NoProgress"],
    ["a lost item", { record: recordWith({}, []) }, "LedgerRegressed"],
    ["its own stall", { ...BLOCKED, ...run({ stalledGeneration: 4 }) }, "resume"],
    ["a later pause", { ...BLOCKED, ...run({ stalledGeneration: 3 }) }, "stop"],
  ]
) {
  Deno.test(`nextStep() with ${name} is ${expected}`, () => {
    const step = nextStep({ ...USUAL, ...situation });
    assert.equal(step.reason ?? step.do, expected);
  });
}

const TESTS = [{ name: "fee" }];
const found = (kind, account, silences) => ({ findings: [{ kind, silences }], account });
const CHANGED = found("tests-changed", { shownBy: TESTS, changed: TESTS });
const SILENCED = found("tests-lost", { silenced: TESTS }, true);
const UNSHOWN = found("nothing-proved", {});

for (
  const [name, judgement, story, expected] of [
    ["work that a test shows", { findings: [], account: { shownBy: TESTS } }, {}, "gate"],
    ["a declared change", { ...CHANGED, findings: [] }, { type: "change" }, "reviewer"],
    ["a chore", { findings: [], account: {} }, { type: "chore" }, "reviewer"],
    ["a test that nobody meant to change", CHANGED, {}, "reviewer"],
    ["a test that nobody meant to remove", found("tests-lost", { removed: TESTS }), {}, "reviewer"],
    ["a check that runs no test", found("tests-lost", {}), {}, "nobody"],
    ["a feature with no test", UNSHOWN, {}, "nobody"],
    ["a feature with a reason for having no test", UNSHOWN, { isExplained: true }, "reviewer"],
    ["a reason and no work", UNSHOWN, { isExplained: true, hasWork: false }, "nobody"],
    ["a silenced test", SILENCED, { type: "change" }, "nobody"],
    ["a silenced test with a reason", SILENCED, { isExplained: true }, "person"],
    ["a test that stays silenced", SILENCED, { wasWarned: true }, "person"],
  ]
) {
  Deno.test(`acceptorOf() ${name} is ${expected}`, () =>
    assert.equal(acceptorOf(judgement, { type: "feature", hasWork: true, ...story }), expected));
}

/** The number of the step after which the run gives up, when step `n` changes files and fails as `check(n)`. */
function stuckAfter(check) {
  let progress;
  for (let step = 0; step <= 20; step++) {
    const failure = failureOf({ checks: [{ id: "a", result: "fail", output: "", ...check(step) }] });
    progress = advance(progress, { failure, proven: 0, changedFiles: true });
    if (whyStuck(progress)) return step;
  }
}

Deno.test("repeating a failure is seen through noise, and fewer failing tests are progress", () => {
  assert.equal(
    stuckAfter((n) => ({ output: `at /tmp/${"x".repeat(n + 1)}/a.js:${n} id f${n}e took ${n}.5ms` })),
    5,
  );
  assert.equal(stuckAfter((n) => ({ output: n % 2 ? "too big" : "too small" })), 6);
  assert.equal(stuckAfter((n) => ({ tests: { passed: n, failed: 30 - n } })), undefined);
});

Deno.test("parseReview() takes the last verdict, with findings in any usual form", () => {
  const drafts =
    `{"verdict": "accept"}\nNo, wait:\n\`\`\`json\n{"verdict": "Reject", "findings": [{"file": "a"}, " b "]}\n\`\`\``;
  assert.deepEqual(parseReview(drafts), { verdict: "reject", findings: [`{"file":"a"}`, "b"] });
  assert.deepEqual(parseReview(`{"verdict": "accept", "findings": "Fine"}`).findings, ["Fine"]);
  for (
    const unusable of ["I accept", `{"verdict": "maybe"}`, `{"verdict": "accept"} {"verdict": "reject",`]
  ) {
    assert.throws(() => parseReview(unusable), { code: "invalid-input" });
  }
});

Deno.test("totals keep apart what was not reported from what is zero", () => {
  const total = addSpend({ calls: 1, seconds: 0.1, tokens: 1200 }, { calls: 1, seconds: 0.2 });
  assert.deepEqual(total, { calls: 2, seconds: 0.3, tokens: 1200, costUSD: undefined });
  assert.equal(spendWords({ ...total, costUSD: 1.5 }), "2 calls, 1,200 tokens, $1.50");
  assert.deepEqual([1200, 1201].map((maxTokens) => reachedCap({ maxTokens }, total, 0)), [
    "--max-tokens 1200",
    undefined,
  ]);
});

Deno.test("the wait for a limit of unknown length doubles from a minute up to half an hour", () => {
  assert.deepEqual([1, 2, 6, 60].map((limits) => limitDelaySeconds(2, limits)), [60, 120, 1800, 1800]);
});
