// What `recover` does with each kind of damage.
import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";

const notes = async (box, options) =>
  (await box.ok("show g", options)).continuation.notes.map(({ text }) => text);

async function notedGoal(box) {
  await box.init("g", { checks: ["test -f oldName"] });
  await box.ok(["note", "--message", "oldName must go"]);
}

sandboxTest("a rename is undone from the home's copy, and what it wrote is set aside", async (box) => {
  await notedGoal(box);
  const before = box.snapshot("goals");
  await box.sh("grep -rl oldName goals | xargs perl -pi -e s/oldName/newName/g");
  assert.match((await box.refused("brief", "invalid-record")).hint, /goal recover g/);
  const { goals, problems } = await box.ok("list");
  assert.deepEqual([goals, problems.map(({ goalID }) => goalID)], [[], ["g"]]);
  assert.equal((await box.ok("status")).needsYou[0].command, "goal recover g");

  const { asideFolder, setAside, gone } = await box.ok("recover");
  assert.deepEqual([box.snapshot("goals"), gone], [before, []]);
  assert.deepEqual(Object.keys(box.snapshot(asideFolder)), setAside);
  assert.match(box.read(`${asideFolder}/goal.yaml`), /newName/);
  await box.refused("recover", "nothing-to-recover");
});

sandboxTest("in a clone, damage is undone from git, and one recover mends every goal", async (box) => {
  await notedGoal(box);
  await box.init("h", { checks: ["test -f oldName"] });
  await box.commit();
  await box.sh(
    "git clone -q . ../clone; cd ../clone; git grep -l oldName | xargs perl -pi -e s/oldName/newName/g",
  );
  assert.deepEqual((await box.ok("recover", { cwd: "../clone" })).others, ["h"]);
  assert.equal(await box.sh("git status --porcelain", { cwd: "../clone" }), "");
});

sandboxTest("a proof that was never committed is shown as gone, and proves nothing", async (box) => {
  await notedGoal(box);
  await box.commit();
  box.write("oldName", "");
  await box.ok("finish");
  await box.sh("git commit -qam half; git clone -q . ../clone");
  const there = { cwd: "../clone" };
  assert.match((await box.ok("recover", there)).gone.join(), /goal-round-/);
  const { state, ledger } = await box.ok("show g", there);
  assert.deepEqual([state, ledger.proven, await notes(box, there)], ["ready", 0, ["oldName must go"]]);
});

sandboxTest(
  "with no copy left, a changed item is kept as it reads, and the loss becomes a caveat",
  async (box) => {
    await notedGoal(box);
    box.remove(".git/goal");
    await box.sh("grep -rl oldName goals | xargs perl -pi -e s/oldName/newName/g");
    await box.ok("recover g");
    const { ledger, caveats } = await box.ok("show g");
    assert.deepEqual(
      [ledger.items[0].verify, caveats.map(({ kind }) => kind)],
      ["test -f newName", ["dropped"]],
    );
    assert.match((await notes(box))[0], /^Gone: [^]*newName must go/);
  },
);

sandboxTest("a goal that git cleaned away comes back, and so does a note that a reset took", async (box) => {
  await notedGoal(box);
  await box.sh("git clean -fdxq");
  assert.match((await box.refused("show g", "not-found")).hint, /goal recover g/);
  await box.ok("recover g");
  await box.commit();
  await box.ok("note --message second");
  await box.sh("git reset -q --hard; git clean -fdq");
  assert.deepEqual(await notes(box), ["oldName must go"]);
  await box.ok("recover");
  assert.deepEqual(await notes(box), ["oldName must go", "second"]);
});

sandboxTest("another branch's version is no damage, and its notes stay on that branch", async (box) => {
  await notedGoal(box);
  await box.commit();
  await box.sh(
    "git checkout -qb side; goal note --message aside; git add -A; git commit -qm side; git checkout -q main",
  );
  await box.refused("recover", "nothing-to-recover");
  box.edit("goals/g/goal.yaml", "test -f oldName", "true");
  await box.ok("recover");
  assert.equal(await box.sh("git status --porcelain"), "");
});

sandboxTest("a finish that git took back is not restored, as its work is gone too", async (box) => {
  await box.init("g", { checks: ["grep -q new code"] });
  box.write("code", "old");
  await box.commit();
  box.write("code", "new");
  await box.ok("finish");
  await box.sh("git reset -q --hard");
  await box.ok("recover");
  assert.equal((await box.ok("show g")).state, "ready");
});

sandboxTest("a goal of which only rubbish is left is usable again, and the rubbish is kept", async (box) => {
  await notedGoal(box);
  box.remove(".git/goal");
  for (const file of ["goal.yaml", "ledger.yaml", "criteria.yaml", "criteria-revisions/1.yaml"]) {
    box.write(`goals/g/${file}`, "{[");
  }
  const { asideFolder } = await box.ok("recover g");
  assert.equal(box.read(`${asideFolder}/goal.yaml`), "{[");
  await box.ok("note g --message again");
  assert.deepEqual(await notes(box), ["oldName must go", "again"]);
});

sandboxTest(
  "source in a folder called goals is no damaged goal, and recover leaves it alone",
  async (box) => {
    box.write("goals/api/attempts/route.ts", "export {};");
    await box.init("g");
    assert.deepEqual([(await box.ok("list")).problems, (await box.ok("validate")).count], [undefined, 1]);
    box.write("goals/model/goal.yaml", "reward: 3");
    const before = box.snapshot();
    for (const name of ["api", "model"]) await box.refused(`recover ${name}`, "not-found");
    assert.deepEqual(box.snapshot(), before);
  },
);
