// `goal run --all --jobs N` in one repository.
import assert from "node:assert/strict";
import { GOAL, sandboxTest, until } from "../../support/sandbox.ts";
import { NO_TERMINAL, onTerminal } from "../../support/terminal.ts";
import {
  addGoal,
  byGoal,
  calls,
  fleet,
  landed,
  lines,
  MAKE_FILE,
  refs,
  waitFor,
  workplaces,
} from "./support.ts";

sandboxTest(
  "goals of both scopes run side by side and land, one commit each, around uncommitted work",
  async (box) => {
    await box.sh(
      `echo node_modules > .gitignore; mkdir node_modules; echo mine > node_modules/dep; echo 1 > notes`,
    );
    await addGoal(box, "a");
    await addGoal(box, "b", { scope: "workspace" });
    await addGoal(box, "c", { needs: ["a"], check: "cat a.txt c.txt" });
    await box.commit();
    await box.sh("echo 2 > notes; git add notes; echo 3 > notes; echo draft > draft");
    const output = await box.ok(fleet(
      box,
      `grep -q mine node_modules/dep; echo theirs > node_modules/dep
    test ! -e draft; case $PWD in ${box.root}/*) exit 1; esac
    ${waitFor("grep -qx a $T/calls && grep -qx b $T/calls")}
    git commit -q --allow-empty -m 'its own commit'; ${MAKE_FILE}`,
    ));

    assert.deepEqual(calls(box).sort(), ["a", "b", "c"]);
    assert.deepEqual((await landed(box)).sort(), ["a", "b", "c"]);
    assert.deepEqual(
      lines(await box.sh("git rev-list main")).slice(0, -1).sort(),
      output.goals.map((it) => it.commit).sort(),
    );
    assert.equal(
      await box.sh("git status --porcelain; cat notes node_modules/dep"),
      "MM notes\n?? draft\n3\nmine\n",
    );
    for (const id of "abc") assert.equal((await box.ok(["show", id])).goal.status.outcome, "achieved");
    await box.ok("validate --against main~3");
    assert.deepEqual([await refs(box), await workplaces(box)], [["refs/heads/main"], 0]);
  },
);

sandboxTest(
  "a conflict goes back to the agent until its markers are gone, and records merge",
  async (box) => {
    box.write("list", "");
    await addGoal(box, "a", { check: "grep -qx a list" });
    await box.commit();
    const { goals: [{ steps }] } = await box.ok(fleet(
      box,
      `case $(wc -l < $T/calls) in
    1) echo a > list; goal note --message 'from the agent'
       (cd ${box.root}; unset GOAL_DIR GOAL_WORKSPACE; echo user > list; goal note a --message 'from the user'; git add -A; git commit -qm user);;
    2) echo hesitant > other;;
    3) sed -i '/^[<=>]/d' list;;
    esac`,
    ));
    assert.equal(steps, 3);
    assert.match(box.read("../prompt-a"), /conflict[^]*list/);
    assert.equal(box.read("list"), "a\nuser\n");
    for (const who of ["agent", "user"]) await box.sh(`grep -rq 'from the ${who}' goals/a`);
    await box.ok("validate --against main~1");
  },
);

sandboxTest("a landing that would overwrite uncommitted work waits on its branch", async (box) => {
  await addGoal(box, "a", { scope: "workspace" });
  await box.commit();
  box.write("a.txt", "mine\n");
  const [result] = (await box.run(fleet(box, MAKE_FILE))).json.goals;
  assert.deepEqual([result.reason, result.outcome, result.branch], ["LandingBlocked", "open", "goal/a"]);
  assert.match(result.message, /a\.txt/);
  assert.deepEqual([box.read("a.txt"), await landed(box)], ["mine\n", []]);
  box.remove("a.txt");
  await box.ok(fleet(box, MAKE_FILE));
  assert.deepEqual([calls(box), await landed(box)], [["a"], ["a"]]);
});

sandboxTest("--no-land leaves a proven branch, on which nothing depends until it is merged", async (box) => {
  await addGoal(box, "a", { scope: "workspace" });
  await addGoal(box, "b", { scope: "workspace", needs: ["a"] });
  await addGoal(box, "p");
  await box.commit();
  const first = await box.ok(fleet(box, MAKE_FILE, "--no-land"));
  assert.deepEqual([byGoal(first).p.branch, first.skipped, await landed(box)], ["goal/p", ["b"], []]);
  assert.equal(await box.sh("git rev-list --count main..goal/p"), "1\n");
  assert.match(await box.sh("git show goal/p:goals/p/goal.yaml"), /outcome: achieved/);
  await box.run(fleet(box, MAKE_FILE));
  assert.deepEqual(calls(box).sort(), ["a", "p"]);
  await box.sh("git merge -q goal/a");
  await box.ok(fleet(box, MAKE_FILE));
  assert.deepEqual(await landed(box), ["a", "b"]);
});

sandboxTest(
  "a goal that asks a question stays on its branch until its record holds an answer",
  async (box) => {
    await addGoal(box, "a");
    await box.commit();
    const args = fleet(
      box,
      `if grep -q 8080 $T/prompt-a; then cp half a.txt
    else echo half > half; goal pause --as blocked --reason 'Which port?'; fi`,
    );
    const [{ question, branch }] = (await box.run(args)).json.goals;
    assert.deepEqual([question, branch, await workplaces(box)], ["Which port?", "goal/a", 0]);
    await box.refused(args, "run-stalled", /a: It asks: Which port/);
    await box.ok(["note", "a", "--message", "Use 8080"]);
    await box.refused(args, "run-stalled", /a.*not committed/);
    await box.commit();
    await box.ok(args);
    assert.deepEqual([calls(box), box.read("a.txt")], [["a", "a"], "half\n"]);
  },
);

for (const signal of ["SIGINT", "SIGKILL"]) {
  sandboxTest(`after ${signal}, running again resumes with the work so far`, async (box) => {
    await addGoal(box, "a");
    await box.commit();
    const args = fleet(
      box,
      `if [ -f half ]; then mv half a.txt; else echo half > half; touch $T/hung; sleep 60; fi`,
    );
    const { child, done } = box.start(GOAL, args);
    await until(() => box.exists("../hung"));
    child.kill(signal);
    await done;
    assert.equal(await workplaces(box), signal === "SIGINT" ? 0 : 1);
    assert.equal((await box.ok(args)).goals[0].steps, 1);
    assert.equal(box.read("a.txt"), "half\n");
  });
}

sandboxTest("pausing a project goal in the user's tree stops its agent", async (box) => {
  await addGoal(box, "a");
  await box.commit();
  const running = box.run(fleet(box, "sleep 60"));
  await until(() => calls(box).length > 0);
  await box.ok("pause a --reason later");
  assert.equal((await running).json.goals[0].reason, "Paused");
});

sandboxTest("work that a person must approve is left on its branch, and status says so", async (box) => {
  await box.ok([
    "init",
    "--goal-id=a",
    "--title=A",
    "--item=A",
    "--verify=test -f a.txt",
    "--approval=Looks right",
  ]);
  await box.commit();
  const [{ reason, hint }] = (await box.run(fleet(box, MAKE_FILE))).json.goals;
  assert.deepEqual([reason, /goal approve a/.test(hint), await landed(box)], ["ReviewNeeded", true, []]);
  assert.deepEqual((await box.ok("status")).needsYou.map(({ command }) => command), ["goal approve a"]);
});

sandboxTest("a terminal shows a live line for each goal", async (box) => {
  for (const id of ["first", "second"]) await addGoal(box, id);
  await box.commit();
  const agent = `${waitFor("test $(wc -l < $T/calls) = 2")}; sleep 0.4; ${MAKE_FILE}`;
  const { screen } = await onTerminal(box, fleet(box, agent));
  assert.match(screen, /2 running.*\n {2}first +Step 1.*\n {2}second +Step 1/);
  assert.match(screen, /Landed first/);
}, { ignore: NO_TERMINAL });

sandboxTest("a fleet says what it lacks", async (box) => {
  await addGoal(box, "a", { scope: "workspace" });
  await box.refused(fleet(box, "true"), "usage", /no commit/);
  await box.commit();
  await box.refused(fleet(box, "true", "--remote", "nowhere"), "not-found", /"nowhere"/);
  await box.refused(fleet(box, "true", "--into", "a..b"), "usage", /a\.\.b/);
  await box.sh("git switch -q --detach");
  await box.refused(fleet(box, "true"), "usage", /No branch/);
});
