// Problems, finished tasks, and importing a source again.
import assert from "node:assert/strict";
import fs from "node:fs";
import { GOAL, sandboxTest, until } from "../../support/sandbox.ts";
import { bead, goalsIn, importInto, jsonl, readyIn, writeSource } from "./sources.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const places = ({ message }) => message.split("\n").map((line) => line.split(": ")[0]);
const keptIn = ({ kept }) => Object.fromEntries(kept.map(({ goalID, reason }) => [goalID, reason]));

sandboxTest("import names every problem of a plan by line, and writes nothing", async (box) => {
  await box.init("taken");
  box.write(
    "plan.yaml",
    `goals:
  - { id: fine, title: Fine, dependsOn: [taken-over, bad] }
  - id: bad
    title: Bad
    priority: 7
    colour: red
  - { id: a, title: A, dependsOn: [b] }
  - { id: b, title: B, dependsOn: [a] }
  - { id: fine, title: Again }
  - { id: taken, title: Mine }
  - { id: part, title: Part, parent: whole, dependsOn: [whole] }
  - { id: whole, title: Whole, items: [{ item: Passes, verify: "npm test || true" }] }
  - id: leak
    title: Leak #2
    objective: Log in with ${TOKEN}
`,
  );
  const failure = await box.refused("import plan.yaml --scope project", "invalid-input");
  assert.deepEqual(
    places(failure),
    [2, 5, 6, 7, 8, 9, 10, 11, 12, 14, 15].map((line) => `plan.yaml:${line}`),
  );
  assert.ok(!failure.message.includes(TOKEN));
  assert.deepEqual(Object.keys(goalsIn(box)), ["taken"]);
});

sandboxTest("import names every problem of a tracker by file and line", async (box) => {
  const rows = jsonl([bead("a"), { ...bead("b"), title: "" }, bead("c", { labels: [{ odd: 1 }] })]);
  box.write("issues.jsonl", `${rows}${"{\"id\": \n".repeat(60)}`);
  const broken = await box.refused("import issues.jsonl", "invalid-input", /:2: "title" is missing/);
  assert.deepEqual(places(broken), Array.from({ length: 62 }, (_, index) => `issues.jsonl:${index + 2}`));

  writeSource(box, "backlog");
  box.write("backlog/tasks/bake-6.md", "---\nid: BAKE-6\nlabels: [open\nstatus: To Do\n---\n");
  box.write("backlog/tasks/bake-7.md", `---\nid: BAKE-7\ntitle: Key\n---\n\nUse ${TOKEN}\n`);
  const leaky = await box.refused("import backlog --scope project", "invalid-input");
  assert.deepEqual(places(leaky), ["backlog/tasks/bake-6.md:4", "backlog/tasks/bake-7.md:6"]);

  writeSource(box, "taskmaster");
  box.edit(".taskmaster/tasks/tasks.json", "\"Gas\",", "\"Gas\"");
  await box.refused(
    "import .taskmaster",
    "invalid-input",
    /^\.taskmaster\/tasks\/tasks\.json:7: not valid JSON: comma expected$/,
  );
  assert.deepEqual((await box.ok("list")).goals, []);
});

sandboxTest(
  "import --include-done achieves finished tasks with a caveat, and abandons cancelled ones",
  async (box) => {
    const path = writeSource(box, "taskmaster");
    await importInto(box, path);
    const report = await box.ok(["import", path, "--include-done"]);
    assert.deepEqual([report.created, report.finished], [["master-1", "master-4"], 0]);
    const goals = goalsIn(box);
    assert.deepEqual(
      [goals["master-1"].state, goals["master-4"].state, goals["master-2"].needs],
      ["achieved", "abandoned", ["master-1"]],
    );
    assert.deepEqual((await box.ok("show master-1")).caveats.map(({ kind }) => kind), ["imported"]);
    assert.deepEqual(await readyIn(box), ["master-2.1"]);
    assert.deepEqual((await box.ok(["import", path])).updated, []);
    await box.ok("validate --goals-root goals");
  },
);

sandboxTest(
  "import follows a changed source where no work has touched a goal, and names the rest",
  async (box) => {
    const first = [
      bead("edited", {
        description: "Old",
        acceptance_criteria: "Old",
        notes: "First",
        labels: ["x"],
        status: "deferred",
      }),
      bead("noted"),
      bead("claimed"),
      bead("closed"),
      bead("next", {}, { closed: "blocks" }),
      bead("deleted"),
    ];
    box.write("issues.jsonl", jsonl(first));
    await importInto(box, "issues.jsonl");
    await box.commit();
    await box.ok("note noted --message Begun");
    await box.ok("start claimed");

    const comments = [{ text: "Second" }, { text: "Third" }];
    box.write(
      "issues.jsonl",
      jsonl([
        bead("new", {}, { edited: "blocks" }),
        bead("edited", {
          title: "Renamed",
          description: "New",
          acceptance_criteria: "New",
          notes: "First",
          comments,
        }),
        bead("noted", { description: "New" }),
        bead("claimed", { description: "New" }),
        bead("closed", { status: "closed" }),
        first[4],
      ]),
    );
    const before = box.snapshot("goals");
    const trial = await box.ok("import issues.jsonl --dry-run");
    assert.deepEqual(box.snapshot("goals"), before);
    const report = await box.ok("import issues.jsonl");
    assert.deepEqual(report, { ...trial, dryRun: false });
    assert.deepEqual([report.created, report.updated, report.unchanged], [["new"], ["edited", "closed"], 1]);
    assert.deepEqual(Object.keys(keptIn(report)).sort(), ["claimed", "deleted", "noted"]);

    const { edited, noted, closed } = goalsIn(box);
    assert.deepEqual(
      [edited.title, edited.objective, edited.criteria, edited.labels, edited.state],
      ["Renamed", "New", ["New"], ["type:task"], "active"],
    );
    assert.deepEqual(edited.notes.filter((note) => !note.startsWith("Paused")), ["First", "Second", "Third"]);
    assert.deepEqual([noted.objective, closed.state], [undefined, "achieved"]);
    assert.ok((await readyIn(box)).includes("next"));
    await box.ok("validate --goals-root goals --against HEAD");

    box.edit("issues.jsonl", "Renamed", "Renamed again");
    assert.deepEqual((await box.ok("import issues.jsonl")).updated, ["edited"]);
  },
);

sandboxTest("import corrects a plan's check until the goal has been tried or committed", async (box) => {
  const plan = (verify) =>
    `goals:\n${
      ["tried", "fresh"].map((id) => `- {id: ${id}, title: T, items: [{item: I, verify: ${verify}}]}\n`).join(
        "",
      )
    }`;
  box.write("plan.yaml", plan("test -f typo"));
  await importInto(box, "plan.yaml");
  await box.run("verify tried");
  box.write("plan.yaml", plan("test -f lit"));
  const report = await box.ok("import plan.yaml");
  assert.deepEqual([report.updated, Object.keys(keptIn(report))], [["fresh"], ["tried"]]);
  assert.deepEqual(Object.values(goalsIn(box)).map((goal) => goal.items), [
    ["test -f lit"],
    ["test -f typo"],
  ]);

  await box.commit();
  box.write("plan.yaml", plan("test -d ."));
  assert.match(keptIn(await box.ok("import plan.yaml")).fresh, /supersede/);
  box.write("lit", "");
  await box.ok("finish fresh");
});

sandboxTest("import keeps two backlogs with the same IDs apart", async (box) => {
  const backlog = (title) =>
    JSON.stringify({ tasks: [1, 2, 3].map((id) => ({ id, title: `${title} ${id}` })) });
  box.write("web/tasks.json", backlog("Web"));
  box.write("api/tasks.json", backlog("API"));
  await box.ok("import web");
  await box.refused("import api", "invalid-input", /another backlog/);
  await box.refused("import web --scope project", "already-exists", /workspace goals/);
  const report = await box.ok("import api --prefix api");
  assert.deepEqual([report.created, report.kept], [["api-master-1", "api-master-2", "api-master-3"], []]);
});

sandboxTest("an import that is killed is completed by repeating it", async (box) => {
  const write = (description) =>
    box.write(
      "issues.jsonl",
      jsonl(
        Array.from(
          { length: 60 },
          (_, n) =>
            bead(`t${n}`, { description, notes: description }, n > 0 ? { [`t${n - 1}`]: "blocks" } : {}),
        ),
      ),
    );
  const entries = () => box.exists("goals") ? fs.readdirSync(box.path("goals")) : [];
  async function killWhen(condition) {
    const { child, done } = box.start(GOAL, ["import", "issues.jsonl", "--scope", "project"]);
    let ended = false;
    done.then(() => ended = true);
    await until(() => ended || condition());
    if (!ended) child.kill("SIGKILL");
    await done;
  }

  write("One");
  await killWhen(() => entries().some((name) => name.startsWith(".goal-create")));
  await killWhen(() => entries().includes("t0"));
  // Whether or not that kill fell between two renames, this is what such a kill leaves.
  if (box.exists("goals/t59")) box.remove("goals/t59");
  await importInto(box, "issues.jsonl");
  write("Two");
  for (const id of ["t5", "t20", "t40"]) {
    await killWhen(() => box.read(`goals/${id}/goal.yaml`).includes("Two"));
  }
  assert.deepEqual((await importInto(box, "issues.jsonl")).kept, []);

  const goals = Object.values(goalsIn(box));
  assert.deepEqual(
    goals.map(({ objective, notes }) => [objective, notes]),
    Array(60).fill(["Two", ["One", "Two"]]),
  );
  assert.deepEqual(entries().filter((name) => name.startsWith(".goal-")), []);
  await box.ok("validate --goals-root goals");
});

sandboxTest("import gives a plan's untouched goal its first items, more of them, and none", async (box) => {
  for (const checks of [[], ["test -f a"], ["test -f a", "test -f b"], []]) {
    const items = checks.map((verify) => ({ item: "It exists", verify }));
    box.write("plan.json", JSON.stringify({ goals: [{ title: "Files", items }] }));
    assert.deepEqual((await importInto(box, "plan.json")).kept, []);
    assert.deepEqual(goalsIn(box).files.items ?? [], checks);
    await box.ok("validate files");
  }
});
