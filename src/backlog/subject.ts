import type { GoalSessionBinding } from "../../gen/types.ts";
import { type Context, type GoalHandle, withGoalInHints } from "../record/context.ts";
import { GoalError } from "../system/errors.ts";
import { type GoalSelector, onGoal } from "./select.ts";

type Subject = GoalSelector & { sessionId?: string; sessionRoot?: string };

/** Runs `action` on the goal that is named directly, or on the one that a session is attached to. */
export async function onSubject<T>(
  context: Context,
  input: Subject,
  action: (goal: GoalHandle, binding?: GoalSessionBinding) => Promise<T>,
): Promise<T> {
  const { sessionId, sessionRoot } = input;
  if (!sessionId && !sessionRoot) return onGoal(context, input, action);
  if (!sessionId) throw new GoalError("usage", "--session-root needs --session-id", "Add --session-id ID");
  if (input.goal || input.goalDir || input.goalsRoot) {
    throw new GoalError("usage", "A goal cannot be named both directly and by --session-id", "Give only one");
  }
  const { goal, binding } = (await import("./sessions.ts")).attachedGoal(context, { sessionId, sessionRoot });
  return withGoalInHints(goal, () => action(goal, binding));
}
