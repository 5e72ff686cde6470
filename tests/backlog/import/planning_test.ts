// What a planner is shown of imported text, and `goal plan --split`.
import assert from "node:assert/strict";
import { agent, calls, newGoal } from "../../support/agents.ts";
import { sandboxTest } from "../../support/sandbox.ts";
import { goalsIn, readyIn } from "./sources.ts";

/** The arguments of `goal plan` with a planner that gives these answers in turn. */
function planner(box, answers) {
  for (const [index, answer] of answers.entries()) {
    box.write(`../answer-${index + 1}`, `Here it is:\n${JSON.stringify(answer)}`);
  }
  return ["plan", ...agent(box, { plan: "cat ../answer-$N" }).slice(1, -1)];
}

sandboxTest("plan --split creates parts from the first answer that is sound", async (box) => {
  await newGoal(box);
  const first = { id: "first", title: "First", items: [{ item: "It exists", verify: "test -f f1" }] };
  const args = planner(box, [
    { goals: [{ ...first, dependsOn: ["g"] }, { id: "g", title: "Mine now" }, { title: "Stray", size: 1 }] },
    { goals: [first, { title: "Second", objective: "Make f2", dependsOn: ["first"] }] },
    { goals: [{ id: "third", title: "Third", dependsOn: ["second"] }] },
  ]);
  assert.deepEqual((await box.ok([...args, "--split"])).created, ["first", "second"]);
  assert.match(box.read("../prompt-plan-1"), /Make three files/);
  assert.match(box.read("../prompt-plan-2"), /the ID "g" belongs to a goal/);
  assert.match(box.read("../prompt-plan-2"), /goals\[2\]\.size/);
  const { g, first: one, second } = goalsIn(box);
  assert.deepEqual(
    [g.title, one.parent, one.items, second.parent, second.needs],
    ["Goal g", "g", ["test -f f1"], "g", ["first"]],
  );
  assert.deepEqual(await readyIn(box), ["first"]);

  await box.refused([...args, "g", "--split"], "already-exists", /has 2 parts/);
  assert.deepEqual((await box.ok([...args, "g", "--split", "--replan"])).created, ["third"]);
  assert.match(box.read("../prompt-plan-3"), /- second: Second/);
});

sandboxTest("plan --split creates nothing if no answer is sound", async (box) => {
  await newGoal(box);
  await box.refused(
    [...planner(box, [{ goals: [] }, { goals: [] }]), "--split", "--max-tries", "2"],
    "run-stalled",
    /no goals/,
  );
  assert.deepEqual([calls(box), Object.keys(goalsIn(box))], ["plan plan", ["g"]]);
});

sandboxTest(
  "migrate takes a title from front matter and both criteria sections, and shows its text",
  async (box) => {
    box.write(
      "notes/oven/README.md",
      "---\r\ntitle: Oven: light it\r\n---\r\n\r\nThe pilot is out.\r\n\r\n## Acceptance criteria\r\n\r\n- Hot\r\n\r\n"
        + "## Definition of done\r\n\r\n- Tidy\r\n",
    );
    await box.ok("migrate --source-goal-dir notes/oven --scope project");
    const { title, criteria } = goalsIn(box).oven;
    assert.deepEqual([title, criteria], ["Oven: light it", ["Hot", "Tidy"]]);
    assert.match(await box.ok("brief"), /The pilot is out/);
    await box.ok(planner(box, [[{ item: "Lit", verify: "test -f lit" }]]));
    assert.match(box.read("../prompt-plan-1"), /The pilot is out/);
  },
);
