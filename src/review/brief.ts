import type { Brief } from "../../gen/types.ts";
import { goalArguments, type GoalHandle } from "../record/context.ts";
import type { GoalRecord } from "../record/format/record.ts";
import { currentLedger } from "../record/ledger.ts";
import type { Backlog } from "../record/stores/store.ts";
import { isApproved, positionOf } from "./position.ts";
import { renderBrief } from "./views/brief.ts";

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
