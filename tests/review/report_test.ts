import assert from "node:assert/strict";
import { unpackReleased } from "../record/released/fixture.ts";
import { GOAL, sandboxTest, until } from "../support/sandbox.ts";
import { numbered, writeBacklog } from "./backlogs.ts";

const PAGE = ".git/goal/report.html";
const views = (html) => [...html.matchAll(/<article id="goal:([^"]*)"/g)].map(([, id]) => id);

sandboxTest("report runs no check, changes no record and by default makes no proof stale", async (box) => {
  await box.init("one", { checks: ["echo ran >> ../log"] });
  await box.ok("verify one");
  const before = box.snapshot("goals");
  assert.deepEqual(await box.ok("report"), { path: PAGE, goals: 1 });
  await box.ok("report");
  assert.match(box.read(PAGE), /1 of 1 proven/);
  assert.deepEqual([box.snapshot("goals"), box.read("../log")], [before, "ran\n"]);

  box.write("edit.txt", "new");
  await box.ok("report --output ../out/page.html");
  assert.match(box.read("../out/page.html"), /0 of 1 proven.*>stale, never seen failing</);
});

sandboxTest("a report on one goal holds its parts and what they name, and nothing else", async (box) => {
  await writeBacklog(box, [
    { id: "base" },
    { id: "epic", needs: ["base", "gone"] },
    { id: "other", needs: ["epic"], title: "Private matter" },
    { id: "part", parent: "epic", needs: ["tool"] },
    { id: "tool" },
  ]);
  for (const name of ["ep", "--goal-dir goals/epic"]) {
    assert.equal((await box.ok(`report ${name}`)).goals, 4);
    assert.deepEqual(views(box.read(PAGE)), ["base", "epic", "part", "tool"]);
    assert.match(box.read(PAGE), /id="goal:epic" class="view first"/);
    assert.doesNotMatch(box.read(PAGE), /Private matter/);
  }
  await box.refused("report nope", "not-found");
});

sandboxTest("a report on one goal names what blocks it first, and holds its successors", async (box) => {
  const done = numbered(9, () => []).map(({ id }) => id);
  await writeBacklog(box, [
    ...done.map((id) => ({ id })),
    { id: "old" },
    { id: "top", needs: [...done, "zed"] },
    { id: "zed" },
  ]);
  await box.ok("abandon zed --reason no");
  await box.ok("report top");
  assert.match(
    box.read(PAGE),
    /zed was abandoned.*--remove-depends-on zed.*Needs first<\/h3><ul><li[^>]*"zed"/,
  );

  const second = await box.ok("supersede old --title Second --reason typo");
  const third = await box.ok(`supersede ${second.goalID} --title Third --reason typo`);
  await box.ok("report old");
  assert.deepEqual(views(box.read(PAGE)), ["old", second.goalID, third.goalID]);
  assert.ok(box.read(PAGE).includes(`goes on in <a href="#goal:${second.goalID}">`));
});

sandboxTest(
  "goals of the first release show their rounds, and claim nothing of their tests",
  async (box) => {
    await unpackReleased(box);
    await box.ok("report project-achieved");
    assert.match(
      box.read(PAGE),
      /an earlier release finished it.*Proof: 2 of 2 checks passed.*1 of 2 checks passed/s,
    );
    assert.doesNotMatch(box.read(PAGE), /shown by/);
  },
);

sandboxTest("a watched page may not lie where it would make proofs stale", async (box) => {
  await box.init("one");
  await box.refused("report --watch --output page.html", "invalid-input", /every proof stale/);
  assert.ok(!box.exists("page.html"));
  box.write(".gitignore", "page.html\n");
  const { child, done } = box.start(GOAL, ["report", "--watch", "--output", "page.html"]);
  await until(() => box.exists("page.html")).finally(() => child.kill("SIGINT"));
  assert.equal((await done).code, 0);
});

sandboxTest("a broken record is named on the page, and is refused as its subject", async (box) => {
  await writeBacklog(box, [{ id: "bad" }, { id: "good", needs: ["bad"] }]);
  box.write("goals/bad/criteria.yaml", "{}");
  assert.match((await box.run("report")).stderr, /Skipped "bad"/);
  assert.deepEqual(views(box.read(PAGE)), ["good"]);
  assert.match(box.read(PAGE), />bad<.*is damaged.*goals\/bad\/criteria.yaml/);
  assert.ok(!box.read(PAGE).includes(box.base));
  await box.refused("report bad", "invalid-record");
});

sandboxTest("report overwrites no part of a record, and no folder", async (box) => {
  await box.init("one");
  const before = box.snapshot("goals");
  await box.refused("report --output goals/one/goal.yaml", "invalid-input", /inside a goal's record/);
  await box.refused("report --output goals/one/attempts/x.html", "invalid-input", /inside a goal's record/);
  await box.refused("report --output goals", "invalid-input", /not a regular file/);
  await box.refused("report --output -", "invalid-input", /"-": it is not a regular file/);
  assert.deepEqual(box.snapshot("goals"), before);
});

sandboxTest("a page with no room for everything says what it left out", async (box) => {
  await writeBacklog(box, numbered(2001, () => [0]));
  const names = ["a", "b", "c", "d"];
  for (const name of names) box.write(`../${name}.md`, name.repeat(10_000));
  await box.versioned("checkpoint", "g0000", names.flatMap((name) => ["--evidence", `../${name}.md`]));
  await box.ok("report");
  const page = box.read(PAGE);
  assert.match(page, /left out, as 2001 linked goals/);
  assert.match(page, />d{8192}<.{0,40}1808 more bytes left out.{0,60}evidence\/d.md/);
  assert.match(page, /Left out for room.{0,60}evidence\/a.md/);
});
