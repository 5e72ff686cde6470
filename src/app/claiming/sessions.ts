// Which goal an agent's session works on.
import type { GoalSessionBinding } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { bindSession, boundPath } from "../../model/record/session.ts";
import { readBinding, rebind, type Session } from "../../stores/home/sessions.ts";
import { resetStopCount } from "../../stores/home/stop-counts.ts";
import type { Context, GoalHandle } from "../context.ts";
import { goalAt } from "../places.ts";

export async function attachSession(
  goal: GoalHandle,
  session: Session,
  record?: GoalRecord,
): Promise<GoalSessionBinding> {
  const { ws, home, goals, id } = goal;
  const current = record ?? await goals.read(id);
  const binding = await rebind(
    home,
    session,
    (previous) =>
      bindSession({ id: session.sessionId, previous }, current, goals.address(id), ws.system.now()),
  );
  resetStopCount(home, session.sessionId);
  return binding;
}

/** The goal that a session is attached to. */
export function attachedGoal(
  context: Context,
  session: Session,
): { goal: GoalHandle; binding: GoalSessionBinding } {
  const hint = `Run \`goal attach GOAL --session-id ${session.sessionId}\``;
  const binding = readBinding(context.home, session);
  if (!binding) {
    throw new GoalError("not-found", `The session "${session.sessionId}" is not attached to a goal`, hint);
  }
  const goal = goalAt(context, boundPath(binding), context.ws.root);
  if (goal.id === binding.status.goalID) return { goal, binding };
  throw new GoalError(
    "invalid-record",
    `The session names "${binding.status.goalID}", but leads to "${goal.id}"`,
    hint,
  );
}
