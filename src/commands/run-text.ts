import type { RunResult } from "../../gen/types.ts";
import { spendWords } from "../model/agents/spend.ts";
import { GoalError } from "../model/base/errors.ts";
import { plural, printable } from "../model/base/text.ts";
import { Screen } from "../views/terminal/screen.ts";

export function runText(result: RunResult, screen: Screen): string {
  const { goalID, phase, reason, steps, spent, review, caveats = [], commit, branch } = result;
  const summary = [
    goalID,
    commit && `as ${commit.slice(0, 12)}`,
    branch && `on ${branch}`,
    `after ${plural(steps, "step")}`,
    spent?.tokens && `(${spendWords(spent)})`,
  ].filter(Boolean).join(" ");
  if (phase !== "Converged") return `${screen.paint("yellow", "Stalled")} ${summary}: ${reason}`;
  const reviewed = review?.verdict === "accept" ? `, accepted in a model's review (${review.reviewer})` : "";
  const headline = caveats.length > 0
    ? screen.paint("yellow", `Achieved with ${plural(caveats.length, "caveat")}:`)
    : screen.paint("green", "Achieved");
  const details = caveats.map(({ kind, detail }) => `\n  ${kind}: ${printable(detail)}`);
  return `${headline} ${summary}${reviewed}${details.join("")}`;
}

export function runFailure(results: readonly RunResult[]): GoalError | undefined {
  const stalled = results.filter(({ phase }) => phase === "Stalled");
  if (stalled.length === 0) return undefined;
  const lines = stalled.map(({ goalID, message }) => results.length > 1 ? `${goalID}: ${message}` : message);
  return new GoalError(
    stalled[0].reason === "Interrupted" ? "interrupted" : "run-stalled",
    lines.join("\n"),
    stalled[0].hint!,
  );
}
