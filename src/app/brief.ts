import type { Brief } from "../../gen/types.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { renderBrief } from "../views/brief.ts";
import { type OpenGoal, wordsOf } from "./context.ts";
import { judgeLedger } from "./judge.ts";

/** `advice` adds the commands to run next. */
export async function briefOf(goal: OpenGoal, record: GoalRecord, { advice = true } = {}): Promise<Brief> {
  const markdown = renderBrief(record, await judgeLedger(goal, record), wordsOf(goal), { advice });
  return { goalID: goal.id, resourceVersion: record.goal.metadata.resourceVersion, markdown };
}

export async function readBrief(goal: OpenGoal): Promise<Brief> {
  return briefOf(goal, await goal.goals.read(goal.id));
}
