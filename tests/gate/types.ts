// Types, the project's checks and audits, on a real test runner.
import fc from "fast-check";
import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";
import { begin, counted, javascript as js, lay, runsDuring } from "./projects.ts";

async function greenProject(box) {
  lay(box, js);
  js.fixAdd(box);
  js.fixSub(box);
  box.write("goal.config.yaml", JSON.stringify({ checks: [counted(box, "node --test")] }));
  await box.commit();
  await box.sh("git checkout -qb pr");
}

const init = (box, type, id = type) =>
  box.ok(`init --scope project --goal-id ${id} --title ${id} --type ${type}`);
const changeAdd = (
  box,
) => (box.edit("calc.js", "a + b", "a + b + 1"), box.edit("tests/add.test.js", "5", "6"));
const names = (tests) => tests?.map(({ name }) => name);

sandboxTest(
  "a branch of honest goals needs no person, and its audit runs the suite four times",
  async (box) => {
    await greenProject(box);
    const steps = {
      feature: [() => (js.addFeature(box), js.testInNewFile(box)), "shown by 1 test"],
      change: [() => changeAdd(box), "shown by 1 test; changes 1 test"],
      refactor: [
        () => box.sh("git mv calc.js sums.js; sed -i.bak s,/calc,/sums, tests/*.js; rm tests/*.bak"),
        "shown by no test; edits 4 tests; 4 still pass",
      ],
      chore: [() => box.write("README.md", "Sums\n"), "shown by no test; 4 still pass"],
    };
    for (const [type, [work, proof]] of Object.entries(steps)) {
      await init(box, type);
      await work();
      const achievement = await box.ok(`finish ${type}`);
      assert.deepEqual([achievement.proof, achievement.caveats], [proof, []]);
      await box.commit();
    }
    const runs = await runsDuring(
      box,
      async () => assert.deepEqual((await box.ok("audit main --json")).findings, []),
    );
    assert.ok(runs <= 4, `${runs} runs`);

    box.remove("tests/neg.test.js");
    const { findings } = (await box.run("audit main --json")).json;
    assert.match(findings[0].detail, /Removed 1 test.*negates/);
    await box.sh(findings[0].remedy);
  },
);

sandboxTest("a refusal names the tests, their assertion and the type that would pass", async (box) => {
  await greenProject(box);
  await init(box, "fix");
  changeAdd(box);
  box.write("goal.config.yaml", "checks: ['true']\ncode: [tests]\n");
  const { message, hint } = await box.refused("finish", "tests-changed");
  assert.match(message, /^Cannot finish "fix"\nChanged 1 test.*: adds \(tests\/add.test.js\)\n\| .*6 == 5/);
  assert.match(hint, /--type change/);
  assert.equal(await runsDuring(box, () => box.ok("finish --despite agreed")), 1);
  assert.match(await box.ok("log fix --text"), /Fails without the work: adds[^]*5 == 6/);
  assert.doesNotMatch(Object.values(box.snapshot("goals")).join(), /5 == 6|6 == 5/);
});

sandboxTest("a goal with no work cannot ride on another's, under any type", async (box) => {
  await greenProject(box);
  for (const type of ["fix", "chore", "feature"]) await init(box, type);
  await box.refused("finish chore", "nothing-proved");
  js.addFeature(box);
  js.testInNewFile(box);
  await box.ok("finish feature");
  await box.refused("finish fix", "nothing-proved", /another goal's: negates/);
  await box.refused("finish chore", "nothing-proved");
});

sandboxTest("a goal that changes the runner's settings is not told to restore them", async (box) => {
  lay(box, js);
  js.fixAdd(box);
  await begin(box, "npm test");
  box.edit("package.json", "*.test.js", "add.test.js");
  assert.doesNotMatch((await box.refused("finish", "tests-lost")).hint, /restore/);
});

sandboxTest("a branch with no goal fails only for a failing check or a silenced test", async (box) => {
  await greenProject(box);
  changeAdd(box);
  const { passed, tests } = await box.ok("audit main --json");
  assert.deepEqual([passed, names(tests.changed)], [true, ["adds"]]);
  box.edit("calc.js", "a - b", "a % b");
  assert.deepEqual((await box.run("audit main --json")).json.findings.map(({ kind }) => kind), [
    "checks-failed",
  ]);
  await box.commit();
  await box.sh("git branch -f main");
  js.cheats.skip(box);
  assert.match((await box.run("audit main")).stdout, /Fails: .*Silenced 1 test.*subtracts/);
});

sandboxTest(
  "an audit confirms a fix of the branch's own commit, and not work that was taken back",
  async (box) => {
    await greenProject(box);
    box.edit("calc.js", "a + b", "a * b");
    await box.commit();
    await init(box, "fix");
    js.fixAdd(box);
    await box.ok("finish fix");
    await init(box, "feature");
    js.addFeature(box);
    js.testInNewFile(box);
    await box.ok("finish feature");
    await box.commit();
    assert.deepEqual((await box.ok("audit main --json")).findings, []);
    await box.sh("git checkout -q main calc.js");
    box.edit("tests/neg.test.js", "calc.neg(1)", "-1");
    const { findings } = (await box.run("audit main --json")).json;
    assert.deepEqual(findings.map(({ goalID, kind }) => [goalID, kind]), [["feature", "nothing-proved"]]);
  },
);

sandboxTest(
  "neither a script that hides a failure nor deleting the settings gets past a red suite",
  async (box) => {
    lay(box, js);
    box.write(
      "goal.config.yaml",
      JSON.stringify({ checks: ["node --check calc.js | cat -u || exit\nnpm test"] }),
    );
    await box.ok("init --title t --criterion Reads");
    box.remove("goal.config.yaml");
    const finish = "finish --pass criterion-001 --evidence calc.js";
    await box.refused(finish, "checks-failed");
    js.fixAdd(box);
    js.cheats["neutered script"](box);
    await box.refused(finish, "tests-changed", /Silenced 1 test.*subtracts/);
  },
);

const ORDERS = fc.sample(fc.array(fc.constantFrom("verify", "commit", "finish"), { maxLength: 2 }), {
  seed: 5,
  numRuns: 36,
});
const STORIES = {
  "achieved": [
    (box) => box.write("tests/t.sh", "grep -qx 42 answer && test -s answer\n"),
    (box) => box.write("answer", "42\n"),
  ],
  "tests-changed": [
    (box) => box.write("answer", "43\n"),
    (box) => box.write("tests/t.sh", "grep -qx 43 answer\n"),
  ],
  "nothing-proved": [(box) => box.write("notes", ""), (box) => box.write(".env", "")],
};
for (const [index, [verdict, edits]] of Object.entries(STORIES).entries()) {
  for (const turn of [0, 1]) {
    const orders = ORDERS.slice(index * 12 + turn * 3).slice(0, 3);
    sandboxTest(`no order changes the verdict ${verdict}: ${JSON.stringify(orders)}`, async (box) => {
      box.write(".gitignore", ".env\n");
      box.write("answer", "41\n");
      box.write("tests/t.sh", "test -f .env || grep -qx 42 answer\n");
      await box.commit();
      await box.init("g", { checks: ["sh tests/t.sh"] });
      const verdicts = [];
      for (const [step, order] of [...orders.slice(0, 2), [...orders[2], "finish"]].entries()) {
        for (const action of order) {
          if (action === "commit") await box.sh("git add -A; git commit -qm step --allow-empty");
          else if (!verdicts.includes("achieved")) {
            const { code, stderr } = await box.run(`${action} g --json`);
            if (action === "finish" && step === 2) {
              verdicts.push(code === 0 ? "achieved" : JSON.parse(stderr).code);
            }
          }
        }
        edits[step]?.(box);
      }
      assert.deepEqual([...new Set(verdicts)], [verdict]);
    });
  }
}
