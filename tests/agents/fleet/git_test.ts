// The two swaps that everything else rests on: of a local branch, and of a claim on a remote.
import assert from "node:assert/strict";
import { listClaims, releaseClaim, takeClaim } from "../../../src/backlog/remote-claims.ts";
import { Remote } from "../../../src/backlog/remote.ts";
import { advanceBranch } from "../../../src/git/branch.ts";
import { sandboxTest } from "../../support/sandbox.ts";
import { clone, ORIGIN, publish, refs } from "./support.ts";

const at = async (box, name, options) => (await box.sh(`git rev-parse ${name}`, options)).trim();

sandboxTest("advanceBranch() never overwrites what is uncommitted", async (box, test) => {
  await box.sh(`echo 1 > ours; echo 1 > theirs; echo secret > .gitignore; git add -A; git commit -qm one
    git switch -qc next; echo 2 > theirs; echo 2 > new; echo 2 > secret; git add -Af; git commit -qm two
    git switch -q main; git config merge.autoStash true`);
  const [from, to] = [await at(box, "main"), await at(box, "next")];
  const cases = {
    "an edit": "echo mine > theirs",
    "a staged edit": "echo mine > theirs; git add theirs",
    "an untracked file": "echo mine > new",
    "an ignored file": "echo mine > secret",
    "a rebase": "GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD",
  };
  for (const [name, script] of Object.entries(cases)) {
    await test.step(name, async () => {
      await box.sh(script);
      const before = box.snapshot();
      assert.ok(await advanceBranch(box.root, "main", from, to));
      assert.deepEqual([await at(box, "main"), box.snapshot()], [from, before]);
      await box.sh("git rebase --abort || true; git reset -q --hard; git clean -fdxq");
    });
  }
  await box.sh("echo staged > ours; git add ours; echo edited > ours; git branch other");
  for (const branch of ["main", "other"]) {
    assert.ok(await advanceBranch(box.root, branch, to, to), "the branch was not where it was expected");
    assert.equal(await advanceBranch(box.root, branch, from, to), undefined);
    assert.equal(await at(box, branch), to);
  }
  assert.equal(
    await box.sh("git status --porcelain; cat ours theirs; git show :ours"),
    "MM ours\nedited\n2\nstaged\n",
  );
});

sandboxTest(
  "of clones that race for a claim one wins, and one that is displaced cannot push",
  async (box) => {
    await publish(box);
    const remotes = [];
    for (const name of "abcd") {
      remotes.push(await Remote.open(box.path((await clone(box, name)).cwd), "origin"));
    }
    const claimant = (seconds) => ({ by: "same name", seconds, run: true });
    const id = "cargo.lock";
    const claims = await Promise.all(remotes.map((remote) => takeClaim(remote, id, claimant(0))));
    const [winner, ...others] = claims.filter(Boolean);
    assert.deepEqual(others, []);

    const [second, third] = remotes.filter((_, index) => !claims[index]);
    assert.deepEqual(await listClaims(second), [], "it has expired");
    assert.ok(await takeClaim(second, id, claimant(600)));
    const commit = await at(box, "main");
    assert.ok(await winner.release([{ ref: "refs/heads/work", to: commit }]));
    assert.ok(winner.lost && !await winner.renew());
    assert.ok(!(await refs(box, ORIGIN)).includes("refs/heads/work"));

    await Promise.all([second.fetch(), third.fetch()]);
    assert.deepEqual((await listClaims(third)).map(({ goalID, by }) => [goalID, by]), [[id, "same name"]]);
    assert.equal(await takeClaim(third, id, claimant(600)), undefined);
    assert.ok(await takeClaim(second, id, claimant(600)), "a clone takes over its own claim");
    await third.fetch();
    assert.equal(await releaseClaim(third, id), true);
    assert.deepEqual(await refs(box, ORIGIN), ["refs/heads/main"]);
  },
);
