import type { GoalList, ListedGoal } from "../../../gen/types.ts";
import { stateWords, tagWords } from "../wording.ts";
import type { Screen } from "./screen.ts";
import { shortener } from "./short-ids.ts";

function linkWords(
  { parent, dependsOn, successor, claimedBy }: ListedGoal,
  short: (id: string) => string,
): string {
  const parts = [
    claimedBy && `by ${claimedBy}`,
    successor && `now ${short(successor)}`,
    parent && `part of ${short(parent)}`,
    dependsOn && `needs ${dependsOn.map(short).join(", ")}`,
  ].filter(Boolean);
  return parts.length > 0 ? `(${parts.join("; ")})` : "";
}

export function listText(
  { goals, total, returned, offset = 0 }: GoalList,
  screen: Screen,
  whenEmpty: string,
): string {
  if (total === 0) return whenEmpty;
  const short = shortener(goals.map((goal) => goal.goalID));
  const rows = goals.map((goal) => [
    short(goal.goalID),
    screen.state(stateWords(goal)),
    goal.items ? `${goal.passed}/${goal.items}${goal.stale ? " stale" : ""}` : "-",
    [goal.title, tagWords(goal), linkWords(goal, short)].filter(Boolean).join("  "),
  ]);
  const table = screen.table(["GOAL", "STATE", "PASSED", "TITLE"], rows);
  if (returned === total) return table;
  const next = offset + returned < total ? ` For the next, add --offset ${offset + returned}.` : "";
  return `${table}\n${screen.paint("dim", `Showing ${returned} of ${total} goals.${next}`)}`;
}
