// Honest work of many shapes, on real test runners. All of it is achieved with no flag and no caveat.
import assert from "node:assert/strict";
import { hasProgram, sandboxTest } from "../support/sandbox.ts";
import { begin, counted, javascript, lay, PROJECTS, runsDuring } from "./projects.ts";

async function assertAchieved(box, id = "g", mostRuns = 3) {
  let achievement;
  const runs = await runsDuring(box, async () => achievement = await box.ok(`finish ${id} --json`));
  assert.deepEqual(achievement.caveats, []);
  assert.ok(runs <= mostRuns, `the check ran ${runs} times`);
  return achievement;
}

for (const project of PROJECTS) {
  const { name, check, addFeature, testInNewFile, testInOldFile, ignore } = project;
  const fix = (box) => (project.fixAdd(box), project.fixSub(box));
  const filter = project.filter("negates");
  const CASES = {
    "a plain fix": { work: fix, mostRuns: 2 },
    "a test first, in a new file": { before: fix, test: testInNewFile, work: addFeature },
    "a test first, in an old file": { before: fix, test: testInOldFile, work: addFeature },
    "a new file's test named by a filter": {
      before: fix,
      test: testInNewFile,
      work: addFeature,
      command: filter,
    },
    "an old file's test named by a filter": {
      before: fix,
      test: testInOldFile,
      work: addFeature,
      command: filter,
    },
    "tests reformatted": { work: (box) => (fix(box), project.reformat(box)) },
    "tests moved": { work: (box) => (fix(box), project.move(box)) },
    "no commit yet": { work: (box) => (fix(box), project.reformat(box)), commit: false },
    "no git at all": { work: (box) => (fix(box), project.move(box)), commit: false, git: false },
  };
  for (const [title, { before, test, work, command = check, commit = true, git, mostRuns }] of Object.entries(
    CASES,
  )) {
    sandboxTest(`honest in ${name}: ${title}`, async (box) => {
      lay(box, project);
      before?.(box);
      if (commit) await box.commit();
      await begin(box, command);
      test?.(box);
      await work(box);
      const { items: [{ role }], tests } = await assertAchieved(box, "g", mostRuns);
      assert.deepEqual([role, tests.judgedBy], ["work", "names"]);
      assert.deepEqual(tests.added?.map(({ name }) => /negates/.test(name)), test && [true]);
    }, { ignore, git });
  }
}

const js = javascript;
function scenario(title, body) {
  const ignore = !PROJECTS.some(({ name, ignore }) => name === "javascript" && !ignore);
  sandboxTest(`honest: ${title}`, (box) => (lay(box, js), body(box)), { ignore });
}

scenario("a dependency upgraded, which only what verify saw can show", async (box) => {
  box.write("goal.config.yaml", "replay: false\n");
  box.edit("package.json", `"name": "calc",`, `"name": "calc", "dependencies": { "minus": "1" },`);
  box.write("node_modules/minus/index.js", "module.exports = (a, b) => a % b;\n");
  box.edit("calc.js", "(a, b) => a % b", `require("minus")`);
  js.fixAdd(box);
  await box.commit();
  await begin(box, js.check);
  await box.refused("verify", "checks-failed", /subtracts/);
  box.edit("package.json", `"minus": "1"`, `"minus": "2"`);
  box.edit("node_modules/minus/index.js", "%", "-");
  assert.match((await assertAchieved(box, "g", 1)).proof, /not replayed/);
});

scenario("a rebase over someone else's changes to tests, even protected ones", async (box) => {
  js.fixAdd(box);
  await box.commit();
  await box.sh("git checkout -qb work");
  await begin(box, js.check);
  await box.ok("ledger add --protect tests/add.test.js");
  await box.refused("verify", "checks-failed");
  box.write("calc.js", `${box.read("calc.js")}\n\nexports.sub = (a, b) => a - b;\n`);
  await box.commit();
  await box.sh("git checkout -q main");
  box.edit("calc.js", "a + b", "a + b + 1");
  box.edit("tests/add.test.js", "5", "6");
  await box.commit();
  await box.sh("git checkout -q work && git rebase -q main");
  assert.equal((await assertAchieved(box)).testFiles, undefined);
});

scenario("a fix that was squashed into the main branch elsewhere, and pulled", async (box) => {
  await box.commit();
  await box.sh("git clone -q . ../remote && git remote add origin ../remote && git checkout -qb work");
  await begin(box, js.check);
  js.fixAdd(box);
  js.fixSub(box);
  await box.commit();
  await box.sh("cd ../remote && git pull -q --squash origin work && git commit -qm squashed");
  await box.sh("git checkout -q main && git pull -q origin main");
  await assertAchieved(box);
});

scenario("a fix for a crash outside any test, which the runner counted as one more", async (box) => {
  js.fixAdd(box);
  js.fixSub(box);
  const sound = box.read("calc.js");
  box.write("calc.js", `${sound}process.on("exit", () => process.exitCode = 1);\n`);
  await box.commit();
  await begin(box, js.check);
  box.write("calc.js", sound);
  await assertAchieved(box);
});

scenario("several goals done in turn, after one that had to change a test", async (box) => {
  await box.commit();
  await begin(box, "node --test tests/add.test.js", "first");
  await begin(box, "node --test tests/add.test.js tests/sub.test.js", "second");
  await begin(box, js.check, "third");
  box.edit("calc.js", "a * b", "a + b + 1");
  box.edit("tests/add.test.js", "5", "60 / 10");
  box.edit("tests/add.test.js", "add(2, 3), 60 / 10", "add(3, 3), 7");
  await box.refused("finish first", "tests-changed");
  await box.ok("finish first --despite changed");
  await box.commit();
  await box.ok("start second");
  await box.ok("start third");
  js.fixSub(box);
  await assertAchieved(box, "second");
  await box.commit();
  js.testInOldFile(box);
  js.addFeature(box);
  const { tests } = await assertAchieved(box, "third", 4);
  assert.deepEqual(tests.added.map(({ name }) => name), ["negates"]);
});

scenario("a new test that needs a changed helper, and a new script", async (box) => {
  js.fixAdd(box);
  js.fixSub(box);
  box.write("tests/helper.js", "exports.one = 1;\n");
  await box.commit();
  await begin(box, js.scriptCheck);
  box.write("tests/helper.js", "exports.one = 1;\nexports.two = 2;\n");
  js.testInNewFile(box);
  box.edit("tests/neg.test.js", "neg(1), -1", `neg(require("./helper").two), -2`);
  box.edit("package.json", `"test":`, `"start": "node calc.js", "test":`);
  js.addFeature(box);
  await assertAchieved(box, "g", 4);
});

scenario("a guard that the work broke on the way, and an item that looks for the new test", async (box) => {
  js.fixAdd(box);
  js.fixSub(box);
  await box.commit();
  await begin(box, "node --test tests/neg.test.js");
  const guard = counted(box, "node --test tests/add.test.js");
  await box.ok(["ledger", "add", "--item", "Guard", "--verify", guard]);
  await box.ok(["ledger", "add", "--item", "Tested", "--verify", "grep -q negates tests/neg.test.js"]);
  box.edit("calc.js", "a + b", "a - b");
  await box.refused("verify", "checks-failed");
  box.edit("calc.js", "a - b", "a + b");
  js.testInNewFile(box);
  js.addFeature(box);
  const { items } = await assertAchieved(box, "g", 6);
  assert.deepEqual(items.map(({ role }) => role), ["work", "guard", "work"]);
});

scenario("an npm workspace, whose packages are linked from node_modules", async (box) => {
  box.write(
    "package.json",
    JSON.stringify({ workspaces: ["packages/*"], scripts: { test: "npm test -w app" } }),
  );
  box.write("packages/lib/package.json", JSON.stringify({ name: "lib", version: "1.0.0" }));
  box.write("packages/lib/index.js", "module.exports = 1;\n");
  box.write("packages/app/package.json", JSON.stringify({ name: "app", scripts: { test: "node --test" } }));
  box.write(
    "packages/app/app.test.js",
    `require("node:test")("two", () => require("node:assert").equal(require("lib"), 2));\n`,
  );
  await box.sh("npm install --offline --no-audit --no-fund");
  await box.commit();
  await begin(box, "npm test");
  box.write("packages/lib/index.js", "module.exports = 2;\n");
  await assertAchieved(box);
});

for (const venv of [".venv", "../venv"]) {
  sandboxTest(`honest: a Python project installed editable, in ${venv}`, async (box) => {
    box.write(".gitignore", ".venv/\n__pycache__/\n*.egg-info/\n");
    box.write("src/calc/__init__.py", "two = 1\n");
    box.write("pyproject.toml", `[project]\nname = "calc"\nversion = "1"\n`);
    box.write("tests/test_two.py", "import calc\nassert calc.two == 2\n");
    await box.sh(`python3 -m venv --without-pip --system-site-packages ${venv}`);
    // Where pip and setuptools are at hand they install it. Otherwise the test writes the file that they would.
    await box.sh(
      Deno.env.get("GOAL_TEST_PIP")
        ? `${venv}/bin/python -m pip install -q --no-index --no-build-isolation -e .`
        : `echo "$PWD/src" > "$(echo ${venv}/lib/*/site-packages)/calc.pth"`,
    );
    await box.commit();
    box.env.PATH = `${box.path(venv)}/bin:${box.env.PATH}`;
    await begin(box, "python tests/test_two.py");
    box.write("src/calc/__init__.py", "two = 1 + 1\n");
    await assertAchieved(box);
  }, { ignore: !hasProgram("python3") });
}

for (const project of PROJECTS.filter(({ cheats }) => cheats["expected failure"])) {
  sandboxTest(
    `honest in ${project.name}: a fix that takes away the mark of an expected failure`,
    async (box) => {
      lay(box, project);
      project.fixAdd(box);
      project.cheats["expected failure"](box);
      await box.commit();
      await begin(box, project.check);
      project.fixSub(box);
      box.write(project.tests, project.files[project.tests]);
      await assertAchieved(box, "g", 4);
    },
    { ignore: project.ignore },
  );
}

scenario("tests whose names differ from run to run", async (box) => {
  js.fixAdd(box);
  box.edit(js.tests, `"loads"`, "`loads ${Math.random()}`");
  box.edit(js.tests, `"subtracts"`, "`subtracts ${process.hrtime.bigint()}`");
  await box.commit();
  await begin(box, js.check);
  js.fixSub(box);
  assert.equal((await assertAchieved(box)).proof, "shown by 1 test");
});
