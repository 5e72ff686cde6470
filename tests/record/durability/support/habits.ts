// Random sequences of goal's commands, git's everyday commands and tools that rewrite every file.
import fc from "fast-check";
import assert from "node:assert/strict";
import * as prettier from "prettier";
import { Sandbox } from "../../../support/sandbox.ts";

/** Each may be refused, as when git has taken the goal away or left half of it. */
const OURS = {
  note: (mark) => ["note", "g", "--message", `*  ${mark} oldName`],
  add: (mark) => [
    "ledger",
    "add",
    "g",
    "--item",
    `Item ${mark.length}`,
    "--verify",
    `test -f code.txt # ${mark.slice(5)}`,
  ],
  verify: () => "verify g",
  pause: () => "pause g --as waiting --reason later",
  unpause: () => "unpause g",
  finish: () => "finish g --already-met",
  recover: () => "recover g",
};

/** Each may fail, as when there is nothing to stash or a merge conflicts. */
const THEIRS = [
  "git add -A && git commit -qm all",
  "git commit -qam tracked",
  "git add -A",
  "git stash -q",
  "git stash -qu",
  "git stash pop -q",
  "git reset -q --hard",
  "git reset -q --hard HEAD~",
  "git reset -q HEAD~",
  "git checkout -q .",
  "git checkout -q HEAD~ -- .",
  "git checkout -q side",
  "git checkout -q main",
  "git clean -fdq",
  "git clean -fdxq",
  "echo more >> code.txt",
  "touch done",
  "grep -rlZ --exclude-dir=.git oldName . | xargs -0 perl -pi -e s/oldName/newName/g",
];

/** Prettier as an editor may run it: on each file, blind to the settings that would keep it away. */
async function formatEverything(box) {
  for (const [name, text] of Object.entries(box.snapshot())) {
    if (!/\.(md|yaml|json)$/.test(name)) continue;
    box.write(name, await prettier.format(text, { filepath: name, singleQuote: true }).catch(() => text));
  }
}

const step = fc.oneof(
  { arbitrary: fc.constant("note"), weight: 5 },
  { arbitrary: fc.constantFrom(...Object.keys(OURS)), weight: 4 },
  { arbitrary: fc.constant(THEIRS[0]), weight: 2 },
  { arbitrary: fc.constantFrom(...THEIRS), weight: 10 },
  { arbitrary: fc.constant("format"), weight: 1 },
);
const scope = fc.oneof({ arbitrary: fc.constant("project"), weight: 9 }, fc.constant("workspace"));

/** Gives the marks of the notes that were acknowledged. */
async function play(box, steps) {
  const marks = [];
  for (const [index, name] of steps.entries()) {
    if (name === "format") await formatEverything(box);
    else if (!OURS[name]) await box.start("sh", ["-c", name]).done;
    else {
      const mark = `mark-${index}-end`;
      const { code, stderr } = await box.run(OURS[name](mark));
      assert.doesNotMatch(stderr, /code: internal/);
      if (/code: (invalid-record|publication-\w+|ledger-\w+)/.test(stderr)) {
        assert.match(stderr, /goal recover/);
      }
      if (code === 0 && name === "note") marks.push(mark);
    }
  }
  return marks;
}

async function recover(box) {
  const { code, stderr } = await box.run("recover g");
  if (code !== 0) assert.match(stderr, /nothing-to-recover/);
}

async function checkSequence(box, scope, steps, counts) {
  box.write("code.txt", "oldName\n");
  await box.sh("git init -q -b main && git add -A && git commit -qm start && git branch side");
  await box.ok([
    "init",
    "--scope",
    scope,
    "--goal-id",
    "g",
    "--title",
    "Drop oldName",
    "--item",
    "Done",
    "--verify",
    "test -f done",
  ]);
  const marks = await play(box, steps);

  if ((await box.run("validate g")).code !== 0) counts.damaged++;
  await recover(box);
  await box.ok("validate g");
  if ((await box.ok("show g")).goal.status.outcome === "open") {
    const inGit = await box.sh("git log -p --all --reflog");
    const shown = Object.values(box.snapshot(scope === "project" ? "goals/g" : ".git/goal/goals/g")).join();
    assert.deepEqual(
      marks.filter((mark) => !(shown + inGit).includes(mark)),
      [],
      "a note was not brought back",
    );
    await box.ok("unpause g");
    await box.ok("note g --message again");
    box.write("done", "");
    box.write("code.txt", "");
    await box.ok("finish g --already-met");
  }
  // A whole older version is no damage, so a later note may lie only in the home. Git's own copies do not count.
  const kept = await box.sh("grep -rhoa --exclude-dir=objects 'mark-[0-9]*-end' . || true");
  assert.deepEqual(marks.filter((mark) => !kept.includes(mark)), [], "an acknowledged note was lost");
  counts.steps += steps.length;
  counts.notes += marks.length;
}

/** After any sequence, one `recover` must give a goal that can be finished, and no acknowledged note may be lost. */
export async function checkHabits(numRuns, seed) {
  const counts = { sequences: numRuns, steps: 0, notes: 0, damaged: 0 };
  const property = fc.asyncProperty(
    scope,
    fc.array(step, { maxLength: 24, size: "max" }),
    async (scope, steps) => {
      const box = new Sandbox();
      try {
        await checkSequence(box, scope, steps, counts);
      } finally {
        Deno.removeSync(box.base, { recursive: true });
      }
    },
  );
  await fc.assert(property, { numRuns, seed });
  return counts;
}
