// The merge base, as CI meets it: behind, shallow, without blobs, and after a revert.
import { load } from "js-yaml";
import assert from "node:assert/strict";
import fs from "node:fs";
import { PROJECT, sandboxTest } from "../../support/sandbox.ts";
import { buggyProject, FIX, SAVE } from "./support.ts";

const CI = { cwd: "../ci" };

/** Leaves `pr` with the goal achieved, and `main` with a goal and a note that `pr` has never seen. */
async function behind(box, commits = 3) {
  await buggyProject(box);
  await box.sh(`git config uploadpack.allowFilter true
    pad() { for n in $(seq ${commits}); do git commit -q --allow-empty -m $n; done; }
    git checkout -qb pr; ${FIX}; goal finish; ${SAVE}; pad
    git checkout -q main; goal init --scope project --goal-id h --title h; goal note g --message later; ${SAVE}; pad`);
}

const clone = (box, flags) => box.sh(`rm -rf ../ci; git clone -q ${flags} --branch pr "file://$PWD" ../ci`);

sandboxTest("the CI recipe in the docs passes in a depth-1 clone of a branch that is behind", async (box) => {
  const [, recipe] = /```yaml\n([^]*?)```/.exec(fs.readFileSync(`${PROJECT}/docs/gate.md`, "utf8"));
  const { run } = load(recipe).at(-1);
  await behind(box, 70);
  await box.ok("setup github");
  assert.equal(box.yaml(".github/workflows/goal.yml").jobs.audit.steps.at(-1).run, run);

  await clone(box, "--depth 1");
  await box.sh(run, {
    ...CI,
    env: { GITHUB_BASE_REF: "main", GITHUB_STEP_SUMMARY: box.path("../summary.md") },
  });
  assert.match(box.read("../summary.md"), /^## Goal audit: passed\n[^]*1 goal achieved[^]*\| fail.*\| pass/);
});

sandboxTest("validate --against and audit fetch what a partial clone lacks", async (box) => {
  await behind(box);
  const mergeBase = (await box.sh("git merge-base main pr")).trim();
  const tip = (await box.sh("git rev-parse main")).trim();
  for (const [flags, base] of [
    ["--filter=blob:none", "origin/main"],
    ["--filter=tree:0 --depth 1", "main"],
    ["--depth 2", tip],
  ]) {
    await clone(box, flags);
    const validation = await box.ok(["validate", "--against", base], CI);
    assert.deepEqual([validation.compared, validation.mergeBase], [1, mergeBase]);
    assert.equal((await box.ok(["audit", base, "--json"], CI)).goals[0].items[0].without.result, "fail");
  }
});

sandboxTest("audit works on the merge commit that GitHub checks out", async (box) => {
  await buggyProject(box);
  await box.sh(`git checkout -qb pr; ${FIX}; goal finish; ${SAVE}; git checkout -q main; touch other; ${SAVE}
    git checkout -q --detach; git merge -q --no-edit pr; git update-ref refs/pull/1/merge HEAD; git checkout -q main
    git init -q ../ci; git -C ../ci remote add origin "file://$PWD"; cd ../ci
    git fetch -q --depth 1 origin +refs/pull/1/merge:refs/remotes/pull/1/merge; git checkout -q pull/1/merge`);
  assert.equal(
    (await box.ok("audit origin/main --json", CI)).mergeBase,
    (await box.sh("git rev-parse main")).trim(),
  );
});

sandboxTest("a clone that cannot fetch names a command, and that command is enough", async (box) => {
  await behind(box);
  for (const flags of ["--depth 1", "--depth 1 --no-single-branch", "--filter=blob:none"]) {
    await clone(box, flags);
    const offline = { ...CI, env: { GIT_ALLOW_PROTOCOL: "none" } };
    let refusals = 0;
    for (; (await box.run("validate --against origin/main", offline)).code !== 0; refusals++) {
      assert.ok(refusals < 2, flags);
      const { hint } = await box.refused(
        "validate --against origin/main",
        "not-found",
        /This clone lacks/,
        offline,
      );
      await box.sh(/`(git fetch .*)`/.exec(hint)[1], CI);
    }
    assert.ok(refusals > 0, flags);
  }
  await box.refused("audit origin/nowhere", "not-found", /nowhere/, CI);
});

sandboxTest("a revert is reported, and fails only if the goal ends up achieved", async (box) => {
  await buggyProject(box);
  await box.sh(
    `goal ledger add --item hard --verify false; ${SAVE}; goal init --scope project --goal-id h --title h; ${SAVE}
    git checkout -qb pr; git revert --no-edit main main^; goal note g --message on; ${SAVE}`,
  );
  const { json, stderr } = await box.run("validate --against main");
  assert.deepEqual(json.reverted, ["g", "h"]);
  assert.match(stderr, /goals\/g: after the revert .*"hard" was removed/);
  assert.match(await box.ok("audit main"), /\*\*reverted\*\* in `g`.*hard[^]*in `h`.*removed/);

  await box.sh(`goal supersede g --reason same; ${FIX}; goal finish g-v2`);
  await box.refused("audit main", "audit-failed", /reverted in "g"/);

  await box.sh(`git reset -q --hard; git clean -qfd; ${FIX}; goal finish g --despite again; ${SAVE}`);
  await box.refused("validate --against main", "ledger-regressed", /"hard" was removed/);
  await box.refused("audit main", "audit-failed", /ledger-regressed/);
});

sandboxTest("a reverted finish passes, and an edit that only claims to be a revert does not", async (box) => {
  await buggyProject(box);
  await box.sh(`${FIX}; goal finish; ${SAVE}; git checkout -qb pr; git revert --no-edit main`);
  assert.deepEqual((await box.ok("validate --against main")).reverted, ["g"]);

  await box.sh(
    `git checkout -qb edit main; git rm -rq goals/g; goal init --scope project --goal-id g --title easy
    git add -A; git commit -qm "Revert" -m "This reverts commit $(git rev-parse main)."`,
  );
  await box.refused("validate --against main", "ledger-regressed", /created again/);
});
