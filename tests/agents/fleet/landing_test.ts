// `goal run --all --jobs N` in one repository.
import assert from "node:assert/strict";
import { GOAL, sandboxTest, until } from "../../support/sandbox.ts";
import { NO_TERMINAL, onTerminal } from "../../support/terminal.ts";
import { addGoal, calls, fleet, landed, lines, MAKE_FILE, refs, waitFor } from "./support.ts";

const worktrees = async (box) =>
  lines(await box.sh("ls -d ~/.local/state/goal/worktrees/*/* || true")).length;
const byGoal = ({ goals }) => Object.fromEntries(goals.map((result) => [result.goalID, result]));

sandboxTest(
  "goals of both scopes run side by side and land, one commit each, around uncommitted work",
  async (box) => {
    await box.sh(
      `echo node_modules > .gitignore; mkdir node_modules; echo mine > node_modules/dep; echo 1 > notes`,
    );
    await addGoal(box, "a");
    await addGoal(box, "b", { scope: "workspace" });
    await addGoal(box, "c", { needs: ["a"], check: "cat a.txt c.txt" });
    await box.commit();
    await box.sh("echo 2 > notes; git add notes; echo 3 > notes; echo draft > draft");
    const output = await box.ok(fleet(
      box,
      `grep -q mine node_modules/dep; echo theirs > node_modules/dep
    test ! -e draft; case $PWD in ${box.root}/*) exit 1; esac
    ${waitFor("grep -qx a $T/calls && grep -qx b $T/calls")}
    git commit -q --allow-empty -m 'its own commit'; ${MAKE_FILE}`,
    ));

    assert.deepEqual(calls(box).sort(), ["a", "b", "c"]);
    assert.deepEqual((await landed(box)).sort(), ["a", "b", "c"]);
    assert.deepEqual(
      lines(await box.sh("git rev-list main")).slice(0, -1).sort(),
      output.goals.map((it) => it.commit).sort(),
    );
    assert.equal(
      await box.sh("git status --porcelain; cat notes node_modules/dep"),
      "MM notes\n?? draft\n3\nmine\n",
    );
    for (const id of "abc") assert.equal((await box.ok(["show", id])).goal.status.outcome, "achieved");
    await box.ok("validate --against main~3");
    assert.deepEqual([await refs(box), await worktrees(box)], [["refs/heads/main"], 0]);
  },
);

sandboxTest("two goals that pass alone, merge cleanly and break each other never both land", async (box) => {
  await addGoal(box, "a", { check: "test -f a.txt && test ! -f b.txt" });
  await addGoal(box, "b", { check: "test -f b.txt && test ! -f a.txt", scope: "workspace" });
  await box.commit();
  // The one that is sent back gets its own check to pass, at the other's expense.
  const agent = `${waitFor("test $(wc -l < $T/calls) -ge 2")}; rm -f a.txt b.txt; ${MAKE_FILE}`;
  const { code, json } = await box.run(fleet(box, agent, "--max-steps", "3"));
  const [winner, ...others] = await landed(box);
  const loser = winner === "a" ? "b" : "a";
  assert.deepEqual([code, others, byGoal(json)[loser].branch], [1, [], `goal/${loser}`]);
  assert.equal((await box.ok(["show", loser])).goal.status.outcome, "open");
  assert.ok(box.read(`../prompt-${loser}`).includes(`test -f ${winner}.txt`));
  assert.equal(await box.sh(`ls *.txt; git show goal/${loser}:${loser}.txt`), `${winner}.txt\ndone\n`);
});

sandboxTest(
  "a conflict goes back to the agent until its markers are gone, and records merge",
  async (box) => {
    box.write("list", "");
    await addGoal(box, "a", { check: "grep -qx a list" });
    await box.commit();
    const { goals: [{ steps }] } = await box.ok(fleet(
      box,
      `case $(wc -l < $T/calls) in
    1) echo a > list; goal note --message 'from the agent'
       (cd ${box.root}; unset GOAL_DIR GOAL_WORKSPACE; echo user > list; goal note a --message 'from the user'; git add -A; git commit -qm user);;
    2) echo hesitant > other;;
    3) sed -i '/^[<=>]/d' list;;
    esac`,
    ));
    assert.equal(steps, 3);
    assert.match(box.read("../prompt-a"), /conflict[^]*list/);
    assert.equal(box.read("list"), "a\nuser\n");
    for (const who of ["agent", "user"]) await box.sh(`grep -rq 'from the ${who}' goals/a`);
    await box.ok("validate --against main~1");
  },
);

sandboxTest(
  "what would not be in the commit proves nothing, and other goals' records cannot be bent",
  async (box) => {
    const agents = {
      ignored: `echo "$GOAL_ID.txt" >> .gitignore; ${MAKE_FILE}`,
      exposer: `rm .gitignore; ${MAKE_FILE}`,
      nested:
        `git init -q empty; touch empty/file; git init -q inner; git -C inner commit -q --allow-empty -m x; ${MAKE_FILE}`,
      meddler: `goal abandon victim --reason gone; ${MAKE_FILE}`,
      hidden: "git update-index --assume-unchanged tracked; echo new > tracked",
      victim: "true",
    };
    await box.sh("echo old > tracked; echo .env > .gitignore; echo private > .env");
    for (const id in agents) await addGoal(box, id, id === "hidden" ? { check: "grep -q new tracked" } : {});
    await box.commit();
    const script = Object.entries(agents).map(([id, agent]) => `${id}) ${agent};;`).join("\n");
    const results = byGoal(
      (await box.run(fleet(box, `case $GOAL_ID in ${script} esac`, "--max-steps", "1"))).json,
    );
    assert.deepEqual([(await landed(box)).sort(), box.read("tracked")], [["hidden", "meddler"], "new\n"]);
    assert.equal((await box.ok("show victim")).goal.status.outcome, "open");
    for (const id of ["ignored", "nested", "exposer"]) {
      assert.equal(results[id].reason, "BudgetExhausted", results[id].message);
    }
    assert.equal(await box.sh("git log --all -- .env"), "");
    assert.equal(await worktrees(box), 3, "each holds files that are in no commit");
  },
);

sandboxTest("a landing that would overwrite uncommitted work waits on its branch", async (box) => {
  await addGoal(box, "a", { scope: "workspace" });
  await box.commit();
  box.write("a.txt", "mine\n");
  const [result] = (await box.run(fleet(box, MAKE_FILE))).json.goals;
  assert.deepEqual([result.reason, result.outcome, result.branch], ["LandingBlocked", "open", "goal/a"]);
  assert.match(result.message, /a\.txt/);
  assert.deepEqual([box.read("a.txt"), await landed(box)], ["mine\n", []]);
  box.remove("a.txt");
  await box.ok(fleet(box, MAKE_FILE));
  assert.deepEqual([calls(box), await landed(box)], [["a"], ["a"]]);
});

sandboxTest("--no-land leaves a proven branch, on which nothing depends until it is merged", async (box) => {
  await addGoal(box, "a", { scope: "workspace" });
  await addGoal(box, "b", { scope: "workspace", needs: ["a"] });
  await addGoal(box, "p");
  await box.commit();
  const first = await box.ok(fleet(box, MAKE_FILE, "--no-land"));
  assert.deepEqual([byGoal(first).p.branch, first.skipped, await landed(box)], ["goal/p", ["b"], []]);
  assert.equal(await box.sh("git rev-list --count main..goal/p"), "1\n");
  assert.match(await box.sh("git show goal/p:goals/p/goal.yaml"), /outcome: achieved/);
  await box.run(fleet(box, MAKE_FILE));
  assert.deepEqual(calls(box).sort(), ["a", "p"]);
  await box.sh("git merge -q goal/a");
  await box.ok(fleet(box, MAKE_FILE));
  assert.deepEqual(await landed(box), ["a", "b"]);
});

sandboxTest("--into lands on another branch, and --setup installs in place of the copy", async (box) => {
  await box.sh("echo node_modules > .gitignore; mkdir node_modules; touch node_modules/copied");
  await addGoal(box, "a", {
    check: "test -f a.txt -a -f node_modules/installed -a ! -f node_modules/copied",
  });
  await box.commit();
  const broken = await box.run(fleet(box, MAKE_FILE, "--into", "next", "--setup", "echo no registry; false"));
  assert.equal(broken.json.goals[0].reason, "SetupFailed");
  assert.match(broken.stderr, /no registry/);
  await box.ok(
    fleet(box, MAKE_FILE, "--into", "next", "--setup", "mkdir -p node_modules; touch node_modules/installed"),
  );
  assert.deepEqual(
    [await landed(box, {}, "next"), await landed(box), box.exists("a.txt")],
    [["a"], [], false],
  );
});

sandboxTest(
  "a goal that asks a question stays on its branch until its record holds an answer",
  async (box) => {
    await addGoal(box, "a");
    await box.commit();
    const args = fleet(
      box,
      `if grep -q 8080 $T/prompt-a; then cp half a.txt
    else echo half > half; goal pause --as blocked --reason 'Which port?'; fi`,
    );
    const [{ question, branch }] = (await box.run(args)).json.goals;
    assert.deepEqual([question, branch, await worktrees(box)], ["Which port?", "goal/a", 0]);
    await box.refused(args, "run-stalled", /a: It asks: Which port/);
    await box.ok(["note", "a", "--message", "Use 8080"]);
    await box.refused(args, "run-stalled", /a.*not committed/);
    await box.commit();
    await box.ok(args);
    assert.deepEqual([calls(box), box.read("a.txt")], [["a", "a"], "half\n"]);
  },
);

for (const signal of ["SIGINT", "SIGKILL"]) {
  sandboxTest(`after ${signal}, running again resumes with the work so far`, async (box) => {
    await addGoal(box, "a");
    await box.commit();
    const args = fleet(
      box,
      `if [ -f half ]; then mv half a.txt; else echo half > half; touch $T/hung; sleep 60; fi`,
    );
    const { child, done } = box.start(GOAL, args);
    await until(() => box.exists("../hung"));
    child.kill(signal);
    await done;
    assert.equal(await worktrees(box), signal === "SIGINT" ? 0 : 1);
    assert.equal((await box.ok(args)).goals[0].steps, 1);
    assert.equal(box.read("a.txt"), "half\n");
  });
}

sandboxTest("pausing a project goal in the user's tree stops its agent", async (box) => {
  await addGoal(box, "a");
  await box.commit();
  const running = box.run(fleet(box, "sleep 60"));
  await until(() => calls(box).length > 0);
  await box.ok("pause a --reason later");
  assert.equal((await running).json.goals[0].reason, "Paused");
});

sandboxTest(
  "a worktree holds nothing of the goal before it, and a usage limit holds the whole fleet",
  async (box) => {
    box.write(".gitignore", "node_modules\n");
    for (const id of "abc") await addGoal(box, id);
    await box.commit();
    const agent = `if [ $GOAL_ID = a ]; then mkdir node_modules; touch node_modules/left half; exit 1; fi
    LC_ALL=C ls -A > $T/seen; echo 'Usage limit reached. Try again in 5 hours'; exit 1`;
    const { json } = await box.run(fleet(box, agent, "--jobs", "1", "--max-time", "600"));
    assert.deepEqual(json.goals.map(({ reason }) => reason), ["StepFailed", "BudgetExhausted"]);
    assert.deepEqual([json.skipped, lines(box.read("../seen"))], [["c"], [".git", ".gitignore", "goals"]]);
  },
);

sandboxTest(
  "an activated virtualenv is the worktree's own, for the agent and for the checks",
  async (box) => {
    await box.sh(`echo .venv > .gitignore; mkdir -p .venv/bin; touch .venv/pyvenv.cfg
    echo 'touch "$(dirname "$0")/$1" "$VIRTUAL_ENV/$1"' > .venv/bin/add; chmod +x .venv/bin/add`);
    await addGoal(box, "a", { check: "add by-check; test -f a.txt" });
    await box.commit();
    const before = box.snapshot(".venv");
    const env = { VIRTUAL_ENV: box.path(".venv"), PATH: `${box.path(".venv/bin")}:${box.env.PATH}` };
    await box.ok(fleet(box, `add by-agent; test -f .venv/bin/by-check; ${MAKE_FILE}`), { env });
    assert.deepEqual(box.snapshot(".venv"), before);
  },
);

sandboxTest("work that a person must approve is left on its branch, and status says so", async (box) => {
  await box.ok([
    "init",
    "--goal-id=a",
    "--title=A",
    "--item=A",
    "--verify=test -f a.txt",
    "--approval=Looks right",
  ]);
  await box.commit();
  const [{ reason, hint }] = (await box.run(fleet(box, MAKE_FILE))).json.goals;
  assert.deepEqual([reason, /goal approve a/.test(hint), await landed(box)], ["ReviewNeeded", true, []]);
  assert.deepEqual((await box.ok("status")).needsYou.map(({ command }) => command), ["git switch goal/a"]);
});

sandboxTest(
  "work that passes only by an ignored file that the agent made or changed does not land",
  async (box) => {
    await box.sh("printf '.env\\nlocal.cfg\\n*.tmp\\n' > .gitignore; echo off > local.cfg");
    await addGoal(box, "made", { check: "test -f made.txt && test -f .env" });
    await addGoal(box, "changed", { check: "test -f changed.txt && grep -q on local.cfg" });
    await addGoal(box, "untidy", { check: "test -f untidy.txt && grep -q off local.cfg" });
    await box.commit();
    const agent = `touch .env left.tmp; [ $GOAL_ID != changed ] || echo on > local.cfg; ${MAKE_FILE}`;
    const results = byGoal((await box.run(fleet(box, agent, "--max-steps", "1"))).json);
    assert.deepEqual([await landed(box), box.read("local.cfg")], [["untidy"], "off\n"]);
    assert.match(results.made.message, /git ignores.*\.env/);
    assert.match(results.changed.message, /git ignores.*local\.cfg/);
  },
);

sandboxTest("a terminal shows a live line for each goal", async (box) => {
  for (const id of ["first", "second"]) await addGoal(box, id);
  await box.commit();
  const agent = `${waitFor("test $(wc -l < $T/calls) = 2")}; sleep 0.4; ${MAKE_FILE}`;
  const { screen } = await onTerminal(box, fleet(box, agent));
  assert.match(screen, /2 running.*\n {2}first +Step 1.*\n {2}second +Step 1/);
  assert.match(screen, /Landed first/);
}, { ignore: NO_TERMINAL });

sandboxTest("a fleet says what it lacks", async (box) => {
  await addGoal(box, "a", { scope: "workspace" });
  await box.refused(fleet(box, "true"), "usage", /no commit/);
  await box.commit();
  await box.refused(fleet(box, "true", "--remote", "nowhere"), "not-found", /"nowhere"/);
  await box.refused(fleet(box, "true", "--into", "a..b"), "usage", /a\.\.b/);
  await box.sh("git switch -q --detach");
  await box.refused(fleet(box, "true"), "usage", /No branch/);
});
