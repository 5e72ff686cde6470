// Waits and calls that end early when they are no longer wanted.
import type { Stall } from "../../model/loop/next-step.ts";
import type { GoalHandle } from "../context.ts";

/** Something outside the run ended a wait or a call. The loop then finds out what. */
export const STOPPED: Stall = { reason: "Paused", message: "The goal was stopped from outside" };

const POLL_MS = 1000;
/** Wait this many polls before stopping an agent, so that one that paused its own goal can finish and report. */
const POLLS_BEFORE_STOPPING = 3;

/** Whether the goal was paused or closed. One that cannot be read just now counts as still active. */
async function isStopped({ goals, id }: GoalHandle): Promise<boolean> {
  const record = await goals.read(id).catch(() => undefined);
  return !!record && record.goal.status.execution !== "active";
}

/** Runs `action` with a signal that aborts on Ctrl-C, with `halted`, or soon after the goal is paused or closed. */
export async function whileWanted<T>(
  goal: GoalHandle,
  halted: AbortSignal,
  action: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const unwanted = new AbortController();
  let sightings = 0;
  const watch = setInterval(async () => {
    sightings = await isStopped(goal) ? sightings + 1 : 0;
    if (sightings >= POLLS_BEFORE_STOPPING) unwanted.abort();
  }, POLL_MS);
  try {
    return await action(AbortSignal.any([goal.ws.system.interruption(), halted, unwanted.signal]));
  } finally {
    clearInterval(watch);
  }
}
