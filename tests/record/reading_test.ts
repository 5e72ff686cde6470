// Records as git, editors and older releases leave them.
import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";

async function goalWithAttempt(box, id = "g") {
  await box.init(id, { flags: ["--criterion", "It works"] });
  box.write("notes.md", "one\ntwo\n");
  await box.versioned("checkpoint", id, "--attempt-id a --evidence notes.md");
}

sandboxTest("a goal without a ledger has only the keys that the Go implementation knows", async (box) => {
  await goalWithAttempt(box);
  await box.ok("note --message hello");
  await box.ok("pause --reason lunch");
  const { spec, status } = box.yaml("goals/g/goal.yaml");
  assert.deepEqual(Object.keys(spec), ["title", "scope", "retention", "relationships"]);
  assert.equal(
    Object.keys(status).join(" "),
    "lifecycleGeneration outcome execution activeAttemptID acceptedAttemptID acceptedResultDigest criteriaRevision plans promotion migration observedAt",
  );
  assert.equal(
    await box.sh("ls -A goals/g | LC_ALL=C sort | xargs"),
    "README.md attempts criteria-revisions criteria.yaml goal.yaml\n",
  );
});

for (const attributes of [true, false]) {
  sandboxTest(
    `a clone with core.autocrlf is valid and writable, ${attributes ? "with" : "without"} .gitattributes`,
    async (box) => {
      await goalWithAttempt(box);
      await box.init("empty", { checks: ["true"] });
      await box.ok("verify empty");
      if (!attributes) box.remove("goals/.gitattributes");
      await box.commit();
      await box.sh("git clone -q -c core.autocrlf=true . clone");
      assert.equal(box.read("clone/goals/g/attempts/a/evidence/notes.md").includes("\r"), !attributes);
      const there = { cwd: "clone" };
      assert.equal((await box.ok("validate --against HEAD", there)).compared, 2);
      assert.equal((await box.ok("doctor g", there)).publicationState, "stable");
      await box.ok("note g --message more", there);
      await box.ok("note empty --message more", there);
      await box.ok("validate --against HEAD", there);
    },
  );
}

sandboxTest("the user's own git settings in a goals root are kept", async (box) => {
  box.write("goals/.gitignore", "mine\n");
  await box.init("g");
  assert.equal(box.read("goals/.gitignore"), "mine\n");
  assert.match(box.read("goals/.gitattributes"), /-text/);
});

sandboxTest("litter and unrelated folders are ignored, but any part of a record is a record", async (box) => {
  await goalWithAttempt(box);
  for (const folder of [
    "",
    "g/",
    "g/attempts/",
    "g/attempts/a/",
    "g/attempts/a/evidence/",
    "g/criteria-revisions/",
  ]) {
    for (const name of [".DS_Store", ".gitkeep", ".plan.md.swp", "plan.md~", "._notes.md"]) {
      box.write(`goals/${folder}${name}`, "\0");
    }
  }
  box.write("goals/drafts/README.md", "# Ideas\n");
  assert.equal((await box.ok("validate")).count, 1);
  await box.ok("note --message still-writable");
  box.write("goals/drafts/criteria.yaml", "");
  await box.refused("validate", "invalid-record", /goals\/drafts\/goal.yaml: is missing/);
});

sandboxTest("switching branches leaves no broken record behind", async (box) => {
  await box.commit();
  await box.sh("git checkout -qb one");
  await box.init("g");
  await box.commit();
  await box.sh("git checkout -qb two");
  await box.versioned("checkpoint", "g", "--attempt-id a");
  await box.commit();
  await box.sh("git checkout -q one");
  assert.equal((await box.ok("show g")).total, 0);
  await box.sh("git checkout -q main");
  assert.deepEqual((await box.ok("list")).problems, undefined);
  assert.equal((await box.ok("validate")).count, 0);
});

sandboxTest("one broken record is named, breaks nothing else, and is never overwritten", async (box) => {
  for (const id of ["bad", "good", "needy", "torn"]) await box.init(id);
  await box.versioned("set-relationships", "needy", "--depends-on bad");
  box.write("goals/bad/goal.yaml", "spec: [\n");
  box.edit(
    "goals/torn/goal.yaml",
    /  title: .*\n/,
    "<<<<<<< HEAD\n  title: A\n=======\n  title: B\n>>>>>>> other\n",
  );
  const { json, stderr } = await box.run("list");
  assert.deepEqual(json.goals.map((goal) => goal.goalID), ["good", "needy"]);
  assert.deepEqual(json.problems.map(({ goalID, code }) => [goalID, code]), [
    ["bad", "invalid-record"],
    ["torn", "merge-conflict"],
  ]);
  assert.match(
    stderr,
    /goals\/bad\/goal.yaml:2:1: not valid YAML[^]*goals\/torn\/goal.yaml:\d+: holds merge-conflict markers/,
  );
  assert.deepEqual((await box.ok("ready")).goals.map((goal) => goal.goalID), ["good"]);
  for (const command of ["graph", "validate"]) {
    await box.refused(command, "invalid-record", /goals\/bad[^]*goals\/torn/);
  }
  await box.versioned("set-relationships", "good", "--parent-goal needy");
  await box.refused("init --title T --goal-id bad", "already-exists");
  await box.refused("init --title T --goal-id bad --scope project", "already-exists");
  assert.equal(box.read("goals/bad/goal.yaml"), "spec: [\n");
});

sandboxTest("an invalid record's problems come all at once, each with file, field and cause", async (box) => {
  await goalWithAttempt(box);
  box.edit("goals/g/goal.yaml", "scope: project", "scope: galaxy\n  colour: red");
  box.edit("goals/g/goal.yaml", "lifecycleGeneration: 1", "lifecycleGeneration: many");
  box.edit("goals/g/attempts/a/evidence/notes.md", "two", "three");
  const before = box.snapshot();
  const { message, hint } = await box.refused("note g --message x", "invalid-record");
  assert.deepEqual(message.split("\n"), [
    "goals/g/goal.yaml: spec.colour is not a known key",
    `goals/g/goal.yaml: spec.scope must be one of workspace, project (got "galaxy")`,
    `goals/g/goal.yaml: status.lifecycleGeneration must be a whole number (got "many")`,
    "goals/g/attempts/a/evidence/notes.md: does not match its digest in attempt.yaml, so it was changed after it was stored",
  ]);
  assert.match(hint, /goal recover g/);
  assert.deepEqual(box.snapshot(), before);
});

sandboxTest("a record with the older, shorter migration block opens and can be written", async (box) => {
  await box.init("g");
  const block = `  migration:\n    sourceFormat: unversioned\n    sourceDigest: sha256:${
    "a".repeat(64)
  }\n    migratedAt: "2026-01-01T00:00:00Z"\n`;
  box.edit("goals/g/goal.yaml", /  migration:\n( {4}.*\n)+/, block);
  box.edit("goals/g/goal.yaml", "  plans: []\n", "");
  assert.equal((await box.ok("show")).goal.status.plans, null);
  await box.ok("note --message x");
  assert.equal((await box.ok("show")).goal.status.migration.sourceFormat, "unversioned");
});

sandboxTest("attempts are ordered by instant, not as strings", async (box) => {
  await box.init("g");
  box.write("review.yaml", "decision: refine");
  for (const [id, time] of [["early", "00:00:00Z"], ["late", "00:00:00.5Z"]]) {
    await box.versioned("checkpoint", "g", `--attempt-id ${id} --close-attempt --review-file review.yaml`);
    box.edit(`goals/g/attempts/${id}/attempt.yaml`, /observedAt: .*/, `observedAt: "2030-01-01T${time}"`);
  }
  assert.deepEqual((await box.ok("show")).attempts.map((it) => it.attemptID), ["late", "early"]);
});

sandboxTest("goals with one title, made in two clones, merge", async (box) => {
  await box.commit();
  await box.sh("git clone -q . ../other");
  for (const cwd of [".", "../other"]) {
    await box.sh("goal init --scope project --title Same; git add -A; git commit -qm goal", { cwd });
  }
  await box.sh("git pull -q --no-rebase --no-edit ../other main");
  assert.equal((await box.ok("validate")).count, 2);
});

sandboxTest(
  "a stored record may use null values and explicit tags, but no day that does not exist",
  async (box) => {
    await box.init("g");
    box.edit("goals/g/goal.yaml", "  generation: 1", "  generation: !!int 1\n  labels: {tier: }");
    assert.deepEqual((await box.ok("show")).goal.metadata.labels, { tier: "" });
    box.edit("goals/g/goal.yaml", /observedAt: .*/, "observedAt: 2030-02-30T00:00:00Z");
    await box.refused("show g", "invalid-record", /status.observedAt must be an RFC 3339 time/);
  },
);
