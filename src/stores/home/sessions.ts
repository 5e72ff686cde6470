import { contract as bindingContract } from "../../../gen/records/goal-session-binding.ts";
import type { GoalSessionBinding } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import { goalID, type GoalRecord } from "../../model/record/record.ts";
import { boundPath } from "../../model/record/session.ts";
import type { Workspace } from "../../system/workspace.ts";
import { readDocument } from "../codec/documents.ts";
import { Folder } from "../codec/folder.ts";
import { readGoal } from "../codec/load.ts";
import { goalWords } from "../folder/roots.ts";
import { type Session, sessionFolder } from "./session-paths.ts";

export function readBinding(ws: Workspace, session: Session): GoalSessionBinding | undefined {
  const folder = new Folder(ws, sessionFolder(ws, session));
  const file = `${session.sessionId}.yaml`;
  const info = folder.probe(file);
  if (!info) return undefined;
  const binding = readDocument(folder, bindingContract, file, info);
  if (binding.metadata.name !== session.sessionId) {
    throw folder.invalid(file, `metadata.name must be "${session.sessionId}"`);
  }
  if (binding.status.goalID !== binding.spec.goalRef.name) {
    throw folder.invalid(file, "status.goalID must equal spec.goalRef.name");
  }
  return binding;
}

/** The goal that a session is attached to. */
export async function readAttachedGoal(
  ws: Workspace,
  session: Session,
): Promise<{ binding: GoalSessionBinding; dir: string; record: GoalRecord }> {
  const hint = `Run \`goal attach GOAL --session-id ${session.sessionId}\``;
  const binding = readBinding(ws, session);
  if (!binding) {
    throw new GoalError("not-found", `The session "${session.sessionId}" is not attached to a goal`, hint);
  }
  const dir = ws.resolve(boundPath(binding), ws.root);
  ws.goalWords = () => goalWords(ws, dir);
  const record = await readGoal(ws, dir);
  if (goalID(record) === binding.status.goalID) return { binding, dir, record };
  throw new GoalError(
    "invalid-record",
    `The session names "${binding.status.goalID}", but leads to "${goalID(record)}"`,
    hint,
  );
}
