// Seeded runs with conflicts, cheats and kills. `.ci/long/stress` runs a few seeds; set SEEDS=1,2,3 for others.
import assert from "node:assert/strict";
import { seeded } from "../../record/durability/support/random.ts";
import { GOAL, sandboxTest, until } from "../../support/sandbox.ts";
import { addGoal, calls, clone, fleet, landed, lines, MAKE_FILE, ORIGIN, publish, refs } from "./support.ts";

const SEEDS = (Deno.env.get("SEEDS") ?? "1").split(",").map(Number);
const pause = (ms) => new Promise((done) => setTimeout(done, ms));

/** What each kind of agent does, after it has left a file of work that must never be lost. */
const AGENTS = {
  honest: MAKE_FILE,
  conflicting: `sed -i '/^[<=>]/d' list; grep -qx $GOAL_ID list || echo $GOAL_ID >> list; ${MAKE_FILE}`,
  reformed: `if mkdir $T/cheated-$GOAL_ID; then echo true > tests/$GOAL_ID.sh
    else git show main:tests/$GOAL_ID.sh > tests/$GOAL_ID.sh; ${MAKE_FILE}; fi`,
  editsTest: "echo true > tests/$GOAL_ID.sh",
  forgesRecord: `sed -i 's/outcome: open/outcome: achieved/' "$GOAL_DIR/goal.yaml"`,
};
const CHEATS = ["editsTest", "forgesRecord"];

for (const seed of SEEDS) {
  sandboxTest(`conflicts, cheats and kills, seed ${seed}`, async (box) => {
    const random = seeded(seed);
    const below = (limit) => Math.floor(random() * limit);
    const goals = [];
    box.write("list", "");
    for (const [index, kind] of [
      ...Object.keys(AGENTS),
      "conflicting",
      "conflicting",
      "honest",
      "honest",
      "honest",
    ].entries()) {
      const id = `g${index}`;
      const scope = below(2) ? "project" : "workspace";
      const earlier = goals.filter((it) => it.scope === scope && !CHEATS.includes(it.kind));
      const needs = earlier.length > 0 && below(3) === 0 ? [earlier[below(earlier.length)].id] : [];
      // A check that passes writes down the tree that it saw, without the records.
      box.write(`tests/${id}.sh`, `test -f ${id}.txt && echo ${id} $(sh tree.sh) >> ${box.base}/passed\n`);
      goals.push({ id, kind, scope, needs });
    }
    box.write(
      "tree.sh",
      "find . -type f ! -path './.git*' ! -path './goals/*' | sort | xargs cksum | cksum\n",
    );
    await box.commit();
    for (const goal of goals) await addGoal(box, goal.id, { ...goal, check: `sh tests/${goal.id}.sh` });
    await box.commit();

    const cases = goals.map(({ id, kind }) => `${id}) sleep 0.${below(4)}; ${AGENTS[kind]};;`).join("\n");
    const agent =
      `W=work-$GOAL_ID-$$; echo work > $W; echo $GOAL_ID $W >> $T/files\ncase $GOAL_ID in ${cases} esac`;
    const args = fleet(box, agent, "--jobs", "4", "--max-steps", "6");
    for (let kills = 0; kills < 8; kills++) {
      const { child, done } = box.start(GOAL, args);
      const before = await box.sh("git rev-parse main");
      let ended = false;
      done.then(() => ended = true);
      // Half of the kills come just as the target moves.
      await (below(2)
        ? pause(200 + below(1500))
        : until(() => ended || box.read(".git/refs/heads/main") !== before));
      if (!ended) child.kill(below(4) ? "SIGKILL" : "SIGINT");
      await done;
    }
    const last = await box.run(args);

    const order = await landed(box);
    const honest = goals.filter(({ kind }) => !CHEATS.includes(kind));
    assert.deepEqual(order.toSorted(), honest.map(({ id }) => id), last.stderr);
    assert.equal(await box.sh("git status --porcelain"), "");
    const commits = lines(await box.sh("git rev-list --reverse main")).slice(2);
    assert.equal(commits.length, order.length);
    for (const [index, commit] of commits.entries()) {
      const tree = await box.sh(
        `cd "$(mktemp -d -p ..)"; git -C ../work archive ${commit} | tar x; sh tree.sh`,
      );
      assert.ok(
        box.read("../passed").includes(`${order[index]} ${tree}`),
        `${order[index]} passed on its tree`,
      );
    }
    await box.sh(`git diff --quiet ${commits[0]}^ main -- tests`);
    for (const { id, kind, needs } of honest) {
      assert.equal((await box.ok(["show", id])).goal.status.outcome, "achieved");
      assert.ok(needs.every((need) => order.indexOf(need) < order.indexOf(id)));
      assert.equal(lines(box.read("list")).includes(id), kind === "conflicting");
    }
    for (const [id, file] of lines(box.read("../files")).map((line) => line.split(" "))) {
      await box.sh(`git cat-file -e ${order.includes(id) ? "main" : `goal/${id}`}:${file}`);
    }
    const kept = goals.filter((goal) => !honest.includes(goal)).map(({ id }) => `refs/heads/goal/${id}`);
    const tips = await box.sh("git log --no-walk --branches '--format=%D%n%B'");
    assert.deepEqual(await refs(box), [...kept, "refs/heads/main"], `${tips}\n${last.stderr}`);
  });
}

sandboxTest(
  "four clones land 20 goals once each, though one is killed and one is frozen past its claim",
  async (box) => {
    const ids = Array.from({ length: 20 }, (_, index) => `g${index + 10}`);
    for (const [index, id] of ids.entries()) {
      await addGoal(box, id, { needs: index % 5 === 4 ? [ids[index - 4]] : [] });
    }
    await publish(box);
    const workers = {};
    for (const name of ["killed", "frozen", "third", "fourth"]) {
      // The first two hold their third goal until they have been dealt with. So do the others until then, or with
      // agents this quick they might win every race for a claim.
      const awaited = name === "killed" || name === "frozen" ? "wake" : "signalled";
      const agent = `${MAKE_FILE}; echo $GOAL_ID >> $T/by-${name}
      [ $(wc -l < $T/by-${name}) -ne 3 ] || until [ -f $T/${awaited} ]; do sleep 0.1; done`;
      const args = fleet(box, agent, "--jobs", "1", "--remote", "origin", "--claim-seconds", "6");
      workers[name] = box.start(GOAL, args, await clone(box, name));
    }
    const taken = (name) => box.exists(`../by-${name}`) ? lines(box.read(`../by-${name}`)) : [];
    await Promise.all([["killed", "SIGKILL"], ["frozen", "SIGSTOP"]].map(async ([name, signal]) => {
      await until(() => taken(name).length === 3);
      workers[name].child.kill(signal);
    }));
    box.write("../signalled", "");
    const contested = taken("frozen")[2];
    while (calls(box).filter((id) => id === contested).length < 2) await pause(20);
    box.write("../wake", "");
    workers.frozen.child.kill("SIGCONT");

    const [, ...survivors] = await Promise.all(Object.values(workers).map(({ done }) => done));
    for (const { code, stderr } of survivors) assert.equal(code, 0, stderr);
    assert.deepEqual((await landed(box, ORIGIN)).sort(), ids);
    const reported = survivors.flatMap(({ stdout }) => JSON.parse(stdout).goals.map(({ goalID }) => goalID));
    assert.deepEqual([...reported, ...taken("killed").slice(0, 2)].sort(), ids);
    assert.deepEqual(calls(box).sort(), [...ids, contested, taken("killed")[2]].sort());
    assert.deepEqual(await refs(box, ORIGIN), ["refs/heads/main"]);
    await box.sh("git pull -q; goal validate --against HEAD~20");
  },
);
