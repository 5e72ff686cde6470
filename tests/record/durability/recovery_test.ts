// What interrupted writes leave behind, and what every command makes of it.
import assert from "node:assert/strict";
import { sandboxTest } from "../../support/sandbox.ts";
import { FAULTS, FaultyDisk } from "./support/faulty-disk.ts";
import { call, must } from "./support/in-process.ts";
import { text } from "./support/limits.ts";

/** Runs a command whose disk fails for good from the first rename to a path that ends in `target`. */
async function interrupt(box, args, target) {
  const disk = new FaultyDisk(box.base);
  const dead = new FaultyDisk(box.base, { fault: FAULTS["disk gone"], at: 0 });
  const { rename } = disk;
  disk.rename = (from, to) =>
    to.match(target) ? Object.assign(disk, dead).rename(from, to) : rename(from, to);
  const { failure } = await call(box, args, { disk });
  assert.ok(failure, "it was not interrupted");
  return failure;
}

const staged = (box, name) =>
  `goals/g/${Object.keys(box.snapshot("goals/g")).find((it) => it.includes("-stage/") && it.endsWith(name))}`;
const leftovers = (box, folder) =>
  Object.keys(box.snapshot(folder)).filter((name) => name.includes(".goal-"));

sandboxTest("recover finishes a write of 16 MiB, and until then nothing reads through it", async (box) => {
  await box.init("g");
  await box.ok("checkpoint g --expected-resource-version 1 --attempt-id a");
  box.write("../log.md", text(16 * 1024 * 1024));
  const failure = await interrupt(
    box,
    "checkpoint g --expected-resource-version 2 --evidence ../log.md",
    /attempt\.yaml$/,
  );
  assert.match(failure.hint, /goal recover g/);

  const pending = box.snapshot();
  for (const args of [
    "show",
    "brief",
    "ledger list",
    "validate",
    "render",
    "note --message x",
    "attach --session-id s",
  ]) {
    await box.refused(`${args} g`, "publication-incomplete");
  }
  assert.equal((await box.ok("list")).problems[0].code, "publication-incomplete");
  assert.equal((await box.ok("doctor")).publicationState, "partial-intent");
  assert.deepEqual(box.snapshot(), pending);

  assert.equal((await box.ok("recover")).resourceVersion, "3");
  assert.ok(box.read("goals/g/attempts/a/evidence/log.md") === box.read("../log.md"));
  assert.deepEqual(leftovers(box), []);
});

sandboxTest("damaged staged bytes are never installed", async (box) => {
  await box.init("g");
  const old = box.snapshot("goals/g");
  await interrupt(box, "note g --message hello", /goals\/g\/goal\.yaml$/);
  box.write(staged(box, "plan.md"), "damaged");
  assert.equal((await box.ok("recover")).discarded, true);
  await box.ok("render g");
  assert.deepEqual(box.snapshot("goals/g"), old);

  await interrupt(box, "note g --message hello", /goals\/g\/attempts\//);
  box.write(staged(box, "plan.md"), "damaged");
  const { asideFolder } = await box.ok("recover");
  await box.ok("validate g");
  assert.ok(!Object.values(box.snapshot("goals/g")).includes("damaged"));
  assert.ok(Object.values(box.snapshot(asideFolder)).includes("damaged"));
});

sandboxTest("leftovers are ignored by readers, block no promotion, and are swept by writers", async (box) => {
  await box.ok("init --goal-id g --title G");
  await box.ok("checkpoint g --expected-resource-version 1 --attempt-id a");
  await box.ok("pause g --reason ready");
  const names = [
    ".goal-write-1",
    ".goal-publication-stage/pub-1/goal.yaml",
    "criteria-revisions/.goal-immutable-2",
    "attempts/.goal-attempt-3/plan.md",
    "attempts/a/.goal-write-4",
    "attempts/a/evidence/.goal-write-5",
  ];
  for (const name of names) box.write(`.git/goal/goals/g/${name}`, "half");
  for (const name of [".goal-create-6/goal.yaml", ".goal-init-7/goal.yaml", ".goal-promote-8/goal.yaml"]) {
    box.write(`goals/${name}`, "half");
  }
  Deno.utimeSync(box.path("goals/.goal-init-7"), 0, 0);

  const before = box.snapshot();
  for (const args of ["show g", "validate", "list"]) await box.ok(args);
  assert.equal((await box.ok("doctor g")).publicationState, "stable");
  assert.deepEqual(box.snapshot(), before);

  await box.ok("promote g --expected-resource-version 3");
  await box.ok("unpause --goal-dir .goal/goals/g");
  // The Go implementation may still be writing this one.
  assert.deepEqual([...leftovers(box), ...leftovers(box, ".git/goal")], ["goals/.goal-promote-8/goal.yaml"]);
});

sandboxTest("supersede that stops between its two goals says so, and a repeat finishes it", async (box) => {
  await box.init("g", { checks: ["true"] });
  const args = "supersede g --reason typo --item More --verify :";
  const failure = await interrupt(box, args, /goals\/g-\w+$/);
  assert.match(`${failure.message} ${failure.hint}`, /is superseded.*repeat this command/);
  const successor = await box.ok(args);
  assert.deepEqual(await box.ok(args), successor);
  await box.refused("supersede g --reason other", "already-exists", /another reason/);
  await box.refused(`${args} --item Extra --verify :`, "already-exists", /other terms/);
  assert.equal((await box.ok("validate")).count, 2);
});

sandboxTest("a refusal leaves no new goals root", async (box) => {
  await box.ok("init --goal-id g --title G");
  await box.refused("init --scope project --goal-id g --title G", "already-exists");
  await box.refused("promote g --expected-resource-version 9", "stale-resource-version");
  assert.ok(!box.exists("goals"));
});

sandboxTest("a goal may take the place of empty folders, but not of a backup file", async (box) => {
  await box.sh("mkdir -p goals/g/attempts/a/evidence");
  await box.init("g");
  await box.ok("validate");
  box.write("goals/h/goal.yaml~", "the last copy");
  await box.refused("init --scope project --goal-id h --title H", "already-exists");
  assert.equal(box.read("goals/h/goal.yaml~"), "the last copy");
});

sandboxTest("an output file keeps its permissions, and never replaces a pipe", async (box) => {
  await must(box, "init --title G");
  await box.sh("mkfifo pipe && touch private.json && chmod 600 private.json");
  await box.refused("catalog --output pipe", "invalid-input", /not a regular file/);
  await box.ok("catalog --output private.json");
  assert.ok(Deno.statSync(box.path("pipe")).isFifo);
  assert.equal(Deno.statSync(box.path("private.json")).mode & 0o777, 0o600);
});

sandboxTest("nothing else is written inside a record", async (box) => {
  await box.init("g");
  const before = box.snapshot();
  for (const args of [
    "init --title T --goals-root goals/g/attempts",
    "attach g --session-id goal --session-root goals/g",
    "catalog --output goals/g/goal.yaml",
  ]) {
    await box.refused(args, "invalid-input", /inside a goal's record/);
  }
  assert.deepEqual(box.snapshot(), before);
});
