import assert from "node:assert/strict";
import { unpackReleased } from "../../record/released/fixture.ts";
import { sandboxTest } from "../../support/sandbox.ts";
import { SAVE } from "./support.ts";

const notes = async (box, id = "g") =>
  (await box.ok(`show ${id}`)).continuation.notes.map(({ text }) => text).sort();
const conflicting = (box, script) => box.sh(`${script} && exit 1; true`);

/** Runs one script on the branch `side` and another on `main`, where it ends. */
function diverge(box, ours, theirs) {
  return box.sh(
    `${SAVE} --allow-empty; git checkout -qb side; ${theirs}; ${SAVE}; git checkout -q main; ${ours}; ${SAVE}`,
  );
}

async function assertSettled(box, expected) {
  assert.deepEqual((await box.ok("merge")).settled.map(({ goalID }) => goalID), ["g"]);
  assert.deepEqual(await notes(box), expected);
  assert.equal(await box.sh("git ls-files --unmerged --others --modified --exclude-standard goals"), "");
}

sandboxTest("merge: commands name it, and it leaves other files in conflict alone", async (box) => {
  await box.init("g");
  await box.ok("note --message common");
  const write = (side) =>
    `goal note --message ${side}; echo ${side} | tee README.md goals/g/design.md > goal.yaml`;
  await diverge(box, write("ours"), write("theirs"));
  const { resourceVersion } = box.yaml("goals/g/goal.yaml").metadata;
  await conflicting(box, "git -c merge.conflictStyle=diff3 merge side");
  for (const command of ["show g", "brief", "note --message x", "validate", "finish", "doctor"]) {
    assert.match((await box.refused(command, "merge-conflict")).hint, /goal merge/, command);
  }
  assert.match((await box.run("list")).stderr, /goal merge/);

  await box.ok("merge");
  assert.deepEqual(await notes(box), ["common", "ours", "theirs"]);
  assert.equal(
    await box.sh("git diff --name-only --diff-filter=U"),
    "README.md\ngoal.yaml\ngoals/g/design.md\n",
  );
  await box.refused(
    `note --message x --expected-resource-version ${resourceVersion}`,
    "stale-resource-version",
  );
  assert.deepEqual(await box.ok("merge"), { settled: [], unsettled: [], cycles: [] });
});

sandboxTest("merge: a stash that holds only the tracked half of a record", async (box) => {
  await box.init("g");
  await box.sh(`${SAVE}; goal note --message stashed; git stash -q; mv goals/g/attempts ../untracked
    mkdir goals/g/attempts; goal note --message committed; ${SAVE}; mv ../untracked/* goals/g/attempts`);
  await conflicting(box, "git stash pop");
  await assertSettled(box, ["committed", "stashed"]);
});

sandboxTest("merge: a stash with its untracked files, and a rebase that stashes by itself", async (box) => {
  await box.init("g");
  await box.sh(`goal note --message common; ${SAVE}; git branch behind
    goal pause --reason stashed; git stash -qu; goal note --message upstream; ${SAVE}`);
  await conflicting(box, "git stash pop");
  await assertSettled(box, ["Paused: stashed", "common", "upstream"]);

  await box.sh(
    "git reset -q --hard; git stash clear; git checkout -q behind; goal note --message local; git rebase --autostash main",
  );
  await assertSettled(box, ["common", "local", "upstream"]);
});

sandboxTest("merge: a revert keeps the notes, and takes back a link", async (box) => {
  await box.init("g");
  await box.init("h");
  await box.commit();
  await box.versioned("set-relationships", "g", "--depends-on h");
  await box.sh(`goal note g --message one; ${SAVE}; goal note g --message two; ${SAVE}`);
  await conflicting(box, "git revert --no-edit HEAD^");
  await assertSettled(box, ["one", "two"]);
  assert.deepEqual(box.yaml("goals/g/goal.yaml").spec.relationships.dependsOnGoalRefs, []);
});

sandboxTest(
  "merge: each step of a long rebase, in another goals root, with evidence that starts with a BOM",
  async (box) => {
    await box.init("g", { flags: ["--goals-root", "pkg/my goals"] });
    box.write("../log.md", "\ufeffline\r\n");
    const note = (text) => `goal note --goal-dir 'pkg/my goals/g' --message ${text} --next-action ${text}`;
    await box.sh(note("common"));
    await diverge(
      box,
      note("ours"),
      `${
        note("one")
      }; goal checkpoint --goal-dir 'pkg/my goals/g' --expected-resource-version 3 --evidence ../log.md; ${SAVE}; ${
        note("two")
      }; ${SAVE}; ${note("three")}`,
    );
    await box.sh(
      "git checkout -q side; git rebase main || until goal merge && GIT_EDITOR=true git rebase --continue; do goal merge; done",
    );
    const { continuation } = await box.ok(["show", "--goal-dir", "pkg/my goals/g"]);
    assert.deepEqual(continuation.notes.map(({ text }) => text).sort(), [
      "common",
      "one",
      "ours",
      "three",
      "two",
    ]);
    await box.ok("validate --against main");
  },
);

sandboxTest(
  "merge: markers that were staged are still settled, and those of another clone lead to recover",
  async (box) => {
    await box.init("g");
    await diverge(box, "goal note --message ours", "goal note --message theirs");
    await conflicting(box, "git merge side");
    await box.sh(`${SAVE}; git clone -q . ../clone`);
    await assertSettled(box, ["ours", "theirs"]);

    const there = { cwd: "../clone" };
    await box.refused("merge", "merge-conflict", /goal recover g/, there);
  },
);

sandboxTest("merge: a goal that one side removed is kept", async (box) => {
  await box.init("g");
  await box.ok("note --message common");
  await diverge(box, "git rm -rq goals/g", "goal note --message theirs");
  await conflicting(box, "git merge side");
  await assertSettled(box, ["common", "theirs"]);
});

sandboxTest("merge: an achieved goal that gets a new item can be finished again", async (box) => {
  await box.init("g", { checks: ["test -f a"] });
  await diverge(box, "touch a; goal finish", "goal ledger add --item b --verify 'test -f b'");
  await conflicting(box, "git merge side");
  assert.match(await box.ok("merge --text"), /g: it is open again.*goal finish g/);
  await box.sh(
    `${SAVE}; touch b; goal finish; goal validate --against HEAD^1; goal validate --against HEAD^2`,
  );
});

sandboxTest("merge: rival outcomes need a choice, for each goal by itself", async (box) => {
  for (const id of ["g", "h"]) await box.init(id, { checks: [`test -f ${id}`] });
  await diverge(
    box,
    "touch g; goal finish g; touch h; goal finish h",
    "goal abandon g --reason no; goal abandon h --reason no",
  );
  await conflicting(box, "git merge side");
  const before = box.snapshot("goals");
  await box.refused("merge", "merge-conflict", /our outcome: achieved\n  their outcome: abandoned/);
  await box.refused("merge --ours --theirs", "usage");
  await box.refused("merge x --ours", "not-found");
  assert.deepEqual(box.snapshot("goals"), before);
  assert.equal((await box.ok("merge g --ours")).settled[0].outcome, "achieved");
  assert.equal((await box.ok("merge --theirs")).settled[0].outcome, "abandoned");
  await box.ok("validate");
});

sandboxTest("merge and validate: links that join into a cycle are reported", async (box) => {
  for (const id of ["g", "h"]) await box.init(id);
  const link = (from, to) =>
    `goal set-relationships ${from} --expected-resource-version 1 --depends-on ${to}`;
  await diverge(box, link("g", "h"), link("h", "g"));
  await box.sh("git merge -q --no-edit side");
  await box.refused("merge", "cycle", /g, h form a dependency cycle/);
  for (const command of ["validate", "validate g"]) {
    const { json, stderr } = await box.run(command);
    assert.deepEqual(json.cycles, [{ kind: "Dependency", goalIDs: ["g", "h"] }]);
    assert.match(stderr, /dependency cycle/);
  }
});

sandboxTest("merge: a goal that the first release wrote", async (box) => {
  await unpackReleased(box);
  const id = "project-open";
  const before = (await box.ok(`ledger list ${id}`)).items.map(({ seenFailing }) => seenFailing);
  await diverge(box, `goal note ${id} --message ours`, `goal pause ${id} --reason theirs`);
  await conflicting(box, "git merge side");
  await box.run("merge");
  assert.match((await notes(box, id)).join(), /Paused: theirs.*ours/);
  assert.deepEqual((await box.ok(`ledger list ${id}`)).items.map(({ seenFailing }) => seenFailing), before);
});

sandboxTest("merge: outside git there is nothing to do", async (box) => {
  assert.equal(await box.ok("merge --text"), "No goal is in conflict.\n");
}, { git: false });

sandboxTest(
  "merge: a reverted finish leaves the goal open, although it was written to since",
  async (box) => {
    await box.init("g", { checks: ["test -f done"] });
    await box.sh(
      `${SAVE}; touch done; goal finish; ${SAVE}; goal edit g --label kept; ${SAVE}; git checkout -qb pr`,
    );
    await conflicting(box, "git revert HEAD^");
    assert.equal((await box.ok("merge")).settled[0].reopened, true);
    await box.sh("GIT_EDITOR=true git revert --continue");
    assert.deepEqual((await box.ok("validate --against main")).reverted, ["g"]);
    assert.match(box.read("goals/g/goal.yaml"), /kept/);
  },
);

sandboxTest("merge: a note that `git commit -a` left out comes from the safety copy", async (box) => {
  await box.init("g");
  await box.sh(`goal note --message common; ${SAVE}; git checkout -qb side; goal note --message theirs
    git commit -qam half; git clean -qfd; git checkout -q main; goal note --message ours; ${SAVE}`);
  await conflicting(box, "git merge side");
  await assertSettled(box, ["common", "ours", "theirs"]);
});

sandboxTest("merge: two successors of one goal become one, with each note once", async (box) => {
  await box.init("g", { checks: ["false"] });
  await box.ok("note --message common");
  await diverge(box, "goal supersede --reason one", "goal supersede --reason two --item more --verify true");
  await conflicting(box, "git merge side");
  await box.refused("merge", "merge-conflict", /our lineage: replaces g \("one"\), and drops nothing/);
  await box.ok("merge --ours");
  assert.equal((await notes(box, "g-v2")).filter((text) => text === "common").length, 1);
  assert.equal(box.yaml("goals/g-v2/goal.yaml").spec.ledger.length, 2);
});
