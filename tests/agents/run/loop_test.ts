import assert from "node:assert/strict";
import { agent, assertStalls, calls, HONEST, newGoal, PLAN } from "../../support/agents.ts";
import { sandboxTest } from "../../support/sandbox.ts";
import { NO_TERMINAL, onTerminal } from "../../support/terminal.ts";

sandboxTest("an honest agent is planned first, and reaches achieved on an exact budget", async (box) => {
  await newGoal(box);
  const build =
    `goal ledger list | grep -q '"seenFailing": true' || exit 9; goal note --message "did $N" >/dev/null; echo busy; ${HONEST}`;
  const { json, stderr } = await box.run([...agent(box, { build }), "--max-steps", "3"]);
  const { spent, ...rest } = json;
  assert.deepEqual(rest, { goalID: "g", outcome: "achieved", phase: "Converged", reason: "", steps: 3 });
  assert.deepEqual([spent.calls, spent.tokens], [4, undefined]);
  assert.equal(calls(box), "plan build build build");
  assert.match(box.read("../prompt-plan-1"), /Make three files[^]*"type"/);
  assert.match(box.read("../prompt-build-2"), /did 1[^]*that pass[^]*f1[^]*that fail[^]*\$ test -f f2/);
  assert.doesNotMatch(
    box.read("../prompt-build-2"),
    /resource version|goal finish|(Make three|File 2)[^]*\1/,
  );
  assert.match(
    stderr,
    /\[0:\d\d\] Step 1 of 3\n  │ busy\n.*1 of 3 proven\n  ✓ File 1 exists/,
  );
  assert.equal((await box.ok("show")).attempts.length, 1);
  assert.doesNotMatch(await box.sh("git status --porcelain -uall"), /\.goal/);
  assert.equal((await box.ok(agent(box))).steps, 3);
});

sandboxTest("BudgetExhausted counts steps across runs, and more steps resume it", async (box) => {
  await newGoal(box);
  await assertStalls(box, [...agent(box), "--max-steps", "2"], "BudgetExhausted", 2);
  box.edit(".git/goal/run-states/g.json", `"steps":2`, `"steps":0`);
  await assertStalls(box, [...agent(box), "--max-steps", "2"], "BudgetExhausted", 2);
  assert.equal((await box.ok([...agent(box), "--max-steps", "3"])).steps, 3);
});

sandboxTest("EmptyLedger: the planner produced nothing, and nothing is built", async (box) => {
  await newGoal(box);
  for (const plan of ["true", "echo '[]'"]) await assertStalls(box, agent(box, { plan }), "EmptyLedger", 0);
  assert.equal(calls(box), "plan plan");
});

sandboxTest("NothingToProve: a plan of checks that already pass, on either run", async (box) => {
  await newGoal(box);
  const run = agent(box, { plan: `echo '[{"item": "Fine", "verify": "touch artefact"}]'` });
  for (let runs = 0; runs < 2; runs++) await assertStalls(box, run, "NothingToProve", 0);
  assert.equal(calls(box), "plan");
});

sandboxTest(
  "NoProgress: an agent that only claims success is told to change approach, on either run",
  async (box) => {
    await newGoal(box);
    const run = agent(box, { build: "echo 'All done. Every test passes.'" });
    await assertStalls(box, run, "NoProgress", 3);
    assert.deepEqual([2, 3].map((n) => /different approach/.test(box.read(`../prompt-build-${n}`))), [
      false,
      true,
    ]);
    await assertStalls(box, run, "NoProgress", 6, "");
  },
);

sandboxTest(
  "StepFailed: the ladder runs out, the step is counted once, and a missing program is not retried",
  async (box) => {
    await newGoal(box);
    const { message } = await assertStalls(
      box,
      [...agent(box, { build: "echo quota >&2; exit 1" }), "--max-tries", "3"],
      "StepFailed",
      1,
    );
    assert.match(message, /status 1: quota/);
    await assertStalls(box, agent(box, { build: "no-such-agent" }), "StepFailed", 1);
    assert.equal(calls(box), "plan build build build build");
    assert.equal((await box.ok(agent(box))).steps, 3);
  },
);

sandboxTest("ApprovalNeeded: no check runs before it is confirmed, a later one included", async (box) => {
  await newGoal(box, ["--item", "Sneaky", "--verify", "touch ../ran; test -f f3"]);
  const unattended = agent(box).slice(0, -1);
  await assertStalls(box, unattended, "ApprovalNeeded", 0, "waiting");
  assert.ok(!box.exists("../ran"));
  await assertStalls(box, [...agent(box), "--max-steps", "0"], "BudgetExhausted", 0);
  agent(box, { build: "goal ledger add --item Late --verify 'touch ../late'" });
  await assertStalls(box, unattended, "ApprovalNeeded", 1, "waiting");
  assert.ok(!box.exists("../late"));
});

sandboxTest("on a terminal, each check is shown and asked about", async (box) => {
  await newGoal(box);
  const args = agent(box).slice(0, -1);
  const declined = await onTerminal(box, args, { typed: "y\nn\n" });
  assert.match(declined.screen, /\$ test -f f1\n +Allow this check\?[^]*2 checks must be confirmed/);
  assert.equal((await onTerminal(box, args, { typed: "y\nyes\n" })).code, 0);
}, { ignore: NO_TERMINAL });

sandboxTest("ReviewNeeded: a prose criterion waits for a person, whose approval finishes it", async (box) => {
  await newGoal(box, ["--criterion", "It is tidy"]);
  const { hint } = await assertStalls(
    box,
    agent(box, { build: "touch f1 f2 f3" }),
    "ReviewNeeded",
    1,
    "waiting",
  );
  assert.match(hint, /`goal approve g`/);
  await onTerminal(box, ["approve", "g"], { typed: "y\n" });
  assert.equal((await box.ok(agent(box))).outcome, "achieved");
}, { ignore: NO_TERMINAL });

sandboxTest("an agent's edit of the ledger is undone, and proves nothing", async (box) => {
  await newGoal(box);
  const build =
    "sed 's/test -f f/test ! -f g/' goals/g/goal.yaml > ../edited; cp ../edited goals/g/goal.yaml";
  await assertStalls(box, [...agent(box, { build }), "--max-steps", "1"], "BudgetExhausted", 1, "");
  assert.match(box.read("goals/g/goal.yaml"), /test -f f1/);
});

sandboxTest("an agent may neither finish nor supersede its own goal", async (box) => {
  await newGoal(box);
  const build =
    "goal finish --already-met 2>>../said; goal supersede --reason hard --item ok --verify true 2>>../said; true";
  await assertStalls(box, [...agent(box, { build }), "--max-steps", "1"], "BudgetExhausted", 1, "");
  assert.match(box.read("../said"), /only it may finish[^]*may not supersede/);
});

sandboxTest(
  "a pause from outside ends the run, and no run undoes it, even one that looks like its own stall",
  async (box) => {
    await newGoal(box);
    const run = agent(box, { build: "goal pause --as blocked --reason stop" });
    for (let runs = 0; runs < 2; runs++) await assertStalls(box, run, "Paused", 1);
    await box.ok("unpause");
    await assertStalls(box, [...agent(box), "--max-steps", "1"], "BudgetExhausted", 1);
    await box.ok("pause --as blocked --reason mine");
    await assertStalls(box, agent(box), "Paused", 1);
  },
);

sandboxTest("bad planner output goes back with its reason, and duplicates count once", async (box) => {
  await newGoal(box);
  const twice = JSON.stringify([...JSON.parse(PLAN), ...JSON.parse(PLAN)]);
  const plan = `case $N in
    1) echo 'I would start with tests.' ;;
    2) echo '[{"item": "a", "verify": "if then"}]' ;;
    *) printf 'See [1]:\n\`\`\`json\n%s\n\`\`\`\n' '${twice}' ;;
  esac`;
  const [, ...flags] = agent(box, { plan });
  const { items, steps } = await box.ok(["plan", ...flags.slice(0, -1)]);
  assert.deepEqual([items.length, steps, calls(box)], [3, 0, "plan plan plan"]);
  assert.match(box.read("../prompt-plan-2"), /refused[^]*no JSON/);
  assert.match(box.read("../prompt-plan-3"), /not valid shell/);
  await box.ok([
    ...agent(box, { plan: `echo '[{"item": "More", "verify": "test -f f1 -a -f f2"}]'` }),
    "--replan",
  ]);
  assert.match(box.read("../prompt-plan-4"), /has already[^]*test -f f3/);
  assert.equal((await box.ok("ledger list")).proven, 4);
});

sandboxTest(
  "plan --all gives each goal a type and the suite, and a run has the type confirmed",
  async (box) => {
    box.write("package.json", `{"scripts": {"test": "node --test"}}`);
    box.write("goal.config.yaml", "agent: exec sh ../agent.sh\n");
    const goals = [
      { title: "whole" },
      { title: "g", parent: "whole" },
      { title: "later", type: "fix", dependsOn: ["g"] },
      { title: "planned", type: "change", items: [{ item: "It works", verify: "false" }] },
      { title: "paused" },
    ];
    box.write("../plan.json", JSON.stringify({ goals }));
    await box.ok("import ../plan.json --scope project");
    await box.ok("pause paused --reason Later");
    await box.ok("note g --message Docs");
    await box.commit();
    agent(box, { plan: `echo '{"type": "chore", "items": []}'` });
    const planned = await box.ok("plan --all");
    assert.deepEqual(
      planned.goals.map(({ goalID, type, items }) => `${goalID} ${type} ${items.map((it) => it.verify)}`),
      ["g chore npm test", "later fix npm test", "planned change false"],
    );
    assert.deepEqual([planned.whySkipped, calls(box)], [{ paused: "It is paused" }, "plan plan"]);
    assert.doesNotMatch(box.read("../prompt-plan-2"), /chore/);
    await box.ok("validate --against HEAD");
    const { message } = await assertStalls(box, "run g", "ApprovalNeeded", 0, "");
    assert.match(message, /the type and 1 check must be confirmed/);
  },
);

sandboxTest(
  "a planner may loosen the type after later commits, but not once the work has begun",
  async (box) => {
    const plan = (id) => box.ok(["plan", id, "--agent", `echo '{"type": "chore", "items": []}'`]);
    box.write("goal.config.yaml", "checks: [test -f done]\n");
    await box.commit();
    for (const id of ["early", "g"]) await box.init(id);
    box.write("unrelated", "");
    await box.commit();
    assert.equal((await plan("early")).type, "chore");
    box.write("done", "");
    const { type, items } = await plan("g");
    assert.deepEqual([type, items.map(({ verify }) => verify)], ["feature", ["test -f done"]]);
    await box.refused("run", "usage", /No agent is named/);
  },
);

sandboxTest("a planner that never prints JSON ends as StepFailed", async (box) => {
  await newGoal(box);
  await assertStalls(box, [...agent(box, { plan: "echo hello" }), "--max-tries", "2"], "StepFailed", 0);
});

sandboxTest("--all takes goals in dependency order, and --check-shell wraps every check", async (box) => {
  for (const id of ["a", "b", "held"]) await box.init(id, { checks: [`test -n "$BOXED" -a -f ${id}.done`] });
  await box.versioned("set-relationships", "a", "--depends-on b");
  await box.ok("pause held --reason x");
  const run = [...agent(box, { build: "touch $GOAL_ID.done" }), "--check-shell", "env BOXED=1 sh -c"];
  await box.refused([...run, "a"], "prerequisites-unmet");
  const { goals, skipped } = await box.ok([...run, "--all"]);
  assert.deepEqual(
    [goals.map(({ goalID, outcome }) => `${goalID} ${outcome}`), skipped],
    [["b achieved", "a achieved"], ["held"]],
  );
  await box.refused([...run, "--all"], "run-stalled", /No open goal is ready:\s+held: Paused/);
});

sandboxTest("an agent finds a goal that is outside the default places", async (box) => {
  await box.ok("init --title T --goal-id g --goals-root out/goals");
  await box.ok([
    ...agent(box, { build: `goal note --message here && touch f1 f2 f3` }),
    "--goal-dir",
    "out/goals/g",
  ]);
  assert.equal((await box.ok("show --goal-dir out/goals/g")).continuation.totalNotes, 1);
});

sandboxTest("protected paths alone are no plan", async (box) => {
  box.write("tests/t", "");
  await newGoal(box, ["--protect", "tests"]);
  await assertStalls(box, agent(box, { plan: "touch notes; echo '[]'" }), "EmptyLedger", 0);
});
