// One goal's time in a fleet: claim it, run it in its worktree, and then land its work or park it.
import type { RunResult } from "../../../gen/types.ts";
import { putClaim } from "../../backlog/claims.ts";
import { landedCommit, stalledMessage } from "../../backlog/parked.ts";
import { type HeldClaim, takeClaim } from "../../backlog/remote-claims.ts";
import { goalRefs } from "../../git/commits.ts";
import { gitFailure } from "../../git/git.ts";
import { updateGoal, withContext, withGoalInHints } from "../../record/context.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { wake } from "../../record/transitions/lifecycle.ts";
import { driveGoal, holdingGoal } from "../run/loop.ts";
import type { TargetSurvey } from "./backlog.ts";
import { Checkout } from "./checkout.ts";
import { endWith, hintFor, isTaken, stallFrom } from "./endings.ts";
import type { Fleet } from "./fleet.ts";
import { Landing } from "./landing.ts";
import { watch } from "./watch.ts";

/** Runs the goal in its worktree, from the target as it is now. */
async function drive(
  checkout: Checkout,
  landing: Landing,
  tip: string,
  landedAs?: string,
): Promise<RunResult> {
  const { goal, worktree, fleet } = checkout;
  const { options, supervisor, target } = fleet;
  putClaim(goal, { by: "goal run", run: true });
  if (landedAs) {
    // The worktree holds the very tree that landed. All that is left is to record the proof.
    const result = await driveGoal(goal, { ...options, maxSteps: 0 }, supervisor);
    if (result.phase === "Converged") landing.commit = landedAs;
    return result;
  }
  const stall = await checkout.catchUp(tip);
  if (stall) return endWith(fleet, goal.id, stall);
  // The branch's copy of the record may still be stalled. The target's copy is active, so wake this one.
  if (checkout.isProjectGoal) {
    await updateGoal(goal, {}, (record) => record.goal.status.outcome === "open" ? wake(record) : record);
  }
  const result = await driveGoal(goal, options, supervisor, landing.conclude);
  if (result.phase !== "Converged" || landing.commit) return { ...result, hint: hintFor(result, checkout) };
  return endWith(fleet, goal.id, {
    reason: "LandingBlocked",
    message: `The record on ${worktree.branch} says achieved, but no run proved it for landing`,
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
  const { say, warn } = goal.ws.system;
  say(`Stopped: ${result.reason}. The work is on ${worktree.branch}`);
  const { nested } = await worktree.save(stalledMessage(result, version));
  const ref = `refs/heads/${worktree.branch}`;
  const complaint = claim && !claim.lost && await claim.release([{ ref, to: ref }], worktree.path);
  // A Pod's clone is deleted with it, so fail and let Kubernetes retry, and do not just warn.
  if (complaint && fleet.options.worker) throw gitFailure("push", complaint);
  if (complaint) {
    warn(`The work is in this clone only, as ${worktree.branch} could not be pushed: ${complaint}`);
  }
  if (nested.length > 0) {
    warn(`${worktree.path} is kept, since no commit holds the files of ${nested.join(", ")}`);
  } else await worktree.remove();
  return { ...result, branch: worktree.branch };
}

/** Clears up after a goal that has landed as `commit`, or with `--no-land` has been proven. */
async function close(
  { fleet, goal, worktree }: Checkout,
  result: RunResult,
  commit?: string,
): Promise<RunResult> {
  const { branch } = worktree;
  fleet.context.ws.system.say(
    commit ? `Landed ${goal.id} on ${fleet.target.name}` : `Proved ${goal.id} on ${branch}`,
  );
  await (commit ? worktree.removeWithBranch() : worktree.remove());
  return commit ? { ...result, commit } : { ...result, branch };
}

async function inWorktree(
  fleet: Fleet,
  summary: GoalSummary,
  tip: string,
  claim?: HeldClaim,
): Promise<RunResult> {
  const { context, options, board } = fleet;
  const { id, version } = summary;
  const stop = new AbortController();
  const watcher = watch(fleet, id, claim, (why) => stop.abort(why));
  try {
    const observer = board.observerOf(id, AbortSignal.any([context.ws.system.interruption(), stop.signal]));
    const branch = (await goalRefs(context.ws.root, "refs/heads/goal")).find(({ goalID }) => goalID === id);
    const landedAs = branch && await landedCommit(context.ws.root, branch, tip);
    const checkout = await Checkout.open(fleet, id, tip, observer, !!landedAs)
      .catch((error) => stallFrom(fleet, error, "SetupFailed"));
    if (!(checkout instanceof Checkout)) return await endWith(fleet, id, checkout);
    const { goal } = checkout;
    const landing = new Landing(checkout, summary, claim);
    const result = await withGoalInHints(goal, () => drive(checkout, landing, tip, landedAs))
      .catch((error) => endWith(fleet, id, stallFrom(fleet, error)))
      .finally(() => goal.home.close());
    // Opening a context moves any notes that a sandboxed agent left in `.goal/` into the home.
    await withContext(goal.ws, () => {});

    if (landing.commit) return await close(checkout, result, options.noLand ? landedAs : landing.commit);
    if (result.reason !== "Interrupted") return await park(checkout, result, version, claim);
    return landedAs ? result : await park(checkout, { ...result, ...stop.signal.reason }, version, claim);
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
    return isTaken(error) ? undefined : endWith(fleet, id, stallFrom(fleet, error));
  }
}
