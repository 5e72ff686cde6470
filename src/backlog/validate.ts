import type { GoalValidation, LinkCycle, ValidateInput } from "../../gen/types.ts";
import type { Context, GoalHandle } from "../record/context.ts";
import { API_VERSION } from "../record/format/record.ts";
import type { HistoryScope } from "./history.ts";
import { checkedGoals } from "./listing.ts";
import { onGoal } from "./select.ts";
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
