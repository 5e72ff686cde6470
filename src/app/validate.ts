import type { GoalValidation, ValidateInput } from "../../gen/types.ts";
import { API_VERSION } from "../model/record/record.ts";
import { checkedGoals } from "./backlog.ts";
import type { Context, OpenGoal } from "./context.ts";
import type { HistoryScope } from "./history.ts";
import { onGoal } from "./select.ts";

async function validateOne(goal: OpenGoal): Promise<{ count: number; scope: HistoryScope }> {
  await goal.goals.read(goal.id, { thorough: true, texts: "none" });
  return { count: 1, scope: { address: goal.goals.address(goal.id) } };
}

async function validateAll(
  context: Context,
  goalsRoot: string | undefined,
): Promise<{ count: number; scope: HistoryScope }> {
  const { ws } = context;
  const { length } = await checkedGoals(context, goalsRoot, true);
  return { count: length, scope: { root: goalsRoot && ws.relative(ws.resolve(goalsRoot)) } };
}

export async function validateGoals(context: Context, input: ValidateInput): Promise<GoalValidation> {
  const { against } = input;
  const { count, scope } = await (input.goal || input.goalDir
    ? onGoal(context, input, validateOne)
    : validateAll(context, input.goalsRoot));
  const compared = against
    ? await (await import("./history.ts")).compareWithRevision(context, against, scope)
    : undefined;
  return { apiVersion: API_VERSION, count, kind: "GoalValidation", valid: true, against, compared };
}
