import fc from "fast-check";
import assert from "node:assert/strict";
import { contract } from "../../../gen/files/plan-file.ts";
import { cycles } from "../../../src/backlog/states/graph.ts";
import { changesFor, fitted } from "../../../src/backlog/tasks/changes.ts";
import { importedRecord } from "../../../src/backlog/tasks/record.ts";
import { idFrom, uniqueIDs } from "../../../src/backlog/tasks/task.ts";
import { afterImages } from "../../../src/record/codec/encode.ts";

const SEEDED = { seed: 18, numRuns: 300 };
const OCCASION = { source: "beads", scope: "project", ownerRoot: ".", now: "2030-01-02T03:04:05Z" };
const changes = (tasks, includeDone = false) =>
  changesFor({ format: "beads", tasks, unplaced: [], problems: [] }, { includeDone }, []);

Deno.test("idFrom() keeps what it can of a name", () => {
  assert.deepEqual(["BACK-7.01", "a_b..c", "-x-"].map(idFrom), ["back-7.01", "a-b-c", "x"]);
  assert.notEqual(idFrom("001-登录"), idFrom("001-注册"));
});

Deno.test("uniqueIDs() gives valid, different IDs for any names", () => {
  const name = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: fc.constantFrom(..."aA-.2"), maxLength: 4 }),
    fc.constant("x.".repeat(50)),
  );
  fc.assert(
    fc.property(fc.array(name), (names) => {
      const ids = uniqueIDs(names);
      assert.equal(new Set(ids).size, names.length);
      assert.ok(contract.validate({ goals: ids.map((id) => ({ id, title: "t" })) }), ids.join());
    }),
    SEEDED,
  );
});

Deno.test("any links between tasks give a backlog that can be finished, and free no task that was held up", () => {
  const name = fc.integer({ min: 0, max: 8 }).map((number) => `t${number}`);
  const task = fc.record({
    parent: fc.option(name, { nil: undefined }),
    dependsOn: fc.array(name, { maxLength: 2 }),
    finished: fc.constantFrom(undefined, undefined, undefined, "achieved", "abandoned"),
  });
  fc.assert(
    fc.property(fc.array(task, { minLength: 8, maxLength: 8 }), fc.boolean(), (drafts, includeDone) => {
      const given = drafts.map((draft, index) => ({ ...draft, id: `t${index}`, title: "t", at: "f:1" }));
      const { create, problems } = changes(given, includeDone);
      assert.deepEqual(problems, []);
      const byID = new Map(create.map((it) => [it.id, it]));
      assert.deepEqual(cycles(byID.keys(), (id) => byID.get(id).dependsOn), []);
      const open = new Set(create.filter((it) => !it.finished));
      const needs = (it) => it.dependsOn.map((id) => byID.get(id)).filter((other) => open.has(other));
      for (const it of open) {
        const wasFree = given.find(({ id }) => id === it.id).dependsOn.every((id) =>
          given[id.slice(1)]?.finished
        );
        assert.equal(!it.hold && needs(it).length === 0, wasFree, it.id);
      }

      const line = (it) => it ? [it, ...line(byID.get(it.parent))] : [];
      const canFinish = (it) =>
        needs(it).length === 0 && ![...open].some((other) => other.parent === it.id)
        && line(it).every((above) =>
          !open.has(above) || needs(above).every((need) => line(need).includes(above))
        );
      for (let next; (next = [...open].find(canFinish));) open.delete(next);
      assert.deepEqual([...open], []);
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

Deno.test("text past every limit makes a valid record, and is kept whole as evidence", () => {
  const long = (word, count) => `${`${word} `.repeat(count)}end of ${word}`;
  const task = {
    id: "big",
    at: "f:1",
    title: long("títle", 100),
    objective: long("objective", 5000),
    criteria: [long("criterion", 600), ...Array.from({ length: 300 }, (_, index) => `Criterion ${index}.`)],
    notes: Array.from({ length: 300 }, (_, index) => ({ message: `Note ${index}.` })),
    documents: ["objective.md", "Objective.md", "goal-note-00000001-20300102T030405Z.md"].map((name) => ({
      name,
      text: `Was ${name}`,
    })),
  };
  for (const finished of [undefined, "achieved", "abandoned"]) {
    const [linked] = changes([{ ...task, finished }], true).create;
    const stored = [...afterImages(undefined, importedRecord(linked, OCCASION))].filter(([path]) =>
      path.includes("/evidence/")
    );
    const evidence = stored.map(([, text]) => text).join("\n");
    for (const text of [
      task.title,
      task.objective,
      ...task.criteria,
      ...task.notes.map((it) => it.message),
      ...task.documents.map((it) => it.text),
    ]) {
      assert.ok(evidence.includes(text), text.slice(0, 30));
    }
    assert.equal(new Set(stored.map(([path]) => path.toLowerCase())).size, stored.length);
  }
  assert.match(fitted(task).objective, /evidence, as objective\.md\.$/);
});
