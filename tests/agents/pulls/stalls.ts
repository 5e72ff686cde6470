// Pull requests that need a person: drafts, approvals and closings. `.ci/checks/pull-requests` runs this.
import assert from "node:assert/strict";
import { addGoal, MAKE_FILE } from "../fleet/support.ts";
import { pullTest } from "./support.ts";

const ASK = `goal pause --as blocked --reason "Which colour, @team?"`;

pullTest(
  "a question is a draft, which a comment answers",
  (box) => addGoal(box, "g"),
  async (_, { server, run }) => {
    assert.deepEqual([(await run("exit 1")).g.reason, server.pulls], ["StepFailed", []]);
    const asked = await run(ASK);
    const [pull] = server.pulls;
    assert.deepEqual([asked.code, asked.g.reason, pull.isDraft], [1, "Paused", true]);
    assert.match(pull.body, /The agent asks: Which colour, @\u200bteam/);
    const waiting = await run();
    assert.deepEqual([waiting.called, waiting.g.question], [[], asked.g.question]);

    pull.comment("runner", "Blue");
    // A comment is not dealt with until an agent has worked on it.
    assert.equal((await run("exit 1")).g.reason, "StepFailed");
    assert.deepEqual(
      [(await run(`grep -q Blue $T/prompt-g; ${MAKE_FILE}`)).code, pull.isDraft],
      [0, false],
    );
  },
);

for (const scope of ["project", "workspace"]) {
  pullTest(`a ${scope} goal that needs approval gets it from a review, or from a merge`, async (box) => {
    for (const id of ["approved", "merged"]) {
      await box.sh(
        `goal init --scope ${scope} --goal-id ${id} --title ${id} --item i --verify 'test -f ${id}.txt' \
        --criterion "It looks right"`,
      );
    }
  }, async (_, { server, run, person }) => {
    await run();
    const [[approved], [merged]] = [server.from("goal/approved"), server.from("goal/merged")];
    assert.deepEqual([approved.isDraft, merged.isDraft], [true, true]);
    approved.review("writer", "APPROVED");
    await person("main", "git merge -q origin/goal/merged");
    merged.end("MERGED");
    const results = await run();
    assert.deepEqual([results.code, results.called, approved.isDraft], [0, [], false]);
    assert.match(approved.body, /approved by writer/);
    // Only a project goal has a record that must still reach the target.
    assert.equal(server.from("goal/merged").length, scope === "project" ? 2 : 1);
    assert.equal(results.merged.outcome, "achieved");
  });

  pullTest(
    `a closed pull request pauses a ${scope} goal, until it is reopened or gets a reply`,
    async (box) => {
      await addGoal(box, "g", { scope });
      await addGoal(box, "next", { scope, needs: ["g"] });
    },
    async (box, { server, run, origin }) => {
      await run();
      const [pull] = server.pulls;
      pull.end("CLOSED");
      await origin("git branch -D goal/g");
      const closed = await run();
      assert.deepEqual([closed.code, closed.called, closed.g.reason], [1, [], "Paused"]);
      assert.match(closed.g.message, /paused. Its pull request was closed/);
      assert.equal(await origin("git branch --list 'goal/*'"), "");
      if (scope === "workspace") assert.equal((await box.ok("show g")).goal.status.execution, "paused");

      await origin(`git branch goal/g ${pull.headRefOid}`);
      pull.state = "OPEN";
      const reopened = await run();
      assert.deepEqual([reopened.code, reopened.called, server.pulls.length], [0, [], 1]);

      pull.end("CLOSED");
      await box.ok("reply g --remote origin --message Again");
      assert.deepEqual([(await run()).called, server.pulls.length], [["g"], 2]);
    },
  );
}
