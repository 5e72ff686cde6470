// Every pair of writes to one goal, under each git operation. One repository holds a goal for each pair.
import assert from "node:assert/strict";
import { sandboxTest } from "../../support/sandbox.ts";

const AT_VERSION =
  `--expected-resource-version $(sed -n 's/^  resourceVersion: "\\(.*\\)"/\\1/p' goals/$g/goal.yaml)`;
const notesOf = (box, id) => Object.values(box.snapshot(`goals/${id}/attempts`)).join("");

/** Each write as a script of `$g` and `$side`, and how to tell that a merged goal holds it. */
const WRITES = {
  note: [
    `goal note $g --message "note by $side"`,
    ({ notes }, side) => notes.includes(`note by ${side}`),
  ],
  item: [
    `goal ledger add $g --item "item by $side" --verify "test -f $side"`,
    ({ spec }, side) => spec.ledger.some(({ item }) => item === `item by ${side}`),
  ],
  criteria: [
    `goal pause $g --reason revising
    { sed -n '/^  items:/,$s/^  //p' goals/$g/criteria.yaml | grep -v ' revision:'
      printf -- '- criterionID: %s\\n  required: false\\n  statement: s\\n  evidenceMethod: e\\n' $side; } > ../criteria.yaml
    goal checkpoint $g ${AT_VERSION} --criteria-file ../criteria.yaml`,
    ({ criteria }, side) => criteria.includes(`criterionID: ${side}`),
  ],
  links: [
    `goal pause $g --reason linking; goal unpause $g; goal set-relationships $g ${AT_VERSION} --depends-on $side`,
    ({ spec }, side) => spec.relationships.dependsOnGoalRefs.some(({ name }) => name === side),
  ],
  pause: [
    `goal pause $g --reason "pause by $side"`,
    ({ notes, status }, side) => notes.includes(`pause by ${side}`) && status.execution === "paused",
  ],
  supersede: [
    `goal supersede $g --reason "supersede by $side"`,
    ({ notes }, side) => notes.includes(`supersede by ${side}`),
  ],
  finish: [
    `touch $g; goal finish $g`,
    ({ notes, status }) => status.outcome === "achieved" || notes.includes("Open again after a merge"),
  ],
};

/** The pairs that need a choice, and what is named. Two supersessions agree, but their successors do not. */
const CONFLICTS = {
  "item-supersede": "outcome",
  "criteria-criteria": "criteria",
  "criteria-supersede": "outcome",
  "links-supersede": "outcome",
  "supersede-finish": "outcome",
};

const OPERATIONS = {
  merge: ["git checkout -q left; git merge right", "git commit -qm merged"],
  rebase: ["git checkout -q right; git rebase left", "GIT_EDITOR=true git rebase --continue"],
  squash: ["git checkout -q left; git merge --squash right", "git commit -qm squashed"],
  "cherry-pick": [
    "git checkout -q left; git cherry-pick right",
    "GIT_EDITOR=true git cherry-pick --continue",
  ],
};

const names = Object.keys(WRITES);
const PAIRS = names.flatMap((left, index) =>
  names.slice(index).map((right) => ({ id: `${left}-${right}`, left, right }))
);

async function diverge(box) {
  const forEach = (script) => PAIRS.map((pair) => `g=${pair.id}\n${script(pair)}`).join("\n");
  const init = "goal init --scope project --title t --goal-id";
  await box.sh(`${init} left; ${init} right
    ${forEach(() => `${init} $g --item works --verify "test -f $g"; goal note $g --message common`)}
    git add -A; git commit -qm base`);
  for (const side of ["left", "right"]) {
    await box.sh(`git checkout -qb ${side} main; side=${side}
      ${forEach((pair) => WRITES[pair[side]][0])}
      git add -A; git commit -qm ${side}; git tag ${side}-tip`);
  }
}

sandboxTest("goal merge: every pair of writes, under each git operation", async (box, t) => {
  await diverge(box);
  const agreed = PAIRS.filter(({ id }) => !CONFLICTS[id]);
  for (const [name, [begin, conclude]] of Object.entries(OPERATIONS)) {
    await t.step(name, async () => {
      await box.sh(
        `git checkout -q main; git branch -f left left-tip; git branch -f right right-tip; ${begin} && exit 1; true`,
      );
      const { json: { settled, unsettled }, code, stderr } = await box.run("merge");
      assert.deepEqual(settled.map(({ goalID }) => goalID), agreed.map(({ id }) => id).sort());
      const [successor, ...others] = unsettled.filter(({ goalID }) => !CONFLICTS[goalID]);
      assert.deepEqual(
        [successor.conflicts.map(({ field }) => field), others],
        [["lineage", "creation"], []],
      );
      for (const id in CONFLICTS) {
        assert.deepEqual(unsettled.find(({ goalID }) => goalID === id).conflicts.map(({ field }) => field), [
          CONFLICTS[id],
        ]);
      }
      assert.equal(code, 1);
      assert.match(stderr, /goal merge \S+ --ours.*--theirs/);

      assert.equal((await box.ok("merge --ours")).settled.length, unsettled.length);
      await box.sh(`${conclude}; test -z "$(git status --porcelain)"`);
      for (const { id, left, right } of agreed) {
        const goal = {
          ...box.yaml(`goals/${id}/goal.yaml`),
          notes: notesOf(box, id),
          criteria: box.read(`goals/${id}/criteria.yaml`),
        };
        assert.ok(WRITES[left][1](goal, "left") && WRITES[right][1](goal, "right"), id);
        assert.equal(goal.notes.match(/common\n/g).length, 1, id);
      }

      // Only a true merge has both tips as ancestors, and --against looks at ancestors.
      await box.sh(
        "git checkout -q --detach $(git commit-tree -p left-tip -p right-tip -m both 'HEAD^{tree}')",
      );
      await box.ok("validate --against left-tip");
      const { message } = await box.refused("validate --against right-tip", "ledger-regressed");
      const lost = new Set(message.match(/(?<=^goals\/)[\w-]+/gm));
      assert.deepEqual(agreed.filter(({ id }) => lost.has(id)), []);
    });
  }
});
