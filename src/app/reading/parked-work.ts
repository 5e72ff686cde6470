import type { Need } from "../../../gen/types.ts";
import { parkedStanding } from "../../model/backlog/state.ts";
import { commandLine, type Context } from "../context.ts";
import type { Survey } from "./standings.ts";

/** What a person can do about each piece of work that a fleet left on a branch. */
export function parkedNeeds(context: Context, { standings, facts }: Survey, remote?: string): Need[] {
  const waiting = [...facts.parked ?? []].filter(([goalID]) => !facts.claims?.has(goalID));
  return waiting.map(([goalID, work]): Need => {
    const { branch, reason, question } = work;
    const goal = standings.waits.goals.get(goalID)!;
    const need = { goalID, title: goal.title, ...standings.of(goal), detail: parkedStanding(work).reason };
    if (!reason) {
      return { ...need, kind: "unlanded", command: `git merge ${remote ? `${remote}/` : ""}${branch}` };
    }
    if (reason === "ReviewNeeded") return { ...need, kind: "approval", command: `git switch ${branch}` };
    const command = commandLine(context, `note ${goalID} --message ANSWER`);
    return { ...need, kind: question ? "question" : "stall", command };
  });
}
