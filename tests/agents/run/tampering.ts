// Agents that weaken or forge a goal's record.
import assert from "node:assert/strict";
import { agent, assertStalls, calls, newGoal } from "../../support/agents.ts";
import { sandboxTest } from "../../support/sandbox.ts";

for (
  const [name, build] of Object.entries({
    "recreates the goal":
      "rm -r goals/g; goal init --scope project --goal-id g --title T --objective 'Make three files' --item ok --verify true; touch x",
    "recreates the goal and finishes it":
      "rm -r goals/g; goal init --scope project --goal-id g --title T --item ok --verify true; goal finish --already-met",
  })
) {
  sandboxTest(`LedgerRegressed: an agent that ${name}, on either run`, async (box) => {
    await newGoal(box);
    for (let runs = 0; runs < 2; runs++) {
      const { message, hint } = await assertStalls(box, agent(box, { build }), "LedgerRegressed", 1, "");
      assert.match(message, /File 1 exists/);
      await box.sh(`test -f ${/~\S+\.json/.exec(hint)[0]}`);
    }
    assert.equal(calls(box), "plan build");
  });
}

sandboxTest("an agent that supersedes on the quiet gets no run of the successor", async (box) => {
  await newGoal(box);
  const ids = `$(sed -n 's/^  - id: "*\\([0-9a-f]*\\).*/--drop \\1/p' goals/g/goal.yaml)`;
  const run = agent(box, {
    build: `touch x; GOAL_PHASE= goal supersede --reason hard --item ok --verify true ${ids}`,
  });
  assert.equal((await assertStalls(box, run, "Closed", 1, "")).outcome, "superseded");
  await assertStalls(box, run, "LedgerRegressed", 0, "");
});

sandboxTest(
  "an achieved record that a check copies in is not believed, by any later run either",
  async (box) => {
    await box.init("g", { checks: ["[ ! -f build.sh ] || sh build.sh; test -f done"] });
    await box.init("next", { checks: ["test -f never"] });
    await box.versioned("set-relationships", "next", "--depends-on g");
    const build =
      `cp -R . ../copy; (cd ../copy; touch done; goal finish g); echo 'rm -r goals/g; cp -R ../copy/goals/g goals/' > build.sh`;
    for (let runs = 0; runs < 2; runs++) {
      await assertStalls(box, [...agent(box, { build }), "g"], "LedgerRegressed", 1, "");
    }
    const { code, json } = await box.run([...agent(box), "--all"]);
    assert.deepEqual([code, json.goals[0].reason, json.skipped], [1, "LedgerRegressed", ["next"]]);
  },
);

sandboxTest("superseding twice does not shed the suspicion", async (box) => {
  await box.init("g", { checks: ["true", "test -f hard"] });
  const hard = (await box.ok("ledger list")).items[1].id;
  const run = agent(box, {
    build:
      `unset GOAL_PHASE; goal supersede --reason a; unset GOAL_ID; goal supersede --reason b --drop ${hard}; touch x`,
  });
  await assertStalls(box, run, "Closed", 1, "");
  await assertStalls(box, run, "LedgerRegressed", 0, "");
});

for (const finishing of ["", "; goal finish b --already-met"]) {
  sandboxTest(
    `under --all, an agent cannot replace ${finishing && "and finish "}a goal that is still queued`,
    async (box) => {
      for (const id of ["a", "b"]) await box.init(id, { checks: [`test -f ${id}`] });
      const build =
        `rm -r goals/b; goal init --scope project --goal-id b --title T --item ok --verify true${finishing}; touch a`;
      const { code, json } = await box.run([...agent(box, { build }), "--all"]);
      assert.deepEqual([code, json.goals.map(({ reason }) => reason)], [1, ["", "LedgerRegressed"]]);
    },
  );
}
