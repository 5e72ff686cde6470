import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";

const fingerprint = async (box, args = "", options = {}) =>
  (await box.ok(`fingerprint ${args}`, options)).fingerprint;

/** Each script must give a fingerprint not seen before, and where there is git, keep it across a commit. */
async function assertEachChanges(box, scripts, { git = true, cwd } = {}) {
  const seen = new Set([await fingerprint(box, "", { cwd })]);
  for (const script of scripts) {
    await box.sh(script, { cwd });
    const changed = await fingerprint(box, "", { cwd });
    assert.ok(!seen.has(changed), `unchanged by: ${script}`);
    seen.add(changed);
    if (!git) continue;
    await box.sh("git add -A 2>/dev/null; git commit -q --allow-empty -m step", { cwd });
    assert.equal(await fingerprint(box, "", { cwd }), changed, `changed by committing: ${script}`);
  }
}

const EDITS = [
  "echo 1 > a; echo keep > keep",
  "echo 2 > a",
  "chmod +x a",
  `mkdir d; echo 1 > 'd/日本 "x"'; echo 2 > 'd/new\nline'`,
  "ln -s a link",
  "ln -sf d link",
  "mv a b",
  "rm b",
  "mkdir b; echo 1 > b/c",
  "mkdir -p fake/criteria-revisions; touch fake/criteria-revisions/1.yaml fake/goal.yaml fake/code.js",
];

for (const git of [true, false]) {
  sandboxTest(
    `any edit changes the fingerprint ${git ? "in git, and no commit does" : "outside git"}`,
    (box) => assertEachChanges(box, EDITS, { git }),
    { git },
  );

  sandboxTest(
    `ignored files and goal records are no part of the fingerprint ${git ? "in" : "outside"} git`,
    async (box) => {
      box.write(".gitignore", "out/\n*.log\n");
      box.write("d/.gitignore", "!keep.log\n");
      const before = await fingerprint(box);
      await box.sh(
        "mkdir out; touch out/x d/y.log; goal init --title T; goal init --title T --goals-root other",
      );
      await box.init("g", { checks: ["true"] });
      await box.ok("verify g");
      assert.equal(await fingerprint(box), before);
      box.write("d/keep.log", "");
      await box.refused(`fingerprint --expect ${before}`, "fingerprint-mismatch");
    },
    { git },
  );
}

sandboxTest(
  "the fingerprint sees edits that git was told not to, and survives line-end conversion",
  async (box) => {
    await assertEachChanges(box, [
      "git config core.autocrlf true; printf 'a\\r\\n' > a; echo b > b",
      "git config core.autocrlf false; printf 'c\\r\\n' > c",
      "echo '* text=auto' > .gitattributes; printf 'd\\r\\n' >> c",
      "git update-index --assume-unchanged a; echo 2 > a",
      "git update-index --skip-worktree b; echo 2 > b",
    ]);
  },
);

sandboxTest("the fingerprint covers submodules and works in a linked worktree", async (box) => {
  await box.sh("git init -q ../lib; cd ../lib; echo 1 > f; git add f; git commit -qm lib");
  await assertEachChanges(box, [
    "git -c protocol.file.allow=always submodule -q add ../lib lib",
    "echo 2 > lib/f",
    "echo 1 > lib/new",
  ]);
  await box.sh("git worktree add -q ../linked");
  await assertEachChanges(box, EDITS.slice(0, 2), { cwd: "../linked" });
});

sandboxTest(
  "computing the fingerprint writes nothing under .git and runs no configured program",
  async (box) => {
    await box.sh("echo '*.bin filter=x' > .gitattributes; echo 1 > a.bin; echo 1 > a");
    await box.commit();
    await box.sh(
      "git config filter.x.clean 'touch ../ran; echo same'; git config core.fsmonitor 'touch ../ran'; touch a; echo 1 > new",
    );
    const listing = () => box.sh("find .git -type f -exec cksum {} + | sort");
    const before = await listing();
    await assertEachChanges(box, ["echo 2 > a.bin", "echo 3 > a.bin"], { git: false });
    assert.equal(await listing(), before);
    assert.ok(!box.exists("../ran"));
  },
);

sandboxTest(
  "a workspace inside a repository has its own fingerprint, even if the repository ignores it",
  async (box) => {
    box.write(".gitignore", "ignored/\n");
    for (const root of ["inner", "ignored"]) {
      box.write(`${root}/tests/a`, "1");
      const init = `--workspace-root ${root} init --title T --item ok --protect tests --verify`;
      await box.ok([...init.split(" "), "test -f work"]);
      const fingerprint = await box.ok(`--workspace-root ${root} fingerprint`);
      box.write("outside", root);
      assert.deepEqual(await box.ok(`--workspace-root ${root} fingerprint`), fingerprint);
      box.write(`${root}/work`, "1");
      await box.ok(`--workspace-root ${root} finish`);
    }
  },
);

sandboxTest("paths start at the current folder, and one that matches nothing is refused", async (box) => {
  box.write("tests/a", "1");
  const expected = await fingerprint(box, "tests");
  box.write("other", "");
  assert.equal(await fingerprint(box, `--expect ${expected} .`, { cwd: "tests" }), expected);
  await box.refused("fingerprint tests tets", "not-found", /tets/);
  await box.refused("init --title T --protect tets", "not-found", /tets/);
});
