// Backlogs, clones and histories, for the tests of many agents at once.
import assert from "node:assert/strict";

export const lines = (text) => text.split("\n").filter(Boolean);

/** An agent that makes the file which `addGoal` asks for by default. */
export const MAKE_FILE = `echo done > "$GOAL_ID.txt"`;

export async function addGoal(box, id, { check = `test -f ${id}.txt`, scope = "project", needs = [] } = {}) {
  const flags = ["--scope", scope, "--goal-id", id, "--title", `Goal ${id}`, "--item", id, "--verify", check];
  await box.ok(["init", ...flags, ...needs.flatMap((it) => ["--depends-on", it])]);
}

/** Commits everything, and pushes it to a new bare remote, `origin`. */
export async function publish(box) {
  await box.commit();
  await box.sh(`git init -q --bare -b main ../origin.git
    git remote add origin "$(cd ../origin.git && pwd)"
    git push -qu origin main`);
}

/** Gives the options that run a command in a new clone of `origin`. */
export async function clone(box, name) {
  await box.sh(`git clone -q ../origin.git ../${name}`);
  return { cwd: `../${name}` };
}

export const ORIGIN = { cwd: "../origin.git" };

/** The goals that have landed on a branch, oldest first. None may have landed twice. */
export async function landed(box, options, branch = "main") {
  const ids = lines(
    await box.sh(`git log --reverse '--format=%(trailers:key=Goal,valueonly)' ${branch} --`, options),
  );
  assert.deepEqual(ids, [...new Set(ids)]);
  return ids;
}

export const refs = async (box, options) =>
  lines(await box.sh("git for-each-ref '--format=%(refname)'", options));

/** The arguments of a fleet whose agent logs its calls and prompts in `$T`, and then runs `script`. */
export function fleet(box, script, ...flags) {
  const agent = `set -e; T=${box.base}; echo $GOAL_ID >> $T/calls; cat > $T/prompt-$GOAL_ID\n${script}`;
  return ["run", "--all", "--jobs", "2", "--yes", "--max-tries", "1", "--agent", agent, ...flags];
}

export const calls = (box) => box.exists("../calls") ? lines(box.read("../calls")) : [];

export const waitFor = (condition) => `until ${condition}; do sleep 0.05; done`;

export const workplaces = async (box) =>
  lines(await box.sh("ls -d ~/.local/state/goal/worktrees/*/* || true")).length;
export const byGoal = ({ goals }) => Object.fromEntries(goals.map((result) => [result.goalID, result]));
