// One contract for both stores: goals on disk, and the same goals at a git revision.
import assert from "node:assert/strict";
import { contextOf } from "../../src/record/context.ts";
import { openRevision } from "../../src/record/stores/revision/store.ts";
import { note } from "../../src/record/transitions/lifecycle.ts";
import { workspaceOf } from "../support/in-process.ts";
import { sandboxTest } from "../support/sandbox.ts";

const STORES = {
  "the folder store": (box) => contextOf(workspaceOf(box)).goals,
  "the revision store": (box) => openRevision(workspaceOf(box), "HEAD", "goals"),
};

/** Two sound goals, one whose evidence was changed, one whose goal.yaml was, and a folder of source. */
async function commitGoals(box) {
  await box.init("api", { checks: ["test -f api"], flags: ["--priority", "1"] });
  for (const id of ["api-docs", "altered", "torn"]) await box.init(id);
  await box.ok("edit api-docs --depends-on api");
  for (const id of ["api", "altered"]) await box.ok(`note ${id} --message first`);
  await box.sh("for plan in goals/altered/attempts/*/plan.md; do echo more >> $plan; done");
  box.write("goals/torn/goal.yaml", "[");
  box.write("goals/source/index.ts", "");
  await box.commit();
}

for (const [name, open] of Object.entries(STORES)) {
  sandboxTest(`${name} finds, lists and reads goals`, async (box) => {
    await commitGoals(box);
    const store = await open(box);
    assert.deepEqual(
      [store.ids(""), store.ids("api")],
      [["altered", "api", "api-docs", "torn"], ["api", "api-docs"]],
    );
    assert.deepEqual(["api", "torn", "source", "ap", "../goals/api"].map((id) => store.has(id)), [
      true,
      true,
      false,
      false,
      false,
    ]);
    assert.equal(store.address("api"), "goals/api");

    const listed = async (options) => {
      const { goals, broken } = await store.list(options);
      return [goals.map(({ id }) => id), broken.map(({ goalID, code }) => `${goalID} ${code}`)];
    };
    assert.deepEqual(await listed(), [["altered", "api", "api-docs"], ["torn invalid-record"]]);
    assert.deepEqual(await listed({ checked: true }), [
      ["api", "api-docs"],
      ["altered invalid-record", "torn invalid-record"],
    ]);
    assert.deepEqual(await listed({ only: ["api-docs", "absent"] }), [["api-docs"], []]);
    const [api, docs] = (await store.list({ only: ["api", "api-docs"] })).goals;
    assert.deepEqual([api.priority, api.items, docs.needs], [1, 1, ["api"]]);

    const { record, files } = await store.readWhole("api");
    const { "README.md": _derived, ...onDisk } = box.snapshot("goals/api");
    assert.deepEqual(
      Object.fromEntries(files),
      Object.fromEntries(Object.entries(onDisk).filter(([file]) => file[0] !== ".")),
    );
    assert.deepEqual((await store.read("api")).goal, record.goal);
    assert.equal((await store.read("api", { texts: "all" })).texts.size, 3);
    await assert.rejects(store.read("altered"), {
      code: "invalid-record",
      message: /plan.md: does not match/,
    });
    await assert.rejects(store.read("absent"), { code: "not-found" });
  });
}

sandboxTest("a write changes the folder store, and not the revision", async (box) => {
  await commitGoals(box);
  const [folder, revision] = await Promise.all(Object.values(STORES).map((open) => open(box)));
  const noting = (record, moment) => ({
    record: note(record, { message: "second" }, moment),
    result: "done",
  });
  const { record, result } = await folder.update("api", noting, { expectedResourceVersion: "2" });
  assert.deepEqual([record.goal.metadata.resourceVersion, result], ["3", "done"]);
  await assert.rejects(folder.update("api", noting, { expectedResourceVersion: "2" }), {
    code: "stale-resource-version",
  });
  const before = box.snapshot();
  await folder.update("api", (same) => ({ record: same, result: undefined }));
  assert.deepEqual(box.snapshot(), before);

  const committed = await revision.readWhole("api");
  await folder.replace(committed.record, [committed]);
  assert.equal(await box.sh("git status --porcelain"), "");
});
