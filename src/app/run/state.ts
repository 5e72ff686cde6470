// A goal's run as others should see it.
import type { RunStatus } from "../../../gen/types.ts";
import { isOwnStall } from "../../model/loop/next-step.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { isBeingRun } from "../../stores/home/lease.ts";
import { readRun } from "../../stores/home/runs.ts";
import type { ReadOptions } from "../../stores/store.ts";
import { type GoalHandle, keyOf } from "../context.ts";

/** The stored run state, shown as stalled if no process holds the lease, as after a kill. */
export async function shownRun(goal: GoalHandle, record: GoalRecord): Promise<RunStatus | undefined> {
  const run = readRun(goal.home, keyOf(goal), record.goal);
  if (!run || run.phase === "Stalled" || run.phase === "Converged") return run;
  if (await isBeingRun(goal.home, keyOf(goal))) return run;
  return { ...run, phase: "Stalled", message: "No run is working on it any more", waitingUntil: undefined };
}

/** The run that stopped the goal, if it was one. Only then may a run resume the goal. */
export async function stalledRun(goal: GoalHandle, options?: ReadOptions): Promise<RunStatus | undefined> {
  const record = await goal.goals.read(goal.id, options);
  const run = readRun(goal.home, keyOf(goal), record.goal);
  return isOwnStall(run, record) ? run : undefined;
}
