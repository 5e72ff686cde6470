// What any installed `goal` must do. CI also runs this on the single executable and on the npm package.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { withClient } from "../cli/hosts/support.ts";
import { numbered, writeBacklog } from "../review/backlogs.ts";
import { GOAL, isAlive, sandboxTest, until } from "../support/sandbox.ts";

sandboxTest("a goal goes from init to achieved, and exit codes come through", async (box) => {
  box.write("test.sh", "test -f made");
  await box.init("one", { checks: ["sh test.sh"], flags: ["--protect", "test.sh"] });
  assert.equal((await box.run("verify one")).code, 1);
  box.write("made", "");
  await box.ok("finish one");
  assert.equal((await box.ok("show one")).goal.status.outcome, "achieved");
  await box.refused("show two", "not-found");
});

sandboxTest("a scripted agent is planned for and driven to achieved", async (box) => {
  await box.ok("init --goal-id one --title Make");
  const planner = `echo '[{"item": "It is made", "verify": "test -f made"}]'`;
  const result = await box.ok([
    "run",
    "--yes",
    "--planner",
    planner,
    "--agent",
    "goal note --message Built && touch made",
  ]);
  assert.deepEqual([result.outcome, result.steps], ["achieved", 1]);
  assert.equal((await box.ok("show one")).continuation.notes[0].text, "Built");
});

sandboxTest("an MCP client reads a goal", async (box) => {
  await box.init("one", { checks: ["false"] });
  const { content, isError } = await withClient(box, {}, async (client, call) => {
    const { tools } = await client.listTools();
    return call(tools.find(({ name }) => name.endsWith("brief")).name, { goal: "one" });
  });
  assert.ok(!isError);
  assert.match(content[0].text, /Goal one/);
});

sandboxTest("schemas, page assets and libraries that load on demand are inside", async (box) => {
  await writeBacklog(box, numbered(1000, (n) => [n >> 1]));
  assert.equal((await box.ok("schema Goal")).title, "Goal");
  assert.equal((await box.ok("validate --goals-root goals")).count, 1000);
  const { path } = await box.ok("report g0007");
  assert.match(box.read(path), /<style>[^]*class="box waiting"[^]*<script/);
  assert.match(await box.ok("list --text --limit 1"), /g0000/);
});

for (const [where, folders] of [["on", [dirname(GOAL)]], ["off", []]]) {
  sandboxTest(`with goal ${where} the PATH, the hooks that setup writes start no Node`, async (box) => {
    await box.sh(
      `mkdir ../trap; printf '#!/bin/sh\\ntouch ../node-ran\\n' > ../trap/node; chmod +x ../trap/node`,
    );
    const env = { PATH: [box.path("../trap"), ...folders, box.env.PATH].join(":") };
    await box.init("one", { checks: ["false"] });
    await box.ok("setup claude", { env });
    assert.ok(box.exists(".claude/skills/goal-ledger/SKILL.md"));
    const [{ hooks: [{ command }] }] = JSON.parse(box.read(".claude/settings.json")).hooks.SessionStart;
    const stdin = JSON.stringify({ session_id: "desk", cwd: box.root });
    assert.match(await box.sh(command, { env, stdin }), /Goal one/);
    assert.ok(!box.exists("../node-ran"));
  });
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"]) {
  sandboxTest(`${signal} reaches goal, and ends its check's children`, async (box) => {
    box.write("slow.sh", "sleep 600 & echo $! > ../pid.new; mv ../pid.new ../pid; wait");
    await box.init("one", { checks: ["sh slow.sh"] });
    const { child, done } = box.start(GOAL, ["verify", "--json"]);
    await until(() => box.exists("../pid"));
    child.kill(signal);
    const { code, stderr } = await done;
    if (signal === "SIGKILL") assert.equal(code, 137);
    else assert.deepEqual([code, JSON.parse(stderr).code], [1, "interrupted"]);
    await until(() => !isAlive(box.read("../pid")));
    await box.ok("validate one");
  });
}

sandboxTest(
  "settings for Node and Deno do not act on goal, and reach checks and agents unchanged",
  async (box) => {
    const env = {
      NODE_OPTIONS: "--require ./missing.js --title=\"a 'b' $c\"",
      NODE_ENV: "",
      DENO_DIR: "cache",
      DENO_COVERAGE_DIR: "coverage",
      DENO_V8_FLAGS: "--help",
      DENO_NO_UPDATE_CHECK: "mine",
      DENO_OF_THE_FUTURE: "two\nlines *",
      OTHER: "x DENO_UNSET=1 NODE_ENV=2 DENO_$(touch${IFS}ran)=3",
    };
    const print = (file) =>
      `(env | grep -e DENO -e ^NODE -e ^OTHER -e ^lines; echo "$PATH" | sed 's|[^:]*/goal-[^:]*:||g') | sort > ../${file}`;
    await box.start("sh", ["-c", print("given")], { env }).done;
    await box.init("one", { checks: [`${print("check")}; test -f made`] });
    await box.ok(["run", "--yes", "--agent", `${print("agent")}; goal note --message Built && touch made`], {
      env,
    });
    assert.match(box.read("../given"), /DENO_OF_THE_FUTURE/);
    assert.deepEqual(
      // A check also gets the listener that names its tests.
      [box.read("../check").replace(/ --require "[^"]*node.cjs"/, ""), box.read("../agent")],
      [box.read("../given"), box.read("../given")],
    );
    assert.deepEqual(["cache", "coverage", "ran"].filter(box.exists), []);
  },
);

sandboxTest("/dev/stdin can be read, and the temporary folder can lie under /dev/shm", async (box) => {
  await box.init("one", { checks: ["test -f made"] });
  await box.sh("echo Piped | goal note --message-file /dev/stdin");
  assert.match((await box.ok("show one")).continuation.notes[0].text, /^Piped/);
  await box.sh(`export TMPDIR=$(mktemp -d /dev/shm/goal-test-XXXXXX); trap 'rm -r "$TMPDIR"' EXIT
    if goal verify; then exit 1; fi; touch made; goal finish`);
}, { ignore: Deno.build.os !== "linux" });

sandboxTest("a weakened test is caught by a replay, and put back", async (box) => {
  box.write("tests/made.sh", "test -f made\n");
  await box.commit();
  await box.init("one", { checks: ["sh tests/made.sh"] });
  await box.ok("start one");
  box.write("tests/made.sh", "test -f other\n");
  box.write("other", "");
  await box.refused("finish one", "tests-changed");
  await box.ok("restore one");
  box.write("made", "");
  assert.deepEqual((await box.ok("finish one")).caveats, []);
  assert.match(await box.ok("log one --text"), /pass/);
});

sandboxTest("a backlog is imported, worked by two agents at once, and audited", async (box) => {
  const goals = ["a", "b"].map((id) => ({
    id,
    title: id,
    items: [{ item: "Made", verify: `test -f ${id}.txt` }],
  }));
  box.write("plan.yaml", JSON.stringify({ goals }));
  box.write(
    "backlog/tasks/task-1.md",
    "---\nid: task-1\ntitle: Later\n---\n\n## Description\n\nSome *text*.\n",
  );
  await box.ok("import plan.yaml --scope project");
  await box.sh("git add -A && git commit -qm plan && git branch base");
  await box.ok(["run", "--all", "--yes", "--jobs", "2", "--agent", "echo done > $GOAL_ID.txt"]);
  assert.match(await box.ok("audit base"), /test -f a\.txt/);
  await box.ok("import backlog");
  assert.match(await box.ok("status --text"), /Later/);
});

sandboxTest("a goal is folded into the home, merged across branches and recovered", async (box) => {
  await box.ok("init --goal-id private --title Private");
  await box.sh("git init -q -b main");
  await box.init("one");
  assert.ok(box.exists(".git/goal/goals/private") && !box.exists(".goal"));
  await box.sh(`save() { git add -A && git commit -qm step; }
    save; git branch side; goal note one --message Ours; save
    git checkout -q side; goal note one --message Theirs; save
    git merge main || goal merge; save
    goal note one --message Unsaved; git checkout -q .; goal recover one`);
  const { notes } = (await box.ok("show one")).continuation;
  assert.deepEqual(notes.map(({ text }) => text).sort(), ["Ours", "Theirs", "Unsaved"]);
}, { git: false });
