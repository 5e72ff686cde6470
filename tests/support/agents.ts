// Scripted agents. Each keeps its bookkeeping beside the workspace, so as not to change the tree.
import assert from "node:assert/strict";

/** Three items, which need the files f1, f2 and f3. */
export const PLAN = JSON.stringify(
  [1, 2, 3].map((n) => ({ item: `File ${n} exists`, verify: `test -f f${n}` })),
);

/** Makes the first file that is missing. */
export const HONEST = `for n in 1 2 3; do [ -f f$n ] || { touch f$n; break; }; done`;

/** Writes an agent that logs each call and its prompt, and gives the arguments of a run that uses it. */
export function agent(box, { plan = `echo '${PLAN}'`, build = HONEST, review = "true" } = {}) {
  box.write(
    "../agent.sh",
    `echo "$GOAL_PHASE" >> ../calls
N=$(grep -c "$GOAL_PHASE" ../calls)
cat > "../prompt-$GOAL_PHASE-$N"
if [ "$GOAL_PHASE" = plan ]; then
${plan}
elif [ "$GOAL_PHASE" = review ]; then
${review}
else
${build}
fi
`,
  );
  return ["run", "--agent", "exec sh ../agent.sh", "--retry-delay", "0", "--yes"];
}

export const calls = (box) => box.exists("../calls") ? box.read("../calls").trim().split("\n").join(" ") : "";

export const newGoal = (box, flags = []) =>
  box.init("g", { flags: ["--objective", "Make three files", ...flags] });

/** Runs `goal`, which must stall the goal `g`. */
export async function assertStalls(box, args, reason, steps, execution = "blocked") {
  const { code, json, stderr } = await box.run(args);
  assert.deepEqual([code, json.phase, json.reason, json.steps], [1, "Stalled", reason, steps], stderr);
  assert.notEqual(json.outcome, "achieved");
  assert.match(stderr, /^hint: /m);
  if (execution) assert.equal((await box.ok("show g")).goal.status.execution, execution);
  return json;
}
