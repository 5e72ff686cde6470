import assert from "node:assert/strict";
import { countBlock } from "../../../src/cli/hooks/work.ts";
import { sandboxTest } from "../../support/sandbox.ts";

const SESSION = "0199a213-81c0-7800-8aa1-bbab2a035a53";

const hook = (box, args, event = {}, options = {}) =>
  box.ok(`hook ${args}`, {
    stdin: JSON.stringify({ session_id: SESSION, cwd: box.root, ...event }),
    ...options,
  });
const stop = (box, event, options) => hook(box, "stop", event, options);
const context = async (box, event, options) =>
  (await hook(box, "session-start", event, options)).hookSpecificOutput.additionalContext;

async function attached(box, checks = ["test -f a"]) {
  await box.init("g", { checks });
  await box.ok(`attach g --session-id ${SESSION}`);
}

/** How many stops in a row are blocked. */
async function blocks(box) {
  let count = 0;
  while (count < 20 && (await stop(box, { stop_hook_active: count > 0 })).decision) count++;
  return count;
}

sandboxTest("hook stop: of two sessions in one workspace, it holds only the attached one", async (box) => {
  await attached(box, ["touch ran; false"]);
  assert.deepEqual(await stop(box, { session_id: "another" }), {});
  const reply = await stop(box);
  assert.deepEqual(Object.keys(reply), ["decision", "reason"]);
  assert.match(reply.reason, /0 of 1 proven[^]*touch ran[^]*goal verify g/);
  await context(box);
  assert.ok(!box.exists("ran"), "a hook ran a check");
});

sandboxTest("hook stop: it follows a goal from proven to stale to achieved", async (box) => {
  await attached(box);
  box.write("a", "1");
  await box.ok("verify");
  assert.match((await stop(box)).reason, /still open. Run `goal finish g`/);
  box.write("a", "2");
  assert.match((await stop(box)).reason, /stale/);
  await box.ok("finish");
  assert.deepEqual(await stop(box), {});
});

sandboxTest("hook stop: it gives up without progress, until the session attaches again", async (box) => {
  await attached(box, ["false"]);
  const tasks = (status) => ({ background_tasks: [{ id: "b1", type: "shell", status }] });
  assert.deepEqual(await stop(box, tasks("running")), {}, "waiting for a task spends no block");
  assert.equal((await stop(box, tasks("completed"))).decision, "block");
  await box.ok("note --message Trying");
  assert.equal(await blocks(box), 2);
  await box.ok(`attach g --session-id ${SESSION}`);
  assert.equal((await stop(box)).decision, "block");
});

sandboxTest("hooks hold a goal that has only the project's checks, and show it those", async (box) => {
  box.write("goal.config.yaml", "checks: [test -f a]\n");
  await attached(box, []);
  assert.match((await stop(box)).reason, /0 of 1 proven[^]*test -f a/);
  assert.match(await context(box), /test -f a[^]*goal verify g/);
});

Deno.test("countBlock() lets edits buy more blocks, but not without end", () => {
  function blocksWhen(stateAt) {
    let stops = 0;
    for (let count; (count = countBlock(count, ...stateAt(stops)));) stops++;
    return stops;
  }
  assert.equal(blocksWhen(() => [0, "same"]), 3);
  assert.equal(blocksWhen((stop) => [0, `edit ${stop}`]), 10);
  assert.equal(
    blocksWhen((stop) => [stop < 2 ? 0 : 1, "same"]),
    5,
    "a newly proven item starts the count again",
  );
});

sandboxTest("hook stop: it lets go of a session that cannot or need not work", async (box) => {
  await attached(box);
  assert.deepEqual(await stop(box, { permission_mode: "plan" }), {});
  assert.deepEqual(await stop(box, {}, { env: { GOAL_PHASE: "build" } }), {});
  await box.ok("pause --as blocked --reason Why");
  assert.deepEqual(await stop(box), {});
  await box.init("prose");
  await box.ok(`attach prose --session-id ${SESSION}`);
  assert.deepEqual(await stop(box), {});
});

sandboxTest("hook session-start: the brief comes back after compaction", async (box) => {
  await attached(box);
  await box.ok(["note", "--message", "The lexer drops tabs"]);
  assert.equal(await context(box, { source: "compact" }), await box.ok("brief"));

  const inRun = { env: { GOAL_PHASE: "build", GOAL_ID: "g" } };
  assert.deepEqual(await hook(box, "session-start", { session_id: "s", source: "startup" }, inRun), {});
  const brief = await context(box, { session_id: "s", source: "compact" }, inRun);
  assert.match(brief, /The lexer drops tabs/);
  assert.doesNotMatch(brief, /goal finish/);
});

sandboxTest("hook session-start: any session is told a working way to attach", async (box) => {
  assert.match(await context(box), new RegExp(`^No goal is open.*--session-id ${SESSION}`));
  assert.deepEqual(box.snapshot(), {});
  await box.init("g", { checks: ["false"] });
  for (const session_id of ["thr_ABC", `../../${"x".repeat(300)}`]) {
    const [, command] = /`(goal start .*?)`/.exec(await context(box, { session_id }));
    await box.sh(command.replace("GOAL", "g"));
    assert.equal((await stop(box, { session_id })).decision, "block");
    await box.ok("unclaim g");
  }
});

sandboxTest("hook session-start: the list is short, and says what it left out", async (box) => {
  await attached(box);
  await box.ok("abandon g --reason Unwanted");
  const goals = Array.from({ length: 13 }, (_, n) => ({ title: `g${n + 10}` }));
  box.write("../plan.json", JSON.stringify({ goals }));
  await box.ok("import ../plan.json --scope project");
  await box.ok("pause g10 --reason Later");
  box.write("goals/g22/goal.yaml", "[");
  const list = await context(box);
  assert.equal(list.match(/\(ready\)/g).length, 10);
  assert.match(list, /and 2 more[^]*1 record could not be read/);
  box.remove("goals/g");
  assert.equal(await context(box), list);
});

sandboxTest("hooks find the session wherever the agent has moved", async (box) => {
  await attached(box);
  await box.sh("mkdir -p sub ../other && git init -q ../other");
  assert.equal((await stop(box, { cwd: box.path("sub") }, { cwd: "sub" })).decision, "block");
  assert.equal((await stop(box, {}, { cwd: "../other" })).decision, "block");
  const away = { cwd: "../other", env: { CLAUDE_PROJECT_DIR: box.root } };
  assert.equal((await stop(box, { cwd: box.path("../other") }, away)).decision, "block");
});

sandboxTest("hooks answer Cursor in its own form, and only once", async (box) => {
  await attached(box);
  const event = { session_id: undefined, conversation_id: SESSION, cursor_version: "3", status: "completed" };
  assert.deepEqual(Object.keys(await hook(box, "stop --dialect cursor", event)), ["followup_message"]);
  assert.deepEqual(await hook(box, "stop --dialect cursor", { ...event, status: "aborted" }), {});
  assert.match((await hook(box, "session-start --dialect cursor", event)).additional_context, /^# Goal g/);
  assert.equal((await stop(box, event)).decision, "block");
  box.write(".cursor/hooks.json", `{"hooks": {"stop": [{"command": "goal hook stop --dialect cursor"}]}}`);
  assert.deepEqual(await stop(box, event), {});
});

sandboxTest("hooks answer {} and exit 0 on any error", async (box) => {
  await attached(box);
  const event = JSON.stringify({ session_id: SESSION });
  const quiet = async (args, stdin) => {
    const { code, stdout, stderr } = await box.run(args, { stdin });
    assert.deepEqual([code, stdout], [0, "{}\n"], args);
    assert.match(stderr, /hint/, args);
  };
  await Promise.all([
    ...["", "null", `{"session_id": 7}`].map((stdin) => quiet("hook stop", stdin)),
    quiet("hook session-start", "not json"),
    quiet("hook session-start --bogus", event),
    quiet("hook stop --workspace-root missing", event),
    quiet("hook stop --json --dialect x", event),
  ]);
  await quiet("hook unknown", event);
  box.write(".git/goal/stops", "a block that cannot be counted");
  await quiet("hook stop", event);
  box.write(`.git/goal/sessions/${SESSION}.yaml`, "[");
  await quiet("hook stop", event);
  await quiet("hook session-start", event);
});

sandboxTest("hooks recover a damaged goal", async (box) => {
  await attached(box);
  box.write("goals/g/goal.yaml", "[");
  assert.equal((await stop(box)).decision, "block");
});

sandboxTest("hooks follow a session into a worktree, and judge the files there", async (box) => {
  await attached(box);
  await box.commit();
  await box.sh("git worktree add -q ../side && cd ../side && touch a && goal verify");
  const side = { cwd: box.path("../side") };
  assert.match((await stop(box, side)).reason, /Run `goal finish g`/);
  await box.ok("finish", { cwd: "../side" });
  assert.deepEqual(await stop(box, side), {});

  await box.init("uncommitted", { checks: ["false"] });
  await box.ok(`attach uncommitted --session-id ${SESSION}`);
  assert.match((await stop(box, side)).reason, /`uncommitted` is not done[^]*in the worktree \S+work\./);
  assert.match(await context(box, side), /^# Goal uncommitted/);
});

sandboxTest(
  "hooks follow a session whose host stays behind to the worktree that it claimed from",
  async (box) => {
    await box.init("g", { checks: ["test -f a"] });
    await box.commit();
    await box.sh(
      `git worktree add -q ../side && cd ../side && goal start g --session-id ${SESSION} && touch a && goal verify`,
    );
    assert.match((await stop(box)).reason, /Run `goal finish g`[^]*in the worktree \S+side\./);
    await box.ok("finish", { cwd: "../side" });
    assert.deepEqual(await stop(box), {});
  },
);

sandboxTest("hooks follow a session to its goal's successor", async (box) => {
  await attached(box);
  const binding = box.read(`.git/goal/sessions/${SESSION}.yaml`);
  await box.ok(["supersede", "--reason", "More", "--item", "Second", "--verify", "test -f b"]);
  assert.match((await stop(box)).reason, /0 of 2 proven/);
  // As when the supersession was made in another clone.
  box.write(`.git/goal/sessions/${SESSION}.yaml`, binding);
  assert.match((await stop(box)).reason, /0 of 2 proven/);
  assert.match(await context(box), /Second/);
});
