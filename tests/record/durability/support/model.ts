// Random command sequences against a small model of a goal, which predicts whether each is accepted.
import fc from "fast-check";
import { load } from "js-yaml";
import assert from "node:assert/strict";
import { FAULTS, FaultyDisk } from "./faulty-disk.ts";
import { call, must, settle, words } from "./in-process.ts";
import { layTree } from "./tree.ts";

const isOpen = (model) => model.outcome === "open";
const isActive = (model) => isOpen(model) && model.execution === "active";
const isUnpaused = (model) => isOpen(model) && model.execution !== "paused";
const closed = (outcome) => ({ outcome, execution: "paused", attempt: false });
const checkpoint = (model, flags) =>
  `checkpoint ${model.id} --expected-resource-version ${model.version} ${flags}`;
const itemFlags = (n) => ["--item", `File ${n}`, "--verify", `test -f file-${n}`];
const failing = (model) => model.items.some((file) => !model.files.includes(file));

/**
 * Each step gives the command, whether it is `allowed`, and its `effect` on the model. An item checks that one file
 * exists, and `n` picks the file. `refused` marks a command that runs its checks and exits 1. An `idle` one writes no record.
 */
const STEPS = {
  note: (model, n) => ({
    args: `note ${model.id} --message note-${n}`,
    allowed: isActive(model),
    effect: { attempt: true },
  }),
  pause(model, n) {
    const execution = ["paused", "waiting", "blocked"][n % 3];
    const allowed = execution === "paused" ? isOpen(model) : isUnpaused(model);
    return {
      args: `pause ${model.id} --reason why --as ${execution}`,
      allowed,
      effect: { execution, attempt: false },
    };
  },
  unpause: (model) => ({
    args: `unpause ${model.id}`,
    allowed: isOpen(model),
    effect: { execution: "active" },
    idle: isActive(model),
  }),
  add(model, n) {
    const idle = model.items.includes(n);
    return {
      args: ["ledger", "add", model.id, ...itemFlags(n)],
      allowed: isUnpaused(model),
      idle,
      effect: idle ? {} : { items: [...model.items, n], execution: "active" },
    };
  },
  verify: (model) => ({
    args: `verify ${model.id}`,
    allowed: isActive(model),
    refused: failing(model),
    idle: true,
  }),
  finish: (model) => ({
    args: `finish ${model.id} --already-met`,
    allowed: isUnpaused(model),
    refused: failing(model),
    idle: failing(model),
    effect: closed("achieved"),
  }),
  summary: (model, n) => ({
    args: checkpoint(model, `--subject s${n} --summary done-${n} --next-action go`),
    allowed: isActive(model),
    effect: { attempt: true },
  }),
  close: (model) => ({
    args: checkpoint(model, "--close-attempt --review-file ../refine.yaml"),
    allowed: isActive(model),
    effect: { attempt: false },
  }),
  plan: (model) => ({
    args: checkpoint(model, `--plan-only --plan-id p${model.version} --plan-strategy try`),
    allowed: isOpen(model),
  }),
  link: (model, n) => ({
    args:
      `set-relationships ${model.id} --expected-resource-version ${model.version} --parent-goal parent-${n}`,
    allowed: !model.attempt,
  }),
  abandon: (model) => ({
    args: `abandon ${model.id} --reason moot`,
    allowed: isOpen(model),
    effect: closed("abandoned"),
  }),
  supersede: (model) => ({
    args: `supersede ${model.id} --reason wrong`,
    allowed: isOpen(model),
    effect: closed("superseded"),
  }),
  claim: (model) => ({
    args: checkpoint(model, "--close-attempt --review-file ../accept.yaml --outcome achieved"),
    allowed: false,
  }),
  clearCriteria: (model) => ({ args: checkpoint(model, "--criteria-file ../none.yaml"), allowed: false }),
  stale: (model) => ({
    args: `note ${model.id} --message late --expected-resource-version ${model.version + 1}`,
    allowed: false,
  }),
};

const WEIGHTS = {
  unpause: 4,
  note: 3,
  add: 2,
  verify: 2,
  finish: 3,
  pause: 2,
  touch: 6,
  abandon: 0.25,
  supersede: 0.5,
};
const names = [...Object.keys(STEPS), "touch", "delete"]
  .map((name) => ({ arbitrary: fc.constant(name), weight: 4 * (WEIGHTS[name] ?? 1) }));
/** One step in five loses its disk at some operation. */
const failAt = fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, fc.noBias(fc.nat(160)));
const sequences = fc.array(fc.tuple(fc.oneof(...names), fc.nat(2), failAt), { maxLength: 30, size: "max" });

/** Read from the files, with none of the product's own rules. */
function assertInvariants(model, before, after) {
  const { metadata, spec, status } = load(after["goal.yaml"]);
  assert.deepEqual(
    [Number(metadata.resourceVersion), status.outcome, status.execution, !!status.activeAttemptID],
    [model.version, model.outcome, model.execution, model.attempt],
  );
  assert.deepEqual(
    spec.ledger.map(({ verify }) => verify),
    model.items.map((file) => `test -f file-${file}`),
  );
  const earlier = load(before["goal.yaml"]).spec.ledger;
  assert.deepEqual(spec.ledger.slice(0, earlier.length), earlier);

  const within = (files, folder) => Object.entries(files).filter(([name]) => name.startsWith(folder));
  for (const [name, text] of Object.entries(before)) {
    if (/^attempts\/.*\/evidence\/|^criteria-revisions/.test(name)) assert.equal(after[name], text);
    const folder = /^(attempts\/.*\/)attempt\.yaml$/.exec(name)?.[1];
    if (folder && load(text).status.state === "closed") {
      assert.deepEqual(within(after, folder), within(before, folder));
    }
  }

  if (status.outcome !== "achieved") return;
  const accepted = `attempts/${status.acceptedAttemptID}/`;
  assert.equal(load(after[`${accepted}attempt.yaml`]).status.review.decision, "accept");
  const [, proof] = within(after, `${accepted}evidence/goal-round-`).at(-1);
  const { checks } = JSON.parse(/^<!-- goal-round (.*) -->/.exec(proof)[1]);
  assert.deepEqual(checks.map(({ id, result }) => [id, result]), spec.ledger.map(({ id }) => [id, "pass"]));
}

async function step(box, model, [name, n, at]) {
  if (name === "touch" || name === "delete") {
    if (name === "touch") box.write(`file-${n}`, "");
    else if (model.files.includes(n)) box.remove(`file-${n}`);
    return { ...model, files: [0, 1, 2].filter((file) => box.exists(`file-${file}`)) };
  }
  const { args, allowed, refused, idle, effect } = STEPS[name](model, n);
  const dir = `goals/${model.id}`;
  const files = () =>
    Object.fromEntries(Object.entries(box.snapshot(dir)).filter(([file]) => file[0] !== "."));
  const before = files();
  const faulty = at !== undefined && name !== "supersede";
  const disk = new FaultyDisk(box.base, faulty ? { fault: FAULTS["disk gone"], at } : {});
  const { output, failure } = await call(box, args, { disk });
  const struck = faulty && disk.operations.length > at;
  if (!struck) assert.equal(!failure, allowed && !refused, `${args}: ${failure?.message}`);

  await settle(box, dir);
  await must(box, "validate");
  const after = files();
  const wrote = allowed && !idle && !(struck && failure && after["goal.yaml"] === before["goal.yaml"]);
  if (!wrote) assert.deepEqual(after, before);
  const next = wrote ? { ...model, ...effect, version: model.version + 1 } : model;
  assertInvariants(next, before, after);
  if (!wrote || name !== "supersede") return next;
  // A successor opens an attempt if it has a note to take over.
  return {
    ...next,
    ...fresh(output.goalID),
    attempt: Object.keys(before).some((file) => file.includes("/goal-note-")),
  };
}

const fresh = (id) => ({ id, version: 1, outcome: "open", execution: "active", attempt: false });

export async function checkModel(box, numRuns, seed) {
  const counts = { sequences: numRuns, steps: 0, achieved: 0 };
  box.write("../refine.yaml", "decision: refine");
  box.write("../none.yaml", "items: []");
  box.write(
    "../accept.yaml",
    "{decision: accept, criteria: [{criterionID: ledger, criterionRevision: 1, verdict: pass, evidenceRefs: [result.md]}]}",
  );
  const property = fc.asyncProperty(sequences, async (steps) => {
    layTree(box.root, new Map());
    await must(box, [...words("init --scope project --goal-id g --title G"), ...itemFlags(0)]);
    let model = { ...fresh("g"), items: [0], files: [] };
    for (const next of steps) model = await step(box, model, next);
    counts.steps += steps.length;
    if (model.outcome === "achieved") counts.achieved++;
  });
  await fc.assert(property, { numRuns, seed });
  return counts;
}
