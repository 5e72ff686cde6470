// What is private lies in git's common directory, or in .goal/ until it can be brought there.
import assert from "node:assert/strict";
import { realDisk } from "../../src/system/disk.ts";
import { callCommand } from "../support/in-process.ts";
import { sandboxTest } from "../support/sandbox.ts";

/** A disk on which `.git` is read-only, as in an agent's sandbox. */
function sandboxed(box, cwd = ".") {
  const guarded = (kind) => (...args) => {
    const paths = kind === "rename" ? args : [args[0]];
    if (paths.some((path) => path.startsWith(box.path(".git/")))) {
      throw new Error("Read-only file system (os error 30)");
    }
    return realDisk[kind](...args);
  };
  const writes = Object.fromEntries(
    ["create", "mkdir", "rename", "remove"].map((kind) => [kind, guarded(kind)]),
  );
  return (name, input) =>
    callCommand(box, name, input, { cwd: box.path(cwd), disk: { ...realDisk, ...writes } });
}

const texts = (view) => view.continuation.notes.map(({ text }) => text).sort();

sandboxTest("every worktree sees a workspace goal, and takes its own as the default", async (box) => {
  await box.commit();
  await box.sh("git worktree add -q ../side");
  await box.ok("init --title A --goal-id a");
  await box.ok("init --title B --goal-id b", { cwd: "../side" });
  const named = async (cwd) => (await box.ok("show", { cwd })).goal.metadata.name;
  assert.deepEqual([await named("."), await named("../side")], ["a", "b"]);
  await box.ok("start a", { cwd: "../side" });
  assert.equal(await named("../side"), "a");
  await box.sh("git worktree remove ../side; git clean -fdxq");
  assert.equal((await box.ok("ready")).total, 2);
  assert.equal((await box.ok("show --goal-dir .goal/goals/b")).goal.spec.title, "B");
});

sandboxTest("what two sandboxes wrote to one goal is merged by the next call from outside", async (box) => {
  await box.commit();
  await box.sh("git worktree add -q ../side");
  await box.ok("init --title G --goal-id g --item Made --verify false");
  await box.ok("note --message outside");
  const [here, there] = [sandboxed(box), sandboxed(box, "../side")];
  await here("note", { message: "here" });
  await there("note", { message: "there" });
  await there("ledger add", { item: ["More"], verify: ["test -f more"] });
  await assert.rejects(here("verify", {}), { code: "checks-failed" });
  await there("start", { goal: "g", as: "side" });
  await assert.rejects(here("start", { goal: "g" }), { code: "claimed" });
  assert.deepEqual(texts(await here("show", {})), ["here", "outside"]);

  const view = await box.ok("show");
  assert.deepEqual(texts(view), ["here", "outside", "there"]);
  assert.deepEqual([view.ledger.items.map((it) => it.seenFailing), view.claimedBy], [[true, false], "side"]);
  assert.ok(!box.exists(".goal") && !box.exists("../side/.goal"));
});

sandboxTest(
  "goals made before `git init` move home, but files that came with a clone do not",
  async (box) => {
    await box.ok("init --title G --goal-id g --item Made --verify false");
    await box.run("verify");
    await box.sh("cp -R . ../shared; git init -q -b main");
    assert.ok((await box.ok("ledger list")).items[0].seenFailing && !box.exists(".goal"));

    await box.sh(
      "cd ../shared; git init -q -b main; git add -f .goal; git commit -qm all; git clone -q . ../clone",
    );
    const { items } = await box.ok("ledger list", { cwd: "../clone" });
    assert.ok(!items[0].seenFailing && !box.exists("../clone/.git/goal/goals/g"));
    assert.equal(await box.sh("git status --porcelain", { cwd: "../clone" }), "");
  },
  { git: false },
);

sandboxTest("two goals that only share an ID are not merged, and neither is lost", async (box) => {
  await box.commit();
  await box.sh("git worktree add -q ../side");
  await sandboxed(box)("init", { title: "Here", goalId: "g" });
  await sandboxed(box, "../side")("init", { title: "There", goalId: "g" });
  const title = async (cwd) => (await box.ok("show g", { cwd })).goal.spec.title;
  assert.deepEqual([await title("."), await title("../side")], ["Here", "There"]);
});

sandboxTest(
  "a credential in any field of a project goal is refused, and a workspace goal takes it",
  async (box) => {
    const token = `ghp_${"aB3dE5gH7j".repeat(3)}K9mN1p`;
    await box.init("g", { checks: ["true"] });
    const before = box.snapshot();
    box.write("../log.txt", token);
    for (
      const args of [
        `init --scope project --title ${token}`,
        `note g --message ok --next-action ${token}`,
        `ledger add g --item ${token} --verify true`,
        `edit g --label ${token}`,
        `pause g --reason ${token}`,
        `supersede g --reason ${token}`,
        "checkpoint g --expected-resource-version 1 --evidence ../log.txt",
      ]
    ) assert.ok(!(await box.refused(args, "not-portable", /credential/)).message.includes(token));
    assert.deepEqual(box.snapshot(), before);
    await box.ok(`init --title ${token}`);
  },
);

sandboxTest("in a root that holds source, the settings go into each goal's folder", async (box) => {
  box.write("goals/api/attempts/route.ts", "");
  await box.init("g", { checks: ["true"] });
  assert.deepEqual(Object.keys(box.snapshot("goals")).filter((file) => /(^|\/)\./.test(file)), [
    "g/.editorconfig",
    "g/.gitattributes",
    "g/.gitignore",
    "g/.prettierrc",
  ]);
  const generated = await box.sh(
    "git ls-files -o --exclude-standard | git check-attr --stdin linguist-generated | grep ': set'",
  );
  assert.deepEqual(generated.match(/^[^:]+/gm), [
    "goals/g/criteria-revisions/1.yaml",
    "goals/g/criteria.yaml",
    "goals/g/ledger.yaml",
  ]);
});

sandboxTest(
  "evidence whose names differ only in case is refused, as some disks would keep one",
  async (box) => {
    await box.init("g");
    box.write("../a/Log.md", "one");
    box.write("../b/log.md", "two");
    await box.ok("checkpoint --expected-resource-version 1 --evidence ../a/Log.md");
    await box.refused(
      "checkpoint --expected-resource-version 2 --evidence ../b/log.md",
      "already-exists",
      /letter case/,
    );
  },
);

sandboxTest("an empty .git, as a sandbox leaves, is no repository", async (box) => {
  await box.sh("mkdir -p .git project/.git");
  await box.sh("goal init --title T --item Done --verify 'test -f done'; touch done; goal finish", {
    cwd: "project",
  });
  await box.sh("mkdir other; cd other; goal init --title T");
  assert.deepEqual([".goal", "project/.goal", "other/.goal"].map((it) => box.exists(it)), [
    false,
    true,
    true,
  ]);
}, { git: false });
