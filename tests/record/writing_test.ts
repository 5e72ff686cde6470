import fc from "fast-check";
import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";
import { awkwardText } from "../support/text.ts";

sandboxTest("awkward text survives flags, in both spellings", async (box) => {
  const texts = [
    "-v",
    "--help",
    "--json",
    "two\nlines",
    "tab\there",
    "? x\ry",
    ...fc.sample(awkwardText, { seed: 6, numRuns: 6 }),
  ];
  for (const [n, text] of texts.entries()) {
    const flag = (name) => n % 2 ? [`--${name}=${text}`] : [`--${name}`, text];
    await box.ok(["init", "--goal-id", `g${n}`, ...["title", "objective", "criterion"].flatMap(flag)]);
    await box.ok(["note", `g${n}`, ...["message", "next-action"].flatMap(flag)]);
    const { goal: { spec }, criteria, continuation } = await box.ok(`show g${n}`);
    const stored = [
      spec.title,
      spec.objective,
      criteria[0].statement,
      continuation.notes[0].text,
      continuation.nextAction,
    ];
    assert.deepEqual(stored, Array(5).fill(text));
  }
});

sandboxTest(
  "notes on an open attempt are stored, and those that name nothing draw a warning",
  async (box) => {
    await box.init("g");
    await box.refused(
      "checkpoint --expected-resource-version 1 --execution blocked --blocker why",
      "usage",
      /no attempt is open/,
    );
    await box.versioned("checkpoint", "g", "--attempt-id a --hypothesis first");
    const { stderr } = await box.run(
      "checkpoint --expected-resource-version 2 --blocker keys --prior-attempt zero --affected-criteria b,a,b",
    );
    assert.match(
      stderr,
      /--prior-attempt "zero" is not an attempt[^]*--affected-criteria "b" is not a criterion/,
    );
    const { hypothesis, blocker, priorAttemptID, affectedCriteria } = (await box.ok("show")).activeAttempt;
    assert.deepEqual(
      [hypothesis, blocker, priorAttemptID, affectedCriteria],
      ["first", "keys", "zero", ["a", "b"]],
    );
  },
);

sandboxTest("bad flags are named, all at once, and change nothing", async (box) => {
  const { message } = await box.refused("init --scope galaxy --goal-id Big --retention=ever", "usage");
  assert.deepEqual(message.split("\n").map((line) => line.split(" ")[0]).sort(), [
    "--goal-id",
    "--retention",
    "--scope",
    "--title",
  ]);
  await box.refused(
    ["init", "--title", "é".repeat(101)],
    "invalid-input",
    /spec.title must be at most 200 bytes/,
  );
  await box.refused("init --title T --item lonely", "usage", /1 --item flag but 0 --verify/);
  await box.refused(
    ["init", "--title", "T", "--item", "x", "--verify", "echo 'open"],
    "invalid-input",
    /not valid shell/,
  );
  await box.refused("init --title T --goals-root ../out", "outside-workspace");
  assert.deepEqual(box.snapshot(), {});
});

sandboxTest("folders and files honour the umask", async (box) => {
  await box.sh("umask 002; goal init --title T --goal-id g --scope project; goal note --message x");
  assert.equal(await box.sh("find goals -type d ! -perm 775; find goals -type f ! -perm 664"), "");
});

sandboxTest(
  "a missing target draws a warning, and a cycle through both default places is refused",
  async (box) => {
    await box.init("kept");
    await box.ok("init --title T --goal-id scratch");
    const { stderr } = await box.run(
      "set-relationships kept --expected-resource-version 1 --depends-on scratch,ghost",
    );
    assert.match(stderr, /^goal: warning: There is no goal "ghost"[^\n]*\n$/);
    await box.refused(
      "set-relationships scratch --expected-resource-version 1 --depends-on kept",
      "cycle",
      /kept, scratch/,
    );
  },
);

sandboxTest("catalog writes what resume reads, and resume sorts before it cuts", async (box) => {
  await box.init("zebra");
  await box.init("idle");
  await box.ok("init --title T --goal-id ant");
  for (const id of ["zebra", "ant"]) await box.ok(`note ${id} --message x --next-action feed-${id}`);
  assert.equal((await box.ok("catalog")).goals, 3);
  const live = await box.ok("resume --limit 1");
  assert.deepEqual(await box.ok("resume --limit 1 --catalog catalog.json"), live);
  assert.deepEqual(
    [live.goals[0].candidatePath, live.goals[0].continuation.nextAction, live.truncated],
    [".goal/goals/ant", "feed-ant", true],
  );
  box.edit("goals/catalog.json", "feed-ant", "feed-bee");
  await box.refused("resume --catalog catalog.json", "invalid-input", /digest does not match/);
});

sandboxTest("learning-proposal seals a proposal, and refuses a wrong digest", async (box) => {
  const ref = (id, kind = "task") => ({ kind, id });
  box.write(
    "p.json",
    JSON.stringify({
      apiVersion: "agents.alwaldend.com/v1alpha1",
      kind: "LearningProposal",
      ID: "retry",
      owner: "team",
      defectSignature: "flaky",
      reproducer: ref("a"),
      regressionRef: ref("b"),
      contractRef: ref("c"),
      fallback: "Wait",
      validationRefs: [ref("d")],
      retirementRule: "Never",
      frictionRefs: [ref("e", "artifact"), ref("f", "artifact")],
      limitations: null,
    }),
  );
  assert.equal(await box.ok("learning-proposal --input p.json --output sealed.json"), "");
  assert.match((await box.ok("learning-proposal --input sealed.json")).digest, /^sha256:/);
  box.edit("sealed.json", "flaky", "steady");
  await box.refused(
    "learning-proposal --input sealed.json",
    "invalid-input",
    /sealed.json: digest does not match/,
  );
});

sandboxTest(
  "slips that the format allows draw a warning, and those that it does not name their flag",
  async (box) => {
    await box.init("g");
    await box.versioned("checkpoint", "g", "--plan-only --plan-id p --plan-strategy S");
    assert.match(
      (await box.run(["note", "--message", `ran in ${box.root}`])).stderr,
      /The note:1: holds the workspace's absolute path/,
    );
    assert.match(
      (await box.run("checkpoint --expected-resource-version 3 --plan-id p")).stderr,
      /--plan-id "p" had no effect/,
    );
    await box.refused(
      ["checkpoint", "--expected-resource-version", "4", "--next-action", "x "],
      "usage",
      /--next-action starts or ends/,
    );
    await box.refused(
      "checkpoint --expected-resource-version 4 --affected-criteria \"a",
      "usage",
      /unclosed quote/,
    );
    for (const name of ["журнал.md", "отчёт.md"]) box.write(name, name);
    await box.versioned("checkpoint", "g", "--evidence журнал.md,отчёт.md");
    assert.equal((await box.ok("show")).activeAttempt.evidence.length, 3);
  },
);
