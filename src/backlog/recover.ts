// Damaged goals: finding them, and making them usable again.
import type { Diagnosis, GoalValidation, LinkCycle, Recovery, ValidateInput } from "../../gen/types.ts";
import {
  type Context,
  goalArguments,
  type GoalHandle,
  limitedToRoot,
  withGoalInHints,
} from "../record/context.ts";
import { API_VERSION } from "../record/format/record.ts";
import { GoalError } from "../system/errors.ts";
import type { HistoryScope } from "./history.ts";
import { checkedGoals } from "./listing.ts";
import { type GoalSelector, onGoal, selectGoal } from "./select.ts";
import { CYCLE_HINT, describeCycle, linkCycles } from "./states/graph.ts";

interface Validated {
  count: number;
  scope: HistoryScope;
  cycles: LinkCycle[];
}

async function validateOne({ goals, id }: GoalHandle): Promise<Validated> {
  const { parentGoalRef, dependsOnGoalRefs, supersedesGoalRefs } =
    (await goals.read(id, { fromFiles: true, texts: "none" })).goal.spec.relationships;
  const isLinked = parentGoalRef || dependsOnGoalRefs?.length || supersedesGoalRefs?.length;
  const cycles = isLinked
    ? linkCycles((await goals.list()).goals).filter(({ goalIDs }) => goalIDs.includes(id))
    : [];
  return { count: 1, scope: { address: goals.address(id) }, cycles };
}

async function validateAll(context: Context, goalsRoot: string | undefined): Promise<Validated> {
  const { ws } = context;
  const goals = await checkedGoals(context, goalsRoot, true);
  const root = goalsRoot && ws.relative(ws.resolve(goalsRoot));
  return { count: goals.length, scope: { root }, cycles: linkCycles(goals) };
}

async function validateHistory(
  context: Context,
  against: string,
  scope: HistoryScope,
): Promise<Partial<GoalValidation>> {
  const { compareWithBase, refuseRewritten } = await import("./history.ts");
  const comparison = await compareWithBase(context, against, scope);
  refuseRewritten(comparison, against);
  const { compared, mergeBase, changed } = comparison;
  const reverted = changed.flatMap(({ id, folder, reverted }) => {
    if (!reverted) return [];
    context.ws.system.warn(
      `${folder}: after the revert ${reverted.commit.slice(0, 12)}, ${reverted.undone.join("; ")}`,
    );
    return [id];
  });
  return { against, compared, mergeBase, reverted: reverted.length > 0 ? reverted : undefined };
}

export async function validateGoals(context: Context, input: ValidateInput): Promise<GoalValidation> {
  const { count, scope, cycles } = await (input.goal || input.goalDir
    ? onGoal(context, input, validateOne)
    : validateAll(context, input.goalsRoot));
  // The record format allows cycles, so they are warnings and not errors.
  for (const cycle of cycles) context.ws.system.warn(`${describeCycle(cycle)}\n${CYCLE_HINT}`);
  return {
    apiVersion: API_VERSION,
    count,
    kind: "GoalValidation",
    valid: true,
    ...input.against && await validateHistory(context, input.against, scope),
    cycles: cycles.length > 0 ? cycles : undefined,
  };
}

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
