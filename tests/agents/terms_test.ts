// A goal's type, and the project's settings.
import assert from "node:assert/strict";
import { loosens } from "../../src/record/format/terms.ts";
import { NO_SETTINGS, parseSettings } from "../../src/record/settings.ts";
import { sandboxTest } from "../support/sandbox.ts";

Deno.test("loosens() holds for every step to another lenient type", () => {
  const types = ["fix", "feature", "change", "refactor", "chore"];
  assert.deepEqual(types.map((from) => types.filter((to) => loosens(from, to)).join(" ")), [
    "change refactor chore",
    "change refactor chore",
    "refactor chore",
    "change chore",
    "change refactor",
  ]);
});

Deno.test("parseSettings() fills in defaults, and gives the line of a mistake", async () => {
  assert.deepEqual(await parseSettings("# nothing yet\n"), NO_SETTINGS);
  assert.deepEqual(await parseSettings("checks: [npm test]\nreplay: false\nprobeSeconds: 5\n"), {
    ...NO_SETTINGS,
    checks: ["npm test"],
    replay: false,
    probeSeconds: 5,
  });
  await assert.rejects(parseSettings("checks: [a]\nreplay: maybe\n"), /goal.config.yaml:2: replay/);
  await assert.rejects(parseSettings("checks: [a]\nchekcs: [b]\n"), /goal.config.yaml:2: .*chekcs/);
});

sandboxTest("a type cannot be edited by hand", async (box) => {
  await box.ok("init --title a --goal-id a --scope project --type fix");
  await box.ok("init --title b --goal-id b --scope project");
  assert.ok(!box.exists("goals/b/ledger.yaml"));
  box.edit("goals/a/goal.yaml", "type: fix", "type: chore");
  box.edit("goals/b/goal.yaml", "  title: b", "  title: b\n  type: chore");
  for (const id of ["a", "b"]) await box.refused(`show ${id}`, "ledger-regressed");
});

sandboxTest("a looser type is a caveat only once the work has begun", async (box) => {
  box.write("goal.config.yaml", "checks: [test -f done]\n");
  await box.ok("init --title a --goal-id a --scope project");
  assert.deepEqual((await box.ok("supersede --reason r --type change")).dropped, []);
  box.write("done", "");
  const { dropped } = await box.ok("supersede --reason r --type chore");
  assert.deepEqual(dropped.map(({ item }) => item), ["The type: change (now chore)"]);
  assert.deepEqual((await box.ok("supersede --reason r --type fix")).dropped, []);
  assert.equal(box.yaml("goals/a-v4/goal.yaml").spec.type, "fix");
});
