// One goal's time in a fleet: claim it, run it in its worktree, and then land its work or park it.
import type { RunResult } from "../../../gen/types.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { GoalError, THE_GOAL } from "../../model/base/errors.ts";
import type { Stall } from "../../model/loop/next-step.ts";
import { wake } from "../../model/transitions/lifecycle.ts";
import { putClaim } from "../claims.ts";
import { change, naming } from "../context.ts";
import { driveGoal, holdingGoal } from "../run/loop.ts";
import type { TargetSurvey } from "./backlog.ts";
import { Checkout } from "./checkout.ts";
import { type HeldClaim, takeClaim } from "./claims.ts";
import type { Fleet } from "./fleet.ts";
import { gitFailure } from "./git.ts";
import { Landing } from "./landing.ts";
import { isTaken, landedBranches } from "./leftovers.ts";
import { stalledMessage } from "./parked.ts";
import { watch } from "./watch.ts";

function stalled(goalID: string, stall: Stall | GoalError, steps = 0): RunResult {
  const reason = "reason" in stall
    ? stall.reason
    : stall.code === "interrupted"
    ? "Interrupted"
    : "WorkerFailed";
  const hint = stall.hint?.replaceAll(THE_GOAL, goalID);
  return { goalID, outcome: "open", phase: "Stalled", reason, steps, message: stall.message, hint };
}

/** Runs the goal in its worktree, from the target as it is now. */
async function drive(
  checkout: Checkout,
  landing: Landing,
  tip: string,
  landedAs?: string,
): Promise<RunResult> {
  const { goal, fleet: { options, supervisor, target } } = checkout;
  putClaim(goal, { by: "goal run", run: true });
  if (landedAs) {
    // The worktree holds the very tree that landed. All that is left is to record the proof.
    const result = await driveGoal(goal, { ...options, maxSteps: 0 }, supervisor);
    if (result.phase === "Converged") landing.commit = landedAs;
    return result;
  }
  const stall = await checkout.catchUp(tip);
  if (stall) return stalled(goal.id, stall);
  // A project goal that stopped on its branch is active on the target, or it would not have been taken up.
  if (checkout.isProjectGoal) {
    await change(goal, {}, (record) => record.goal.status.outcome === "open" ? wake(record) : record);
  }
  const result = await driveGoal(goal, options, supervisor, landing.conclude);
  if (result.question && checkout.isProjectGoal) {
    const share = target.remote ? "commit and push" : "commit";
    return {
      ...result,
      hint: `Answer with \`goal note ${goal.id} --message TEXT\`, ${share} that, then run again`,
    };
  }
  if (result.phase !== "Converged" || landing.commit) return result;
  return stalled(goal.id, {
    reason: "LandingBlocked",
    message: `The record on ${checkout.worktree.branch} says achieved, but no run proved it for landing`,
    hint: `Check that branch with \`goal audit ${target.name}\`, and merge or delete it`,
  }, result.steps);
}

/** Commits the work with the reason why it stopped, and pushes it if there is a remote. */
async function park(
  { fleet, goal, worktree }: Checkout,
  result: RunResult,
  version: string,
  claim?: HeldClaim,
): Promise<RunResult> {
  const { warn } = goal.ws.system;
  const { nested } = await worktree.save(stalledMessage(result, version));
  const ref = `refs/heads/${worktree.branch}`;
  const complaint = claim && !claim.lost && await claim.release([{ ref, to: ref }], worktree.path);
  // A Pod takes its clone with it, so it fails, and is tried again.
  if (complaint && fleet.options.worker) throw gitFailure("push", complaint);
  if (complaint) {
    warn(`The work is in this clone only, as ${worktree.branch} could not be pushed: ${complaint}`);
  }
  if (nested.length > 0) {
    warn(`${worktree.path} is kept, since no commit holds the files of ${nested.join(", ")}`);
  } else await worktree.remove();
  return { ...result, branch: worktree.branch };
}

async function inWorktree(
  fleet: Fleet,
  summary: GoalSummary,
  tip: string,
  claim?: HeldClaim,
): Promise<RunResult> {
  const { context, options, target, board } = fleet;
  const { id } = summary;
  const stop = new AbortController();
  const watcher = watch(fleet, id, claim, (why) => stop.abort(why));
  try {
    const observer = board.observerOf(id, AbortSignal.any([context.ws.system.interruption(), stop.signal]));
    const landedAs = (await landedBranches(fleet, tip)).get(id);
    const checkout = await Checkout.open(fleet, id, tip, observer, !!landedAs);
    if (!(checkout instanceof Checkout)) return stalled(id, checkout);
    const landing = new Landing(checkout, summary, claim);
    const ending = await naming(checkout.goal, () => drive(checkout, landing, tip, landedAs))
      .catch((error) => stalled(id, context.ws.failure(error)))
      .finally(() => checkout.goal.home.close());
    const { worktree } = checkout;
    if (landedAs && ending.reason === "Interrupted") return ending;
    if (!landing.commit) {
      const result = ending.reason === "Interrupted" && stop.signal.aborted
        ? stalled(id, stop.signal.reason, ending.steps)
        : ending;
      observer.say(`Stopped: ${result.message}. The work is on ${worktree.branch}`);
      return await park(checkout, result, summary.version, claim);
    }
    const kept = options.noLand && !landedAs;
    context.ws.system.say(kept ? `Proved ${id} on ${worktree.branch}` : `Landed ${id} on ${target.name}`);
    await (kept ? worktree.remove() : worktree.removeWithBranch());
    return { ...ending, ...kept ? { branch: worktree.branch } : { commit: landing.commit } };
  } finally {
    watcher.end();
    board.show(id);
  }
}

/** Gives nothing if someone else has the goal, or has had it since it was chosen. */
export async function workOn(
  fleet: Fleet,
  id: string,
  isWanted: (survey: TargetSurvey) => boolean,
): Promise<RunResult | undefined> {
  const { context, target: { remote }, claimant, backlog } = fleet;
  try {
    return await holdingGoal({ ...context, id }, async () => {
      const claim = remote && await takeClaim(remote, id, claimant);
      if (remote && !claim) return undefined;
      try {
        const survey = await backlog.survey();
        if (!survey.ready.includes(id) || !isWanted(survey)) return undefined;
        return await inWorktree(fleet, survey.goal(id)!, survey.tip, claim);
      } finally {
        // A claim that cannot be given back expires.
        await claim?.release().catch(() => {});
      }
    });
  } catch (error) {
    return isTaken(error) ? undefined : stalled(id, context.ws.failure(error));
  }
}
