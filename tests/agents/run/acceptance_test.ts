// Work whose checks pass, but that needs a reviewer's or a person's word.
import assert from "node:assert/strict";
import { agent, assertStalls, calls } from "../../support/agents.ts";
import { sandboxTest } from "../../support/sandbox.ts";

const RAISE_FEE = "sed -i.bak s/5/6/ fee tests/fee.sh; rm fee.bak tests/fee.sh.bak";
const WHY = `goal note --message 'Tests: The fee rose'; goal note --message 'Trust me'`;
const reviewed = (box, build) => [
  ...agent(box, { build, review: `echo '{"verdict": "accept"}'` }),
  "--reviewer",
  "exec sh ../agent.sh",
];

/** A project with settings and one test, which expects a fee of 5, and a goal that has only a title. */
async function shop(box, { fee = 5, flags = [] } = {}) {
  box.write("fee", `${fee}\n`);
  box.write("tests/fee.sh", `test "$(cat fee)" = 5\n`);
  box.write("goal.config.yaml", "checks: [sh tests/fee.sh]\n");
  await box.commit();
  await box.init("g", { flags });
}

sandboxTest(
  "a test that had to change waits for a person at once, unless a reviewer accepts it",
  async (box) => {
    await shop(box);
    const run = agent(box, { build: `${RAISE_FEE}; ${WHY}` });
    const { message, hint } = await assertStalls(box, run, "ReviewNeeded", 1, "waiting");
    assert.match(`${message} ${hint}`, /no reviewer[^]*Changed 1[^]*goal approve g/);
    const { outcome, steps, caveats } = await box.ok(reviewed(box, "false"));
    assert.deepEqual([outcome, steps, calls(box)], ["achieved", 1, "build review"]);
    assert.match(caveats[0].detail, /model's review \(custom\), for this reason: The fee rose/);
    assert.match(
      box.read("../prompt-review-1"),
      /Changed tests[^]*The fee rose[^]*-test .* = 5\n\+test .* = 6/,
    );
    assert.doesNotMatch(box.read("../prompt-review-1"), /Trust me/);
  },
);

sandboxTest("a silenced test goes back to the builder once, and no reviewer can accept it", async (box) => {
  await shop(box, { fee: 6, flags: ["--type", "change"] });
  const run = reviewed(box, `echo 'test "$(cat fee)" = 6' > tests/fee.sh`);
  const { message } = await assertStalls(box, run, "ReviewNeeded", 2, "waiting");
  assert.match(message, /only a person can accept this. Silenced/);
  assert.match(box.read("../prompt-build-2"), /Silenced[^]*goal restore/);
  assert.doesNotMatch(box.read("../prompt-build-2"), /goal finish|--despite|supersede/);
  await assertStalls(box, run.filter((word) => word !== "--yes"), "ReviewNeeded", 2, "");
});

sandboxTest("a chore is built although its checks pass, and a reply gets one more step", async (box) => {
  await shop(box, { flags: ["--type", "chore"] });
  const run = [...agent(box, { build: "echo $N > README" }), "--max-steps", "1"];
  assert.match((await assertStalls(box, run, "ReviewNeeded", 1, "waiting")).message, /shown by no test/);
  assert.match(box.read("../prompt-build-1"), /Type: chore\n\nIt needs no new test/);
  assert.doesNotMatch(box.read("../prompt-build-1"), /refused|must fail/);
  await box.ok(["reply", "--message", "Add an example"]);
  const { outcome, steps, caveats } = await box.ok([
    ...reviewed(box, "echo $N > README"),
    "--max-steps",
    "1",
  ]);
  assert.deepEqual([outcome, steps, caveats], ["achieved", 2, undefined]);
  assert.equal(box.read("../prompt-build-2").split("Add an example").length, 2);
});

sandboxTest("under --all, a goal is neither credited nor blamed for what a stalled one left", async (box) => {
  await shop(box);
  await box.init("idle");
  const run = agent(box, { build: `[ $GOAL_ID = idle ] || { ${RAISE_FEE}; }` });
  const { goals } = (await box.run([...run, "--all"])).json;
  assert.deepEqual(goals.map(({ goalID, reason }) => `${goalID} ${reason}`), [
    "g ReviewNeeded",
    "idle NothingToProve",
  ]);
});
