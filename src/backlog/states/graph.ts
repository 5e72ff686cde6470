// The graph of links between goals: its cycles, and who waits for whom.
import type {
  DependencyState,
  GoalGraph,
  GraphNode,
  GraphRelationship,
  LinkCycle,
  RelationshipKind,
} from "../../../gen/types.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { ignoresParentWaits } from "../../record/format/tags.ts";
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

// Which goals wait for which: a goal for its prerequisites and its parts, and a part for its parents' prerequisites.

/** Waiting goals are counted only up to this many, since a higher count rarely changes which goal is first. */
const MOST_UNBLOCKED = 200;

export class Waits {
  readonly goals: ReadonlyMap<string, GoalSummary>;
  private readonly children = new Map<string, GoalSummary[]>();
  private readonly visited = new Map<string, number>();
  private readonly cycleOf = new Map<string, string[]>();
  private dependents?: Map<string, string[]>;

  constructor(backlog: readonly GoalSummary[]) {
    this.goals = byID(backlog);
    for (const goal of backlog) if (goal.parent) append(this.children, goal.parent, goal);
  }

  /** A goal's direct parts, closed ones included. */
  parts(id: string): readonly GoalSummary[] {
    return this.children.get(id) ?? [];
  }

  /** Its parts, their parts, and so on. */
  descendants(id: string): GoalSummary[] {
    const found = new Set(this.parts(id));
    for (const goal of found) for (const part of this.parts(goal.id)) if (part.id !== id) found.add(part);
    return [...found];
  }

  /** Each prerequisite, with the goal that names it: this one, or an open goal that this one is part of. */
  prerequisites(goal: GoalSummary): { id: string; of: string }[] {
    const own = (goal.needs ?? []).map((id) => ({ id, of: goal.id }));
    if (!goal.parent || ignoresParentWaits(goal.imported)) return own;
    const inherited = this.ancestors(goal).filter(({ outcome }) => outcome === "open").flatMap((
      { id: of, needs = [] },
    ) =>
      // A parent may need one of its own parts, and that must not hold up the part or its siblings.
      needs.filter((id) => !this.ancestors(this.goals.get(id)).some((it) => it.id === of)).map((id) => ({
        id,
        of,
      }))
    );
    return [...own, ...inherited.filter(({ id }) => !goal.needs?.includes(id))];
  }

  /** The goals that wait for each other along with this one, if there are any. */
  cycle(id: string): string[] | undefined {
    for (const members of cycles([id], (name) => this.targets(name), this.visited)) {
      for (const member of members) this.cycleOf.set(member, members);
    }
    return this.cycleOf.get(id);
  }

  /** How many open goals wait for this one, directly or not. */
  unblocks(id: string): number {
    if (!this.dependents) {
      this.dependents = new Map();
      for (const goal of this.goals.values()) {
        if (goal.outcome === "open") {
          for (const target of this.targets(goal.id)) append(this.dependents, target, goal.id);
        }
      }
    }
    if (!this.dependents.has(id)) return 0;
    const found = new Set([id]);
    for (const name of found) {
      if (found.size > MOST_UNBLOCKED) break;
      for (const dependent of this.dependents.get(name) ?? []) found.add(dependent);
    }
    return Math.min(found.size - 1, MOST_UNBLOCKED);
  }

  private ancestors(goal: GoalSummary | undefined): GoalSummary[] {
    const found = new Set<GoalSummary>();
    for (let next = goal; (next = this.goals.get(next?.parent ?? "")) && !found.has(next);) found.add(next);
    return [...found];
  }

  private targets(id: string): readonly string[] {
    const goal = this.goals.get(id);
    if (goal?.outcome !== "open" || (!goal.parent && !this.children.has(id))) return goal?.needs ?? [];
    const openParts = this.parts(id).filter(({ outcome }) => outcome === "open");
    return [...this.prerequisites(goal), ...openParts].map((it) => it.id);
  }
}

function append<T>(lists: Map<string, T[]>, key: string, value: T): void {
  if (lists.has(key)) lists.get(key)!.push(value);
  else lists.set(key, [value]);
}
