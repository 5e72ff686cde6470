import type { RunResult } from "../../gen/types.ts";
import { GoalError } from "../model/base/errors.ts";
import { plural } from "../model/base/text.ts";
import { Screen } from "../views/terminal/screen.ts";

export function runText({ goalID, phase, reason, steps }: RunResult, screen: Screen): string {
  const after = `after ${plural(steps, "step")}`;
  return phase === "Converged"
    ? `${screen.paint("green", "Achieved")} ${goalID} ${after}`
    : `${screen.paint("yellow", "Stalled")} ${goalID} ${after}: ${reason}`;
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
