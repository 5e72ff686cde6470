// One small backlog in each format, as files by path.

export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const json = (value) => JSON.stringify(value, null, 2);

export const bead = (id, fields = {}, links = {}) => ({
  id,
  title: `Do ${id}`,
  status: "open",
  priority: 2,
  issue_type: "task",
  ...fields,
  dependencies: Object.entries(links).map(([target, type]) => ({
    issue_id: id,
    depends_on_id: target,
    type,
  })),
});

const beads = jsonl([
  bead(
    "Oven-1",
    {
      title: "Light the oven",
      description: "It is cold.\n\n`rm -rf .` is not the way.",
      design: "Use gas.",
      acceptance_criteria: "Acceptance criteria:\n\n- Reaches 200 °C\n- Stays there",
      priority: 0,
      issue_type: "bug",
      labels: ["kitchen"],
      assignee: "baker",
      estimated_minutes: 5,
      notes: "The pilot is out.",
      comments: [{ author: "baker", text: "Matches are wet.", created_at: "2030-01-02T03:04:05Z" }],
    },
    { "oven-0": "blocks", "oven-gone": "blocks", "oven-2": "related" },
  ),
  bead("oven-0", { status: "closed", close_reason: "Bought." }),
  bead("oven-2", { issue_type: "epic" }, { "Oven-1": "blocks" }),
  bead("oven-2.1", {}, { "oven-2": "parent-child" }),
  bead("oven-3", { status: "deferred" }),
  bead("oven-4", {}, { "oven-2": "waits-for" }),
  bead("oven-5", { title: "Older", updated_at: "2030-01-01T00:00:00Z" }),
  bead("oven-5", { title: "Newer", updated_at: "2030-02-01T00:00:00Z" }, { "oven-6": "blocks" }),
  bead("oven-6", { status: "tombstone" }),
  bead("oven-7", { defer_until: "2999-01-01T00:00:00Z" }),
  bead("oven-agent", { issue_type: "agent" }),
  { _type: "memory", key: "gas", value: "The valve is stiff" },
]);

const backlogTask = (id, matter, body = "") => `---\nid: ${id}\n${matter}\n---\n\n${body}`;

const issue = (number, fields) => ({
  number,
  title: `Issue ${number}`,
  state: "OPEN",
  url: `https://example.com/bakery/oven/issues/${number}`,
  ...fields,
});
const connection = (...nodes) => ({ nodes, totalCount: nodes.length });

export const SOURCES = {
  plan: {
    "plan.yaml": `goals:
  - id: bakery
    title: Open the bakery
    approvals: [The owner likes the bread]
  - id: oven
    title: Light the oven
    objective: |
      It is cold.

      Use gas.
    items:
      - item: It is lit
        verify: test -f lit
    criteria: [No smell of gas]
    parent: bakery
    priority: 0
    labels: [kitchen]
    assignee: baker
  - title: Bake a loaf
    parent: bakery
    dependsOn: [oven]
`,
  },
  beads: { ".beads/issues.jsonl": beads },
  backlog: {
    "backlog/config.yml": `project_name: Bakery\nstatuses: ["To Do", "Doing", "Served"]\ntask_prefix: bake\n`,
    "backlog/tasks/readme.md": "# Tasks\n",
    "backlog/tasks/bake-1 - Oven.md": backlogTask(
      "BAKE-1",
      "title: Oven: light it #2\nstatus: To Do\nassignee: [@baker, @helper]\nlabels: [kitchen]\n"
        + "dependencies:\n  - task-03\npriority: high\nordinal: 1000",
      `## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
It is cold.

## Comments

Not the task's comments.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [ ] #1 Reaches 200 °C
- [x] #2 Stays there
<!-- AC:END -->

## Comments

<!-- COMMENTS:BEGIN -->
author: @baker
created: 2030-01-02 03:04
---
Matches are wet.
---

created: 2030-01-03 03:04
---
Dry now.
---
<!-- COMMENTS:END -->

## Definition of Done

- [ ] #1 The kitchen is tidy
`,
    ),
    "backlog/tasks/bake-2 - Loaf.md": backlogTask(
      "bake-2",
      "title: Loaf\nstatus: Doing\ndependencies: [task-1]",
    ),
    "backlog/tasks/bake-2.01 - Dough.md": backlogTask(
      "BAKE-2.01",
      "title: Dough\nstatus: To Do\nparent_task_id: task-2\ndependencies: [bake-2]",
    ),
    "backlog/tasks/bake-2.02 - Flour.md": backlogTask("BAKE-2.02", "title: Flour\nparent_task_id: BAKE-2"),
    "backlog/tasks/bake-4 - Sign.md": backlogTask("BAKE-4", "title: Sign\nstatus: served"),
    "backlog/tasks/bake-5 - Van.md": backlogTask(
      "BAKE-5",
      "title: Van\nstatus: To Do\ndependencies: [BAKE-9]",
    ),
    "backlog/tasks/bake-8 - Shop.md": backlogTask("BAKE-8", "title: Shop\nstatus: Blocked"),
    "backlog/completed/bake-3 - Gas.md": backlogTask("BAKE-3", "title: Gas\nstatus: To Do"),
    "backlog/drafts/draft-1 - Cake.md": backlogTask("DRAFT-1", "title: Cake\nstatus: Draft"),
  },
  taskmaster: {
    ".taskmaster/tasks/tasks.json": json({
      master: {
        tasks: [
          { id: 1, title: "Gas", status: "done", subtasks: [{ id: 1, title: "Receipt", status: "pending" }] },
          {
            id: 2,
            title: "Light the oven",
            description: "It is cold.",
            details: "Use gas.",
            testStrategy: "Check:\n1. heat\n2. smell",
            status: "pending",
            priority: "high",
            dependencies: [1],
            complexity: 3,
            subtasks: [
              { id: 1, title: "Match", status: "pending", acceptanceCriteria: "- Dry\n- Long" },
              { id: 2, title: "Valve", status: "pending", dependencies: [1, "1.1"] },
              { id: 2, title: "Door", status: "review" },
            ],
          },
          {
            id: "3",
            title: "Loaf",
            status: "pending",
            dependencies: ["2"],
            subtasks: [{ id: 3.1, description: "Dough" }],
          },
          { id: 4, title: "Cake", status: "cancelled" },
        ],
        metadata: { description: "The bakery" },
      },
      Van: {
        tasks: [
          { id: 1, title: "Keys", status: "pending", dependencies: [2] },
          { id: 2, title: "Lock", status: "pending", dependencies: [1] },
        ],
      },
    }),
  },
  openspec: {
    "openspec/changes/light-oven/proposal.md": "# Change: Light the oven\n\n## Why\n\nIt is cold.\n",
    "openspec/changes/light-oven/tasks.md": "- [x] 1.1 Buy matches\n  - [ ] 1.1.1 Dry them\n",
    "openspec/changes/light-oven/design.md": "Use gas.\n",
    "openspec/changes/light-oven/specs/heat/spec.md": `## ADDED Requirements

### Requirement: Heat
The oven SHALL be hot.

#### Scenario: Lit
- **WHEN** it is lit
- **THEN** it warms

\`\`\`
#### Scenario: only an example
\`\`\`

## REMOVED Requirements

### Requirement: Coal

#### Scenario: Shovel
- **WHEN** it is low
`,
    "openspec/changes/bake-loaf/proposal.md": "## Why\n\nHunger.\n",
    "openspec/changes/paint-sign/proposal.md": "## Why\n\nNobody finds us.\n",
    "openspec/changes/paint-sign/tasks.md": "- [X] 1.1 Paint\n",
    "openspec/changes/archive/2030-01-02-buy-gas/proposal.md": "## Why\n\nNo fuel.\n",
    "openspec/specs/heat/spec.md": "### Requirement: Heat\n",
  },
  speckit: {
    "specs/001-oven/spec.md": `# Feature Specification: Light the oven

**Status**: Draft

<!-- Advice from the template. -->

### User Story 1 - Warmth (Priority: P1)

**Independent Test**: Hold a hand near it.

**Acceptance Scenarios**:

1. **Given** a cold oven, **When** it is lit, **Then** it warms

---

### Edge Cases

- What if the matches are wet?

## Success Criteria *(mandatory)*

### Measurable Outcomes

- **SC-001**: 200 °C in ten minutes
`,
    "specs/001-oven/tasks.md": "- [x] T001 Buy matches\n- [ ] T002 [US1] Strike one\n",
    "specs/001-oven/plan.md": "Use gas.\n",
    "specs/001-oven/contracts/oven.yaml": "openapi: 3.1.0\n",
    "specs/002-sign/spec.md": "# Feature Specification: Sign\n",
    "specs/002-sign/tasks.md": "- [X] T001 Paint\n\n## Checklist\n\n- [ ] Every task has a path\n",
  },
  github: {
    "issues.json": json([
      issue(1, {
        title: "Light the oven",
        body: "It is cold.\r\n\r\n### Acceptance criteria\r\n\r\n- [ ] Reaches 200 °C\r\n",
        labels: [{ name: "priority: high", color: "ff0000" }],
        assignees: [{ login: "baker" }],
        issueType: { name: "Bug" },
        milestone: { title: "Opening" },
        comments: [{
          author: { login: "baker" },
          body: "Matches are wet.",
          createdAt: "2030-01-02T03:04:05Z",
        }],
        blockedBy: connection(issue(9, { state: "CLOSED" })),
        blocking: connection(issue(2)),
        parent: issue(3),
        updatedAt: "2030-01-02T03:04:05Z",
      }),
      issue(2, { body: null, milestone: null }),
      issue(3, { subIssues: connection(issue(1)) }),
      issue(4, { state: "CLOSED", stateReason: "NOT_PLANNED" }),
      issue(5, { blockedBy: connection({ ...issue(1), url: "https://example.com/bakery/van/issues/1" }) }),
    ]),
  },
};

/** Writes a source's files, and gives the path to import. */
export function writeSource(box, format, change = (text) => text) {
  const files = Object.entries(SOURCES[format]);
  for (const [name, text] of files) box.write(name, change(text));
  return files[0][0].split("/")[0];
}

/** The project goals by ID, each with what an import gives it. */
export function goalsIn(box) {
  const files = box.snapshot("goals");
  const ids = Object.keys(files).flatMap((name) => /^([^/.][^/]*)\/goal\.yaml$/.exec(name)?.[1] ?? []);
  return Object.fromEntries(ids.map((id) => {
    const { metadata: { annotations }, spec, status } = box.yaml(`goals/${id}/goal.yaml`);
    const tag = (name) => annotations[`goals.alwaldend.com/${name}`];
    const evidence = Object.entries(files).filter(([name]) =>
      name.startsWith(`${id}/`) && name.includes("/evidence/")
    );
    const isNote = ([name]) => name.includes("/goal-note-");
    const goal = {
      title: spec.title,
      objective: spec.objective,
      criteria: box.yaml(`goals/${id}/criteria.yaml`).spec.items.map((it) => it.statement),
      items: spec.ledger?.map((it) => it.verify),
      parent: spec.relationships.parentGoalRef?.name,
      needs: spec.relationships.dependsOnGoalRefs.map((it) => it.name),
      priority: tag("priority"),
      labels: tag("labels")?.split("\n"),
      assignee: tag("assignee"),
      sourceID: tag("source-id"),
      state: status.outcome === "open" ? status.execution : status.outcome,
      notes: evidence.filter(isNote).map(([, text]) => text.trim()),
      evidence: evidence.filter((file) => !isNote(file)).map(([name]) => name.split("/").pop()),
    };
    return [id, Object.fromEntries(Object.entries(goal).filter(([, value]) => value?.length))];
  }));
}

export const importInto = (box, path, ...flags) => box.ok(["import", path, "--scope", "project", ...flags]);
export const readyIn = async (box) => (await box.ok("ready")).goals.map((goal) => goal.goalID).sort();
