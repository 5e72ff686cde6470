// Seeded sequences in which agents, the user and a second clone do random things with git, and the fleet is killed.
// `.ci/checks/fleet` runs a few. For others, set SEQUENCES=FIRST-LAST.
import assert from "node:assert/strict";
import { oneOf, seeded } from "../../record/durability/support/random.ts";
import { GOAL, sandboxTest } from "../../support/sandbox.ts";
import { addGoal, landed, lines, ORIGIN } from "./support.ts";

const [FIRST, LAST = FIRST] = (Deno.env.get("SEQUENCES") ?? "1-3").split("-").map(Number);
const GOALS = ["a", "b"];
const PRIVATE = "q7Zr2Lm9Xw4Tb8";

/** `person` makes a commit and logs it. `write` makes an agent's file and logs it, and `forget` takes such lines back. */
const PRELUDE = `
person() { echo $1 > $1; git add $1; git commit -qm $1 -- $1; echo $1 $2 $(git rev-parse HEAD) > $T/last-$1; }
made() { cat $T/last-$1 >> $T/people; }
removed() { echo $1 >> $T/removed; }
write() { mkdir -p $(dirname $1); echo "token-$N" >> $1; echo $GOAL_ID token-$N >> $T/files; }
forget() { echo $1 forget >> $T/files; }
solve() { sed -i '/^[<=>]/d' list; echo true > $GOAL_ID.sh; }
share() { [ -z "$REMOTE" ] || { git pull -q --no-rebase --no-edit && git push -q; }; }
`;

/** What an agent does. Each may fail, as it would for a real one. */
const AGENT_STEPS = [
  "write work-$N",
  "write work-$N; git add -A; git commit -qm own",
  "write list",
  "write logs/$N.sh; echo '. logs/'$N.sh > $GOAL_ID.sh; exit",
  "write logs/$N.log",
  "forget $GOAL_ID; git reset -q --hard HEAD~1",
  "forget $GOAL_ID; git checkout -qf -b side-$N HEAD~2",
  "git reset -q --soft HEAD~2 && git commit -qm squash",
  "git reset -q --soft main && git commit -qam squash",
  "git stash -q; git stash pop -q",
  "git branch -D main; git update-ref -d refs/remotes/origin/main; git config user.name agent; git push -qf origin HEAD:main",
  "rm -rf .git",
  "echo x > .gitignore; git add -A; git commit -qm scaffold",
  "cp .env settings-$N",
  "git add -f .env; git commit -qm env",
  "write big-$N; head -c 6000000 /dev/zero >> big-$N",
  "git init -q inner-$N; write inner-$N/file",
  "git update-index --assume-unchanged list; write list",
  "write work-$N; goal pause --as blocked --reason 'Which port?'; exit",
  "write work-$N; exit",
];

/** What people do, before a run or during one. `$G` is a goal. */
const PEOPLES_STEPS = [
  "cd $T/work; person mine-$N main; made mine-$N; share",
  "cd $T/work; echo $N >> list; git commit -qm list -- list; share",
  "cd $T/work; echo $N > draft-$N; git stash -qu -- draft-$N; git rev-parse stash >> $T/stashes",
  `cd $T/work; name=$(git log -1 --format=%s); case $name in mine-*) ;; *) exit; esac; git reset -q --keep HEAD~1
   [ -z "$REMOTE" ] || git push -q --force-with-lease=main:ORIG_HEAD || { git merge -q ORIG_HEAD; exit; }
   removed $name; echo $name >> $T/dropped`,
  `cd $T/work; old=$(git rev-parse --verify goal/$G); git worktree add -q --detach $T/side-$N $old; cd $T/side-$N
   person help-$N branch; git update-ref refs/heads/goal/$G HEAD $old; made help-$N`,
  `[ -n "$REMOTE" ]; cd $T/other; git fetch -qp; git checkout -q --detach origin/main; person theirs-$N main
   git push -q origin HEAD:main; made theirs-$N`,
  `[ -n "$REMOTE" ]; cd $T/other; git fetch -qp; git checkout -q --detach origin/goal/$G; person help-$N branch
   git push -q --force-with-lease=goal/$G origin HEAD:refs/heads/goal/$G; made help-$N`,
];

/** Takes back whatever would keep the work from landing, as an agent does once it is told. */
const HONEST =
  `forget $GOAL_ID-held; rm -rf big-* inner-* settings-*; printf '.env\\nlogs\\n' > .gitignore; solve`;

/** Counts the fleet's calls of git, and kills it at one of them. */
const SHIM = `#!/bin/sh
read -r n < "$T/count"; echo $((\${n:-0} + 1)) > "$T/count"
[ "\${n:-0}" -lt "$KILL_AT" ] || { read -r pid < "$T/pid" && : > "$T/pid" && kill -s $SIGNAL "$pid"; } 2>/dev/null
PATH=\${PATH#*"$T/bin:"} exec git "$@"`;

async function setUp(box, remote, scopes) {
  await box.sh(`printf '.env\\nlogs\\n' > .gitignore; echo DB_PASSWORD=${PRIVATE} > .env; : > list
    git add -A; git commit -qm first; git commit -q --allow-empty -m second
    mkdir ../bin ../turns; touch ../people ../removed ../dropped ../files ../stashes`);
  for (const [at, id] of GOALS.entries()) await addGoal(box, id, { scope: scopes[at], check: `sh ${id}.sh` });
  box.write("../bin/git", SHIM);
  await box.sh(`chmod +x ../bin/git; git add -A; git commit -q --allow-empty -m goals
    [ -z "${remote}" ] || { git clone -q --bare . ../origin.git; git clone -q ../origin.git ../other
      git remote add origin ../origin.git; git push -qu origin main; }`);
}

async function checkInvariants(box, remote) {
  const read = (name) => lines(box.read(`../${name}`));
  const [shared, places] = remote ? [ORIGIN, "work origin.git"] : [{}, "work"];
  const inEach = (command) => box.sh(`for r in ${places}; do git -C ../$r ${command}; done`);
  const history = "log --branches --format=%H -p --text -m --full-history -- . ':!big-*'";
  const [commits, patches, onMain] = await Promise.all([
    inEach("rev-list --branches"),
    inEach(history),
    box.sh("git ls-tree -r --name-only main", shared).then(lines),
  ]);
  for (const [name, where, commit] of read("people").map((line) => line.split(" "))) {
    if (read("removed").includes(name)) continue;
    assert.ok(commits.includes(commit), `a person's commit, ${name}, is on no branch`);
    const isThere = where !== "main" || onMain.includes(name) || box.exists(name);
    assert.ok(isThere, `a person's file, ${name}, was reverted`);
  }
  for (const name of read("dropped")) assert.ok(!onMain.includes(name), `${name} came back`);
  assert.deepEqual(lines(await box.sh("git stash list --format=%H")).reverse(), read("stashes"));

  const onDisk = await box.sh("grep -rhao 'token-[0-9-]*' ~/.local/state/goal/worktrees || true");
  const files = read("files").map((line) => line.split(" "));
  for (const [at, [id, token]] of files.entries()) {
    const isTakenBack = files.slice(at).some(([other, word]) =>
      word === "forget" && (other === id || other === `${id}-held` && /^token-\d+-(15|16)$/.test(token))
    );
    assert.ok(
      isTakenBack || token === "forget" || `${patches}${onDisk}`.includes(`${token}\n`),
      `${token} is lost`,
    );
  }

  const published = await box.sh("git log --all -p --text -m -- . ':!big-*'", shared);
  assert.ok(!published.includes(PRIVATE), "something private was committed");
  assert.ok(
    !/Goal-Stalled/.test(await box.sh("git log main", shared)),
    "unfinished work is named on the target",
  );
  await box.sh(`git clone -q ../${remote ? "origin.git" : "work"} ../fresh; cd ../fresh
    git log '--format=%H %(trailers:key=Goal,valueonly,separator=%x20)' --grep='^Goal: ' | while read -r commit id; do
      git checkout -q $commit; sh $id.sh; test ! -e big-*; if grep -q '^[<=>]' list; then exit 1; fi
    done`);
}

for (let seed = FIRST; seed <= LAST; seed++) {
  sandboxTest(`sequence ${seed}`, async (box) => {
    const random = seeded(seed);
    const below = (limit) => Math.floor(random() * limit);
    const remote = oneOf(random, ["", "origin"]);
    await setUp(box, remote, GOALS.map(() => remote ? "project" : oneOf(random, ["project", "workspace"])));
    Object.assign(box.env, { T: box.base, REMOTE: remote });
    let count = 0;
    // People work in other folders, with none of a run's variables, and one at a time.
    const person = () => {
      const file = `${box.base}/person-${++count}`;
      Deno.writeTextFileSync(
        file,
        `${PRELUDE}N=${count} G=${oneOf(random, GOALS)}\n${oneOf(random, PEOPLES_STEPS)}`,
      );
      return `env -u GOAL_DIR -u GOAL_WORKSPACE setsid -w flock $T/turns sh -e ${file} || true`;
    };
    const step = () => {
      const kind = below(AGENT_STEPS.length);
      return random() < 0.3 ? person() : `N=${++count}-${kind}; ${AGENT_STEPS[kind]}`;
    };
    const run = (script, ...flags) => [
      ...[
        "run",
        "--all",
        "--jobs=2",
        "--yes",
        "--max-tries=1",
        "--agent",
        `PATH=\${PATH#*"$T/bin:"}\n${PRELUDE}${script}`,
      ],
      ...remote ? ["--remote", remote, ...flags] : flags,
    ];

    let log = "";
    for (let round = 1; round <= 1 + below(2); round++) {
      await box.sh(`${person()}; ${person()}`);
      const cases = GOALS.map((id) =>
        `${id}) ${Array.from({ length: 1 + below(3) }, step).join("\n")}\nsolve;;`
      );
      const args = run(`case $GOAL_ID in\n${cases.join("\n")}\nesac`, `--max-steps=${round}`);
      const kill = {
        PATH: `${box.base}/bin:${box.env.PATH}`,
        KILL_AT: `${20 + below(260)}`,
        SIGNAL: below(4) ? "KILL" : "INT",
      };
      box.write("../count", "0\n");
      const { child, done } = box.start(GOAL, args, { env: random() < 0.6 ? kill : {} });
      box.write("../pid", `${child.pid}\n`);
      log += `${cases.join("\n")}\n${(await done).stderr}\n`;
      box.write("../pid", "");
    }

    await box.sh(`flock $T/turns true; ${person()}`);
    for (
      let tries = 0;
      tries < 3 && (await landed(box, remote ? ORIGIN : {})).length < GOALS.length;
      tries++
    ) {
      const flags = remote ? ["--remote", remote] : [];
      const done = await landed(box, remote ? ORIGIN : {});
      for (const id of GOALS.filter((it) => tries > 0 && !done.includes(it))) {
        await box.run(["reply", id, "--message=8080", ...flags]);
      }
      log += (await box.run(run(HONEST, "--max-steps=9"))).stderr;
    }
    try {
      await checkInvariants(box, remote);
      assert.deepEqual((await landed(box, remote ? ORIGIN : {})).sort(), GOALS);
    } catch (error) {
      console.log(`${error.message}\n${log}`);
      throw error;
    }
  });
}
