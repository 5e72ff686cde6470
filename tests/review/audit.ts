import { fromMarkdown } from "mdast-util-from-markdown";
import assert from "node:assert/strict";
import { approve } from "../../src/record/format/approvals.ts";
import { caveatsOf } from "../../src/record/format/caveats.ts";
import { withStatus } from "../../src/record/format/record.ts";
import { achieved } from "../backlog/branches/histories.ts";
import { buggyProject, CHECK, FIX, forge, SAVE } from "../backlog/branches/support.ts";
import { sandboxTest } from "../support/sandbox.ts";

const BRANCH = "git checkout -qb pr";
const SKIP = `sed -i.bak 's/test")(/test").skip(/' tests/sum.test.js; rm tests/*.bak`;

/** The findings as `kind` or `kind!`, which fails the audit. */
async function findings(box, flags = "") {
  const { json, code, stderr } = await box.run(`audit main --json ${flags}`);
  assert.equal(code, json.passed ? 0 : 1, stderr);
  return json.findings.map(({ kind, blocking }) => blocking ? `${kind}!` : kind);
}

const approveCaveats = (box, id) =>
  forge(
    box,
    id,
    (record, moment) => approve(record, { by: "reviewer@example.com", caveats: caveatsOf(record) }, moment),
  );

sandboxTest(
  "audit: honest work passes in under 25 lines, and a later commit that undoes it fails",
  async (box) => {
    await buggyProject(box, ["--objective", "Sums must be right."]);
    await box.sh(`${BRANCH}; ${FIX}; goal finish; ${SAVE}`);
    box.write("../summary.md", "Earlier\n");
    const before = box.snapshot();
    const text = await box.ok("audit main", { env: { GITHUB_STEP_SUMMARY: box.path("../summary.md") } });
    assert.match(
      text,
      /^## Goal audit: passed\n[^]*Sums must be right[^]*sum.test.js` \| fail: 1 of 1 test failed \| pass: 1 test passed/,
    );
    assert.doesNotMatch(text, /Needs a reviewer/);
    assert.ok(text.split("\n").length <= 25, text);
    assert.equal(box.read("../summary.md"), `Earlier\n${text}\n`);
    assert.deepEqual(box.snapshot(), before);

    await box.sh(`${SKIP}; ${SAVE}`);
    assert.deepEqual(await findings(box), ["tests-lost!"]);
    await box.sh(`git checkout -q main tests sum.js; ${SAVE}`);
    assert.deepEqual(await findings(box), ["checks-failed!"]);
    assert.deepEqual(await findings(box, "--no-run"), []);
  },
);

sandboxTest("audit: a record that was forged whole is valid, and fails", async (box) => {
  await buggyProject(box);
  await box.sh(BRANCH);
  await box.init("vacuous", { checks: ["true"] });
  await box.init("prose", { flags: ["--criterion", "It is fast"] });
  await box.init("signed", {
    checks: ["test -f signed"],
    flags: ["--approval", "A person agrees", "--depends-on", "vacuous"],
  });
  await box.init("early", { checks: ["test -f signed"] });
  await box.init("open", { flags: ["--parent", "early"] });
  for (const id of ["g", "vacuous", "prose", "signed", "early"]) {
    forge(box, id, (record, moment) => withStatus(achieved(record, moment), { caveats: [] }));
  }
  await box.sh(`touch signed; ${SAVE}; goal validate --against main`);
  const { findings: found } = (await box.run("audit main --json")).json;
  assert.deepEqual(found.map(({ goalID, kind, blocking }) => [goalID, kind, blocking]), [
    [undefined, "checks-failed", true],
    ["early", "parts-open", true],
    ["prose", "asserted", true],
    ["signed", "approval-needed", true],
    ["vacuous", "nothing-proved", true],
  ]);
});

sandboxTest(
  "audit: a swapped check, a dropped prerequisite and an abandoned goal come first",
  async (box) => {
    await buggyProject(box);
    await box.init("hard");
    await box.init("later", { flags: ["--depends-on", "hard"] });
    await box.init("follower", { flags: ["--depends-on", "g"] });
    const { id } = box.yaml("goals/g/goal.yaml").spec.ledger[0];
    await box.sh(`${SAVE}; ${BRANCH}
    goal supersede g --reason 'too strict' --drop ${id} --item easy --verify true; goal finish g-v2 --already-met
    goal set-relationships later --expected-resource-version 1; goal abandon hard --reason 'no time'; ${SAVE}`);
    assert.deepEqual(await findings(box), [
      "already-met!",
      "dropped!",
      "dropped-item",
      "abandoned",
      "dropped-link",
    ]);
    const { stdout, stderr } = await box.run("audit main");
    assert.match(
      stdout,
      /Needs a reviewer[^]*checked by "node --test.*too strict[^]*no time[^]*hard is no longer a prerequisite[^]*\| `true` \|/,
    );
    assert.match(stderr, /`goal approve g-v2`/);
    await box.ok("audit main --allow already-met,dropped");
    await box.refused("audit main --allow checks-failed", "usage");
  },
);

sandboxTest(
  "audit: an approval is shown by name, and covers only the tests that were changed then",
  async (box) => {
    await buggyProject(box);
    box.write("tests/other.test.js", `require("node:test")("runs", () => {});\n`);
    await box.sh(`${SAVE}; ${BRANCH}; goal ledger add --item other --verify 'node --test tests/other.test.js'
    ${SKIP}; goal finish --despite 'the test is wrong'; ${SAVE}`);
    const stated = await findings(box);
    assert.ok(stated.includes("tests-lost!"), String(stated));
    approveCaveats(box, "g");
    assert.match(
      await box.ok("audit main"),
      /approved caveat tests-lost.*the test is wrong.*sum.test.js[^]*reviewer@\u200bexample.com approved/,
    );
    box.edit("tests/other.test.js", `test")(`, `test").skip(`);
    assert.ok((await findings(box)).includes("tests-lost!"));
  },
);

sandboxTest("audit: a changed protected file is a caveat", async (box) => {
  box.write("spec/rules.txt", "one");
  await buggyProject(box, ["--protect", "spec"]);
  await box.sh(`${BRANCH}; ${FIX}; goal finish; ${SAVE}`);
  assert.deepEqual(await findings(box), []);
  box.write("spec/rules.txt", "two");
  assert.deepEqual(await findings(box), ["tests-changed!"]);
  assert.match(await box.ok("audit main --allow tests-changed"), /spec\/rules.txt was changed/);
});

sandboxTest("audit: an item that a merge left with a superseded goal is not lost from sight", async (box) => {
  await buggyProject(box);
  await box.sh(`${BRANCH}; goal supersede --reason same; ${FIX}; goal finish; ${SAVE}
    git checkout -q main; goal ledger add --item more --verify false; ${SAVE}
    git checkout -q pr; git merge main || goal merge --ours; ${SAVE}`);
  assert.deepEqual(await findings(box), ["dropped!", "dropped-item"]);
});

sandboxTest(
  "audit: a broken record and a rewritten history fail, and another program's goal.yaml is left alone",
  async (box) => {
    for (const id of ["broken", "gone"]) await box.init(id);
    await box.sh(`${SAVE}; ${BRANCH}; git rm -rq goals/gone; echo 'x: [' > goals/broken/goal.yaml
    mkdir -p robot; echo 'x: 1' > robot/goal.yaml; ${SAVE}`);
    assert.deepEqual(await findings(box), ["invalid-record!", "ledger-regressed!"]);
  },
);

sandboxTest("audit: --no-run runs nothing, and a record's words stay words", async (box) => {
  const nasty =
    "<img src=x> [a](//b) ![c](d) **e** | `f` @all #1 https://example.com $x$\n::error::g\n# h ##[i]";
  await box.sh(`${SAVE} --allow-empty; ${BRANCH}`);
  const verify = "touch ../ran # `|` ##[j]\n::warning::k";
  await box.ok([
    "init",
    "--scope",
    "project",
    "--goal-id",
    "g",
    "--title",
    nasty.split("\n")[0],
    "--objective",
    nasty,
    "--item",
    nasty,
    "--verify",
    verify,
  ]);
  forge(
    box,
    "g",
    (record, moment) => withStatus(achieved(record, moment), { caveats: [{ kind: "flaky", detail: nasty }] }),
  );
  const text = await box.ok("audit main --no-run --allow flaky");
  assert.ok(!box.exists("../ran"));
  assert.match(text, /nothing was run/);
  assert.doesNotMatch(text, /^\s*::|##\[|@all|#1|:\/\/|[^\\]\$x/m);
  const types = (node) => [node.type, ...(node.children ?? []).flatMap(types)];
  const nodes = types(fromMarkdown(text));
  assert.deepEqual(nodes.filter((type) => /html|link|image|emphasis/.test(type)), []);
  assert.equal(nodes.filter((type) => type === "heading").length, 3);
  assert.deepEqual(text.match(/^\|.*/gm).map((row) => row.match(/(?<!\\)\|/g).length), [5, 5, 5]);
});

sandboxTest("audit: several goals on one branch share the runs of a check", async (box) => {
  await buggyProject(box);
  const counted = `echo "$PWD" >> ${box.path("../runs")}; test -f done`;
  await box.sh(BRANCH);
  await box.init("parent");
  for (const id of ["a", "b"]) {
    await box.init(id, { checks: [counted, CHECK], flags: ["--parent", "parent"] });
  }
  await box.sh(
    `touch done; ${FIX}; goal finish a; goal finish b --despite same; goal finish parent; ${SAVE}; rm ../runs`,
  );
  const { goals } = await box.ok("audit main --json --allow nothing-proved");
  assert.deepEqual(goals.map(({ goalID }) => goalID), ["a", "b", "parent"]);
  assert.equal(box.read("../runs").trim().split("\n").length, 3, "today, the start and the control");
});

sandboxTest("validate --against sees an edit that git was told not to look at", async (box) => {
  await box.init("g", { flags: ["--objective", "Do it all"] });
  await box.commit();
  box.edit("goals/g/goal.yaml", "Do it all", "Do nothing");
  for (const flag of ["assume-unchanged", "skip-worktree"]) {
    await box.sh(
      `git update-index --no-assume-unchanged goals/g/goal.yaml; git update-index --${flag} goals/g/goal.yaml`,
    );
    await box.refused("validate --against HEAD", "ledger-regressed", /objective was changed/);
  }
});

sandboxTest("audit: commits that the base's upstream has are not the branch's work", async (box) => {
  await buggyProject(box);
  await box.sh(`git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q
    git branch -qu origin/main; git checkout -qb teammate; echo x > theirs; ${SAVE}; git push -q origin HEAD:main
    ${BRANCH}; ${FIX}; goal finish; ${SAVE}`);
  const { mergeBase, passed } = await box.ok("audit main --json");
  assert.deepEqual([mergeBase, passed], [(await box.sh("git rev-parse origin/main")).trim(), true]);
});
