import assert from "node:assert/strict";
import { sandboxTest, until } from "../support/sandbox.ts";

const states = async (box, id = "g") => (await box.ok(`ledger list ${id}`)).items.map((item) => item.state);

for (const git of [true, false]) {
  sandboxTest(
    `init and finish are enough for a proven goal, ${git ? "before the first commit" : "outside git"}`,
    async (box) => {
      await box.ok(["init", "--title", "Make it", "--item", "It exists", "--verify", "test -f it"]);
      box.write("it", "");
      assert.equal((await box.ok("finish")).outcome, "achieved");
      const { goal, criteria, ledger } = await box.ok("show");
      assert.deepEqual([goal.status.outcome, goal.metadata.resourceVersion], ["achieved", "2"]);
      assert.deepEqual(criteria.map(({ criterionID, verdict, basis }) => [criterionID, verdict, basis]), [[
        "ledger",
        "pass",
        "executed",
      ]]);
      assert.deepEqual([ledger.items[0].state, ledger.items[0].seenFailing], ["proven", false]);
      assert.deepEqual([ledger.items[0].role, ledger.items[0].without], ["work", { result: "fail" }]);
    },
    { git },
  );
}

sandboxTest("items go from unproven to proven to stale, and committing changes nothing", async (box) => {
  await box.init("g", { checks: ["test -f a", "test -f b"] });
  assert.deepEqual(await states(box), ["unproven", "unproven"]);
  box.write("a", "");
  const { code, json } = await box.run("verify");
  assert.deepEqual([code, json.passed, json.items.map((item) => item.result)], [1, false, ["pass", "fail"]]);
  await box.commit();
  assert.deepEqual(await states(box), ["proven", "unproven"]);
  box.write("b", "");
  await box.ok(`verify --item ${json.items[1].id.slice(0, 6)}`);
  assert.deepEqual(await states(box), ["stale", "proven"]);
  await box.refused("verify --item ffff", "not-found");
});

sandboxTest(
  "ledger add is all or nothing, skips what is there, and works during an open attempt",
  async (box) => {
    await box.init("g", { checks: ["true"] });
    await box.ok("note --message working");
    await box.refused(
      ["ledger", "add", "--item", "a", "--verify", "true", "--item", " ", "--verify", "true"],
      "invalid-input",
      /--item number 2/,
    );
    const added = await box.ok("ledger add --item a --verify false --item a --verify false");
    assert.deepEqual([added.added.length, added.total, added.resourceVersion], [1, 2, "3"]);
    assert.deepEqual(await box.ok("ledger add --item a --verify false"), { ...added, added: [] });
    const { goal, activeAttempt } = await box.ok("show");
    assert.ok(activeAttempt && goal.metadata.generation === 2);
  },
);

sandboxTest(
  "the first item of a goal with no required criterion brings the ledger criterion",
  async (box) => {
    await box.init("g");
    await box.refused("finish", "criteria-unmet", /ledger is empty/);
    await box.ok("note --message working");
    await box.ok("ledger add --item a --verify true");
    const { goal, criteria, activeAttempt } = await box.ok("show");
    assert.deepEqual(
      [goal.status.criteriaRevision, criteria[0].criterionID, activeAttempt],
      [2, "ledger", undefined],
    );
  },
);

sandboxTest("prose criteria need a pass with evidence, and are marked as asserted", async (box) => {
  await box.init("g", { checks: ["test -f it"], flags: ["--criterion", "It looks right"] });
  await box.init("prose", { flags: ["--criterion", "It reads well"] });
  box.write("it", "looked at it\n");
  assert.match(
    (await box.refused("finish g", "criteria-unmet", /criterion-001/)).hint,
    /--pass criterion-001 --evidence/,
  );
  assert.deepEqual(await states(box), ["unproven"], "a refusal that needs no check runs none");
  await box.refused("finish g --pass criterion-001", "usage", /needs --evidence/);
  for (const name of ["../empty.md", "../empty.txt"]) {
    box.write(name, "\ufeff \r\n");
    await box.refused(`finish g --pass criterion-001 --evidence ${name}`, "invalid-input", /is empty/);
  }
  for (const id of ["g", "prose"]) {
    const { caveats } = await box.ok(`finish ${id} --pass criterion-001 --evidence it`);
    assert.deepEqual(caveats.map(({ kind }) => kind), ["asserted"]);
    assert.equal((await box.ok(`show ${id}`)).criteria[0].basis, "asserted");
  }
});

sandboxTest("finish waits for prerequisites, ends a block, and never ends a pause", async (box) => {
  await box.init("first", { checks: ["test -f it"] });
  await box.init("g", { checks: ["test -f too"] });
  await box.versioned("set-relationships", "g", "--depends-on first");
  box.write("it", "");
  await box.refused("finish g", "prerequisites-unmet", /first/);
  await box.ok("pause first --reason hold");
  for (const command of [
    "finish first",
    "verify first",
    "ledger add first --item a --verify true",
    "pause first --as waiting --reason x",
  ]) {
    await box.refused(command, "goal-not-active");
  }
  await box.ok("unpause first");
  await box.ok("pause first --as blocked --reason keys");
  await box.refused("verify first", "goal-not-active");
  await box.ok("finish first");
  box.write("too", "");
  await box.ok("finish g");
});

sandboxTest(
  "--already-met is recorded, and --no-record writes nothing even on a closed goal",
  async (box) => {
    await box.init("g", { checks: ["test ! -f broken"] });
    await box.ok("finish --already-met");
    assert.equal((await box.ok("show")).ledger.alreadyMet, true);
    const before = box.snapshot("goals");
    assert.equal((await box.ok("verify --no-record")).passed, true);
    box.write("broken", "");
    await box.refused("verify --no-record", "checks-failed");
    await box.refused("verify", "goal-closed");
    assert.deepEqual(box.snapshot("goals"), before);
  },
);

sandboxTest(
  "checks that change the tree once are run again; if they keep on, nothing is proven",
  async (box) => {
    await box.init("once", { checks: ["touch built"] });
    await box.init("g", { checks: ["echo x >> grows"] });
    await box.ok("verify once");
    assert.deepEqual(await states(box, "once"), ["proven"]);
    await box.refused("finish g", "tree-unstable", /grows/);
    assert.deepEqual(await states(box), ["unproven"]);
  },
);

sandboxTest("the result of the round that started last wins", async (box) => {
  await box.init("g", {
    checks: [
      `if [ -n "$SLOW" ]; then touch ../began; while [ ! -f ../go ]; do sleep 0.02; done; else false; fi`,
    ],
  });
  const slow = box.ok("verify", { env: { SLOW: "1" } });
  await until(() => box.exists("../began"));
  await box.refused("verify", "checks-failed");
  box.write("../go", "");
  await slow;
  assert.deepEqual(await states(box), ["unproven"]);
});

sandboxTest("supersede shows what was dropped in every view, and as a caveat", async (box) => {
  await box.init("g", { checks: ["test -f it", "flase"], flags: ["--objective", "Make it"] });
  const ids = (await box.ok("ledger list g")).items.map((item) => item.id);
  await box.refused(`supersede g --reason typo --drop ${ids}`, "invalid-input", /no item/);
  const successor = await box.ok(`supersede g --reason a-typo --drop ${ids[1]}`);
  assert.deepEqual(await box.ok(`supersede g --reason a-typo --drop ${ids[1]}`), successor);
  const { goalID } = successor;
  for (const view of [
    await box.ok(`brief ${goalID}`),
    await box.ok(`show ${goalID} --text`),
    await box.ok(`ledger list ${goalID} --text`),
    box.read(`goals/${goalID}/README.md`),
  ]) {
    assert.match(view, /a-typo[^]*flase/);
  }
  assert.equal((await box.ok(`show ${goalID}`)).goal.spec.objective, "Make it");
  box.write("it", "");
  await box.refused("finish g", "goal-closed");
  assert.deepEqual((await box.ok(`finish ${goalID}`)).caveats.map(({ kind }) => kind), ["dropped"]);
});
