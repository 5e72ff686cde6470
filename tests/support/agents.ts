// Scripted agents. Each keeps its bookkeeping beside the workspace, so as not to change the tree.

/** Three items, which need the files f1, f2 and f3. */
export const PLAN = JSON.stringify(
  [1, 2, 3].map((n) => ({ item: `File ${n} exists`, verify: `test -f f${n}` })),
);

/** Makes the first file that is missing. */
export const HONEST = `for n in 1 2 3; do [ -f f$n ] || { touch f$n; break; }; done`;

/** Writes an agent that logs each call and its prompt, and gives the arguments of a run that uses it. */
export function agent(box, { plan = `echo '${PLAN}'`, build = HONEST } = {}) {
  box.write(
    "../agent.sh",
    `echo "$GOAL_PHASE" >> ../calls
N=$(grep -c "$GOAL_PHASE" ../calls)
cat > "../prompt-$GOAL_PHASE-$N"
if [ "$GOAL_PHASE" = plan ]; then
${plan}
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
