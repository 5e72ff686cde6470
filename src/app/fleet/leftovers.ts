// Cleans up the worktrees and branches that a killed fleet left for goals that are now closed.
import { holdingGoal } from "../run/loop.ts";
import type { TargetSurvey } from "./backlog.ts";
import { isTaken } from "./endings.ts";
import type { Fleet } from "./fleet.ts";
import { goalRefs, isAncestor } from "./git.ts";
import { LANDING_TRAILER } from "./landing.ts";

/** The goals that still have their branches although they have landed, with the commits that they landed as. */
export async function landedBranches({ context }: Fleet, tip: string): Promise<Map<string, string>> {
  const landed = new Map<string, string>();
  for (const { goalID, trailers } of await goalRefs(context.ws.root, "refs/heads/goal")) {
    const commit = trailers[LANDING_TRAILER];
    if (commit && await isAncestor(context.ws.root, commit, tip)) landed.set(goalID, commit);
  }
  return landed;
}

/** Removes the worktrees of goals that are done with, and the branches of those that landed. */
export async function removeLeftovers(fleet: Fleet, survey: TargetSurvey): Promise<void> {
  const { context } = fleet;
  const landed = await landedBranches(fleet, survey.tip);
  for (const { goalID: id, trailers } of await goalRefs(context.ws.root, "refs/heads/goal")) {
    const worktree = fleet.worktreeOf(id);
    // While a workspace goal has a branch, the survey takes its work for unlanded and calls it open.
    const seen = survey.goal(id);
    const goal = seen?.scope === "workspace" && landed.has(id)
      ? (await context.goals.list({ only: [id] })).goals[0]
      : seen;
    const isProven = trailers.Goal === id;
    const isDone = goal && (goal.outcome !== "open" || (isProven && goal.scope === "project"));
    if (!isDone || !(landed.has(id) || worktree.exists())) continue;
    await holdingGoal({ ...context, id }, async () => {
      if (landed.has(id)) await worktree.removeWithBranch();
      else if (isProven || (await worktree.save()).nested.length === 0) await worktree.remove();
    }).catch((error) => isTaken(error) || Promise.reject(error));
  }
}
