import assert from "node:assert/strict";
import { agent, calls, HONEST, newGoal, PLAN } from "../../support/agents.ts";
import { cutShortNote } from "../../support/in-process.ts";
import { GOAL, isAlive, sandboxTest, until } from "../../support/sandbox.ts";

/** Shell that, the first time its condition holds, notes its process and hangs. */
const hangOnce = (condition = "true") =>
  `if [ ! -f ~/../hung ] && ${condition}; then echo $$ > ~/pid; mv ~/pid ~/../hung; sleep 600; fi`;
const planWith = (first) => `echo '${PLAN.replace("test -f f1", () => `${first}; test -f f1`)}'`;
/** Fails the test, through the log, if the hung process is still there. */
const ALONE =
  `if [ -f ../hung ] && ps -o stat= -p "$(cat ../hung)" | grep -qv Z; then echo overlap >> ../calls; fi`;
/** Kills every other process of the group, and with them the watcher that would end it. */
const DISARM =
  `for pid in $(ps -A -o pid= -o pgid= | awk -v me=$$ '$2 == me && $1 != me { print $1 }'); do kill -9 $pid 2>/dev/null; done`;

const PHASES = {
  planning: [{ plan: `${hangOnce()}; echo '${PLAN}'` }, "plan plan build build build"],
  "the baseline": [{ plan: planWith(hangOnce()) }, "plan build build build"],
  "a build step": [
    { build: `${ALONE}; ${hangOnce("[ $N = 2 ]")}; ${HONEST}` },
    "plan build build build build",
  ],
  "a build step whose agent disarmed its watcher": [{
    build: `${ALONE}; ${DISARM}; ${hangOnce()}; ${HONEST}`,
  }, "plan build build build build"],
  "a step's checks": [{ plan: planWith(hangOnce("[ -f f2 ]")) }, "plan build build build"],
};

async function startUntilHung(box, args) {
  const running = box.start(GOAL, args, { env: { TMPDIR: box.base } });
  await until(() => box.exists("../hung"));
  return running;
}

for (const [phase, [script, expectedCalls]] of Object.entries(PHASES)) {
  sandboxTest(`kill -9 during ${phase}: running again comes to the same end`, async (box) => {
    await newGoal(box);
    const args = [...agent(box, script), "--max-steps", "3"];
    const { child, done } = await startUntilHung(box, args);
    child.kill("SIGKILL");
    await done;
    assert.equal((await box.ok(args)).steps, 3);
    assert.equal(calls(box), expectedCalls);
    assert.equal((await box.ok("ledger list")).total, 3);
    assert.ok(!isAlive(box.read("../hung")));
  });
}

sandboxTest("a run recovers a write that was cut short", async (box) => {
  await newGoal(box);
  await cutShortNote(box, "x");
  assert.equal((await box.ok(agent(box))).outcome, "achieved");
});

for (const phase of ["a build step", "a step's checks"]) {
  sandboxTest(
    `during ${phase}, a second runner is refused, and Ctrl-C leaves a valid record and no child`,
    async (box) => {
      await newGoal(box);
      const args = agent(box, PHASES[phase][0]);
      const { child, done } = await startUntilHung(box, args);
      await box.refused(args, "run-in-progress");
      await box.refused("finish", "run-in-progress");
      child.kill("SIGINT");
      const { code, stdout } = await done;
      assert.deepEqual(
        [code, JSON.parse(stdout).reason, isAlive(box.read("../hung"))],
        [1, "Interrupted", false],
      );
      assert.equal((await box.ok("doctor")).publicationState, "stable");
      assert.equal((await box.ok(args)).steps, 3);
    },
  );
}

sandboxTest("an agent may ignore a large prompt, hang, or fail twice and then work", async (box) => {
  await box.init("g", { checks: ["test -f done"], flags: ["--objective", "x".repeat(32_000)] });
  const script =
    "echo >> ../tries; case $(($(wc -l < ../tries))) in 1) sleep 600 ;; 2) exit 1 ;; *) touch done ;; esac";
  const { json, stderr } = await box.run([
    "run",
    "--agent",
    script,
    "--yes",
    "--retry-delay",
    "0.01",
    "--step-timeout",
    "2",
  ]);
  assert.deepEqual([json.outcome, json.steps], ["achieved", 1]);
  assert.match(stderr, /ran past 2 seconds.* in 0.01 s[^]*status 1.* in 0.02 s[^]*try 3 of 5/);
});

sandboxTest(
  "an agent that prints 1 GB costs little memory, and its log keeps the start and the end",
  async (box) => {
    await box.init("g", { checks: ["test -f done"] });
    const script =
      "echo first; yes 0123456789 | head -c 1000000000; grep VmHWM /proc/$PPID/status; touch done";
    const { json, stderr } = await box.run(["run", "--agent", script, "--yes"]);
    assert.equal(json.outcome, "achieved");
    assert.ok(stderr.length < 200_000);
    const [, log] = Object.entries(box.snapshot(".git/goal/runs/g")).find(([name]) => name.endsWith(".log"));
    assert.ok(log.startsWith("first\n") && log.length < 2_200_000);
    assert.ok(Number(/(\d+) kB\n$/.exec(log)[1]) < 150_000, log.slice(-30));
  },
  { ignore: Deno.build.os !== "linux" },
);
