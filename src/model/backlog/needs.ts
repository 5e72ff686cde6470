// Decides which goals need a person, and which command would settle each.
import type { Need } from "../../../gen/types.ts";
import { type Facts, Standings } from "./state.ts";
import type { GoalSummary } from "./summary.ts";

/** `command` is the words after `goal`, with the goal's ID second. */
export type Matter = Pick<Need, "kind" | "command">;

/** The most pressing first. */
export const NEED_ORDER: readonly Need["kind"][] = [
  "question",
  "stall",
  "approval",
  "regression",
  "damage",
  "link",
  "unlanded",
  "caveat",
];

/** What a goal needs of a person. A "caveat" found from `goal.yaml` alone must be checked in the whole record. */
export function matterOf(goal: GoalSummary, standings: Standings, facts: Facts): Matter | undefined {
  const { id, outcome, execution } = goal;
  if (outcome !== "open") {
    if (outcome !== "achieved" || goal.successor) return undefined;
    if (facts.regressed?.has(id)) return { kind: "regression", command: `reopen ${id} --reason Regressed` };
    // A task that was finished before it was imported asks nothing of anybody.
    return goal.doubtfulSince && goal.imported?.version !== goal.version
      ? { kind: "caveat", command: `approve ${id}` }
      : undefined;
  }
  if (execution === "paused") return undefined;
  const obstacle = standings.obstacle(goal);
  if (facts.awaitingApproval?.has(id) && !obstacle) return { kind: "approval", command: `approve ${id}` };
  if (execution !== "active") return { kind: "question", command: `unpause ${id}` };
  return obstacle?.remedy ? { kind: "link", command: obstacle.remedy } : undefined;
}
