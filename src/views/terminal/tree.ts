import type { GoalGraph } from "../../../gen/types.ts";
import { stateWords } from "../wording.ts";
import type { Screen } from "./screen.ts";
import { shortener } from "./short-ids.ts";

/** Deeper goals start a tree of their own, so that a long chain stays on the screen. */
const DEEPEST = 6;

/** Each goal above the goals that it depends on. A goal that is met again is not expanded again. */
export function treeText(graph: GoalGraph, screen: Screen): string {
  if (graph.nodes.length === 0) return "No goals yet.";
  const [parents, dependencies, supersessions] = graph.relationships;
  const nodes = new Map(graph.nodes.map((node) => [node.goalRef.name, node]));
  const needs = Map.groupBy(dependencies.edges, (edge) => edge.fromGoalRef.name);
  const needed = new Set(dependencies.edges.map((edge) => edge.toGoalRef.name));
  const short = shortener([...nodes.keys()]);
  const shown = new Set<string>();
  const starts = [...nodes.keys()].filter((name) => !needed.has(name));
  const lines: string[] = [];

  function draw(name: string, lead: string, indent: string, depth: number): void {
    const node = nodes.get(name);
    const edges = needs.get(name) ?? [];
    const state = node ? stateWords(node) : "missing";
    const elsewhere = edges.length > 0
      && (shown.has(name) ? "(see above)" : depth === DEEPEST && "(see below)");
    const head = `${screen.paint("dim", lead)}${short(name)}  ${screen.state(state)}  `;
    const room = screen.width - screen.measure(head);
    lines.push(
      (head
        + (elsewhere ? screen.paint("dim", elsewhere) : room >= 8 ? screen.fit(node?.title ?? "", room) : ""))
        .trimEnd(),
    );
    if (elsewhere) return void starts.push(name);
    shown.add(name);
    edges.forEach(({ toGoalRef }, index) => {
      const last = index === edges.length - 1;
      draw(toGoalRef.name, indent + (last ? "└─ " : "├─ "), indent + (last ? "   " : "│  "), depth + 1);
    });
  }

  // Goals on a cycle are needed by each other, so no start reaches them.
  for (const fallback of [undefined, ...nodes.keys()]) {
    if (fallback) starts.push(fallback);
    for (const name of starts) if (!shown.has(name)) draw(name, "", "", 0);
    starts.length = 0;
  }

  const links = (verb: string, { edges }: typeof parents) =>
    edges.map((edge) =>
      screen.wrap(
        `${edge.fromGoalRef.name} ${verb} ${edge.toGoalRef.name}${edge.resolved ? "" : " (missing)"}`,
        "  ",
      )
    );
  const cycles = graph.relationships.flatMap(({ relationship, cyclicComponents }) =>
    cyclicComponents.map(({ goalRefs }) =>
      screen.wrap(goalRefs.map(({ name }) => name).join(", "), `  ${relationship}: `)
    )
  );
  return `${lines.join("\n")}\n`
    + screen.block("Other links", [...links("is part of", parents), ...links("supersedes", supersessions)])
    + screen.block("Cycles", cycles);
}
