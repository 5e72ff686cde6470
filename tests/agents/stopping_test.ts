import assert from "node:assert/strict";
import { LISTINGS, runProcess } from "../../src/system/process.ts";
import { hasProgram, isAlive, sandboxTest, until } from "../support/sandbox.ts";

const DETACH = "setsid sh -c 'echo $$ > pid; mv pid detached; exec sleep 600' >/dev/null 2>&1 &";
const options = { git: false, ignore: !hasProgram("setsid") };

function start(box, script, settings) {
  const stop = new AbortController();
  const call = { argv: ["sh", "-c", script], cwd: box.root, env: {}, timeoutMs: 60_000, onOutput() {} };
  return { stop, done: runProcess({ ...call, signal: stop.signal, ...settings }) };
}

sandboxTest(
  "a stopped command may clean up after its shell has died, and what it detached ends",
  async (box) => {
    box.write("agent", `trap 'sleep 1.5; touch cleaned; exit' TERM; ${DETACH} sleep 600 & wait`);
    const { stop, done } = start(box, "sh agent; true", { graceMs: 30_000 });
    await until(() => box.exists("detached"));
    stop.abort();
    await done;
    assert.deepEqual([box.exists("cleaned"), isAlive(box.read("detached"))], [true, false]);
  },
  options,
);

sandboxTest("what ignores the request to stop is killed", async (box) => {
  const { stop, done } = start(box, `trap '' TERM; ${DETACH} sleep 600`, { graceMs: 200 });
  await until(() => box.exists("detached"));
  stop.abort();
  assert.equal((await done).code, 137);
  await until(() => !isAlive(box.read("detached")));
}, options);

sandboxTest("a command that no listing finds is still asked to stop, and may clean up", async (box) => {
  box.write("agent", "trap 'sleep 0.3; touch cleaned; exit' TERM; touch ready; while :; do sleep 0.1; done");
  const { stop, done } = start(box, `exec env -i PATH="$PATH" sh agent`, { graceMs: 30_000 });
  await until(() => box.exists("ready"));
  stop.abort();
  await done;
  assert.ok(box.exists("cleaned"));
}, options);

for (const leavesNothing of [true, false]) {
  sandboxTest(`a daemon ${leavesNothing ? "ends with" : "may outlive"} a command that exits`, async (box) => {
    await start(box, `${DETACH} until [ -f detached ]; do sleep 0.05; done`, { leavesNothing }).done;
    assert.equal(isAlive(box.read("detached")), !leavesNothing);
    if (!leavesNothing) Deno.kill(Number(box.read("detached")), "SIGKILL");
  }, options);
}

sandboxTest("on macOS, a command's processes are found although ps hides their environment", async (box) => {
  box.write(
    "rows",
    `   10    10 /bin/sh agent.sh
   11    10 /bin/sh -c ${LISTINGS.darwin}
   12    12 node daemon.js GOAL_PROCESS_abc=1
   13    13 node other.js GOAL_PROCESS_def=1\n`,
  );
  assert.equal(await box.sh(`ps() { cat rows; }; group=10 mark=abc; ${LISTINGS.darwin}`), "10\n12\n");
}, { git: false });
