// Results that a fleet gives in place of a run's own.
import type { RunResult } from "../../../gen/types.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { GoalError, THE_GOAL } from "../../system/errors.ts";
import type { Stall } from "../loop/next-step.ts";
import type { Checkout } from "./checkout.ts";
import type { Fleet } from "./fleet.ts";

/** Endings that do not trigger --notify: the user stopped the goal, or another worker took it. */
const NO_NEWS: readonly Stall["reason"][] = ["Interrupted", "Paused", "Closed", "Displaced"];

export const DISPLACED: Stall = {
  reason: "Displaced",
  message: "The claim on the goal expired, and another worker took it",
  hint: "If workers are often slow to renew, raise --claim-seconds",
};

/** Someone has paused, closed or removed a copy of the goal's record other than the one in its worktree. */
export function stoppedElsewhere(id: string, copy: GoalSummary | undefined, where: string): Stall {
  const isOpen = copy?.outcome === "open";
  const message = `The goal is ${isOpen ? copy.execution : copy?.outcome ?? "gone"} ${where}`;
  return { reason: isOpen ? "Paused" : "Closed", message, hint: `See why with \`goal show ${id}\`` };
}

/** Whether an error says that someone else in this repository holds the goal. */
export function isTaken(error: unknown): boolean {
  return error instanceof GoalError && ["claimed", "run-in-progress"].includes(error.code);
}

export function stallFrom(
  { context }: Fleet,
  error: unknown,
  reason: Stall["reason"] = "WorkerFailed",
): Stall {
  const { code, message, hint } = context.ws.failure(error);
  return { reason: code === "interrupted" ? "Interrupted" : reason, message, hint };
}

/** Ends a goal outside its run, and tells `--notify`. */
export async function endWith(fleet: Fleet, goalID: string, stall: Stall, steps = 0): Promise<RunResult> {
  const hint = stall.hint?.replaceAll(THE_GOAL, goalID);
  const result: RunResult = { goalID, outcome: "open", phase: "Stalled", ...stall, steps, hint };
  if (!NO_NEWS.includes(stall.reason)) await fleet.supervisor.notify(fleet.context.ws, result);
  return result;
}

/** Adapts a run's hint to work that lies on the goal's branch, and not in the user's tree. */
export function hintFor({ reason, question, hint }: RunResult, checkout: Checkout): string | undefined {
  const { goal, worktree: { branch }, fleet: { target }, isProjectGoal } = checkout;
  if (question && isProjectGoal) {
    const share = target.remote ? "commit and push" : "commit";
    return `Answer with \`goal note ${goal.id} --message TEXT\`, ${share} that, then run again`;
  }
  if (reason !== "ReviewNeeded") return hint;
  return `The work is on a branch: \`git switch ${branch}\`. ${hint}. Then commit any change, and merge the branch`;
}
