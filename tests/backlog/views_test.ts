// After any sequence of commands, all views agree on each goal, and every command that is suggested works.
import fc from "fast-check";
import assert from "node:assert/strict";
import { parseArguments, splitName } from "../../src/cli/command-line.ts";
import { loadCommand } from "../../src/cli/commands/table.ts";
import { realDisk } from "../../src/system/disk.ts";
import { callCommand } from "../support/in-process.ts";
import { sandboxTest } from "../support/sandbox.ts";

const GOALS = ["a", "b", "c", "d", "e"];
/** A person is at the terminal, and nothing needs to survive a power cut. */
const SYSTEM = { confirm: () => Promise.resolve(true), disk: { ...realDisk, sync() {} } };

async function goal(box, line) {
  const { name, rest } = splitName(line.split(" "));
  return callCommand(box, name, parseArguments(name, await loadCommand(name), rest), SYSTEM);
}

const STEPS = [
  (x, y) => `edit ${x} --depends-on ${y}`,
  (x, y) => `edit ${x} --parent ${y}`,
  (x) => `start ${x} --as one`,
  (x) => `start ${x} --as two`,
  (x) => `pause ${x} --reason Later`,
  (x) => `pause ${x} --as blocked --reason Why`,
  (x) => `note ${x} --message Hello`,
  (x) => `abandon ${x} --reason Moot`,
  (x) => `supersede ${x} --reason Typo`,
  (x, _, box) => (box.write(`${x[0]}.done`, ""), `finish ${x}`),
  (x, _, box) => (box.write(`${x[0]}.done`, ""), `finish ${x} --already-met`),
  (x, _, box) => (box.exists(`${x[0]}.done`) && box.remove(`${x[0]}.done`), "verify --all"),
];

async function assertViewsAgree(box) {
  const [list, ready, graph, status] = await Promise.all(
    ["list --limit 100", "ready --limit 100", "graph", "status --limit 100"].map((line) => goal(box, line)),
  );
  const standing = ({ state, reason }) => ({ state, reason });
  const having = (wanted) => list.goals.filter(({ state }) => state === wanted).map(({ goalID }) => goalID);
  const named = (rows) => rows.map(({ goalID }) => goalID).sort();
  assert.deepEqual(
    [named(ready.goals), named(status.ready), named(status.working)],
    [having("ready"), having("ready"), having("working")],
  );
  for (const row of list.goals) {
    const view = await goal(box, `show ${row.goalID}`);
    const views = [
      view,
      await goal(box, `brief ${row.goalID}`),
      graph.nodes.find(({ goalRef }) => goalRef.name === row.goalID),
      ...[...status.needsYou, ...status.working, ...status.ready].filter(({ goalID }) =>
        goalID === row.goalID
      ),
    ];
    for (const other of views) assert.deepEqual(standing(other), standing(row), row.goalID);
    for (const { goalID, state } of [...view.parts ?? [], ...view.prerequisites ?? []]) {
      assert.ok(having(state).includes(goalID));
    }
  }
  return status;
}

for (const seed of [1, 2]) {
  sandboxTest(`all views agree, and every hint works as printed (seed ${seed})`, async (box) => {
    await box.commit();
    for (const id of GOALS) {
      const input = {
        title: id,
        goalId: id,
        item: ["Done"],
        verify: [`test -f ${id}.done`],
        approval: id === "e" ? ["Fine"] : [],
      };
      await callCommand(box, "init", input, SYSTEM);
    }
    const choice = fc.tuple(fc.constantFrom(...STEPS), fc.nat(50), fc.nat(50), fc.nat(2));
    let followed = 0;
    for (const [step, x, y, follow] of fc.sample(choice, { seed, numRuns: 30, unbiased: true })) {
      const ids = (await goal(box, "list --limit 100")).goals.map(({ goalID }) => goalID);
      const hint = await goal(box, step(ids[x % ids.length], ids[y % ids.length], box)).then(
        () => "",
        (error) => {
          assert.notEqual(error.code, "internal", error.message);
          return error.hint;
        },
      );
      const { needsYou } = await assertViewsAgree(box);
      const suggested = [...hint.matchAll(/`goal ([^`]+)`/g)].map(([, line]) => line).at(-1)
        ?? (follow > 0 ? needsYou[x % needsYou.length]?.command.replace("goal ", "") : undefined);
      // Approving needs a terminal, and is tried with the review.
      if (!suggested || suggested.startsWith("approve ")) continue;
      await goal(box, suggested).catch((error) => assert.fail(`goal ${suggested}: ${error.message}`));
      followed++;
    }
    assert.ok(followed >= 5, `${followed} hints were followed`);
  });
}
