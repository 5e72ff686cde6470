// Backlogs for pictures. One goal is made by `init`; the rest are copies of it, which is much quicker.
export const AWKWARD_TITLES = [
  `</title></style></script><script>alert(1)</script>`,
  `<img src=x onerror=alert(2)> & &amp; &lt; &#60; #quot; #35;`,
  `"quoted" 'single' \`tick\` ]]> <!-- --> \\`,
  `\\N \\G \\l \\" {a|b} [x](y) -> --> ; %% %%{init: {}}%%`,
  `**bold** _it_ ~~no~~ $$x^2$$ fa:fa-user www.example.com`,
  `direction TB`,
  `style a fill:#f00; click g0 call alert()`,
  `1. 日本語 😀 עברית e\u0301`,
  `# <br> \\n $& $1 \${x}`,
  "W".repeat(200),
];

/** Words that mean something to Mermaid, Graphviz, JavaScript or the page. */
export const AWKWARD_IDS = [
  "end",
  "graph",
  "constructor",
  "goals",
  "node",
  "1.5",
  "a--b",
  "style",
  "head",
  "x",
];

/** Each of `goals` is `{id, title?, needs?, parent?, replaces?}`. */
export async function writeBacklog(box, goals) {
  await box.init("model");
  const [goal, criteria] = ["goal", "criteria"].map((name) => box.yaml(`goals/model/${name}.yaml`));
  box.remove("goals/model");
  const refs = (names) => names.map((name) => ({ name }));
  for (const { id, title = `Goal ${id}`, needs = [], parent, replaces = [] } of goals) {
    goal.metadata.name = criteria.metadata.name = criteria.spec.goalRef.name = id;
    goal.spec.title = title;
    goal.spec.relationships = {
      parentGoalRef: parent && { name: parent },
      dependsOnGoalRefs: refs(needs),
      supersedesGoalRefs: refs(replaces),
    };
    box.write(`goals/${id}/goal.yaml`, JSON.stringify(goal));
    box.write(`goals/${id}/criteria.yaml`, JSON.stringify(criteria));
    box.write(`goals/${id}/criteria-revisions/1.yaml`, JSON.stringify(criteria));
  }
}

/** A cycle through every awkward goal, with a link of each other kind and a missing target. */
export const AWKWARD = AWKWARD_IDS.map((id, n) => ({
  id,
  title: AWKWARD_TITLES[n],
  needs: [AWKWARD_IDS.at(n - 1), ...n === 0 ? ["gone"] : []],
  parent: n === 1 ? "end" : undefined,
  replaces: n === 2 ? ["x"] : [],
}));

/** Goals that each need the goals which `needs` picks from those before them. */
export function numbered(count, needs) {
  const id = (n) => `g${String(n).padStart(4, "0")}`;
  return Array.from({ length: count }, (_, n) => ({
    id: id(n),
    needs: n ? [...new Set(needs(n))].map(id) : [],
  }));
}
