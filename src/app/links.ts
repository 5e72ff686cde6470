// Links between goals. They are read and written while the backlog is locked, so that no cycle can form.
import type { SetRelationshipsInput } from "../../gen/types.ts";
import { byID, cycleThrough, reachable, RELATIONSHIPS } from "../model/backlog/graph.ts";
import { summarize } from "../model/backlog/summary.ts";
import { GoalError } from "../model/base/errors.ts";
import { listSome } from "../model/base/text.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { setRelationships } from "../model/transitions/relationships.ts";
import { type Backlog, type GoalReader, refuseBroken } from "../stores/store.ts";
import { change, type OpenGoal } from "./context.ts";

const PASSING: readonly string[] = ["publication-incomplete", "io-error", "lock-timeout"];

/** The backlog, and the broken records that `targets` lead to. */
export async function readNeighbours(store: GoalReader, targets: readonly string[]): Promise<Backlog> {
  const { goals, broken } = await store.list();
  const linked = reachable(goals, targets);
  const unreadable = broken.filter(({ goalID }) => linked.has(goalID));
  // Such a goal is sound, and might link back.
  refuseBroken(unreadable.filter(({ code }) => PASSING.includes(code)));
  return { goals, broken: unreadable };
}

/** A goal that arrives with links closes a cycle if others already name it as a missing target. */
export async function refuseCycle(store: GoalReader, record: GoalRecord): Promise<void> {
  const arrival = summarize(record.goal);
  const targets = RELATIONSHIPS.flatMap(([, targetsOf]) => targetsOf(arrival));
  if (targets.length === 0) return;
  const goals = byID((await readNeighbours(store, targets)).goals);
  // A promoted copy takes the place of its source, with the same links.
  if (goals.has(arrival.id)) return;
  goals.set(arrival.id, arrival);
  for (const [kind, targetsOf] of RELATIONSHIPS) {
    const cycle = cycleThrough(goals, arrival.id, targetsOf);
    if (cycle.length === 0) continue;
    throw new GoalError(
      "cycle",
      `Cannot add "${arrival.id}": it would close a ${kind.toLowerCase()} cycle among ${listSome(cycle)}`,
      "Remove one of the links with `goal edit`",
    );
  }
}

export function replaceLinks(goal: OpenGoal, input: SetRelationshipsInput): Promise<GoalRecord> {
  if (input.parentGoal && input.clearParent) {
    throw new GoalError("usage", "--parent-goal cannot go with --clear-parent", "Give only one");
  }
  const { warn } = goal.ws.system;
  const targets = [...input.dependsOn, ...input.supersedes, ...input.parentGoal ? [input.parentGoal] : []];
  return goal.goals.exclusively(async (store) => {
    const { goals, broken } = await readNeighbours(store, targets);
    const record = await change(goal, input, (current) => setRelationships(current, input, goals));
    for (const { goalID } of broken) warn(`"${goalID}" is broken, so cycles through it were not looked for`);
    const known = new Set([...goals.map(({ id }) => id), ...broken.map(({ goalID }) => goalID)]);
    for (const name of targets) if (!known.has(name)) warn(`There is no goal "${name}" yet`);
    return record;
  });
}
