// Links between goals. They are read and written while the backlog is locked, so that no cycle can form.
import { reachable, RELATIONSHIPS } from "../../model/backlog/graph.ts";
import { summarize } from "../../model/backlog/summary.ts";
import { GoalError } from "../../model/base/errors.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { Edit } from "../../model/transitions/edit.ts";
import { refuseDeadlock, refuseNewCycle } from "../../model/transitions/relationships.ts";
import { type Backlog, type GoalReader, refuseBroken } from "../../stores/store.ts";
import type { Context } from "../context.ts";
import { resolveID } from "../select.ts";

const TRANSIENT: readonly string[] = ["publication-incomplete", "io-error", "lock-timeout"];

/** The backlog, and the broken records that `targets` lead to. */
export async function readNeighbours(store: GoalReader, targets: readonly string[]): Promise<Backlog> {
  const { goals, broken } = await store.list();
  const linked = reachable(goals, targets);
  const unreadable = broken.filter(({ goalID }) => linked.has(goalID));
  // A goal that is only unreadable for the moment might link back and close a cycle, so the caller must try again.
  refuseBroken(unreadable.filter(({ code }) => TRANSIENT.includes(code)));
  return { goals, broken: unreadable };
}

/** A goal that arrives with links closes a cycle if others already name it as a missing target. */
export async function refuseCycle(store: GoalReader, record: GoalRecord): Promise<void> {
  const arrival = summarize(record.goal);
  const targets = RELATIONSHIPS.flatMap(([, targetsOf]) => targetsOf(arrival));
  if (targets.length === 0) return;
  const { goals } = await readNeighbours(store, targets);
  // A promoted copy takes the place of its source, with the same links.
  refuseNewCycle(goals, goals.find(({ id }) => id === arrival.id), arrival);
}

/** Turns the prefixes in `--parent` and `--depends-on` into IDs. */
export async function withWholeIDs<Input extends { parent?: string; dependsOn: string[] }>(
  context: Context,
  input: Input,
): Promise<Input> {
  const whole = (flag: string) => async (name: string) => {
    try {
      return await resolveID(context, name);
    } catch (error) {
      const { code, message } = context.ws.failure(error);
      throw new GoalError(code, `${flag}: ${message}`, "See the IDs with `goal list`");
    }
  };
  return {
    ...input,
    parent: input.parent && await whole("--parent")(input.parent),
    dependsOn: await Promise.all(input.dependsOn.map(whole("--depends-on"))),
  };
}

/** Gives a function that refuses new cycles and deadlocks. Call it while the backlog is still locked. */
export async function linkRule(
  store: GoalReader,
  { parent, dependsOn }: Edit,
): Promise<(before: GoalRecord | undefined, after: GoalRecord) => void> {
  const targets = [...dependsOn ?? [], ...parent ? [parent] : []];
  if (targets.length === 0) return () => {};
  const { goals } = await readNeighbours(store, targets);
  const replaced = goals.find(({ id, successor }) => successor && targets.includes(id));
  if (replaced) {
    throw new GoalError(
      "goal-closed",
      `Cannot link to "${replaced.id}": it was replaced`,
      `Name its successor, ${replaced.successor}`,
    );
  }
  return (before, after) => {
    const versions = [before && summarize(before.goal), summarize(after.goal)] as const;
    refuseNewCycle(goals, ...versions);
    refuseDeadlock(goals, ...versions);
  };
}
