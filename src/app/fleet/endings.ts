// Results that a fleet gives in place of a run's own.
import type { RunResult } from "../../../gen/types.ts";
import { THE_GOAL } from "../../model/base/errors.ts";
import type { Stall } from "../../model/loop/next-step.ts";
import type { Checkout } from "./checkout.ts";
import type { Fleet } from "./fleet.ts";

/** Nobody needs to hear of a stop that they made themselves, or of a goal that another worker has. */
const NO_NEWS: readonly Stall["reason"][] = ["Interrupted", "Paused", "Closed", "Displaced"];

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

/** A run's hint assumes that the work lies in the user's tree. */
export function hintFor({ reason, question, hint }: RunResult, checkout: Checkout): string | undefined {
  const { goal, worktree: { branch }, fleet: { target }, isProjectGoal } = checkout;
  if (question && isProjectGoal) {
    const share = target.remote ? "commit and push" : "commit";
    return `Answer with \`goal note ${goal.id} --message TEXT\`, ${share} that, then run again`;
  }
  if (reason !== "ReviewNeeded") return hint;
  return `The work is on a branch: \`git switch ${branch}\`. ${hint}. Then commit any change, and merge the branch`;
}
