import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { sandboxTest } from "../../support/sandbox.ts";
import { goalsIn, importInto, readyIn, SOURCES, writeSource } from "./sources.ts";

/** For each format: every goal's ID, some goals in full, which are ready, and part of the report. */
const EXPECTED = {
  plan: {
    ids: ["bake-a-loaf", "bakery", "oven"],
    goals: {
      oven: {
        title: "Light the oven",
        objective: "It is cold.\n\nUse gas.",
        criteria: ["No smell of gas"],
        items: ["test -f lit"],
        parent: "bakery",
        priority: "0",
        labels: ["kitchen"],
        assignee: "baker",
        sourceID: "oven",
        state: "active",
      },
    },
    ready: ["oven"],
    report: { links: 3, criteria: 2, finished: 0, unplaced: {} },
  },
  beads: {
    ids: ["oven-1", "oven-2", "oven-2.1", "oven-3", "oven-4", "oven-5", "oven-7"],
    goals: {
      "oven-1": {
        title: "Light the oven",
        objective: "It is cold.\n\n`rm -rf .` is not the way.\n\n## Design\n\nUse gas.",
        criteria: ["Reaches 200 °C", "Stays there"],
        priority: "0",
        labels: ["kitchen", "type:bug"],
        assignee: "baker",
        sourceID: "Oven-1",
        state: "active",
        notes: ["The pilot is out.", `<!-- by "baker" -->\n2030-01-02: Matches are wet.`],
      },
      "oven-4": {
        title: "Do oven-4",
        needs: ["oven-2.1"],
        priority: "2",
        labels: ["type:task"],
        sourceID: "oven-4",
        state: "active",
      },
      "oven-5": { title: "Newer", priority: "2", labels: ["type:task"], sourceID: "oven-5", state: "active" },
    },
    ready: ["oven-1", "oven-5"],
    report: {
      links: 3,
      finished: 1,
      unplaced: {
        "\"related\" link": 1,
        "agent row": 1,
        "field \"estimated_minutes\"": 1,
        "link to an issue that is gone": 2,
        "memory row": 1,
        "older row of an issue": 1,
        "tombstone row": 1,
      },
    },
  },
  backlog: {
    ids: ["bake-1", "bake-2", "bake-2.01", "bake-2.02", "bake-5", "bake-8"],
    goals: {
      "bake-1": {
        title: "Oven: light it #2",
        objective: "It is cold.\n\n## Comments\n\nNot the task's comments.",
        criteria: ["Reaches 200 °C", "Stays there", "The kitchen is tidy"],
        priority: "1",
        labels: ["assignee:@helper", "kitchen"],
        assignee: "@baker",
        sourceID: "BAKE-1",
        state: "active",
        notes: [`<!-- by "@baker" -->\n2030-01-02: Matches are wet.`, "2030-01-03: Dry now."],
      },
      "bake-2.01": { title: "Dough", needs: ["bake-2"], sourceID: "BAKE-2.01", state: "active" },
      "bake-5": {
        title: "Van",
        sourceID: "BAKE-5",
        state: "blocked",
        notes: ["Blocked: It depends on \"BAKE-9\", which the source does not hold"],
      },
    },
    ready: ["bake-1", "bake-2.02"],
    report: {
      links: 3,
      finished: 2,
      unplaced: { "field \"ordinal\"": 1, "other file in drafts/": 1, "status \"Doing\"": 1 },
    },
  },
  taskmaster: {
    ids: [
      "master-1.1",
      "master-2",
      "master-2.1",
      "master-2.2",
      "master-2.2-2",
      "master-3",
      "master-3.1",
      "van-1",
      "van-2",
    ],
    goals: {
      "master-2": {
        title: "Light the oven",
        objective: "It is cold.\n\n## Details\n\nUse gas.",
        criteria: ["Check:\n1. heat\n2. smell"],
        priority: "1",
        labels: ["tag:master"],
        sourceID: "2 in master",
        state: "active",
      },
      "master-2.2": {
        title: "Valve",
        parent: "master-2",
        needs: ["master-1.1", "master-2.1"],
        priority: "1",
        labels: ["tag:master"],
        sourceID: "2.2 in master",
        state: "active",
      },
    },
    ready: ["master-2.1"],
    report: { links: 8, criteria: 3, finished: 2 },
  },
  openspec: {
    ids: ["bake-loaf", "light-oven"],
    goals: {
      "light-oven": {
        title: "Light the oven",
        objective:
          "# Change: Light the oven\n\n## Why\n\nIt is cold.\n\n## Tasks\n\n- [x] 1.1 Buy matches\n  - [ ] 1.1.1 Dry them",
        criteria: [
          "Heat: Lit\n- **WHEN** it is lit\n- **THEN** it warms\n```\n#### Scenario: only an example\n```",
        ],
        sourceID: "light-oven",
        state: "active",
        evidence: ["design.md", "specs-heat-spec.md"],
      },
    },
    ready: ["bake-loaf", "light-oven"],
    report: { finished: 2 },
  },
  speckit: {
    ids: ["001-oven"],
    goals: {
      "001-oven": {
        title: "Light the oven",
        objective: `${SOURCES.speckit["specs/001-oven/spec.md"].replace(/<!--.*\n\n/, "")}\n${
          SOURCES.speckit["specs/001-oven/tasks.md"].trim()
        }`,
        criteria: [
          "Hold a hand near it.",
          "**Given** a cold oven, **When** it is lit, **Then** it warms",
          "**SC-001**: 200 °C in ten minutes",
        ],
        priority: "1",
        sourceID: "001-oven",
        state: "active",
        evidence: ["plan.md"],
      },
    },
    ready: ["001-oven"],
    report: { finished: 1, unplaced: { "file that is not Markdown": 1 } },
  },
  github: {
    ids: ["oven-1", "oven-2", "oven-3", "oven-5"],
    goals: {
      "oven-1": {
        title: "Light the oven",
        objective: "It is cold.\n\n### Acceptance criteria\n\n- [ ] Reaches 200 °C",
        criteria: ["Reaches 200 °C"],
        parent: "oven-3",
        priority: "1",
        labels: ["milestone:Opening", "priority: high", "type:Bug"],
        assignee: "baker",
        sourceID: "https://example.com/bakery/oven/issues/1",
        state: "active",
        notes: [`<!-- by "baker" -->\n2030-01-02: Matches are wet.`],
      },
    },
    ready: ["oven-1"],
    report: { links: 2, finished: 1, unplaced: { "field \"updatedAt\"": 1 } },
  },
};

const SAVED_AS = [
  (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  (text) => Buffer.from(`\ufeff\n${text.trimEnd()}`, "utf16le"),
];

const pick = (object, keys) => Object.fromEntries(keys.map((key) => [key, object[key]]));

for (const [format, { ids, goals, ready, report }] of Object.entries(EXPECTED)) {
  sandboxTest(`import reads ${format} by its shape, however it was saved`, async (box) => {
    const path = writeSource(box, format);
    const first = await importInto(box, path);
    assert.deepEqual([first.format, first.created.toSorted()], [format, ids]);
    assert.deepEqual(pick(first, Object.keys(report)), report);
    assert.deepEqual(pick(goalsIn(box), Object.keys(goals)), goals);
    assert.deepEqual(await readyIn(box), ready);
    await box.ok("validate --goals-root goals");

    const before = box.snapshot("goals");
    for (const save of SAVED_AS) {
      writeSource(box, format, save);
      const again = await importInto(box, path);
      assert.deepEqual(pick(again, ["created", "updated", "kept", "unchanged"]), {
        created: [],
        updated: [],
        kept: [],
        unchanged: ids.length,
      });
    }
    assert.deepEqual(box.snapshot("goals"), before);
  });
}

sandboxTest("import finds a backlog from the project's root, and asks which of several", async (box) => {
  for (const name of ["docs/proposal.md", "tasks/prd-2.md", "config.yml"]) box.write(name, "Notes\n");
  await box.refused("import .", "invalid-input", /holds no backlog/);
  writeSource(box, "openspec");
  assert.equal((await box.ok("import . --dry-run")).format, "openspec");
  writeSource(box, "beads");
  await box.refused("import .", "usage", /beads in \.beads\/issues\.jsonl, openspec in openspec\/changes/);
  assert.equal((await box.ok("import . --from beads --dry-run")).goals, 7);
  writeSource(box, "backlog");
  assert.equal((await box.ok("import backlog/tasks --dry-run")).finished, 2);
  assert.deepEqual((await box.ok("list")).goals, []);
  assert.equal((await box.ok("import -", { stdin: SOURCES.github["issues.json"] })).created.length, 4);
});

sandboxTest(
  "import leaves out pull requests, and keeps the issues of a repository called pull",
  async (box) => {
    const rows = ["issues/1", "pull/2"].map((end) => ({
      title: "T",
      url: `https://example.com/bakery/pull/${end}`,
    }));
    const { created, unplaced } = await box.ok("import -", { stdin: JSON.stringify(rows) });
    assert.deepEqual([created, unplaced], [["pull-1"], { "pull request": 1 }]);
  },
);

sandboxTest("import reads a Markdown checklist, and follows it", async (box) => {
  const list = [
    "# Bakery",
    "- [ ] Light the oven",
    "  It is cold.",
    "  - [x] Buy matches",
    "  - [~] Write tests",
    "1. [X] Paint the sign",
    "   * [ ] Write tests",
    "- [x](https://example.com) is a link",
    "```",
    "- [ ] An example",
    "```",
  ];
  box.write("TODO.md", `\ufeff${list.join("\r\n")}`);
  const { format, created } = await importInto(box, ".");
  assert.deepEqual(
    [format, created],
    ["checklist", ["light-the-oven", "write-tests", "paint-the-sign-write-tests"]],
  );
  const goals = goalsIn(box);
  assert.equal(goals["light-the-oven"].objective, "It is cold.");
  assert.equal(goals["write-tests"].parent, "light-the-oven");
  box.edit("TODO.md", "[~]", "[x]");
  assert.deepEqual((await importInto(box, "TODO.md")).updated, ["write-tests"]);
  writeSource(box, "openspec");
  assert.equal((await box.ok("import . --dry-run")).format, "openspec");
});

sandboxTest("import keeps open tasks, whatever their mark and however long the spec", async (box) => {
  box.write(
    "specs/001-x/spec.md",
    `# X\n\n${"Some words.\n".repeat(4000)}\n{ "token": "eyJhbGciOiJIUzI1NiIsInR5cCI6..." }`,
  );
  box.write("specs/001-x/tasks.md", "- [x] T001 First\n\n## Later\n\n- [ ] Strike a match\n");
  await importInto(box, "specs");
  assert.match((await box.run("start 001-x")).stdout, /## Open tasks\n\n- Strike a match\n/);
  box.write(
    "openspec/changes/y/proposal.md",
    `# Y\n\n## Acceptance criteria\n\n- a\n\n${"- ".repeat(30000)}a`,
  );
  box.write("openspec/changes/y/tasks.md", "- [x] 1.1 First\n- [-] 1.2 Second\n");
  assert.deepEqual((await importInto(box, "openspec")).created, ["y"]);
});

sandboxTest("import reads Backlog.md's settings at the project's root", async (box) => {
  box.write("backlog.config.yml", "project_name: B\nbacklog_directory: docs/work\nstatuses: [New, Live]\n");
  for (const [id, status] of [["task-1", "New"], ["task-2", "Live"]]) {
    box.write(
      `docs/work/tasks/${id} - T.md`,
      `---\nid: ${id}\ntitle: T\nstatus: ${status}\ntype: docs\n---\n`,
    );
  }
  for (const path of [".", "docs/work"]) {
    assert.deepEqual((await box.ok(`import ${path} --dry-run`)).created, ["task-1"]);
  }
  await importInto(box, ".");
  assert.match(box.read("goals/task-1/goal.yaml"), /^ {2}type: "?chore/m);
});

sandboxTest("import says how to export beads' database, and notices a stale export", async (box) => {
  box.write(".beads/embeddeddolt/oven/.dolt/noms/manifest", "");
  await box.refused("import .", "invalid-input", /no export/);
  writeSource(box, "beads");
  assert.equal((await box.ok("import . --dry-run")).goals, 7);
  await box.sh("touch -t 202001010000 .beads/issues.jsonl");
  await box.refused("import .", "invalid-input", /older than beads' database/);
  await importInto(box, ".beads/issues.jsonl");
  assert.match(box.read("goals/oven-1/goal.yaml"), /^ {2}type: "?fix/m);
});
