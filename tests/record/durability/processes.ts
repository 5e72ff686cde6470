// Seeded slices of the kills, the races, the model and the habits, for `.ci/checks/crashes`.
// `deno task durability` runs them at full size.
import assert from "node:assert/strict";
import { sandboxTest } from "../../support/sandbox.ts";
import { checkHabits } from "./support/habits.ts";
import { killWriters } from "./support/kills.ts";
import { checkModel } from "./support/model.ts";
import { raceWriters } from "./support/races.ts";

sandboxTest("a writer that is killed leaves a whole write or none, and holds nobody up", async (box) => {
  assert.ok((await killWriters(box, 20, "slice")).kills >= 20);
});

sandboxTest(
  "sixteen writers at once: one winner for each version, nothing lost, no torn read, no cycle",
  async (box) => {
    const { writes, acknowledged } = await raceWriters(box, 1);
    assert.deepEqual([writes, acknowledged], [64, 16 + 1 + 8 + 1]);
  },
);

sandboxTest("random command sequences follow the model", async (box) => {
  assert.ok((await checkModel(box, 15, 8)).achieved > 0);
}, { git: false });

Deno.test("after git's commands and a formatter, one recover gives a usable goal and no note is lost", async () => {
  const { notes, damaged } = await checkHabits(6, 1);
  assert.ok(notes > 0 && damaged > 0);
});
