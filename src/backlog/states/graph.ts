import type {
  DependencyState,
  GoalGraph,
  GraphNode,
  GraphRelationship,
  LinkCycle,
  RelationshipKind,
} from "../../../gen/types.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { listSome, sortedBy } from "../../system/text.ts";

/** Each kind of link, and how to read a goal's sorted targets. Cycles are judged within one kind. */
export const RELATIONSHIPS: readonly [RelationshipKind, (goal: GoalSummary) => readonly string[]][] = [
  ["Parent", (goal) => goal.parent ? [goal.parent] : []],
  ["Dependency", (goal) => goal.needs ?? []],
  ["Supersession", (goal) => goal.replaces ?? []],
];

/**
 * The strongly connected components of two or more nodes that `starts` can reach, sorted. This is Tarjan's
 * algorithm with its own stack, since a chain of goals may be deeper than the call stack. `order` says when each node
 * was first visited, or Infinity once its component is known. Passing it again skips what was searched before.
 */
export function cycles(
  starts: Iterable<string>,
  targetsOf: (name: string) => readonly string[],
  order = new Map<string, number>(),
): string[][] {
  const found: string[][] = [];
  const unassigned: string[] = [];
  const path: { name: string; targets: readonly string[]; next: number; low: number }[] = [];
  const visit = (name: string) => {
    path.push({ name, targets: targetsOf(name), next: 0, low: order.size });
    order.set(name, order.size);
    unassigned.push(name);
  };

  for (const start of starts) {
    if (!order.has(start)) visit(start);
    while (path.length > 0) {
      const node = path[path.length - 1];
      if (node.next < node.targets.length) {
        const target = node.targets[node.next++];
        if (order.has(target)) node.low = Math.min(node.low, order.get(target)!);
        else visit(target);
        continue;
      }
      path.pop();
      if (node.low < order.get(node.name)!) {
        path[path.length - 1].low = Math.min(path[path.length - 1].low, node.low);
        continue;
      }
      const members = unassigned.splice(unassigned.lastIndexOf(node.name));
      for (const member of members) order.set(member, Infinity);
      if (members.length > 1) found.push(members.sort());
    }
  }
  return sortedBy(found, (members) => members[0]);
}

/** The members of the cycle that `id` lies on, if it lies on one. */
export function cycleThrough(
  goals: ReadonlyMap<string, GoalSummary>,
  id: string,
  targetsOf: (goal: GoalSummary) => readonly string[],
): string[] {
  return cycles([id], (name) => goals.has(name) ? targetsOf(goals.get(name)!) : []).find((members) =>
    members.includes(id)
  ) ?? [];
}

export function byID(goals: readonly GoalSummary[]): Map<string, GoalSummary> {
  const index = new Map<string, GoalSummary>();
  for (const goal of goals) index.set(goal.id, goal);
  return index;
}

/** The names that `starts` lead to through links of any kind, themselves included. */
export function reachable(backlog: readonly GoalSummary[], starts: readonly string[]): Set<string> {
  const goals = byID(backlog);
  const found = new Set(starts);
  for (const name of found) {
    const goal = goals.get(name);
    for (const [, targetsOf] of goal ? RELATIONSHIPS : []) {
      for (const target of targetsOf(goal!)) found.add(target);
    }
  }
  return found;
}

/** Whether an open goal's direct prerequisites let it start. Cycles are found elsewhere. */
function prerequisiteState(goal: GoalSummary, goals: ReadonlyMap<string, GoalSummary>): DependencyState {
  if (!goal.needs) return "Ready";
  const outcomes = goal.needs.map((name) => goals.get(name)?.outcome);
  if (outcomes.includes("abandoned") || outcomes.includes("superseded")) return "Blocked";
  if (outcomes.includes(undefined)) return "Unknown";
  return outcomes.includes("open") ? "Waiting" : "Ready";
}

/** The graph as the Go implementation gives it: from the records alone, with no claims or regressions. */
export type Analysis = Omit<GoalGraph, "nodes"> & { nodes: Omit<GraphNode, "state" | "reason">[] };

/** `backlog` must be sorted by ID. */
export function analyze(backlog: readonly GoalSummary[]): Analysis {
  const goals = byID(backlog);
  const relationships = RELATIONSHIPS.map(([relationship, targetsOf]): GraphRelationship => {
    const linked = backlog.filter((goal) => targetsOf(goal).length > 0);
    const edges = linked.flatMap((goal) =>
      targetsOf(goal).map((name) => (
        { fromGoalRef: { name: goal.id }, toGoalRef: { name }, resolved: goals.has(name) }
      ))
    );
    const cyclicComponents = cycles(
      linked.map((goal) => goal.id),
      (name) => goals.has(name) ? targetsOf(goals.get(name)!) : [],
    )
      .map((members) => ({ goalRefs: members.map((name) => ({ name })) }));
    const state = cyclicComponents.length > 0
      ? "Invalid"
      : edges.every((edge) => edge.resolved)
      ? "Valid"
      : "Unknown";
    return { relationship, state, edges, cyclicComponents };
  });

  const tangled = new Set(
    relationships[1].cyclicComponents.flatMap(({ goalRefs }) => goalRefs.map((ref) => ref.name)),
  );
  const states = relationships.map(({ state }) => state);
  return {
    state: states.includes("Invalid") ? "Invalid" : states.includes("Unknown") ? "Unknown" : "Valid",
    nodes: backlog.map((goal) => ({
      goalRef: { name: goal.id },
      outcome: goal.outcome,
      dependencyState: goal.outcome !== "open"
        ? "Closed"
        : tangled.has(goal.id)
        ? "Unknown"
        : prerequisiteState(goal, goals),
      title: goal.title,
    })),
    relationships,
  };
}

/** No command makes a cycle, but two branches can each add half of one. `goals` must be sorted by ID. */
export function linkCycles(goals: readonly GoalSummary[]): LinkCycle[] {
  return analyze(goals).relationships.flatMap(({ relationship, cyclicComponents }) =>
    cyclicComponents.map(({ goalRefs }) => ({
      kind: relationship,
      goalIDs: goalRefs.map(({ name }) => name),
    }))
  );
}

export function describeCycle({ kind, goalIDs }: LinkCycle): string {
  return `The links among ${listSome(goalIDs)} form a ${kind.toLowerCase()} cycle`;
}

export const CYCLE_HINT = "Remove one of the links with `goal edit`. `goal graph` shows them all";
