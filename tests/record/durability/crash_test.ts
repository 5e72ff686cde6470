// A seeded slice of the crash points, for one write of each mechanism. `.ci/checks/crashes` takes the other writes, and
// `deno task durability` every point.
import assert from "node:assert/strict";
import { GOAL, hasProgram, sandboxTest } from "../../support/sandbox.ts";
import { GO_WRITES, goRecoveries } from "./support/go-writer.ts";
import { sampler } from "./support/random.ts";
import { SCENARIOS, withTrial } from "./support/scenarios.ts";

const MECHANISMS = [
  "init",
  "note",
  "checkpoint, new attempt",
  "verify",
  "folding a goal that has changed on both sides",
  "recover, after git checkout",
].map((name) => SCENARIOS[name]);
const wantsOthers = !!Deno.env.get("GOAL_TEST_CRASHES");

function trialTest(name, scenario, use) {
  if (MECHANISMS.includes(scenario) === wantsOthers) return;
  sandboxTest(name, (box) => withTrial(box, scenario, use), { git: false });
}

for (const [name, scenario] of Object.entries(SCENARIOS)) {
  const choose = sampler(name, scenario.heavy ? 2 : 8);
  trialTest(
    `${name}: a crash or a failure leaves the old record or the new`,
    scenario,
    (trial) => trial.explore(choose),
  );
  if (!scenario.recover) continue;
  trialTest(`${name}: so does one during recover`, scenario, async (trial) => {
    for await (const recovery of trial.recoveries(sampler(name, 2))) await recovery.explore(sampler(name, 8));
  });
}

for (const [name, scenario] of Object.entries(GO_WRITES)) {
  trialTest(`recover settles the Go implementation's write: ${name}`, scenario, async (trial) => {
    for await (const recovery of goRecoveries(trial, sampler(name, scenario.heavy ? 1 : Infinity))) {
      await recovery.explore(sampler(name, 1));
    }
  });
}

trialTest("leaving out any sync of init breaks the checks", SCENARIOS["init"], async (trial) => {
  const verdicts = (await trial.withoutEachSync()).filter(({ path }) => path.includes("goals"));
  assert.ok(verdicts.length >= 7);
  // An empty folder has no entries to lose, and the stage is left behind.
  assert.deepEqual(
    verdicts.filter(({ noticed, path }) => !noticed && !/\/(attempts|\.goal-create-\w+)$/.test(path)),
    [],
  );
});

trialTest(
  "leaving out the sync of a staged file, the intent or a target folder breaks the checks",
  SCENARIOS["note"],
  async (trial) => {
    const needed = (await trial.withoutEachSync()).filter(({ path }) =>
      /\.(md|yaml)$|\.goal-write-|^work\/goals\/g\/attempts\/./.test(path)
    );
    assert.equal(needed.length, 7);
    assert.deepEqual(needed.filter(({ noticed }) => !noticed), []);
  },
);

sandboxTest("the built command really syncs, before and after its renames", async (box) => {
  await box.init("g");
  await box.sh(
    `strace -f -y -o ../trace -e trace=fsync,rename,renameat,renameat2 "${GOAL}" note g --message hi`,
  );
  assert.match(
    box.read("../trace"),
    /fsync\(\d+<.*-stage\/.*\/goal\.yaml>[^]*rename.*\/goals\/g\/goal\.yaml"[^]*fsync\(\d+<.*\/goals\/g>/,
  );
}, { ignore: !hasProgram("strace") });
