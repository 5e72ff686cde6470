import type { Need } from "../../gen/types.ts";
import { hasGoalBranches } from "../system/repository.ts";
import { commandLine, type Context } from "./context.ts";
import type { Survey } from "./standings.ts";

/** Work that a run with worktrees left on a branch, here or on the remote. */
export async function parkedWork(
  context: Context,
  { standings, facts }: Survey,
  remote?: { name: string; commit: string },
): Promise<Need[]> {
  const { ws, home } = context;
  if (!remote && !hasGoalBranches(ws, home.repository)) return [];
  const { listParked } = await import("./fleet/parked.ts");
  const parked = [
    ...await listParked(ws.root),
    ...remote ? await listParked(ws.root, remote.name, remote.commit) : [],
  ];
  return [...new Map(parked.map((it) => [it.goalID, it])).values()].flatMap(
    ({ goalID, branch, reason, message, question, version }): Need[] => {
      const goal = standings.waits.goals.get(goalID);
      if (
        !goal || facts.claims?.has(goalID) || reason === "Interrupted" || (reason && goal.outcome !== "open")
      ) return [];
      // A change to the record since then is taken for the answer.
      if (reason && version && version !== goal.version && goal.scope === "project") return [];
      const base = {
        goalID,
        title: goal.title,
        ...standings.of(goal),
        detail: `${question ?? message} (on the branch ${branch})`,
      };
      if (!reason) {
        return [{
          ...base,
          kind: "unlanded",
          command: `git merge ${remote ? `${remote.name}/` : ""}${branch}`,
        }];
      }
      if (reason === "ReviewNeeded") {
        const detail = `${base.detail}. Approve or finish it there, and then merge the branch`;
        return [{ ...base, detail, kind: "approval", command: `git switch ${branch}` }];
      }
      return [{
        ...base,
        kind: question ? "question" : "stall",
        command: commandLine(context, `note ${goalID} --message ANSWER`),
      }];
    },
  );
}
