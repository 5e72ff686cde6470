// How a run of many goals is shown, and when it counts as a failure.
import type { RunResults } from "../../gen/types.ts";
import { GoalError } from "../model/base/errors.ts";
import { listSome } from "../model/base/text.ts";
import type { Screen } from "../views/terminal/screen.ts";
import { runFailure, runText } from "./run-text.ts";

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
