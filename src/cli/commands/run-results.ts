import type { RunResult, RunResults } from "../../../gen/types.ts";
import { spendWords } from "../../review/views/wording.ts";
import { GoalError } from "../../system/errors.ts";
import { Screen } from "../../system/screen.ts";
import { listSome, plural, printable } from "../../system/text.ts";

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

// How a run of many goals is shown, and when it counts as a failure.

/** How many skipped goals are listed with a reason. Any more are only counted. */
const MOST_EXPLAINED = 20;

function skippedWords({ skipped, whySkipped }: RunResults): string {
  if (!whySkipped) return ` ${listSome(skipped)}`;
  const lines = skipped.slice(0, MOST_EXPLAINED).map((id) => `\n  ${id}: ${whySkipped[id]}`);
  return lines.join("")
    + (skipped.length > lines.length ? `\n  and ${skipped.length - lines.length} more` : "");
}

export function resultsText(output: RunResults, screen: Screen): string {
  const skipped = output.skipped.length > 0 ? [`Not ready:${skippedWords(output)}`] : [];
  return [...output.goals.map((result) => runText(result, screen)), ...skipped].join("\n")
    || "No goal is open.";
}

export function resultsFailure(output: RunResults): GoalError | undefined {
  if (output.goals.length > 0 || output.skipped.length === 0) return runFailure(output.goals);
  return new GoalError(
    "run-stalled",
    `No open goal is ready:${skippedWords(output)}`,
    "`goal status` shows what each needs",
  );
}
