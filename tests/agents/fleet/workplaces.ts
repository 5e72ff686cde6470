// Workplaces, the screen, hooks and people's commits. `.ci/checks/fleet` runs this file.
import assert from "node:assert/strict";
import { GOAL, sandboxTest } from "../../support/sandbox.ts";
import { NO_TERMINAL, onTerminal } from "../../support/terminal.ts";
import {
  addGoal,
  byGoal,
  calls,
  clone,
  fleet,
  landed,
  lines,
  MAKE_FILE,
  ORIGIN,
  publish,
  refs,
  waitFor,
  workplaces,
} from "./support.ts";

const REMOTE = ["--remote", "origin"];
const ONE_STEP = ["--max-steps", "1"];
const firstResult = async (box, args) => (await box.run(args)).json.goals[0];
const hook = (box, name, script) => {
  box.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`);
  return box.sh(`chmod +x .git/hooks/${name}`);
};

sandboxTest("an agent's git reaches nothing of the user's, and its patch reverts nothing", async (box) => {
  await box.sh(
    "echo 1 > old; git add -A; git commit -qm one; echo 2 > old; git commit -qam two; git branch mine",
  );
  await box.sh("echo 3 > old; git stash -q; echo new > feature; git add -A; git commit -qm three");
  await box.sh("git config --global alias.mine status");
  const moves = {
    back: "git reset -q --hard HEAD~2",
    disguised: "git reset -q --hard HEAD~2; git reset -q --soft main",
    squashed: "git reset -q --soft HEAD~2; git commit -qm all",
    erased: "git reset -q --hard HEAD~2; rm -rf .git",
    restarted:
      `git checkout -qb side HEAD~2; git commit -q --allow-empty -m own; git checkout -q -; git checkout -q -
      rm -rf .git; git init -q; git add -A; git commit -qm scaffold`,
    meddling:
      "git mine; ! git stash pop; ! git branch -D mine; git config --global user.name agent; git tag v1; rm -rf .git",
    stashing: "echo precious > aside; git stash -qu",
  };
  for (const id in moves) await addGoal(box, id, { scope: "workspace" });
  const state = "git stash list; git rev-parse mine; git tag; cat .git/config ~/.gitconfig old feature";
  const before = await box.sh(state);
  const cases = Object.entries(moves).map(([id, move]) => `${id}) ${move};;`).join("\n");
  await box.ok(fleet(box, `case $GOAL_ID in ${cases} esac; ${MAKE_FILE}`));
  assert.deepEqual([(await landed(box)).length, await box.sh(state)], [7, before]);
  assert.equal(await box.sh("git log --diff-filter=D --format=%s"), "");
  const kept = "git -C ~/.local/state/goal/worktrees/*/.kept/stashing-* show stash^3:aside";
  assert.equal(await box.sh(kept), "precious\n");
});

sandboxTest("an agent may revert the last commit, after looking at the one before", async (box) => {
  await box.sh("echo good > f; git add -A; git commit -qm good; echo bad > f; git commit -qam bad");
  await addGoal(box, "a", { scope: "workspace", check: "grep -q good f" });
  await box.ok(
    fleet(box, "git checkout -q HEAD~1; git checkout -q -; git revert --no-edit HEAD", ...ONE_STEP),
  );
  assert.equal(box.read("f"), "good\n");
});

sandboxTest("ignored source goes back by name, and what does not land is kept", async (box) => {
  await box.sh(
    "printf 'logs\\nbuild\\nnode_modules\\n' > .gitignore; mkdir node_modules; echo false > node_modules/dep",
  );
  await addGoal(box, "a", { check: "sh a.sh" });
  await box.commit();
  await box.ok(fleet(
    box,
    `case $(wc -l < $T/calls) in
    1) mkdir -p src/build; echo 'true # precious' > src/build/f.sh; echo '. src/build/f.sh' > a.sh;;
    2) grep -q 'git ignores: src/build' $T/prompt-a; echo true > node_modules/dep; echo '. node_modules/dep' > a.sh;;
    3) grep -q 'git ignores: node_modules/dep' $T/prompt-a; cp src/build/f.sh a.sh;;
    esac`,
  ));
  assert.deepEqual([calls(box).length, box.read("a.sh")], [3, "true # precious\n"]);
  await box.sh("grep -q precious ~/.local/state/goal/worktrees/*/.kept/a-*/src/build/f.sh");
});

sandboxTest(
  "work that needs an empty folder, which no commit holds, fails in the fresh checkout",
  async (box) => {
    await addGoal(box, "a", { check: "test -f a.txt -a -d uploads" });
    await box.commit();
    await box.run(fleet(box, `mkdir -p uploads; ${MAKE_FILE}`, ...ONE_STEP));
    assert.deepEqual(await landed(box), []);
  },
);

sandboxTest("a large file waits in the workplace until a person approves it", async (box) => {
  await box.sh("git config user.name Ann; git config user.email ann@example.com");
  await addGoal(box, "a");
  await box.commit();
  const agent = `if grep -q 'over 5 MB' $T/prompt-a; then goal pause --as blocked --reason 'May it stay?'; fi
    head -c 6000000 /dev/zero > 'big model.bin'; ${MAKE_FILE}`;
  assert.equal((await firstResult(box, fleet(box, agent))).question, "May it stay?");
  assert.equal(await box.sh("git log --all -- '*.bin'"), "");
  await box.sh("git switch -qc elsewhere");
  const { code, screen } = await onTerminal(box, ["approve", "a"], { typed: "y\n" });
  assert.equal(code, 0, screen);
  assert.match(screen, /big model\.bin/);
  assert.deepEqual(
    [await landed(box), await box.sh("git cat-file -s 'main:big model.bin'")],
    [["a"], "6000000\n"],
  );
}, { ignore: NO_TERMINAL });

sandboxTest(
  "the settings give the setup and the message, and the user's hooks get their say",
  async (box) => {
    box.write(".gitignore", "made\n");
    box.write("goal.config.yaml", `setup: touch made\ncommitMessage: "{type}({id}): {title}"\n`);
    await addGoal(box, "a", { check: "test -f made -a -f a.txt" });
    await publish(box);
    await hook(
      box,
      "pre-commit",
      "git diff --cached | grep TODO && exit 1; grep -q DONE a.txt || { echo DONE > a.txt; exit 1; }",
    );
    await hook(box, "commit-msg", "echo no ticket; exit 1");
    await hook(box, "pre-push", `cat a.txt >> ${box.base}/pushed`);
    const agent = `if grep -q 'pre-commit' $T/prompt-a; then rm b; else echo TODO > b; fi; ${MAKE_FILE}`;
    const { reason, message } = await firstResult(box, fleet(box, agent, ...REMOTE));
    assert.deepEqual([reason, /commit-msg hook refused: no ticket/.test(message)], ["LandingBlocked", true]);
    await hook(box, "commit-msg", `printf '\\nRefs 12\\n' >> "$1"`);
    await box.ok(fleet(box, agent, ...REMOTE));
    assert.match(await box.sh("git log -1 --format=%B"), /^feature\(a\): Goal a\n[^]*Refs 12/);
    assert.deepEqual(
      [await landed(box), calls(box).length, box.read("../pushed")],
      [["a"], 2, "DONE\nDONE\n"],
    );
  },
);

sandboxTest("a signer gets the terminal", async (box) => {
  await addGoal(box, "a");
  await box.commit();
  box.write(
    "../gpg",
    `#!/bin/sh -e\ncat > /dev/null; echo Passphrase: > /dev/tty; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
    printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'`,
  );
  await box.sh(`chmod +x ../gpg; git config gpg.program ${box.base}/gpg; git config commit.gpgSign true`);
  assert.match((await onTerminal(box, fleet(box, MAKE_FILE))).screen, /Passphrase:/);
  assert.match(await box.sh("git cat-file commit main"), /gpgsig[^]*Goal: a/);
}, { ignore: NO_TERMINAL });

sandboxTest("submodules are filled, and files written in one go back to the agent", async (box) => {
  Object.assign(box.env, {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "protocol.file.allow",
    GIT_CONFIG_VALUE_0: "always",
  });
  await box.sh(`git init -q ../library; (cd ../library; echo 1 > f; git add f; git commit -qm f)
    for name in here absent; do git submodule -q add ../library $name; done`);
  await addGoal(box, "a", { check: "cat here/f absent/f a.txt" });
  await box.commit();
  await box.sh("git submodule -q deinit absent");
  await box.ok(
    fleet(
      box,
      `if grep -q 'commit here' $T/prompt-a; then rm here/new; else touch here/new; fi; ${MAKE_FILE}`,
    ),
  );
  assert.deepEqual([calls(box).length, await landed(box)], [2, ["a"]]);
});

sandboxTest("what a landed goal installed reaches the goals beside it and after it", async (box) => {
  await box.sh(
    "echo node_modules > .gitignore; mkdir node_modules; touch node_modules/old requirements-{}.txt",
  );
  for (const id of "ab") await addGoal(box, id, { check: `cat node_modules/${id} requirements-${id}.txt` });
  await addGoal(box, "c", {
    needs: ["a", "b"],
    check: "cat node_modules/a node_modules/b node_modules/old c.txt",
  });
  await box.commit();
  const agent = `${waitFor("test $(wc -l < $T/calls) -ge 2")}
    if [ $GOAL_ID = c ]; then ${MAKE_FILE}; else touch node_modules/$GOAL_ID requirements-$GOAL_ID.txt; fi`;
  await box.ok(fleet(box, agent, ...ONE_STEP));
  assert.deepEqual([(await landed(box)).length, await box.sh("ls node_modules")], [3, "old\n"]);
});

sandboxTest("a check that fails beside another is tried alone, and each goal has a slot", async (box) => {
  const port = `mkdir ${box.base}/port && sleep 0.5 && rmdir ${box.base}/port`;
  for (const id of "ab") {
    await addGoal(box, id, { check: `test $GOAL_SLOT -gt 0 -a -f ${id}.txt && ${port}` });
  }
  await box.commit();
  await box.ok(
    fleet(box, `${waitFor("test $(wc -l < $T/calls) = 2")}; echo $GOAL_SLOT > $GOAL_ID.txt`, ...ONE_STEP),
  );
  assert.equal(await box.sh("sort a.txt b.txt"), "1\n2\n");
});

sandboxTest("an agent that works in the user's checkout is named, with the files", async (box) => {
  await addGoal(box, "a");
  await box.commit();
  await box.sh("touch -t 202001010000 earlier");
  const { message } = await firstResult(
    box,
    fleet(box, `sleep 0.05; cd ${box.root}; ${MAKE_FILE}`, ...ONE_STEP),
  );
  assert.match(message, /changed in your own checkout meanwhile: a\.txt$/);
});

sandboxTest(
  "a proven branch keeps people's commits, is mended when it conflicts, and stays deleted",
  async (box) => {
    box.write("list", "");
    await addGoal(box, "a", { check: "grep -qx a list" });
    await publish(box);
    const args = fleet(
      box,
      "sed -i '/^[<=>]/d' list; grep -qx a list || echo a >> list",
      ...REMOTE,
      "--no-land",
    );
    const other = await clone(box, "other");
    const tip = () => box.sh("git rev-parse goal/a", ORIGIN);
    await box.ok(args);
    const proven = await tip();
    await box.run(args);
    assert.equal(await tip(), proven);

    const theirs = await box.sh(
      `git commit -q --allow-empty -m newer; git push -q; git fetch -q; git switch -q goal/a; git rebase -q main
    echo help > help; git add -A; git commit -qm help; git push -qf; git rev-parse HEAD`,
      other,
    );
    await box.ok(args);
    await box.sh("git switch -q main; echo other > list; git commit -qam clash; git push -q", other);
    await box.ok(args);
    assert.deepEqual(calls(box), ["a", "a"]);
    await box.sh(
      `git merge-base --is-ancestor ${theirs.trim()} goal/a; git merge-base --is-ancestor main goal/a`,
      ORIGIN,
    );
    assert.equal(await box.sh("git show goal/a:list goal/a:help", ORIGIN), "a\nother\nhelp\n");
    assert.match(await box.sh("git show goal/a:goals/a/goal.yaml", ORIGIN), /outcome: achieved/);
    assert.doesNotMatch(await box.sh("git log -p goal/a", ORIGIN), /Goal-Stalled|>>>>>>>/);

    await box.sh("git update-ref -d refs/heads/goal/a", ORIGIN);
    await box.run(fleet(box, "false", ...REMOTE, "--no-land"));
    assert.equal(await box.sh("git diff --name-only main goal/a -- list help", ORIGIN), "");
  },
);

sandboxTest("a goal's branch that is checked out is not moved", async (box) => {
  await addGoal(box, "a");
  await box.commit();
  await box.run(fleet(box, "touch half", ...ONE_STEP));
  await box.sh("git switch -q goal/a");
  const { message } = await firstResult(box, fleet(box, MAKE_FILE, "--into", "main"));
  assert.deepEqual([/goal\/a is checked out/.test(message), await box.sh("git status -s")], [true, ""]);
});

sandboxTest("line ends, filters and SHA-256 are as in the user's repository", async (box) => {
  await box.sh(`rm -rf .git; git init -q -b main --object-format=sha256
    git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
    printf '*.txt filter=rot\\n*.bat eol=crlf\\n' > .gitattributes; echo clear > old.txt; printf 'x\\r\\n' > m.bat`);
  await addGoal(box, "a", { check: "grep -q clear old.txt && grep -q done a.txt" });
  await box.commit();
  await box.ok(fleet(box, `test -z "$(git status -s)"; ${MAKE_FILE}`));
  assert.deepEqual(lines(await box.sh("git diff --name-only main~ -- ':!goals'; git show main:a.txt")), [
    "a.txt",
    "qbar",
  ]);
});

sandboxTest("a branch that an earlier release parked is taken up", async (box) => {
  await addGoal(box, "a");
  await box.commit();
  await box.sh(`git switch -qc goal/a; echo half > half; git add -A
    git commit -qm 'Keep the unfinished work on a' -m 'Goal-Stalled: NoProgress'; git switch -q main`);
  await box.ok(fleet(box, "mv half a.txt"));
  assert.deepEqual([box.read("a.txt"), (await box.ok("status")).needsYou], ["half\n", []]);
  assert.ok((await refs(box)).includes("refs/heads/goal/a"), "nothing says that its commits are ours");
});

sandboxTest("a git that is too old is named", async (box) => {
  await addGoal(box, "a");
  await box.commit();
  box.write(
    "../bin/git",
    `#!/bin/sh\ncase "$*" in *version) echo git version 2.34.1;; *) PATH=\${PATH#*bin:} exec git "$@";; esac`,
  );
  await box.sh("chmod +x ../bin/git");
  const { stderr } = await box.start(GOAL, fleet(box, MAKE_FILE), {
    env: { PATH: `${box.base}/bin:${box.env.PATH}` },
  }).done;
  assert.match(stderr, /Git 2\.34\.1 is too old[^]*2\.38/);
});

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

sandboxTest("a goal cannot land by weakening a test of one that landed meanwhile", async (box) => {
  box.write("tests/a_test.sh", "test -f a.txt && test ! -f b.txt\n");
  await addGoal(box, "a", { check: "sh tests/a_test.sh" });
  await addGoal(box, "b");
  await box.commit();
  const weaken = `${waitFor(`test -f ${box.root}/a.txt`)}; echo true > tests/a_test.sh`;
  const agent = `if [ $GOAL_ID = b ]; then ${weaken}; fi; ${MAKE_FILE}`;
  await box.run(fleet(box, agent, "--max-steps", "2"));
  assert.deepEqual(await landed(box), ["a"]);
  assert.match(box.read("../prompt-b"), /tests-changed/);
});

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
    assert.equal(await workplaces(box), 3, "each holds files that are in no commit");
  },
);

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

sandboxTest(
  "a workspace goal that landed just before a kill loses its branch, and holds nobody up",
  async (box) => {
    box.write("README", "");
    await box.commit();
    await addGoal(box, "a", { scope: "workspace" });
    await box.ok(fleet(box, MAKE_FILE));
    await box.sh(
      `git branch goal/a "$(GIT_COMMITTER_NAME='goal run' git commit-tree -p main~ -m 'Goal a' main^{tree})"`,
    );
    await addGoal(box, "b", { scope: "workspace", needs: ["a"] });
    await box.ok(fleet(box, MAKE_FILE));
    assert.deepEqual([await landed(box), await refs(box)], [["a", "b"], ["refs/heads/main"]]);
  },
);
