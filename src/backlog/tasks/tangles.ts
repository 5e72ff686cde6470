// Links that would keep goals waiting for each other for ever.
import type { GoalSummary } from "../../record/format/summary.ts";
import type { Mark } from "../../record/format/tags.ts";
import { listSome } from "../../system/text.ts";
import { cycles, Waits } from "../states/graph.ts";
import { blockedBy } from "./links.ts";
import type { Task } from "./task.ts";

export type TaskLinks = Pick<GoalSummary, "id" | "outcome" | "parent" | "needs"> & {
  imported?: Pick<Mark, "source">;
};

function linksOf(tasks: readonly Task[], source: string): TaskLinks[] {
  return tasks.map(({ id, parent, dependsOn, finished }) => ({
    id,
    parent,
    needs: dependsOn,
    outcome: finished ?? "open",
    imported: { source },
  }));
}

/** The cycle that each goal lies on, for those that lie on one. */
function cyclesBy(
  goals: readonly TaskLinks[],
  targetsOf: (goal: TaskLinks) => string[],
): Map<string, string[]> {
  const targets = new Map(goals.map((goal) => [goal.id, targetsOf(goal)]));
  const alone = [...targets].filter(([id, others]) => others.includes(id)).map(([id]) => [id]);
  const found = [...alone, ...cycles(targets.keys(), (id) => targets.get(id) ?? [])];
  return new Map(found.flatMap((members) => members.map((id) => [id, members])));
}

const dependencyCycles = (goals: readonly TaskLinks[]) => cyclesBy(goals, ({ needs = [] }) => needs);

/** The parts that are caught in a cycle by the link to their parent, as when a part depends on that parent. */
function trappedParts(goals: readonly TaskLinks[]): Set<string> {
  const ownAncestors = cyclesBy(goals, ({ parent }) => parent ? [parent] : []);
  if (ownAncestors.size > 0) return new Set(ownAncestors.keys());
  // A closed goal holds nobody up, whatever it needed.
  const waits = new Waits(
    goals.map((goal) => goal.outcome === "open" ? goal : { ...goal, needs: [] }) as GoalSummary[],
  );
  const isTrapped = (goal: GoalSummary) => {
    const cycle = goal.parent && waits.cycle(goal.id);
    const inherited = () => waits.prerequisites(goal).filter(({ of }) => of !== goal.id).map(({ id }) => id);
    return cycle && [goal.parent!, ...inherited()].some((id) => waits.cycle(id) === cycle);
  };
  return new Set([...waits.goals.values()].filter(isTrapped).map(({ id }) => id));
}

/** The cycles that `tasks` would lie on among the `others`, as problems. */
export function tangleProblems(
  tasks: readonly Task[],
  source: string,
  others: readonly TaskLinks[],
): string[] {
  const goals = [...linksOf(tasks, source), ...others];
  const cycleOf = dependencyCycles(goals);
  const trapped = trappedParts(goals.map((goal) => cycleOf.has(goal.id) ? { ...goal, needs: [] } : goal));
  return tasks.flatMap(({ id, at, parent }) => [
    ...cycleOf.has(id)
      ? [`${at}: "${id}" lies on a cycle of prerequisites: ${listSome(cycleOf.get(id)!)}`]
      : [],
    ...trapped.has(id) ? [`${at}: "${id}" and its parent "${parent}" would wait for each other`] : [],
  ]);
}

/** Drops the links that close a cycle, so that a tracker's tasks are as ready here as they were there. */
export function untangle(tasks: readonly Task[], source: string): { tasks: Task[]; warnings: string[] } {
  const warnings: string[] = [];
  const cut = (before: readonly Task[], isCut: (task: Task, target: string) => unknown): Task[] => {
    const cycleOf = dependencyCycles(linksOf(before, source));
    return before.map((task) => {
      const cycle = cycleOf.get(task.id);
      const dependsOn = task.dependsOn?.filter((id) =>
        !cycle || cycleOf.get(id) !== cycle || !isCut(task, id)
      );
      if (dependsOn?.length === task.dependsOn?.length) return task;
      const words = `lies on a cycle of prerequisites: ${listSome(cycle!)}`;
      warnings.push(`${task.at}: "${task.id}" ${words}`);
      return blockedBy({ ...task, dependsOn }, `In the source it ${words}`);
    });
  };
  // Cut finished tasks' links first. Then cut links to an equal or larger ID, as every cycle has one.
  let freed = cut(cut(tasks, ({ finished }) => finished), ({ id }, target) => target >= id);
  // Taking a part out of its parent can turn a link within that parent into a new cycle.
  for (let trapped: Set<string>; (trapped = trappedParts(linksOf(freed, source))).size > 0;) {
    freed = freed.map((task) => {
      if (!trapped.has(task.id)) return task;
      warnings.push(
        `${task.at}: "${task.id}" is not made part of "${task.parent}", as they would wait for each other`,
      );
      return { ...task, parent: undefined };
    });
  }
  return { tasks: freed, warnings };
}
