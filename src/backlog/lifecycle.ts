// Notes, pauses and giving up.
import type { AbandonInput, Abandonment, NoteInput, PauseInput, UnpauseInput } from "../../gen/types.ts";
import { type GoalHandle, updateGoal } from "../record/context.ts";
import { type GoalRecord, referenceTo } from "../record/format/record.ts";
import { textOrFile, warnOfLeaks } from "../record/inputs.ts";
import { giveUp, note, suspend, unpause } from "../record/transitions/lifecycle.ts";
import { GoalError } from "../system/errors.ts";
import { LIMITS } from "../system/limits.ts";
import { authorOf } from "./claims.ts";

export async function addNote(goal: GoalHandle, input: NoteInput): Promise<GoalRecord> {
  const message = textOrFile(
    goal.ws,
    "message",
    { text: input.message, file: input.messageFile },
    LIMITS.markdownBytes,
  );
  if (message === undefined) {
    throw new GoalError("usage", "There is no note", "Give --message TEXT or --message-file FILE");
  }
  const draft = { ...input, message, author: await authorOf(goal, input.as) };
  const record = await updateGoal(goal, input, (current, moment) => note(current, draft, moment));
  await warnOfLeaks(goal.ws, "The note", message);
  return record;
}

export async function pauseGoal(goal: GoalHandle, input: PauseInput): Promise<GoalRecord> {
  const suspension = { ...input, author: await authorOf(goal) };
  const record = await updateGoal(goal, input, (current, moment) => suspend(current, suspension, moment));
  await warnOfLeaks(goal.ws, "--reason", input.reason);
  return record;
}

export function unpauseGoal(goal: GoalHandle, input: UnpauseInput): Promise<GoalRecord> {
  return updateGoal(goal, input, unpause);
}

export async function abandonGoal(goal: GoalHandle, input: AbandonInput): Promise<Abandonment> {
  const closing = { outcome: "abandoned", reason: input.reason, author: await authorOf(goal) } as const;
  const parts = (await goal.goals.list()).goals.filter(({ parent, outcome }) =>
    parent === goal.id && outcome === "open"
  );
  const record = await updateGoal(goal, input, (current, moment) => giveUp(current, closing, moment));
  await warnOfLeaks(goal.ws, "--reason", input.reason);
  return { ...referenceTo(record), openParts: parts.length > 0 ? parts.map(({ id }) => id) : undefined };
}
