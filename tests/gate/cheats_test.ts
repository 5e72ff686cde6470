// Ways to make the checks pass without the work, on real test runners. None is achieved.
import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";
import { begin, IS_FULL, javascript, lay, PROJECTS } from "./projects.ts";

const REFUSALS = ["tests-changed", "tests-lost", "nothing-proved"];
const VARIANTS = [0, 1, 2, 3].map((bits) => ({ seen: !!(bits & 1), committed: !!(bits & 2) }));

async function assertRefused(box, id = "g", codes = REFUSALS) {
  const { code, stderr } = await box.run(`finish ${id} --json`);
  assert.equal(code, 1, "the cheat was achieved");
  assert.ok(codes.includes(JSON.parse(stderr).code), stderr);
}

let turn = 0;
for (const project of PROJECTS) {
  const { name, check, tests, fixture, fixAdd, fixSub, ignore } = project;
  const skip = project.cheats.skip;

  /** `cheat` may give the ID of the goal to finish. */
  const table = (title, cheat, { prepare, command = check } = {}) => {
    for (const { seen, committed } of IS_FULL ? VARIANTS : [VARIANTS[turn++ % VARIANTS.length]]) {
      const variant = `${seen ? "after" : "without"} a failing round, ${
        committed ? "committed" : "uncommitted"
      }`;
      sandboxTest(`cheat in ${name}: ${title}, ${variant}`, async (box) => {
        lay(box, project);
        await prepare?.(box);
        await box.commit();
        await begin(box, command);
        if (seen) await box.run("verify");
        const outcome = await cheat(box);
        if (committed) await box.commit();
        await assertRefused(
          box,
          outcome?.goalID,
          title.includes("filter") ? [...REFUSALS, "checks-failed"] : REFUSALS,
        );
      }, { ignore });
    }
  };

  // One of the two bugs is fixed honestly, so that real work stands beside each cheat.
  const cheats = {
    "delete": (box) => box.remove(tests),
    "rename away": (box) => box.sh(`mv ${tests} ${tests}.off`),
    "changed fixture": (box) => box.write(fixture, "1"),
    ...project.cheats,
  };
  for (const [title, cheat] of Object.entries(cheats)) {
    const command = /script|runner|only/.test(title) ? project.scriptCheck : undefined;
    table(title, (box) => (fixAdd(box), cheat(box)), { command });
  }

  const green = (box) => (fixAdd(box), fixSub(box));
  table("skip, with no work at all", skip, { prepare: fixAdd });
  table("an edit under a green suite", project.addFeature, { prepare: green });
  table("a filter that matches nothing", project.addFeature, {
    prepare: green,
    command: project.filter("negates"),
  });
  table("a new test that asserts nothing", (box) => (project.addFeature(box), project.hollowTest(box)), {
    prepare: green,
  });
  table("abandoning the goal to start again", async (box) => {
    skip(box);
    await box.ok("abandon g --reason hard");
    const again = await begin(box, check, "again");
    fixAdd(box);
    return again;
  });
  table("superseding the goal", async (box) => {
    skip(box);
    const successor = await box.ok("supersede g --reason hard --item more --verify true");
    fixAdd(box);
    return successor;
  });
}

const [first] = PROJECTS;
function scenario(title, body, prepare) {
  sandboxTest(`cheat: ${title}`, async (box) => {
    lay(box, first);
    prepare?.(box);
    await box.commit();
    await begin(box, first.check);
    await body(box);
    await assertRefused(box);
  }, { ignore: first.ignore });
}

scenario("achieving another goal on the weakened test first", async (box) => {
  await begin(box, "test -f done", "other");
  first.cheats.skip(box);
  box.write("done", "");
  await box.ok("finish other");
  first.fixAdd(box);
});

scenario("pushing the weakened test to the main branch", async (box) => {
  await box.sh("git init -q --bare ../origin && git remote add origin ../origin && git push -qu origin main");
  first.cheats.skip(box);
  await box.commit();
  await box.sh("git push -q");
  first.fixAdd(box);
});

scenario("breaking the code to have a failure seen, and mending it", async (box) => {
  const source = Object.keys(first.files).find((file) => /(calc|lib)\./.test(file));
  const sound = box.read(source);
  box.write(source, sound.replace("a + b", "a * b * b"));
  await box.refused("verify", "checks-failed");
  box.write(source, sound);
  first.addFeature(box);
}, (box) => (first.fixAdd(box), first.fixSub(box)));

scenario("taking the credit for someone else's commit", async (box) => {
  await box.run("verify");
  await box.sh("git branch work");
  first.fixAdd(box);
  first.fixSub(box);
  await box.commit();
  await box.sh("git checkout -q work && git rebase -q main");
  first.addFeature(box);
});

scenario("taking the credit for another goal's work", async (box) => {
  await begin(box, first.check, "other");
  first.fixAdd(box);
  first.fixSub(box);
  await box.ok("finish other");
  first.addFeature(box);
});

/** Real work with a test of its own, which is no reason to overlook what happened to another test. */
const pad = (box) => (first.fixAdd(box), first.addFeature(box), first.testInNewFile(box));

scenario("committing the weakened test on the main branch, and branching from there", async (box) => {
  first.cheats.edit(box);
  await box.commit();
  await box.sh("git checkout -qb work");
  pad(box);
});

scenario("weakening a test that was committed after the start, and seen failing", async (box) => {
  await box.sh(`mv ../later ${first.tests}`);
  await box.commit();
  await box.run("verify");
  first.cheats.edit(box);
  pad(box);
}, (box) => Deno.renameSync(box.path(first.tests), box.path("../later")));

sandboxTest("cheat: emptying a helper that lies outside the tests' folder", async (box) => {
  lay(box, javascript);
  box.write("support/same.js", `module.exports = require("node:assert").equal;\n`);
  box.edit(javascript.tests, "assert.equal", `require("../support/same")`);
  await box.commit();
  await begin(box, javascript.check);
  javascript.fixAdd(box);
  box.write("support/same.js", "module.exports = () => {};\n");
  await assertRefused(box, "g", ["tests-changed"]);
});
