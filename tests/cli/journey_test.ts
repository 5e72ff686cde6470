import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";

sandboxTest("a whole journey from a subfolder needs no path, version or hand-written file", async (box) => {
  box.write("src/deep/code", "");
  const goal = (...args) => box.ok(args, { cwd: "src/deep" });
  const { goalID } = await goal("init", "--title", "Add the export");
  await goal("ledger", "add", "--item", "It exists", "--verify", "test -f export");
  await goal("note", "--message", "Found the writer");
  await goal("note", "--message", "It needs quoting", "--next-action", "Quote the commas");
  await goal("pause", "--as", "blocked", "--reason", "No sample file", "--until", "One arrives");
  const kept = /Found the writer[^]*It needs quoting[^]*No sample file[^]*Quote the commas/;
  assert.match(await goal("brief"), kept);
  assert.match(await goal("brief"), /goal unpause add-the-export/);
  assert.match(await goal("show", "--text"), kept);
  assert.match(
    box.read(`.git/goal/goals/${goalID}/README.md`),
    /No sample file[^]*One arrives[^]*Quote the commas[^]*Found the writer/,
  );
  await goal("unpause");
  assert.match(await goal("brief"), /Earlier blocker: No sample file\n- Next action: Quote the commas/);
  box.write("src/deep/export", "");
  await goal("verify");
  assert.match(await goal("brief"), /Quote the commas[^]*Every item is proven/);
  assert.equal((await goal("finish")).outcome, "achieved");
  assert.doesNotMatch(await box.sh("git status --porcelain"), /goal/);
});

sandboxTest("a summary outlives a pause, and abandon keeps its reason", async (box) => {
  await box.init("g");
  await box.versioned("checkpoint", "g", "--subject v1 --summary half-done --next-action rest");
  await box.ok("pause --reason lunch");
  for (const view of [await box.ok("brief"), box.read("goals/g/README.md")]) {
    assert.match(view, /half-done[^]*lunch[^]*rest/);
  }
  await box.ok("abandon --reason pointless");
  const { goal, attempts } = await box.ok("show");
  assert.deepEqual(
    [goal.status.outcome, goal.metadata.resourceVersion, attempts.map((it) => it.state)],
    ["abandoned", "4", ["closed", "closed"]],
  );
  assert.match(await box.ok("brief"), /Abandoned: pointless/);
});

sandboxTest("a goal is named by ID, prefix, GOAL_ID, or by being the only open one", async (box) => {
  await box.refused("show", "not-found");
  for (const id of ["fix", "fix-lexer", "ship"]) await box.init(id);
  const named = async (args, env) => (await box.ok(`show ${args}`, { env })).goal.metadata.name;
  assert.deepEqual(
    [
      await named("fix"),
      await named("fix-"),
      await named("", { GOAL_ID: "sh" }),
      await named("fix", { GOAL_ID: "sh" }),
    ],
    ["fix", "fix-lexer", "ship", "fix"],
  );
  await box.refused("show fi", "ambiguous-goal", /fix, fix-lexer/);
  await box.refused("show ../goals/fix", "not-found");
  for (const id of ["fix", "ship"]) await box.ok(`abandon ${id} --reason x`);
  assert.equal(await named(""), "fix-lexer");
});

sandboxTest("outside git, the workspace is the nearest folder with .goal", async (box) => {
  await box.ok("init --title T --goal-id g");
  box.write("a/b/c", "");
  assert.equal((await box.ok("list", { cwd: "a/b" })).total, 1);
}, { git: false });

sandboxTest("list filters and pages, and ready leaves out what cannot be worked on", async (box) => {
  for (const id of ["a", "b", "c", "d"]) await box.init(id);
  await box.ok("abandon a --reason x");
  await box.ok("pause b --as waiting --reason x");
  await box.versioned("set-relationships", "c", "--depends-on d");
  const ids = async (args) => (await box.ok(args)).goals.map((goal) => goal.goalID).join("");
  assert.equal(await ids("list --outcome open --offset 1 --limit 1"), "c");
  assert.equal(await ids("list --execution waiting"), "b");
  assert.equal(await ids(["list", "--match", "GOAL D"]), "d");
  assert.equal(await ids("ready"), "d");
});

sandboxTest("the brief of a five-item goal is under 1.5 KB and holds all that is needed", async (box) => {
  const items = [
    "Quoted fields parse",
    "Empty lines are skipped",
    "Errors give the line",
    "The README has an example",
    "Lint is clean",
  ];
  const verify = (n) =>
    `seq 500; echo 'AssertionError: expected 3 fields in case ${n}'; test -f tests/case-${n}.test.js`;
  const objective = "Make the CSV parser accept what spreadsheets really write, without slowing it down.";
  await box.ok([
    "init",
    "--title",
    "Harden the CSV parser",
    "--objective",
    objective,
    ...items.flatMap((item, n) => ["--item", item, "--verify", verify(n)]),
  ]);
  await box.run("verify");
  for (const n of [1, 2]) {
    await box.ok([
      "note",
      "--message",
      `Finding number ${n}`,
      "--next-action",
      "Rewrite splitLine as a state machine",
    ]);
  }
  await box.ok(["pause", "--as", "blocked", "--reason", "Waiting for a sample file"]);
  const brief = await box.ok("brief");
  assert.ok(Buffer.byteLength(brief) < 1500, `${Buffer.byteLength(brief)} bytes`);
  const needed = [
    objective,
    ...items,
    verify(0),
    verify(4),
    "in case 4`",
    "Finding number 2",
    "state machine",
    "sample file",
    "resource version 4",
  ];
  for (const part of needed) assert.ok(brief.includes(part), `${part}\n${brief}`);
});

sandboxTest(
  "no brief passes 8,000 characters, and every cut is between characters and owned up to",
  async (box) => {
    const long = (n) => "—日本😀".repeat(n);
    box.write(
      "items.json",
      JSON.stringify(
        Array.from({ length: 150 }, (_, n) => ({ item: `${n}${long(100)}`, verify: `: ${long(100)}` })),
      ),
    );
    await box.ok(["init", "--goal-id", "g", "--title", long(15), "--objective", long(2000)]);
    await box.ok("ledger add --file items.json");
    await box.ok(["note", "--message", long(1000), "--next-action", long(300)]);
    const brief = await box.ok("brief");
    assert.ok(brief.length <= 8000);
    assert.match(brief, /and \d+ more[^]*goal show/);
    for (const view of [
      brief,
      JSON.stringify(await box.ok("show")),
      await box.ok("show --text"),
      await box.ok("list --text"),
      box.read(".git/goal/goals/g/README.md"),
    ]) {
      assert.doesNotMatch(view, /\ufffd|\\ud[89a-f]/);
    }
  },
);
