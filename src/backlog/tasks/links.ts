// From the names and links of a source to goal IDs and links between goals.
import { idFrom, type Source, type Task, uniqueIDs } from "./task.ts";

export interface Choice {
  prefix?: string;
  includeDone: boolean;
}

/** The tasks that become goals, each under its goal's ID, and what was lost on the way. */
export interface Linked {
  tasks: Task[];
  /** How many finished tasks were left out. */
  finished: number;
  warnings: string[];
  problems: string[];
}

/** The ID of each task's goal, in order. */
export function goalIDs({ tasks }: Source, prefix: string | undefined): string[] {
  return uniqueIDs(tasks.map(({ id }) => prefix ? `${prefix}-${id}` : id));
}

/** Keeps a task out of `ready` in place of a link that could not be kept. */
export function blockedBy(task: Task, reason: string): Task {
  return task.finished ? task : { ...task, hold: task.hold ?? { as: "blocked", reason } };
}

/**
 * A plan is ours, so a name that it repeats or that leads nowhere is a problem. A tracker's file must import as it is.
 * `known` has every goal in the backlog, and says whether it came from this source.
 */
export function linkTasks(source: Source, choice: Choice, known: ReadonlyMap<string, boolean>): Linked {
  const isPlan = source.format === "plan";
  const ids = goalIDs(source, choice.prefix);
  const all = source.tasks.map((task, index) => ({ ...task, name: task.id, id: ids[index] }));
  const isWanted = ({ id, finished }: Task) => !finished || choice.includeDone || known.get(id);
  const [byName, byLikeness] = [
    Map.groupBy(all, ({ name }) => name),
    Map.groupBy(all, ({ name }) => idFrom(name)),
  ];
  const [warnings, problems]: string[][] = [[], []];

  /** The goal IDs that a link leads to: `[]` if it is already met, and `undefined` if its target is unknown. */
  function targets(name: string): string[] | undefined {
    const found = byName.get(name) ?? byLikeness.get(idFrom(name));
    if (!found) return isPlan && known.has(name) ? [name] : undefined;
    return found.filter((task) => isWanted(task) && task.finished !== "abandoned").map(({ id }) => id);
  }

  const tasks = all.filter(isWanted).map(({ name, ...task }): Task => {
    const report = (message: string) =>
      (isPlan ? problems : warnings).push(`${task.at}: "${name}" ${message}`);
    const [first] = byName.get(name)!;
    if (first.id !== task.id) {
      report(`is also the ID at ${first.at}${isPlan ? "" : `, so this one is "${task.id}"`}`);
    }

    const where = isPlan ? "in neither the plan nor the backlog" : "not in the source";
    const absent = (task.dependsOn ?? []).filter((other) => !targets(other)).map((other) => `"${other}"`)
      .join(", ");
    if (absent) report(`depends on ${absent}, which is ${where}`);
    const parents = task.parent ? targets(task.parent) : [];
    if (!parents) report(`is part of "${task.parent}", which is ${where}`);

    const linked = {
      ...task,
      sourceID: task.sourceID ?? name,
      parent: parents?.[0],
      dependsOn: [...new Set(task.dependsOn?.flatMap((other) => targets(other) ?? []))].sort(),
      unplaced: [
        ...task.unplaced ?? [],
        ...task.parent && parents?.length === 0 ? ["link to a finished parent"] : [],
      ],
    };
    return absent ? blockedBy(linked, `It depends on ${absent}, which the source does not hold`) : linked;
  });
  return { tasks, finished: all.length - tasks.length, warnings, problems };
}
