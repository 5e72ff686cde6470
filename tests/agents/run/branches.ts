// What a person does with git is told from what an agent does to the record.
import assert from "node:assert/strict";
import { agent, assertStalls, newGoal } from "../../support/agents.ts";
import { sandboxTest } from "../../support/sandbox.ts";

const ONE_STEP = ["--max-steps", "1"];

for (
  const [name, leave] of Object.entries({
    "switching away from a branch": "git add -A; git commit -qm planned; git switch -q main",
    "discarding a run's changes": "git reset -q --hard; git clean -qfd",
  })
) {
  sandboxTest(`${name} is no regression`, async (box) => {
    await newGoal(box);
    await box.commit();
    await box.sh("git switch -qc attempt");
    await assertStalls(box, [...agent(box), ...ONE_STEP], "BudgetExhausted", 1);
    await box.sh(leave);
    assert.equal((await box.ok(agent(box))).outcome, "achieved");
  });
}

sandboxTest("a goal may be made afresh once its branch has been discarded", async (box) => {
  await box.commit();
  await box.sh("git switch -qc attempt");
  await box.init("g", { checks: ["false"] });
  await assertStalls(box, [...agent(box), ...ONE_STEP], "BudgetExhausted", 1);
  await box.commit();
  await box.sh("git switch -q main; git branch -qD attempt");
  await box.init("g", { checks: ["test -f f1"] });
  assert.equal((await box.ok([...agent(box), "--all"])).goals[0].outcome, "achieved");
});

sandboxTest(
  "a switch in the middle of a step ends the run, and leaves the other branch's record alone",
  async (box) => {
    await newGoal(box);
    await box.commit();
    await box.sh("git switch -qc attempt");
    const run = agent(box, { build: "git add -A; git commit -qm planned; git switch -q main" });
    assert.match((await assertStalls(box, run, "Interrupted", 1, "active")).message, /left the branch/);
    assert.equal(await box.sh("git status --porcelain"), "");
  },
);

sandboxTest(
  "an agent gains nothing by discarding the plan, or by a weaker goal on a new branch",
  async (box) => {
    await box.init("g", { checks: ["test -f hard"] });
    await box.commit();
    await box.ok(["ledger", "add", "--item", "More", "--verify", "test -f harder"]);
    const discard = agent(box, { build: "git checkout -q goals; git clean -qfd goals" });
    for (let runs = 0; runs < 2; runs++) await assertStalls(box, discard, "LedgerRegressed", 1, "");
    await box.sh("git switch -qc other; rm -r goals/g");
    await box.init("g", { checks: ["test -f f1"] });
    await assertStalls(box, agent(box), "LedgerRegressed", 1, "");
  },
);
