// Damaged goals: finding them, and making them usable again.
import type { Diagnosis, Recovery } from "../../gen/types.ts";
import {
  type Context,
  goalArguments,
  type GoalHandle,
  limitedToRoot,
  withGoalInHints,
} from "../record/context.ts";
import { GoalError } from "../system/errors.ts";
import { type GoalSelector, selectGoal } from "./select.ts";

/** The goals that need `recover`. Goals with missing folders are listed only if there are no others at all. */
async function damagedIDs({ goals }: Context): Promise<string[]> {
  const found = await goals.list({ checked: true });
  const broken = found.broken.filter(({ code }) => code !== "ambiguous-goal").map(({ goalID }) => goalID);
  return broken.length + found.goals.length > 0 ? broken : goals.lost();
}

/** The goals that `doctor` or `recover` is meant for: the one that is named, or else every damaged one. */
async function goalsToRecover(context: Context, selector: GoalSelector): Promise<GoalHandle[]> {
  const searched = limitedToRoot(context, selector.goalDir ? undefined : selector.goalsRoot);
  const name = selector.goal ?? context.ws.system.env("GOAL_ID");
  const lost = name && !searched.goals.has(name)
    ? searched.goals.lost().filter((id) => id.startsWith(name))
    : [];
  const named = lost.includes(name!)
    ? [name!]
    : lost.length === 1 && searched.goals.ids(name!).length === 0
    ? lost
    : [];
  const ids = selector.goalDir ? [] : name ? named : await damagedIDs(searched);
  return ids.length > 0 ? ids.map((id) => ({ ...searched, id })) : [await selectGoal(context, selector)];
}

export async function diagnoseGoal(context: Context, selector: GoalSelector): Promise<Diagnosis> {
  const [goal] = await goalsToRecover(context, selector);
  return withGoalInHints(goal, ({ goals, id }) => goals.diagnose(id));
}

/** A goal that git has left in conflict is merged, as `goal merge` would. */
async function recoverOne(goal: GoalHandle): Promise<Recovery | undefined> {
  const { goals, id } = goal;
  try {
    return await goals.recover(id);
  } catch (error) {
    if (!(error instanceof GoalError) || error.code !== "merge-conflict") throw error;
    const { settled } = await (await import("./merge.ts")).settleGoals(goal, { only: id });
    if (settled.length === 0) throw error;
    const { resourceVersion } = (await goals.read(id)).goal.metadata;
    return await goals.recover(id) ?? { goalID: id, operationID: "", discarded: false, resourceVersion };
  }
}

export async function recoverGoals(context: Context, selector: GoalSelector): Promise<Recovery> {
  const all = await goalsToRecover(context, selector);
  const done: Recovery[] = [];
  for (const goal of all) done.push(...[await withGoalInHints(goal, recoverOne)].filter((it) => !!it));
  const [first, ...others] = done;
  if (first) return { ...first, others: others.length > 0 ? others.map(({ goalID }) => goalID) : undefined };
  throw new GoalError(
    "nothing-to-recover",
    `"${all[0].id}" is whole, and no write is pending`,
    `Go on with \`goal brief ${goalArguments(all[0])}\``,
  );
}
