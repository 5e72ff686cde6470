import fc from "fast-check";
import assert from "node:assert/strict";
import { analyze, cycles } from "../../src/backlog/states/graph.ts";
import { Standings } from "../../src/backlog/states/state.ts";

const goal = (id, needs, outcome = "open") => ({ id, title: id, outcome, execution: "active", needs });

Deno.test("analyze() handles a chain of 100,000 goals, and the same chain closed into a ring", () => {
  const name = (n) => `g${String(n).padStart(6, "0")}`;
  const chain = Array.from(
    { length: 100_000 },
    (_, n) => goal(name(n), n < 99_999 ? [name(n + 1)] : undefined),
  );
  assert.equal(analyze(chain).state, "Valid");
  assert.deepEqual(new Standings(chain).ready().map(({ id }) => id), [name(99_999)]);
  chain[99_999].needs = [name(0)];
  assert.equal(analyze(chain).relationships[1].cyclicComponents[0].goalRefs.length, 100_000);
});

const graphs = fc.array(
  fc.tuple(fc.uniqueArray(fc.nat(9), { maxLength: 3 }), fc.constantFrom("open", "achieved", "abandoned")),
  { maxLength: 9 },
)
  .map((nodes) =>
    nodes.map(([targets, outcome], n) =>
      goal(`${n}`, targets.filter((it) => it !== n).map(String).sort(), outcome)
    )
  );

Deno.test("cycles() finds exactly the goals that reach each other", () => {
  fc.assert(
    fc.property(graphs, (goals) => {
      const targets = (id) => goals[id]?.needs ?? [];
      const reaches = (from, to) => {
        const seen = new Set(targets(from));
        for (const id of seen) targets(id).forEach((it) => seen.add(it));
        return seen.has(to);
      };
      const ids = goals.map(({ id }) => id);
      const expected = new Set(
        ids.map((a) => ids.filter((b) => reaches(a, b) && reaches(b, a)).join()).filter(Boolean),
      );
      assert.deepEqual(cycles(ids, targets).map(String), [...expected]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("ready() agrees with the graph's Ready", () => {
  fc.assert(
    fc.property(graphs, (goals) => {
      const ready = analyze(goals).nodes.filter((node) => node.dependencyState === "Ready").map((node) =>
        node.goalRef.name
      );
      assert.deepEqual(new Standings(goals).ready().map(({ id }) => id).sort(), ready.sort());
    }),
    { seed: 2, numRuns: 500 },
  );
});
