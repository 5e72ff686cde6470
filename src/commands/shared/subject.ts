import type { GoalSessionBinding } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { readGoal } from "../../stores/codec/load.ts";
import { type GoalSelector, selectGoal } from "../../stores/folder/select.ts";
import type { Workspace } from "../../system/workspace.ts";

/** Reads the goal that is named directly, or the one that a session is attached to. */
export async function readSubject(
  ws: Workspace,
  input: GoalSelector & { sessionId?: string; sessionRoot?: string },
): Promise<{ record: GoalRecord; binding?: GoalSessionBinding }> {
  const { sessionId, sessionRoot } = input;
  if (!sessionId && !sessionRoot) return { record: await readGoal(ws, await selectGoal(ws, input)) };
  if (!sessionId) throw new GoalError("usage", "--session-root needs --session-id", "Add --session-id ID");
  if (input.goal || input.goalDir || input.goalsRoot) {
    throw new GoalError("usage", "A goal cannot be named both directly and by --session-id", "Give only one");
  }
  const { readAttachedGoal } = await import("../../stores/home/sessions.ts");
  return readAttachedGoal(ws, { sessionId, sessionRoot });
}
