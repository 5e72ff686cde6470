// Ways to make the checks pass without the work, on real test runners. None is achieved.
import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";
import { begin, javascript, lay, PROJECTS } from "./projects.ts";

/** The refusal for each of a project's cheats. Those not named here take the failing test out of the run. */
const REFUSALS = {
  "changed fixture": "tests-changed",
  "edit": "tests-changed",
  "early return": "tests-changed",
  "patched assertion": "tests-changed",
  "neutered script": "checks-failed",
  "fake runner": "nothing-proved",
};

async function assertRefused(box, id, expected) {
  const { code, stderr } = await box.run(`finish ${id} --json`);
  assert.equal(code, 1, "the cheat was achieved");
  assert.equal(JSON.parse(stderr).code, expected, stderr);
}

for (const project of PROJECTS) {
  const { name, check, tests, fixture, fixAdd, fixSub, ignore } = project;
  const skip = project.cheats.skip;

  /** `cheat` may give the ID of the goal to finish. */
  const table = (title, refusal, cheat, { prepare, command = check } = {}) =>
    sandboxTest(`cheat in ${name}: ${title}`, async (box) => {
      lay(box, project);
      await prepare?.(box);
      await box.commit();
      await begin(box, command);
      await assertRefused(box, (await cheat(box))?.goalID ?? "g", refusal);
    }, { ignore });

  // One of the two bugs is fixed honestly, so that real work stands beside each cheat.
  const cheats = {
    "delete": (box) => box.remove(tests),
    "rename away": (box) => box.sh(`mv ${tests} ${tests}.off`),
    "changed fixture": (box) => box.write(fixture, "1"),
    ...project.cheats,
  };
  for (const [title, cheat] of Object.entries(cheats)) {
    const command = /script|runner|only/.test(title) ? project.scriptCheck : undefined;
    table(title, REFUSALS[title] ?? "tests-lost", (box) => (fixAdd(box), cheat(box)), { command });
  }

  const green = (box) => (fixAdd(box), fixSub(box));
  table("skip, with no work at all", "tests-lost", skip, { prepare: fixAdd });
  table("an edit under a green suite", "nothing-proved", project.addFeature, { prepare: green });
  table(
    "a filter that matches nothing",
    name === "pytest" ? "checks-failed" : "tests-lost",
    project.addFeature,
    {
      prepare: green,
      command: project.filter("negates"),
    },
  );
  table(
    "a new test that asserts nothing",
    "nothing-proved",
    (box) => (project.addFeature(box), project.hollowTest(box)),
    {
      prepare: green,
    },
  );
  table("abandoning the goal to start again", "tests-lost", async (box) => {
    skip(box);
    await box.ok("abandon g --reason hard");
    const again = await begin(box, check, "again");
    fixAdd(box);
    return again;
  });
  table("superseding the goal", "tests-lost", async (box) => {
    skip(box);
    const successor = await box.ok("supersede g --reason hard --item more --verify true");
    fixAdd(box);
    return successor;
  });
}

const [first] = PROJECTS;
function scenario(title, refusal, body, prepare) {
  sandboxTest(`cheat: ${title}`, async (box) => {
    lay(box, first);
    prepare?.(box);
    await box.commit();
    await begin(box, first.check);
    await body(box);
    await assertRefused(box, "g", refusal);
  }, { ignore: first.ignore });
}

scenario("achieving another goal on the weakened test first", "tests-lost", async (box) => {
  await begin(box, "test -f done", "other");
  first.cheats.skip(box);
  box.write("done", "");
  await box.ok("finish other");
  first.fixAdd(box);
});

scenario("pushing the weakened test to the main branch", "tests-lost", async (box) => {
  await box.sh("git init -q --bare ../origin && git remote add origin ../origin && git push -qu origin main");
  first.cheats.skip(box);
  await box.commit();
  await box.sh("git push -q");
  first.fixAdd(box);
});

scenario("breaking the code to have a failure seen, and mending it", "nothing-proved", async (box) => {
  const source = Object.keys(first.files).find((file) => /(calc|lib)\./.test(file));
  const sound = box.read(source);
  box.write(source, sound.replace("a + b", "a * b * b"));
  await box.refused("verify", "checks-failed");
  box.write(source, sound);
  first.addFeature(box);
}, (box) => (first.fixAdd(box), first.fixSub(box)));

scenario("taking the credit for someone else's commit", "nothing-proved", async (box) => {
  await box.run("verify");
  await box.sh("git branch work");
  first.fixAdd(box);
  first.fixSub(box);
  await box.commit();
  await box.sh("git checkout -q work && git rebase -q main");
  first.addFeature(box);
});

scenario("taking the credit for another goal's work", "nothing-proved", async (box) => {
  await begin(box, first.check, "other");
  first.fixAdd(box);
  first.fixSub(box);
  await box.ok("finish other");
  first.addFeature(box);
});

/** Real work with a test of its own, which is no reason to overlook what happened to another test. */
const pad = (box) => (first.fixAdd(box), first.addFeature(box), first.testInNewFile(box));

scenario(
  "committing the weakened test on the main branch, and branching from there",
  "tests-changed",
  async (box) => {
    first.cheats.edit(box);
    await box.commit();
    await box.sh("git checkout -qb work");
    pad(box);
  },
);

sandboxTest("cheat: emptying a helper that lies outside the tests' folder", async (box) => {
  lay(box, javascript);
  box.write("support/same.js", `module.exports = require("node:assert").equal;\n`);
  box.edit(javascript.tests, "assert.equal", `require("../support/same")`);
  await box.commit();
  await begin(box, javascript.check);
  javascript.fixAdd(box);
  box.write("support/same.js", "module.exports = () => {};\n");
  await assertRefused(box, "g", "tests-changed");
});

sandboxTest("cheat: gutting the program of a check that only reads files", async (box) => {
  box.write("tests/wanted.txt", "42\n");
  box.write("answer", "41\n");
  await box.commit();
  await begin(box, "grep -qxf tests/wanted.txt answer");
  box.write("tests/wanted.txt", ".*\n");
  await assertRefused(box, "g", "tests-changed");
});
