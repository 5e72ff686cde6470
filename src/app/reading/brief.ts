import type { Brief } from "../../../gen/types.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { Backlog } from "../../stores/store.ts";
import { renderBrief } from "../../views/brief.ts";
import { goalArguments, type GoalHandle } from "../context.ts";
import { currentLedger } from "./ledger.ts";
import { isApproved, positionOf } from "./position.ts";

interface BriefOptions {
  /** Adds the commands to run next. */
  advice?: boolean;
  /** The goals, if the caller has just listed them. */
  backlog?: Backlog;
}

export async function briefOf(
  goal: GoalHandle,
  record: GoalRecord,
  { advice = true, backlog }: BriefOptions = {},
): Promise<Brief> {
  const [ledger, position] = await Promise.all([
    currentLedger(goal, record),
    positionOf(goal, record, backlog),
  ]);
  const markdown = renderBrief(record, ledger, goalArguments(goal), {
    advice,
    position,
    isApproved: await isApproved(goal, record),
  });
  const { state, reason } = position;
  return { goalID: goal.id, resourceVersion: record.goal.metadata.resourceVersion, markdown, state, reason };
}

export async function readBrief(goal: GoalHandle): Promise<Brief> {
  return briefOf(goal, await goal.goals.read(goal.id, { toShow: true }));
}
