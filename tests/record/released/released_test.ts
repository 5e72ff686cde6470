import assert from "node:assert/strict";
import { sandboxTest } from "../../support/sandbox.ts";
import { unpackReleased, unpackSecond } from "./fixture.ts";

/** What a user would miss if it were lost. */
function substance({ goal: { spec, status }, attempts, continuation, activeAttempt, ledger }) {
  return {
    spec,
    outcome: status.outcome,
    execution: status.execution,
    attempts: attempts.map(({ attemptID }) => attemptID),
    evidence: activeAttempt?.evidence,
    notes: continuation?.notes.map(({ text }) => text),
    nextAction: continuation?.nextAction,
    items: ledger.items.map(({ id, state, seenFailing, latest }) => [id, state, seenFailing, latest?.result]),
  };
}

for (const scope of ["project", "workspace"]) {
  sandboxTest(`the first release's ${scope} goals open whole, and can be finished`, async (box) => {
    const said = await unpackReleased(box);
    const ids = Object.keys(said).flatMap((command) =>
      command.startsWith(`show ${scope}`) ? command.slice(5) : []
    );
    assert.equal(ids.length, 7);
    const assertWhole = async (id) =>
      assert.deepEqual(substance(await box.ok(["show", id])), substance(said[`show ${id}`]), id);

    // Once as they lie, and once after a write has had its chance to move or update things.
    await assertWhole(`${scope}-open`);
    await box.ok(`recover ${scope}-pending`);
    await box.init("new");
    for (const id of ids) await assertWhole(id);
    assert.deepEqual(await box.ok("fingerprint"), said.fingerprint);
    assert.equal((await box.ok(`show --session-id ${scope}-desk`)).goal.metadata.name, `${scope}-open`);

    // That release kept no start, and the work is in the only commit.
    await box.refused(`finish ${scope}-proven`, "nothing-proved");
    await box.ok(`finish ${scope}-proven --already-met`);
    box.write(`src/${scope}-open`, "");
    box.write("tests/added.sh", "");
    await box.refused(`finish ${scope}-open`, "checks-failed", /tests is unchanged/);
    box.remove("tests/added.sh");
    await box.ok(`finish ${scope}-open`);

    // With no --yes, this works only if the release's confirmation of the check still counts.
    await box.ok(["run", `${scope}-stalled`, "--agent", `touch src/${scope}-stalled`]);
    const successor = ids.find((id) => id.startsWith(`${scope}-superseded-`));
    for (const [id, name] of [[`${scope}-pending`, "pending"], [successor, "superseded"]]) {
      await box.run(`verify ${id}`);
      box.write(`src/${scope}-${name}`, "");
      await box.ok(`finish ${id}`);
    }
    for (const id of ids) {
      const { outcome } = (await box.ok(["show", id])).goal.status;
      assert.equal(outcome, id === `${scope}-superseded` ? "superseded" : "achieved");
      await box.ok(["validate", id]);
    }
  });
}

sandboxTest(
  "the second release's proofs, caveats, starts, claims and parked work open whole",
  async (box) => {
    const said = unpackSecond(box);
    for (const [command, before] of Object.entries(said)) {
      const now = await box.ok(command);
      assert.deepEqual(
        [substance(now), now.caveats, now.ledger.testFiles],
        [substance(before), before.caveats, before.ledger.testFiles],
      );
    }
    assert.match(await box.ok("show changed --text"), /The fee rose[^]*tests\/fee.sh/);
    await box.ok("validate");

    // Only the copy in the home knows that the goal began with this test.
    box.write("tests/fee.sh", "grep -qx 6 src/fee\n");
    await box.refused("finish open", "tests-changed");
    await box.ok("restore open");
    box.write("src/fee", "7\n");
    await box.ok("finish open");
    await box.commit();

    await box.ok(["run", "parked", "--jobs", "2", "--yes", "--agent", "touch src/parked"]);
    assert.equal(await box.sh("git show main:src/half"), "half\n");
  },
  { git: false },
);
