// Links that would keep goals waiting for each other for ever.
import { cycles } from "../backlog/graph.ts";
import { listSome } from "../base/text.ts";
import { blockedBy } from "./links.ts";
import type { Task } from "./task.ts";

export type Links = Pick<Task, "id" | "parent" | "dependsOn" | "finished">;

/** The cycle of prerequisites that each goal lies on, for those that lie on one. */
function dependencyCycles(goals: readonly Links[]): Map<string, string[]> {
  const needs = new Map(goals.map(({ id, dependsOn = [] }) => [id, dependsOn]));
  const alone = goals.filter(({ id, dependsOn }) => dependsOn?.includes(id)).map(({ id }) => [id]);
  const found = [...alone, ...cycles(needs.keys(), (id) => needs.get(id) ?? [])];
  return new Map(found.flatMap((members) => members.map((id) => [id, members])));
}

/**
 * The parts that are caught in a cycle by the link to their parent, as when a part depends on that parent. A goal
 * starts after its prerequisites have ended and its parent may start, and it ends after its parts.
 */
function trappedParts(goals: readonly Links[]): Set<string> {
  const byID = new Map(goals.map((goal) => [goal.id, goal]));
  const parts = Map.groupBy(goals, ({ parent }) => parent);
  const isInside = (id: string, ancestor: string): boolean => {
    const line = new Set([id]);
    for (const member of line) {
      const { parent = id, finished } = byID.get(member) ?? {};
      if (!finished) line.add(parent);
    }
    return line.has(ancestor);
  };
  const awaited = (event: string): string[] => {
    const [moment, id] = event.split(" ");
    const { parent, dependsOn = [], finished } = byID.get(id) ?? {};
    if (finished) return moment === "start" && parent ? [`start ${parent}`] : [];
    return moment === "end"
      ? [`start ${id}`, ...parts.get(id)?.map((part) => `end ${part.id}`) ?? []]
      : [
        ...parent ? [`start ${parent}`] : [],
        ...dependsOn.filter((other) => !parts.has(id) || !isInside(other, id)).map((other) => `end ${other}`),
      ];
  };
  const found = cycles(goals.flatMap(({ id }) => [`start ${id}`, `end ${id}`]), awaited);
  const cycleOf = new Map(found.flatMap((events) => events.map((event) => [event, events])));
  const isTrapped = ({ id, parent }: Links) =>
    id === parent || ["start", "end"].some((moment) => {
      const cycle = cycleOf.get(`${moment} ${id}`);
      return cycle && cycle === cycleOf.get(`${moment} ${parent}`);
    });
  return new Set(goals.filter(isTrapped).map(({ id }) => id));
}

/** The cycles that `tasks` would lie on among the `others`, as problems. */
export function tangleProblems(tasks: readonly Task[], others: readonly Links[]): string[] {
  const goals = [...tasks, ...others];
  const cycleOf = dependencyCycles(goals);
  const trapped = trappedParts(goals.map((goal) => cycleOf.has(goal.id) ? { ...goal, dependsOn: [] } : goal));
  return tasks.flatMap(({ id, at, parent }) => [
    ...cycleOf.has(id)
      ? [`${at}: "${id}" lies on a cycle of prerequisites: ${listSome(cycleOf.get(id)!)}`]
      : [],
    ...trapped.has(id) ? [`${at}: "${id}" and its parent "${parent}" would wait for each other`] : [],
  ]);
}

/** Drops the links that close a cycle, so that a tracker's tasks are as ready here as they were there. */
export function untangle(tasks: readonly Task[]): { tasks: Task[]; warnings: string[] } {
  const warnings: string[] = [];
  const cut = (before: readonly Task[], isCut: (task: Task, target: string) => unknown): Task[] => {
    const cycleOf = dependencyCycles(before);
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
  // A finished task holds nobody up. Of the rest, every cycle has a link that does not lead to a smaller ID.
  let freed = cut(cut(tasks, ({ finished }) => finished), ({ id }, target) => target >= id);
  // Taking a part out of its parent can turn a link within that parent into a new cycle.
  for (let trapped: Set<string>; (trapped = trappedParts(freed)).size > 0;) {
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
