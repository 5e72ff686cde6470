// Failures, limits, caps, questions and supervision.
import assert from "node:assert/strict";
import { agent, assertStalls, calls } from "../../support/agents.ts";
import { GOAL, hasProgram, isAlive, PROJECT, sandboxTest, until } from "../../support/sandbox.ts";

const oneCheck = (box, id = "g", flags = []) => box.init(id, { checks: [`test -f ${id}.done`], flags });
const DO_IT = "touch $GOAL_ID.done";
const NOTIFY = ["--notify", "cat >> ../told"];
const told = (box) => box.read("../told").trim().split("\n").map((line) => JSON.parse(line));

/** Puts a `claude` on the PATH that runs `script`, and then prints what the real one did for 505 tokens and $0.002068. */
async function fakeClaude(box, script) {
  const printed = `${PROJECT}/tests/agents/printed/claude-ok.jsonl`;
  box.write("../bin/claude", `#!/bin/sh\necho "$@" >> ../arguments\n${script}\ncat ${printed}\n`);
  await box.sh("chmod +x ../bin/claude");
  box.env.PATH = `${box.base}/bin:${box.env.PATH}`;
  return ["run", "--agent", "claude", "--reviewer", "none", "--yes"];
}

sandboxTest("work that was done before a call failed or timed out is not done again", async (box) => {
  for (const [id, ending] of [["a", "exit 1"], ["b", "sleep 600"]]) {
    await oneCheck(box, id);
    const run = [...agent(box, { build: `${DO_IT}; ${ending}` }), id, "--step-timeout", "1"];
    assert.equal((await box.ok(run)).outcome, "achieved");
  }
  assert.equal(calls(box), "build build");
});

sandboxTest("a usage limit is waited out for all goals, and spends neither a try nor a step", async (box) => {
  for (const id of ["a", "b"]) await oneCheck(box, id);
  const build = `if [ $N = 1 ]; then echo 'Usage limit reached. Try again in 1 second'; exit 1; fi; ${DO_IT}`;
  const { json, stderr } = await box.run([...agent(box, { build }), "--all", "--max-tries", "1"]);
  assert.deepEqual(json.goals.map(({ outcome, steps }) => [outcome, steps]), Array(2).fill(["achieved", 1]));
  assert.match(stderr, /met a usage limit[^]*waiting until \d\d:\d\d/);
});

sandboxTest("a wait shows in the run's state, and one that outlasts --max-time is not begun", async (box) => {
  await oneCheck(box);
  const run = agent(box, { build: "echo \"You've hit your limit. Try again in 5 hours\"; exit 1" });
  const { message } = await assertStalls(box, [...run, "--max-time", "3600"], "BudgetExhausted", 1);
  assert.match(message, /--max-time 3600 would be reached during the usage limit/);
  const { child, done } = box.start(GOAL, run);
  const shown = async () => (await box.ok("show")).goal.status.run;
  await until(async () => (await shown()).waitingUntil);
  child.kill("SIGKILL");
  await done;
  assert.deepEqual([(await shown()).phase, (await shown()).waitingUntil], ["Stalled", undefined]);
});

sandboxTest("totals add up over a goal's runs, and caps hold for all goals of one", async (box) => {
  for (const id of ["g", "h"]) await oneCheck(box, id);
  const run = await fakeClaude(box, "echo >> scratch");
  const { json, stderr } = await box.run([...run, "--all", "--max-cost", "0.004"]);
  assert.deepEqual(
    [json.goals[0].reason, json.skipped, json.spent.costUSD],
    ["BudgetExhausted", ["h"], 0.004136],
  );
  assert.match(box.read("../arguments"), /--max-budget-usd 0\.0040[^]*--max-budget-usd 0\.0019/);
  assert.match(stderr, /│ \$ ls\n/);
  assert.doesNotMatch(stderr, /session_id/);
  const { spent } = await assertStalls(box, [...run, "g", "--max-tokens", "500"], "BudgetExhausted", 3);
  assert.deepEqual([spent.calls, spent.tokens], [3, 1515]);
});

sandboxTest("--max-time stops a call, and a cap that an agent cannot report on is refused", async (box) => {
  await oneCheck(box);
  const run = agent(box, { build: "sleep 600" });
  await box.refused([...run, "--max-tokens", "9"], "usage", /does not report its tokens/);
  await box.refused("run --agent codex --max-cost 9", "usage", /"codex" does not report its cost/);
  await box.refused("run --agent claude --reviewer gemini --max-cost 9", "usage", /"gemini"/);
  assert.equal(calls(box), "");
  assert.match((await box.run([...run, "--max-time", "1"])).json.message, /--max-time 1 is reached/);
});

sandboxTest("the run's own log is no progress, and does not spoil a review", async (box) => {
  await oneCheck(box);
  await box.sh("goal run --yes --agent 'echo hello' 2>&1 | tee run.log");
  assert.match(box.read("run.log"), /"steps": 3/);
  agent(box, { build: DO_IT, review: `echo '{"verdict": "accept"}'` });
  await box.sh("goal run --yes --agent 'sh ../agent.sh' --reviewer 'sh ../agent.sh' > run.log 2>&1");
  assert.doesNotMatch(box.read("../prompt-review-1"), /run\.log/);
});

sandboxTest("a question ends its goal's run, is passed on, and does not end --all", async (box) => {
  for (const id of ["a", "b", "claimed"]) await oneCheck(box, id);
  await box.commit();
  await box.sh("git worktree add -q ../side && cd ../side && goal start claimed");
  const build = `if [ $GOAL_ID = a ]; then goal pause --as blocked --reason 'Which port?'; else ${DO_IT}; fi`;
  const run = [...agent(box, { build }), "--all", ...NOTIFY];
  const { code, json } = await box.run(run);
  assert.match(box.read("../prompt-build-1"), /goal pause --as blocked/);
  assert.deepEqual([code, json.goals[0].question, json.skipped], [1, "Which port?", ["claimed"]]);
  await box.run(run);
  assert.deepEqual(told(box).map(({ event, goalID, question }) => [event, goalID, question]), [
    ["needs-person", "a", "Which port?"],
    ["achieved", "b", undefined],
  ]);
  assert.match(JSON.stringify((await box.ok("status")).needsYou), /Which port\?/);
});

sandboxTest("a stall is notified, and a notifier that fails is only warned of", async (box) => {
  await oneCheck(box);
  await box.run([...agent(box), "--max-steps", "0", ...NOTIFY]);
  assert.deepEqual(told(box).map(({ event, reason }) => [event, reason]), [[
    "needs-person",
    "BudgetExhausted",
  ]]);
  const { code, stderr } = await box.run([
    ...agent(box, { build: DO_IT }),
    "--notify",
    "echo offline; exit 7",
  ]);
  assert.equal(code, 0);
  assert.match(stderr, /--notify exited with status 7: offline/);
});

sandboxTest("an error that ends a run is notified", async (box) => {
  await oneCheck(box);
  const build = "rm -r .git/goal/run-states; touch .git/goal/run-states";
  assert.equal((await box.run([...agent(box, { build }), ...NOTIFY])).code, 1);
  assert.deepEqual(told(box).map(({ event, reason }) => [event, reason]), [["needs-person", "WorkerFailed"]]);
});

sandboxTest("under nohup, a run outlives its terminal", async (box) => {
  await oneCheck(box);
  const { done } = box.start("nohup", [
    GOAL,
    ...agent(box, { build: `kill -HUP $PPID; sleep 0.3; ${DO_IT}` }),
  ]);
  assert.equal(JSON.parse((await done).stdout).outcome, "achieved");
});

sandboxTest("a pause stops the agent, which may clean up, and ends what it detached", async (box) => {
  await oneCheck(box);
  const build = `trap 'sleep 1.2; touch ../cleaned; exit' TERM
      setsid sh -c 'echo $$ > ../pid; mv ../pid ../detached; exec sleep 600' & sleep 600 & wait`;
  const { done } = box.start(GOAL, agent(box, { build }));
  await until(() => box.exists("../detached"));
  await box.ok("pause --reason Enough");
  assert.equal(JSON.parse((await done).stdout).reason, "Paused");
  assert.deepEqual([box.exists("../cleaned"), isAlive(box.read("../detached"))], [true, false]);
}, { ignore: !hasProgram("setsid") });

sandboxTest("a parent whose parts are achieved is finished without a plan", async (box) => {
  await box.init("whole");
  await oneCheck(box, "part", ["--parent", "whole"]);
  const { goals } = await box.ok([...agent(box, { build: DO_IT }), "--all"]);
  assert.deepEqual([goals.map(({ goalID }) => goalID), calls(box)], [["part", "whole"], "build"]);
});
