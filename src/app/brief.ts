import type { Brief } from "../../gen/types.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { renderBrief } from "../views/brief.ts";
import { type OpenGoal, wordsOf } from "./context.ts";
import { judgeLedger } from "./judge.ts";
import { isApproved, positionOf } from "./position.ts";

/** `advice` adds the commands to run next. */
export async function briefOf(goal: OpenGoal, record: GoalRecord, { advice = true } = {}): Promise<Brief> {
  const [ledger, position] = await Promise.all([judgeLedger(goal, record), positionOf(goal, record)]);
  const markdown = renderBrief(record, ledger, wordsOf(goal), {
    advice,
    position,
    isApproved: await isApproved(goal, record),
  });
  const { state, reason } = position;
  return { goalID: goal.id, resourceVersion: record.goal.metadata.resourceVersion, markdown, state, reason };
}

export async function readBrief(goal: OpenGoal): Promise<Brief> {
  return briefOf(goal, await goal.goals.read(goal.id));
}
