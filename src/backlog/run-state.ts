// A goal's run as others should see it.
import { contract } from "../../gen/records/run-state.ts";
import type { Goal, RunStatus } from "../../gen/types.ts";
import { type GoalHandle, keyOf } from "../record/context.ts";
import type { GoalRecord } from "../record/format/record.ts";
import { Home } from "../record/home/home.ts";
import type { ReadOptions } from "../record/stores/store.ts";
import { isBeingRun } from "./claims.ts";

/** The message of the setback that `goal reply` leaves. */
export const REPLIED = "A person replied";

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

/** The state of `goal run` for a goal: from the home, or else from the status of an older record. */
export function readRun(home: Home, key: string, { metadata, status }: Goal): RunStatus | undefined {
  const state = home.read(`run-states/${key}.json`, contract);
  return state?.goalCreated === metadata.creationTimestamp ? state.run : status.run;
}

export function writeRun(home: Home, key: string, { metadata }: Goal, run: RunStatus): void {
  home.write(`run-states/${key}.json`, { goalCreated: metadata.creationTimestamp, run });
}

/** Whether a run stalled the goal, and not a person. Only then may a run resume it. */
export function isOwnStall(run: RunStatus | undefined, { goal }: GoalRecord): boolean {
  return run?.stalledGeneration === goal.status.lifecycleGeneration;
}
