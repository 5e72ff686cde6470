// Which goals wait for which: a goal for its prerequisites and its parts, and a part for its parents' prerequisites.
import type { GoalSummary } from "../../record/format/summary.ts";
import { ignoresParentWaits } from "../../record/format/tags.ts";
import { byID, cycles } from "./graph.ts";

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
