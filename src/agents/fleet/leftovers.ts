// Cleans up the worktrees and branches that a killed fleet left for goals that are now closed.
import { landedCommit } from "../../backlog/parked.ts";
import { goalRefs } from "../../git/commits.ts";
import { holdingGoal } from "../run/loop.ts";
import type { TargetSurvey } from "./backlog.ts";
import { isTaken } from "./endings.ts";
import type { Fleet } from "./fleet.ts";

/** Removes the worktrees of goals that are done with, and the branches of those that landed. */
export async function removeLeftovers(fleet: Fleet, survey: TargetSurvey): Promise<void> {
  const { context } = fleet;
  for (const ref of await goalRefs(context.ws.root, "refs/heads/goal")) {
    const { goalID: id, trailers } = ref;
    const [worktree, goal] = [fleet.worktreeOf(id), survey.goal(id)];
    const isProven = trailers.Goal === id;
    if (!goal || (goal.outcome === "open" && !(isProven && goal.scope === "project"))) continue;
    const hasLanded = await landedCommit(context.ws.root, ref, survey.tip);
    if (!hasLanded && !worktree.exists()) continue;
    await holdingGoal({ ...context, id }, async () => {
      if (hasLanded) await worktree.removeWithBranch();
      else if (isProven || (await worktree.save()).nested.length === 0) await worktree.remove();
    }).catch((error) => isTaken(error) || Promise.reject(error));
  }
}
