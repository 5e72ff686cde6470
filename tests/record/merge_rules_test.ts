import fc from "fast-check";
import assert from "node:assert/strict";
import { afterImages } from "../../src/record/codec/encode.ts";
import { continuation } from "../../src/record/format/continuation.ts";
import { criteriaItems } from "../../src/record/format/record.ts";
import { tagsOf } from "../../src/record/format/tags.ts";
import { rewrittenHistory } from "../../src/record/merge/history.ts";
import { merge } from "../../src/record/merge/merge.ts";
import { canonical } from "../../src/record/merge/values.ts";
import { after, created, STEPS } from "../backlog/branches/histories.ts";

const RUNS = Number(Deno.env.get("MERGE_RUNS") ?? 150);
const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.nat(2)), { maxLength: 5 });

/** A common history, and two that go on from it. The right side's clock is far behind. */
const forks = fc.tuple(steps, steps, steps, fc.boolean()).map(([common, left, right, knowsBase]) => {
  const start = after(created(), "base", common.filter(([name]) => !/finish|abandon|supersede/.test(name)));
  return {
    [fc.toStringMethod]: () => JSON.stringify({ common, left, right, knowsBase }),
    start,
    base: knowsBase ? start : undefined,
    a: after(start, "a", left),
    b: after(start, "b", right),
  };
});

function forEvery(arbitrary, check) {
  fc.assert(fc.property(arbitrary, check), { seed: 15, numRuns: RUNS, endOnFailure: true });
}

/** The record's files, which `afterImages` gives only if the record is valid. */
const files = (record) => Object.fromEntries(afterImages(undefined, record));
const version = (record) => Number(record.goal.metadata.resourceVersion);
const items = (record) => (record.goal.spec.ledger ?? []).map(({ item }) => item).sort();
const notes = (record) =>
  [...record.texts].filter(([path]) => /goal-note/.test(path)).map(([, text]) => text);

function assertKeepsEvidence(side, record) {
  const kept = new Set(record.texts.values());
  for (const [path, text] of side.texts) assert.ok(!path.includes("/evidence/") || kept.has(text), path);
  assert.deepEqual(items(side).filter((item) => !items(record).includes(item)), []);
}

Deno.test("merge() is commutative, valid, and continues both sides", () => {
  forEvery(forks, ({ base, a, b }) => {
    const [one, other] = [merge(base, a, b), merge(base, b, a)];
    assert.deepEqual(files(one.record), files(other.record));
    assert.deepEqual(
      one.conflicts,
      other.conflicts.map((it) => ({ ...it, ours: it.theirs, theirs: it.ours })),
    );
    if (one.conflicts.length > 0) return;
    for (const side of [a, b]) {
      assertKeepsEvidence(side, one.record);
      assert.deepEqual(rewrittenHistory(side, one.record), []);
      assert.ok(version(one.record) > version(side) || canonical(one.record) === canonical(side));
    }
    assert.equal(new Set(notes(one.record)).size, notes(one.record).length);
  });
});

Deno.test("merge() changes nothing when it is repeated, or when one side is an ancestor", () => {
  forEvery(forks, ({ start, base, a, b }) => {
    if (base) assert.equal(merge(base, a, start).record, a);
    const { record, conflicts } = merge(base, a, b, "ours");
    // An achieved goal may win against a closed one and still be opened by its items. The closure then applies anew.
    if (record.goal.status.outcome === "open" && [a, b].every(({ goal }) => goal.status.outcome !== "open")) {
      return;
    }
    for (const side of [a, b]) {
      assert.equal(merge(base, record, side, "ours").record, record);
      if (conflicts.length === 0) assert.deepEqual(merge(base, record, side), { record, conflicts: [] });
    }
  });
});

Deno.test("merge() with a choice is valid, and keeps every file of the chosen side", () => {
  forEvery(forks, ({ base, a, b }) => {
    const { record } = merge(base, a, b, "ours");
    const [before, now] = [files(a), files(record)];
    assert.deepEqual(now, files(merge(base, b, a, "theirs").record));
    for (const path in before) {
      assert.ok(path.startsWith("criteria-") ? now[path] === before[path] : now[path], path);
    }
    assert.deepEqual(rewrittenHistory(a, record), []);
    assertKeepsEvidence(b, record);
  });
});

Deno.test("merge() goes on working when both sides go on after a merge", () => {
  forEvery(fc.tuple(forks, steps, steps), ([{ base, a, b }, left, right]) => {
    const first = merge(base, a, b);
    if (first.conflicts.length > 0) return;
    const sides = [after(first.record, "c", left), after(b, "d", right)];
    const { record, conflicts } = merge(b, ...sides, "ours");
    files(record);
    if (conflicts.length === 0) assert.equal(new Set(notes(record)).size, notes(record).length);
    for (const side of sides) {
      assertKeepsEvidence(side, record);
      if (conflicts.length === 0) assert.deepEqual(rewrittenHistory(side, record), []);
    }
  });
});

function merged(common, left, right, choose) {
  const base = after(created(), "base", common);
  const result = merge(base, after(base, "a", left), after(base, "b", right), choose);
  files(result.record);
  return result;
}

Deno.test("merge() with no base gives the later of two copies", () => {
  const older = after(created(), "base", [["item", 0], ["next", 0], ["summary", 0], ["priority", 0]]);
  const newer = after(older, "a", [
    ["next", 1],
    ["summary", 1],
    ["priority", 1],
    ["pause", 0],
    ["unpause", 0],
  ]);
  assert.equal(merge(undefined, older, newer, "ours").record, newer);
});

Deno.test("merge() joins two sides' notes in one attempt, and splits it past the limit", () => {
  const { record } = merged([["note", 0]], [["note", 0]], [["note", 0]]);
  assert.deepEqual([record.attempts.length, continuation(record).totalNotes], [1, 3]);
  const full = merged([["bulk", 250]], Array(4).fill(["note", 0]), Array(4).fill(["note", 0])).record;
  assert.deepEqual(full.attempts.map((it) => it.status.artifacts.evidence.length).sort(), [254, 4]);
});

Deno.test("merge() keeps evidence apart whose names differ only in case", () => {
  const { record } = merged([["note", 0]], [["evidence", 0]], [["evidence", 1]]);
  const paths = [...record.texts.keys()].filter((path) => /log\.md$/i.test(path));
  assert.equal(new Set(paths.map((path) => path.toLowerCase())).size, 2);
});

Deno.test("merge() gives two first items one stock criterion", () => {
  const { record, conflicts } = merged([], [["item", 0]], [["item", 1]]);
  assert.deepEqual([conflicts, items(record), record.snapshots.length], [[], ["item 0", "item 1"], 2]);
});

Deno.test("merge() opens an achieved goal again for a new item, and says why", () => {
  const { record, conflicts } = merged([["item", 0]], [["finish", 1]], [["item", 1]]);
  const { outcome, execution, caveats } = record.goal.status;
  assert.deepEqual([conflicts, outcome, execution, caveats], [[], "open", "active", undefined]);
  assert.match(notes(record).join(), /Open again after a merge.*"item 1"[^]*caveat flaky/);
  assert.equal(after(record, "c", [["finish", 0]]).goal.status.outcome, "achieved");
});

Deno.test("merge() keeps the caveats of both proofs", () => {
  const { status } = merged([["item", 0]], [["finish", 1]], [["note", 0], ["finish", 0]]).record.goal;
  assert.deepEqual([status.outcome, status.caveats.map(({ kind }) => kind)], ["achieved", ["flaky"]]);
});

Deno.test("merge() takes links and labels three ways", () => {
  const { goal } =
    merged([["links", 0], ["labels", 0]], [["links", 1], ["labels", 1]], [["links", 2], ["labels", 2]])
      .record;
  assert.deepEqual(goal.spec.relationships.dependsOnGoalRefs.map(({ name }) => name), ["y", "z"]);
  assert.deepEqual(tagsOf(goal).labels, ["y", "z"]);
});

Deno.test("merge() names what it cannot settle", () => {
  for (
    const [field, common, left, right] of [
      ["outcome", [["item", 0]], [["finish", 0]], [["abandon", 0]]],
      ["outcome", [["item", 0]], [["supersede", 0]], [["item", 1]]],
      ["priority", [], [["priority", 0]], [["priority", 1]]],
      ["plan", [["plan", 0]], [["endPlan", 0]], [["endPlan", 1]]],
      ["criteria", [], [["criteria", 0]], [["criteria", 1]]],
    ]
  ) assert.deepEqual(merged(common, left, right).conflicts.map((it) => it.field), [field]);
});

Deno.test("merge() adds the losing side's new criteria in a further revision", () => {
  const { record } = merged([], [["criteria", 0]], [["criteria", 1], ["note", 0]], "ours");
  assert.deepEqual(criteriaItems(record).map((item) => item.criterionID), ["c0", "c1"]);
  assert.equal(record.snapshots.length, 3);
  assert.match(notes(record).join(), /had to choose the criteria/);
});
