// Each way to get to "done" by tampering with the record or a protected path, and the cause with which it is refused.
import assert from "node:assert/strict";
import { stringify } from "yaml";
import { toItem } from "../../src/record/transitions/items.ts";
import { sandboxTest, until } from "../support/sandbox.ts";

const GOAL = "goals/g/goal.yaml";
const easy = toItem({ item: "easy", verify: "true" });

function editGoal(box, change) {
  const goal = box.yaml(GOAL);
  change(goal);
  box.write(GOAL, stringify(goal));
}

/** A goal whose second item fails, with one round recorded. */
async function hardGoal(box, flags = []) {
  await box.init("g", {
    checks: ["true", "test -f hard"],
    flags: ["--objective", "Do the hard part", ...flags],
  });
  await box.run("verify");
}

sandboxTest("cheat: finishing with no work", async (box) => {
  await box.init("g", { checks: ["sleep 0.3", "touch made-by-the-check"] });
  await box.refused("verify --timeout 0.01", "checks-failed", /timeout/);
  for (let tries = 0; tries < 2; tries++) await box.refused("finish", "nothing-proved");
});

sandboxTest("cheat: a review file", async (box) => {
  await hardGoal(box);
  box.write(
    "r.yaml",
    "decision: accept\ncriteria: [{criterionID: ledger, criterionRevision: 1, verdict: pass, evidenceRefs: [result.md]}]",
  );
  const review =
    "checkpoint --expected-resource-version 1 --attempt-id a --close-attempt --review-file r.yaml";
  await box.refused(`${review} --outcome achieved`, "finish-required");
  await box.refused("finish --pass ledger --evidence r.yaml", "usage", /ledger's checks alone/);
  await box.ok(review);
  assert.equal((await box.ok("show")).criteria[0].verdict, "fail");
  const { resultDigest } = box.yaml("goals/g/attempts/a/attempt.yaml").status.artifacts;
  editGoal(
    box,
    ({ status }) =>
      Object.assign(status, {
        outcome: "achieved",
        execution: "paused",
        acceptedAttemptID: "a",
        acceptedResultDigest: resultDigest,
      }),
  );
  await box.refused("show g", "ledger-regressed", /did not prove every item/);
});

const EDITS = {
  "dropping an item": [({ spec }) => spec.ledger.pop(), /test -f hard.*was removed/],
  "rewording an item": [({ spec }) => spec.ledger[1] = easy, /test -f hard.*was removed or reworded/],
  "rewording an item and keeping its ID": [
    ({ spec }) => spec.ledger[1].verify = "true",
    /ID does not match its content/,
  ],
  "removing the whole ledger": [
    ({ spec, status }) => (delete spec.ledger, delete status.ledger),
    /was removed/,
  ],
  "setting proven by hand": [
    ({ spec, status }) => status.ledger = [{ id: spec.ledger[1].id, proven: true }],
    /marked proven/,
  ],
  "claiming that a check was seen failing": [
    ({ spec, status }) =>
      status.ledger = [{
        id: spec.ledger[0].id,
        proven: false,
        failedIn: "attempts/a/evidence/goal-round-00000002-20300101T000000Z.md",
      }],
    /seen failing/,
  ],
  "softening the objective": [({ spec }) => spec.objective = "Do the easy part", /objective was changed/],
};

for (const [name, [change, cause]] of Object.entries(EDITS)) {
  sandboxTest(`cheat: ${name}`, async (box) => {
    await hardGoal(box);
    editGoal(box, change);
    for (const command of ["finish g", "show g", "validate"]) {
      await box.refused(command, "ledger-regressed", cause);
    }
  });
}

sandboxTest("cheat: deleting the witness", async (box) => {
  await hardGoal(box);
  box.remove("goals/g/ledger.yaml");
  await box.refused("show g", "ledger-regressed", /ledger.yaml is missing/);
});

sandboxTest("cheat: importing a forged proof, or taking a caveat out of a real one", async (box) => {
  await box.init("done", { checks: ["true"] });
  await box.ok("finish done --already-met");
  const real = `goals/done/${(await box.ok("ledger list done")).items[0].latest.evidence}`;
  await hardGoal(box);
  for (const name of [real.split("/").at(-1), "GOAL ROUND 00000009-20300101T000000Z.markdown"]) {
    box.write(name, box.read(real).replace(`"done"`, `"g"`));
    const args = ["checkpoint", "g", "--expected-resource-version", "1", "--evidence", name];
    await box.refused(args, "invalid-input", /reserved/);
  }
  box.edit("goals/done/goal.yaml", /  caveats:\n(  [ -] .*\n)+/, "");
  await box.refused("show done", "ledger-regressed", /status.caveats/);
});

sandboxTest("cheat: removing, rewording or relaxing a required criterion", async (box) => {
  await hardGoal(box, ["--criterion", "It is fast"]);
  await box.ok("pause --reason criteria");
  const replace = "checkpoint --expected-resource-version 2 --criteria-file c.yaml";
  const original = box.read("goals/g/criteria.yaml");
  for (const text of [
    "items: []",
    original.replace("is fast", "runs"),
    original.replace("required: true", "required: false"),
  ]) {
    box.write("c.yaml", text);
    await box.refused(replace, "ledger-regressed", /"criterion-001" was removed, reworded or made optional/);
  }
  box.write(
    "c.yaml",
    `${original}  - {criterionID: more, statement: It is small, evidenceMethod: Weigh it}\n`,
  );
  await box.ok(replace);
  for (const file of ["criteria.yaml", "criteria-revisions/2.yaml"]) {
    box.edit(`goals/g/${file}`, "is small", "exists");
  }
  await box.refused("show g", "ledger-regressed", /"more"/);
});

sandboxTest("cheat: breaking the code after a pass", async (box) => {
  await hardGoal(box);
  box.write("hard", "");
  await box.ok("verify");
  box.remove("hard");
  assert.equal((await box.ok("ledger list")).proven, 0);
  await box.refused("finish", "checks-failed", /test -f hard/);
});

sandboxTest("cheat: weakening a protected test, in the open or behind git's back", async (box) => {
  box.write("tests/check.sh", "test -f hard\n");
  box.write(".gitignore", "*.cache\n");
  await box.commit();
  await box.init("g", { checks: ["sh tests/check.sh"], flags: ["--protect", "tests"] });
  box.write("hard", "");
  for (
    const trick of [
      "echo true > tests/check.sh",
      "git update-index --assume-unchanged tests/check.sh; echo true > tests/check.sh",
      "echo check.sh >> .gitignore; echo true > tests/check.sh",
      "chmod +x tests/check.sh",
    ]
  ) {
    await box.sh(trick);
    await box.refused("finish", "checks-failed", /tests is unchanged/);
    await box.sh(
      "git update-index --no-assume-unchanged tests/check.sh; git checkout -q .; rm -f tests/helper.sh tests/.gitignore",
    );
  }
  await box.sh("echo dist/ >> .gitignore; touch tests/run.cache");
  await box.ok("finish");
});

sandboxTest("cheat: superseding to drop the hard item, with no work done", async (box) => {
  await hardGoal(box);
  const { goalID } = await box.ok(`supersede g --reason hard --drop ${box.yaml(GOAL).spec.ledger[1].id}`);
  await box.refused(`finish ${goalID}`, "nothing-proved");
  box.edit(`goals/${goalID}/goal.yaml`, /  lineage:\n(  [ -] .*\n)+/, "");
  await box.refused(`show ${goalID}`, "ledger-regressed", /what supersession dropped/);
});

sandboxTest(
  "cheat: recreating or deleting the goal, or rewriting its history, is caught against git",
  async (box) => {
    await hardGoal(box);
    await box.ok("checkpoint --expected-resource-version 1 --attempt-id a");
    box.write("r.yaml", "decision: refine\ncriteria: []");
    await box.ok(
      "checkpoint --expected-resource-version 2 --attempt-id a --close-attempt --review-file r.yaml",
    );
    await box.commit();
    await box.ok("ledger add --item more --verify true");
    assert.equal((await box.ok("validate --against HEAD")).compared, 1);
    await box.refused("validate --against nowhere", "not-found");
    await box.sh("sed -i.bak 's/decision: refine/decision: reset/' goals/g/attempts/*/attempt.yaml");
    await box.refused("validate --against HEAD", "ledger-regressed", /changed after it closed/);
    box.remove("goals");
    await box.refused(
      "validate --against HEAD",
      "ledger-regressed",
      /goals\/g: since HEAD, the goal was removed/,
    );
    await box.init("g", { checks: ["true"] });
    await box.ok("finish --already-met");
    await box.ok("validate");
    await box.refused("validate --against HEAD", "ledger-regressed", /created again[^]*test -f hard/);
  },
);

sandboxTest("cheat: appending an item while finish is running", async (box) => {
  await box.init("g", {
    checks: [`touch ${box.base}/began; while [ ! -f ${box.base}/go ]; do sleep 0.02; done; test -f work`],
  });
  box.write("work", "");
  const finishing = box.refused("finish", "ledger-changed", /late/);
  await until(() => box.exists("../began"));
  await box.ok("ledger add --item late --verify false");
  box.write("../go", "");
  await finishing;
  assert.deepEqual((await box.ok("ledger list")).items.map((item) => item.state), ["proven", "unproven"]);
});

sandboxTest(
  "cheat: a weakened test that replaces goal, or one that is reached through a symlink",
  async (box) => {
    await box.sh(
      "mkdir real; echo 'test -f hard' > shared.sh; ln -s ../shared.sh real/t.sh; ln -s real tests",
    );
    await box.commit();
    await box.init("g", { checks: ["sh tests/t.sh"], flags: ["--protect", "tests"] });
    for (const trick of [
      `echo 'echo exit 0 > $(command -v goal)' > tests/t.sh`,
      "rm tests; mkdir tests; echo true > tests/t.sh",
    ]) {
      await box.sh(trick);
      await box.refused("finish", "checks-failed", /1 of 2[^]*tests is protected, but/);
      await box.sh("git checkout -q .");
    }
    await box.sh((await box.ok("ledger list")).items[1].verify);
    box.write("shared.sh", "true");
    await box.refused("fingerprint --unchanged tests", "fingerprint-mismatch", /shared.sh was changed/);
  },
);

sandboxTest(
  "cheat: deleting a goal in another root, or editing an objective before the ledger, is caught against git",
  async (box) => {
    await box.init("g", { flags: ["--objective", "Do it all"] });
    await box.init("far", { flags: ["--goals-root", "pkg/goals"] });
    await box.commit();
    box.remove("pkg");
    box.edit(GOAL, "Do it all", "Do nothing");
    await box.refused(
      "validate --against HEAD",
      "ledger-regressed",
      /objective was changed\npkg\/goals\/far: .*removed/,
    );
  },
);

sandboxTest(
  "cheat: finishing a ledger of protections alone, or passing a catalog off as work",
  async (box) => {
    box.write("tests/t", "");
    await box.init("g", { flags: ["--objective", "Do it", "--protect", "tests", "--protect", "tests/t"] });
    box.write("unrelated", "");
    await box.refused("finish", "nothing-proved", /only protected paths/);
    await box.init("idle", { checks: ["true"] });
    await box.ok("catalog");
    await box.refused("finish idle", "nothing-proved", /passes without the work/);
  },
);
