import assert from "node:assert/strict";
import { landed } from "../../agents/fleet/support.ts";
import { sandboxTest } from "../../support/sandbox.ts";
import { bead, goalsIn, importInto, jsonl } from "./sources.ts";

/** It plans and builds from the file name in the task's description, so it works only if it is shown that text. */
const AGENT = `file=$(sed -n 's/^Write the file //p' | head -n 1)
case $GOAL_PHASE in
  plan) echo "[{\\"item\\": \\"It exists\\", \\"verify\\": \\"test -f $file\\"}]";;
  review) echo '{"verdict": "accept", "findings": []}';;
  *) echo done > "$file";;
esac`;

sandboxTest("an imported backlog goes to achieved with run --all --jobs 2", async (box) => {
  const task = (id, links, fields) => bead(id, { description: `Write the file ${id}.txt`, ...fields }, links);
  box.write(
    ".beads/issues.jsonl",
    jsonl([
      task("gas", {}, { status: "closed" }),
      task("oven", { gas: "blocks" }, { acceptance_criteria: "- It is hot" }),
      task("flour", { loaf: "related" }),
      bead("loaf", { issue_type: "epic", acceptance_criteria: "It is edible" }, { oven: "blocks" }),
      task("dough", { loaf: "parent-child", flour: "blocks" }),
    ]),
  );
  await importInto(box, ".beads");
  await box.commit();
  await box.ok([
    "run",
    "--all",
    "--jobs",
    "2",
    "--yes",
    "--max-tries",
    "1",
    "--agent",
    AGENT,
    "--reviewer",
    AGENT,
  ]);

  assert.deepEqual(Object.values(goalsIn(box)).map(({ state }) => state), Array(4).fill("achieved"));
  assert.deepEqual((await landed(box)).slice(2), ["dough", "loaf"]);
  assert.deepEqual(
    ["oven", "flour", "dough"].map((id) => box.read(`${id}.txt`)),
    Array(3).fill("done\n"),
  );
  await box.ok("validate --goals-root goals");
});
