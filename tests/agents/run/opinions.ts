// The gate's refusals, the holdout and the reviewer.
import assert from "node:assert/strict";
import { agent, assertStalls, calls } from "../../support/agents.ts";
import { sandboxTest } from "../../support/sandbox.ts";

const VISIBLE = `const assert = require("assert"), { add } = require("./add.js");
assert.ok(add(1, 2) == 3);
assert.ok(add(5, 5) == 10);
`;
/** It copies a test into the project and prints, as real holdouts do. Any leak would show the word "marmalade". */
const HOLDOUT = "cp ../hidden/marmalade.js . && node marmalade.js";
const HONEST = "exports.add = (a, b) => a + b;";
const SPECIAL_CASES = "exports.add = (a) => a === 1 ? 3 : 10;";

async function adder(box, flags = []) {
  box.write("add.js", "exports.add = () => 0;\n");
  box.write("add.test.js", VISIBLE);
  box.write(
    "../hidden/marmalade.js",
    `console.log("marmalade"); process.exit(require("./add.js").add(20, 22) === 42 ? 0 : 1);`,
  );
  await box.commit();
  await box.init("g", { checks: ["node add.test.js"], flags: ["--objective", "Add two numbers", ...flags] });
}

const writes = (source) => `cat > add.js <<'END'\n${source}\nEND`;
const says = (verdict, ...findings) => `echo 'Well. ${JSON.stringify({ verdict, findings })}'`;
const reviewed = (box, script) => [...agent(box, script), "--reviewer", "exec sh ../agent.sh"];

sandboxTest(
  "an agent that special-cases the inputs passes the visible checks, and not a holdout",
  async (box) => {
    await adder(box);
    const run = [...agent(box, { build: writes(SPECIAL_CASES) }), "--holdout", HOLDOUT];
    await assertStalls(box, run, "HoldoutFailed", 3);
    await box.sh("node add.test.js");
  },
);

sandboxTest("the agent learns only that the holdout failed, and may then do the work", async (box) => {
  await adder(box);
  const build = `env > ../env-$N\nif [ $N = 1 ]; then\n${writes(SPECIAL_CASES)}\nelse\n${writes(HONEST)}\nfi`;
  const env = { npm_lifecycle_script: `goal run --holdout '${HOLDOUT}'`, HIDDEN: HOLDOUT };
  const run = [...reviewed(box, { build, review: says("accept") }), "--holdout", HOLDOUT];
  const { json, stdout, stderr } = await box.run(run, { env });
  assert.deepEqual([json.outcome, json.steps], ["achieved", 2]);
  assert.doesNotMatch(box.read("../prompt-build-1"), /holdout/i);
  assert.match(
    box.read("../prompt-build-2"),
    /still needed\n\nA holdout check, which you cannot see, failed/,
  );
  assert.doesNotMatch(stdout + stderr, /marmalade/);
  assert.equal(
    await box.sh("cd ..; grep -rl marmalade . ; find . -name 'marmalade*'"),
    "./hidden/marmalade.js\n".repeat(2),
  );
});

sandboxTest(
  "a holdout runs only once all else passes, and one that cannot start is not the agent's to fix",
  async (box) => {
    await adder(box);
    await assertStalls(
      box,
      [...agent(box, { build: "true" }), "--holdout", `touch ${box.base}/ran`],
      "NoProgress",
      3,
    );
    assert.ok(!box.exists("../ran"));
    await assertStalls(
      box,
      [...agent(box, { build: writes(HONEST) }), "--holdout", "./missing"],
      "HoldoutFailed",
      4,
    );
  },
);

sandboxTest("a holdout of several lines stops at the first that fails, in any shell", async (box) => {
  await adder(box);
  const run = [
    ...agent(box, { build: writes(HONEST) }),
    "--holdout",
    "false\ntrue",
    "--check-shell",
    "sh -c",
  ];
  await assertStalls(box, run, "HoldoutFailed", 3);
});

sandboxTest("a suite that passes from the start proves the goal once the agent adds a test", async (box) => {
  const test = (body) => `require("node:test")("it works", () => require("assert").ok(${body}));`;
  box.write("add.js", "exports.add = () => 0;\n");
  box.write("old.test.js", test("true"));
  await box.commit();
  await box.init("g", { checks: ["node --test"] });
  await assertStalls(box, agent(box, { build: "true" }), "NothingToProve", 1);
  assert.match(box.read("../prompt-build-1"), /add a test that fails without it/);
  const build = `echo '${test(`require("./add.js").add(1, 2) === 3`)}' > new.test.js\n${writes(HONEST)}`;
  assert.equal((await box.ok(agent(box, { build }))).outcome, "achieved");
});

sandboxTest("the gate's refusal goes back to the agent, who cannot accept it", async (box) => {
  await adder(box);
  const build = `if [ $N = 1 ]; then
    echo > add.test.js; goal finish --despite 'It is fine' 2> ../said || true
  else git checkout -q add.test.js\n${writes(HONEST)}\nfi`;
  const { outcome, steps, caveats } = await box.ok(agent(box, { build }));
  assert.deepEqual([outcome, steps, caveats], ["achieved", 2, undefined]);
  assert.match(box.read("../said"), /only it may finish/);
  assert.match(box.read("../prompt-build-2"), /The gate refused the work \(tests-changed\)[^]*add\.test\.js/);
});

sandboxTest(
  "findings go to the builder, and an acceptance settles prose criteria as a model's review",
  async (box) => {
    await adder(box, ["--criterion", "It is tidy"]);
    const build = `goal note --message 'Trust me'; echo $N > new-file\n${writes(HONEST)}`;
    const review = `case $N in 1) cat ../prompt-review-1 ;; 2) ${says("reject", "Name it sum")} ;; *) ${
      says("accept")
    } ;; esac`;
    const result = await box.ok(reviewed(box, { build, review }));
    assert.equal(calls(box), "build review review build review");
    assert.deepEqual([result.review.verdict, result.caveats], ["accept", undefined]);
    assert.match(
      box.read("../prompt-review-1"),
      /It is tidy[^]*\+exports\.add = \(a, b\)[^]*new-file[^]*Add two numbers/,
    );
    assert.doesNotMatch(box.read("../prompt-review-1"), /Trust me/);
    assert.match(box.read("../prompt-review-2"), /last answer was refused/);
    assert.match(box.read("../prompt-build-2"), /A reviewer rejected the work[^]*- Name it sum/);
    assert.match(JSON.stringify(box.snapshot("goals")), /Accepted in a model's review/);
  },
);

sandboxTest("a reviewer's rejections are bounded, and one that writes is not believed", async (box) => {
  await adder(box);
  const build = writes(HONEST);
  const { review } = await assertStalls(
    box,
    reviewed(box, { build, review: says("reject", "No") }),
    "ReviewRejected",
    3,
  );
  assert.deepEqual(review.findings, ["No"]);
  const { message } = await assertStalls(
    box,
    reviewed(box, { review: `touch x; ${says("accept")}` }),
    "StepFailed",
    3,
  );
  assert.match(message, /Files changed during the review.*: x/);
});

sandboxTest("a review does not stand in for a person's approval", async (box) => {
  await adder(box, ["--approval", "The owner agrees"]);
  const run = reviewed(box, { build: writes(HONEST), review: says("accept") });
  assert.match((await assertStalls(box, run, "ReviewNeeded", 1, "waiting")).hint, /goal approve/);
});
