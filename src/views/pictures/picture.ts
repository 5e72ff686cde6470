// What every picture of the goals shows, whatever its format.
import type { GoalGraph, GraphNode, RelationshipKind } from "../../../gen/types.ts";
import { analyze } from "../../model/backlog/graph.ts";
import type { Standings } from "../../model/backlog/state.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { oneLine, printable } from "../../model/base/text.ts";
import { stateWords } from "../wording.ts";

/** Each state, in the order of a legend, with its line and fill colours on a light and on a dark ground. */
export const STATES = {
  achieved: { light: ["#1a7f45", "#ddf5e5"], dark: ["#4cc77f", "#12301f"] },
  ready: { light: ["#1f62d0", "#dfebff"], dark: ["#6fa8ff", "#14284a"] },
  working: { light: ["#0b7285", "#d8f3f8"], dark: ["#4fd0e6", "#0f2f36"] },
  waiting: { light: ["#946200", "#fdf1cf"], dark: ["#e3b341", "#352a0d"] },
  blocked: { light: ["#c62f35", "#fde3e3"], dark: ["#ff8585", "#42191b"] },
  regressed: { light: ["#b3176b", "#fde1ef"], dark: ["#ff8ac4", "#41142c"] },
  paused: { light: ["#7a48cc", "#eee5fd"], dark: ["#bb9bff", "#2a1e47"] },
  unknown: { light: ["#b0480f", "#fee7d6"], dark: ["#ffa267", "#3d2210"] },
  superseded: { light: ["#5f6875", "#eceef1"], dark: ["#9aa4b2", "#242932"] },
  abandoned: { light: ["#5f6875", "#eceef1"], dark: ["#9aa4b2", "#242932"] },
  missing: { light: ["#c62f35", "#ffffff"], dark: ["#ff8585", "#171b22"] },
};
export type Colour = keyof typeof STATES;

export interface Box {
  id: string;
  title: string;
  state: Colour;
  /** The state as it is written, with any caveats. */
  words: string;
}

/** It points the way that work flows: to the dependent, the whole or the successor. */
export interface Arrow {
  from: string;
  to: string;
  kind: RelationshipKind;
}

export interface Picture {
  boxes: Box[];
  arrows: Arrow[];
}

/** The most that are laid out. Layout recurses along chains of goals. */
export const MOST_BOXES = 2000;

export const ARROW_WORDS: Record<RelationshipKind, string> = {
  Dependency: "needed by",
  Parent: "part of",
  Supersession: "replaced by",
};

/** The link graph, with each goal's state added to its node. */
export function graphOf(goals: readonly GoalSummary[], standings: Standings): GoalGraph {
  const analysis = analyze(goals);
  const nodes = analysis.nodes.map((node, index): GraphNode => {
    const goal = goals[index];
    return { ...node, execution: goal.execution, ...standings.of(goal), unapproved: goal.unapproved };
  });
  return { ...analysis, nodes };
}

export function missingBox(id: string): Box {
  return { id, title: "No readable record", state: "missing", words: "missing" };
}

export function pictureOf({ nodes, relationships }: GoalGraph): Picture {
  const arrows = relationships.flatMap(({ relationship: kind, edges }) =>
    edges.map(({ fromGoalRef: { name: goal }, toGoalRef: { name: target } }): Arrow =>
      kind === "Parent" ? { from: goal, to: target, kind } : { from: target, to: goal, kind }
    )
  );
  const missing = new Set(
    relationships.flatMap(({ edges }) => edges.filter((it) => !it.resolved).map((it) => it.toGoalRef.name)),
  );
  return {
    boxes: [
      ...nodes.map((node) => (
        {
          id: node.goalRef.name,
          title: printable(oneLine(node.title)),
          state: node.state,
          words: stateWords(node),
        }
      )),
      ...[...missing].map(missingBox),
    ],
    arrows,
  };
}

/** The arrows that start or end at each goal. */
export function arrowsByGoal(arrows: readonly Arrow[]): (id: string) => Arrow[] {
  const [starts, ends] = [Map.groupBy(arrows, (it) => it.from), Map.groupBy(arrows, (it) => it.to)];
  return (id) => [...ends.get(id) ?? [], ...starts.get(id) ?? []];
}
