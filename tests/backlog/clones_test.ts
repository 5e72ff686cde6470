// Handing out one backlog by hand in two clones.
import assert from "node:assert/strict";
import { addGoal, clone, publish } from "../agents/fleet/support.ts";
import { sandboxTest } from "../support/sandbox.ts";

const REMOTE = ["--remote", "origin", "--json"];

sandboxTest("two clones take different goals, and each sees the other's claim", async (box) => {
  for (const id of ["first", "second"]) await addGoal(box, id);
  await publish(box);
  const other = await clone(box, "other");

  assert.equal((await box.ok(["start", "--as", "desk", ...REMOTE])).goalID, "first");
  await box.refused(["start", "first", "--as", "laptop", "--remote", "origin"], "claimed", /"first"/, other);
  assert.equal((await box.ok(["start", "--as", "laptop", ...REMOTE], other)).goalID, "second");
  const { working, ready } = await box.ok(["status", ...REMOTE]);
  assert.deepEqual(working.map(({ goalID, by }) => `${goalID} ${by}`).sort(), [
    "first desk",
    "second laptop",
  ]);
  assert.deepEqual(ready, []);

  await box.ok(["unclaim", "first", ...REMOTE]);
  assert.equal((await box.ok(["start", "first", "--as", "laptop", ...REMOTE], other)).claimedBy, "laptop");
});

sandboxTest("a goal that another clone has finished is not handed out again", async (box) => {
  for (const id of ["first", "second"]) await addGoal(box, id);
  await publish(box);
  const other = await clone(box, "other");
  await box.sh("touch first.txt");
  await box.ok(["finish", "first"]);
  await box.commit();
  await box.sh("git push -q");

  assert.deepEqual((await box.ok(["status", ...REMOTE], other)).ready.map((it) => it.goalID), ["second"]);
  await box.refused(["start", "first", "--remote", "origin"], "goal-closed", /"first"/, other);
  assert.equal((await box.ok(["start", ...REMOTE], other)).goalID, "second");
});

sandboxTest("a push that fails gives back a new claim, but not one that was held already", async (box) => {
  for (const id of ["first", "second"]) await addGoal(box, id);
  await publish(box);
  await box.ok(["start", "first", "--as", "desk"]);
  await box.sh("git remote set-url --push origin ../missing");
  for (const id of ["first", "second"]) {
    await box.refused(["start", id, "--as", "desk", "--remote", "origin"], "git-failed");
  }
  assert.deepEqual((await box.ok("status --json")).working.map(({ goalID }) => goalID), ["first"]);
});

sandboxTest("a session that starts again gets its own goal back", async (box) => {
  for (const id of ["first", "second"]) await addGoal(box, id);
  await publish(box);
  for (let time = 0; time < 2; time++) {
    assert.equal((await box.ok(["start", "--session-id", "s", ...REMOTE])).goalID, "first");
  }
});
