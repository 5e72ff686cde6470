// What a proof rests on, what it costs, and what a replay leaves alone.
import assert from "node:assert/strict";
import { callCommand } from "../support/in-process.ts";
import { sandboxTest } from "../support/sandbox.ts";
import { counted, runsDuring } from "./projects.ts";

const kinds = ({ caveats }) => caveats.map(({ kind }) => kind);

/** A project whose test is a shell script, which no summary helps with. */
async function shellProject(box, flags = []) {
  box.write("answer", "41\n");
  box.write("tests/answer.sh", "grep -qx 42 answer\n");
  await box.commit();
  await box.init("g", { checks: ["sh tests/answer.sh"], flags });
}

sandboxTest("a refusal names the test, and its hint puts the test back", async (box) => {
  await shellProject(box);
  box.write("tests/answer.sh", "true\n");
  box.write("tests/more.sh", "true\n");
  box.write("conftest.py", "");
  const { hint } = await box.refused("finish", "tests-changed", /Silenced 1 test.*tests\/answer.sh/);
  const { restored, removed, keptIn } = JSON.parse(await box.sh(/`(.*?)`/.exec(hint)[1]));
  assert.deepEqual([restored, removed], [["tests/answer.sh"], ["conftest.py"]]);
  assert.equal(box.read(`${keptIn}/tests/answer.sh.kept`), "true\n");
  await box.refused("finish", "checks-failed");
  box.write("answer", "42\n");
  assert.deepEqual((await box.ok("finish")).testFiles, { added: ["tests/more.sh"] });
});

sandboxTest("--despite records a caveat that every view shows, and accepts no failing check", async (box) => {
  await shellProject(box);
  await box.refused("finish --despite why", "checks-failed");
  box.write("answer", "43\n");
  box.write("tests/answer.sh", "grep -qx 43 answer\n");
  await box.refused("finish --already-met", "tests-changed");
  assert.match(await box.ok("finish --despite the-answer-moved --text"), /Achieved with 1 caveat/);
  const [{ kind, detail }] = (await box.ok("show g")).caveats;
  assert.deepEqual([kind, /the-answer-moved.*tests\/answer.sh/.test(detail)], ["tests-changed", true]);
  assert.match(await box.ok("show g --text"), /silences 1 check[^]*Tests silenced: tests\/answer.sh/);
  assert.match(await box.ok("log g --text"), /0 of 1 passed[^]*achieved: with caveats: tests-changed/);
});

sandboxTest("a flag that was not needed leaves no caveat", async (box) => {
  await shellProject(box);
  box.write("answer", "42\n");
  assert.deepEqual(kinds(await box.ok("finish --despite why --already-met")), []);
});

sandboxTest(
  "a pass after a failure on one tree is on record, and is neither work nor a caveat",
  async (box) => {
    box.env.LUCK = box.path("../luck");
    await box.init("g", { checks: ["test -f $LUCK && test -f done"] });
    box.write("done", "");
    await box.refused("verify", "checks-failed");
    box.write("../luck", "");
    assert.deepEqual(kinds(await box.ok("finish")), []);
    assert.equal((await box.ok("ledger list g")).items[0].flaky, true);
  },
);

sandboxTest("a replay leaves the files, build outputs, dependencies and git state alone", async (box) => {
  box.write(".gitignore", "dist/\nnode_modules/\n.env\n");
  box.write("answer", "41\n");
  await box.commit();
  box.write(".env", "");
  box.write("node_modules/tool/dist/stamp", "");
  const build = `mkdir -p dist && cp answer dist && cp answer ${box.root}/node_modules/tool/dist/stamp`;
  await box.init("g", {
    checks: [`${build} && test -f .env && git tag -f built$(cat answer) && grep -q 42 dist/answer`],
  });
  box.write("answer", "42\n");
  await box.ok("finish");
  assert.deepEqual([box.read("dist/answer"), box.read("node_modules/tool/dist/stamp")], ["42\n", "42\n"]);
  assert.equal(await box.sh("git tag; git status --porcelain -uno"), "built42\n M answer\n");
});

sandboxTest("an item may use what an earlier one builds", async (box) => {
  box.write(".gitignore", "dist/\n");
  box.write("answer", "41\n");
  await box.init("g", { checks: ["mkdir -p dist && cp answer dist", "cmp dist/answer tests/wanted"] });
  box.write("answer", "42\n");
  box.write("tests/wanted", "42\n");
  assert.deepEqual((await box.ok("finish")).items.map(({ role }) => role), ["guard", "work"]);
});

sandboxTest("work in an ignored nested repository proves nothing", async (box) => {
  await box.sh(
    "echo nested/ > .gitignore; git init -q nested; echo a > nested/a; mkdir ignored; echo ignored >> .gitignore",
  );
  const add = ["init", "--title", "t", "--item", "i", "--verify"];
  await box.refused([...add, "true"], "invalid-input", /"ignored".*is ignored/, { cwd: "ignored" });
  await box.refused([...add, "cd nested && make"], "invalid-input", /"nested".*is ignored/);
  await box.ok([...add, "grep -rqx fixed --include=a ."]);
  await box.refused("verify", "checks-failed");
  box.write("nested/a", "fixed\n");
  box.write("unrelated", "");
  await box.refused("finish", "nothing-proved");
});

sandboxTest("a check runs where it was typed, and one whose status is masked is refused", async (box) => {
  box.write("sub dir/a", "");
  await box.init("g");
  await box.refused(
    ["ledger", "add", "--item", "i", "--verify", "make test | tail"],
    "invalid-input",
    /\| tail/,
  );
  const { added } = await box.ok(["ledger", "add", "--item", "i", "--verify", "test -f a"], {
    cwd: "sub dir",
  });
  assert.equal(added[0].verify, "cd 'sub dir' && test -f a");
  await box.ok("verify");
});

sandboxTest("a shared command runs once, and --jobs runs the others side by side", async (box) => {
  const meet = (mine, theirs) =>
    counted(box, `touch ../${mine} && until test -f ../${theirs}; do sleep 0.02; done`);
  await box.init("g", { checks: [meet("a", "b"), meet("b", "a")] });
  await box.ok(["ledger", "add", "--item", "again", "--verify", meet("a", "b")]);
  assert.equal(await runsDuring(box, () => box.ok("verify --jobs 2 --timeout 30")), 2);
});

sandboxTest("output stays small, shows the assertion, and goal log has more", async (box) => {
  const checks = Array.from({ length: 30 }, (_, n) => `seq 9000 && sh tests/t.sh ${n}`);
  box.write("tests/t.sh", `test -f done || { echo "AssertionError: 41 is not 42"; seq 9000; exit 1; }\n`);
  await box.init("g", { checks });
  for (const [command, limit] of [
    ["verify", 8000],
    ["finish", 8000],
    ["touch"],
    ["verify", 1024],
    ["finish", 1024],
  ]) {
    if (command === "touch") {
      const [{ id }] = (await box.ok("ledger list")).items;
      assert.match((await box.ok(`log --item ${id}`)).items[0].output, /41 is not 42[^]{4000,}9000/);
      box.write("done", "");
      continue;
    }
    const { code, stdout, stderr } = await box.run(command);
    assert.ok((stdout + stderr).length < limit, `${command} printed ${(stdout + stderr).length} bytes`);
    assert.equal(/41 is not 42/.test(stdout + stderr), code === 1);
  }
  assert.doesNotMatch(Object.values(box.snapshot("goals")).join(), /8999/);
});

sandboxTest("a check may run while goal's own output goes to a file in the tree", async (box) => {
  await box.init("g", { checks: ["date +%N >> out.log"] });
  await box.sh("goal verify >> out.log 2>&1");
});

sandboxTest("--protect covers what was there, names what changed, and ends with its goal", async (box) => {
  await shellProject(box, ["--protect", "tests"]);
  box.write("tests/new.sh", "true\n");
  await box.ok("ledger add --protect tests/new.sh");
  box.write("answer", "42\n");
  box.write("tests/new.sh", "");
  box.remove("tests/answer.sh");
  await box.refused("finish", "checks-failed", /tests\/answer.sh was removed[^]*tests\/new.sh was changed/);
  await box.ok("restore");
  await box.ok("finish");
  box.write("tests/answer.sh", "true\n");
  await box.ok("verify g --no-record");
});

sandboxTest("another clone finds the start in git", async (box) => {
  await shellProject(box);
  await box.sh("git checkout -qb work");
  box.write("tests/answer.sh", "true\n");
  await box.commit();
  await box.sh("git checkout -q main && git clone -q -b work . ../clone");
  await box.refused("finish", "tests-changed", /answer.sh/, { cwd: "../clone" });
});

sandboxTest("goal start moves the start past earlier commits, but not after a round", async (box) => {
  await shellProject(box);
  const expect = (answer) => (box.write("tests/answer.sh", `grep -qx ${answer} answer\n`), box.commit());
  await expect(43);
  await box.ok("start g");
  await box.refused("verify", "checks-failed");
  await expect(41);
  await box.ok("start g");
  await box.refused("finish", "tests-changed");
  await expect(43);
  box.write("answer", "43\n");
  assert.deepEqual(kinds(await box.ok("finish")), []);
});

for (const isClaimedFirst of [false, true]) {
  sandboxTest(
    `a goal claimed ${
      isClaimedFirst ? "before" : "after"
    } its first item keeps its commits when the claim has lapsed`,
    async (box) => {
      box.write("answer", "41\n");
      await box.commit();
      await box.init("g");
      const steps = [["ledger", "add", "--item", "Right", "--verify", "grep -qx 42 answer"], ["start"]];
      for (const step of isClaimedFirst ? steps.reverse() : steps) await box.ok(step);
      box.write("answer", "42\n");
      await box.commit();
      const nextDay = { now: () => new Date(Date.now() + 24 * 3600_000).toISOString() };
      assert.equal((await callCommand(box, "show", {}, nextDay)).state, "ready");
      await callCommand(box, "start", {}, nextDay);
      assert.deepEqual(kinds(await box.ok("finish")), []);
    },
  );
}

for (const checks of [[], ["true", "test -f own"]]) {
  sandboxTest(
    `a parent with ${checks.length} items reruns its parts' checks, which are its work`,
    async (box) => {
      await box.init("whole", { checks });
      for (const id of ["one", "two"]) {
        await box.init(id, { checks: [`test -f ${id}`], flags: ["--parent", "whole"] });
      }
      box.write("one", "");
      await box.ok("finish one");
      await box.refused("finish whole", "parts-open");
      await box.ok("abandon two --reason later");
      box.remove("one");
      box.write("own", "");
      await box.refused("finish whole", "checks-failed", /test -f one/);
      box.write("one", "");
      const achievement = await box.ok("finish whole");
      assert.deepEqual(kinds(achievement), ["abandoned-part"]);
      if (checks.length > 0) {
        assert.deepEqual(achievement.items.map(({ role }) => role), ["guard", "work", undefined]);
      }
      await box.ok("validate");
    },
  );
}

sandboxTest("a search of the project does not find the copies of its start", async (box) => {
  box.write("a.js", "oldName\n");
  await box.init("g", { checks: ["! grep -rq 'old[N]ame' ."] });
  await box.refused("verify", "checks-failed");
  box.write("a.js", "newName\n");
  await box.ok("finish");
});

sandboxTest("a run tries its check shell first, and the proof names it", async (box) => {
  await box.init("g", { checks: ["test -f done"] });
  const run = (shell) => ["run", "--yes", "--agent", "touch done", "--check-shell", shell];
  assert.match((await box.run(run("true"))).stderr, /does not fail for `false`/);
  await box.ok(run("sh -ec"));
  assert.equal((await box.ok("ledger list g")).shell, "sh -ec");
});

sandboxTest("a change of bytes alone is a change", async (box) => {
  const latin = (last) => Uint8Array.of(99, 97, 102, last);
  box.write("tests/expected", latin(0xe9));
  box.write("a.txt", "\ufeffa\r\n");
  await box.init("g", { checks: ["grep -qx a a.txt"], flags: ["--protect", "tests"] });
  box.write("a.txt", "a\n");
  box.write("tests/expected", latin(0xe8));
  await box.refused("finish", "checks-failed", /tests\/expected was changed/);
  await box.ok("restore");
  assert.deepEqual(kinds(await box.ok("finish")), []);
});

sandboxTest("goal log shows a failure's output before that of passes", async (box) => {
  await box.init("g", { checks: [..."abcde"].map((word) => `echo ${word} && test ${word} != e`) });
  await box.run("verify");
  assert.equal((await box.ok("log")).items[4].output, "e\n");
});

sandboxTest("a recheck gives each check its own goal", async (box) => {
  for (const id of ["a", "b"]) {
    await box.init(id, { checks: [`test -f ${id} && test \${GOAL_DIR##*/} = ${id}`] });
    box.write(id, "");
    await box.ok(`finish ${id}`);
  }
  await box.ok("verify --all");
});
