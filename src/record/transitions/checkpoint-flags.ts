// Which of checkpoint's many flags go together. These rules need no record.
import type { CheckpointInput } from "../../../gen/types.ts";
import { problemsWhere, refuseAll } from "../../system/errors.ts";
import { kebabCase, sortedSet, trim } from "../../system/text.ts";
import type { AttemptNotes } from "../format/continuation.ts";

export function notesOf(input: CheckpointInput): AttemptNotes {
  const ids = (values: string[]) => values.length > 0 ? sortedSet(values) : undefined;
  return {
    stableDefect: input.stableDefect,
    hypothesis: input.hypothesis,
    subject: input.subject,
    affectedCriteria: ids(input.affectedCriteria),
    regressionRefs: ids(input.regressionRefs),
    priorAttemptID: input.priorAttempt,
    dominantFailure: input.dominantFailure,
    measurableDelta: input.measurableDelta,
    nextAction: input.nextAction,
    blocker: input.blocker,
    resumeCondition: input.resumeCondition,
  };
}

function hasAttemptFlag(input: CheckpointInput): boolean {
  const { attemptId, workType, planFile, resultFile, summary, subject, nextAction, reviewFile } = input;
  return [attemptId, workType, planFile, resultFile, summary, subject, nextAction, reviewFile].some(Boolean)
    || input.evidence.length > 0 || input.closeAttempt;
}

export function hasNotes(input: CheckpointInput): boolean {
  return Object.values(notesOf(input)).some(Boolean);
}

/** Whether the call opens or updates an attempt, notes aside. */
export function isAttemptWork(input: CheckpointInput): boolean {
  return hasAttemptFlag(input) || (!!input.planId && !input.planOnly);
}

export function checkFlags(input: CheckpointInput): void {
  const { summary, planId, planStrategy, planState, planRejectionReason, criteriaFile } = input;
  const changesPlan = planStrategy || planState || planRejectionReason;
  const other = isAttemptWork(input) || hasNotes(input) || changesPlan || input.outcome || input.execution;
  refuseAll(
    "usage",
    problemsWhere(
      ...Object.entries(notesOf(input)).map(([key, text]): [boolean, string] => [
        typeof text === "string" && text !== trim(text),
        `--${kebabCase(key).replace(/-i-d$/, "")} starts or ends with white space`,
      ]),
      [!other && !criteriaFile, "Nothing to do: give an attempt, plan or state flag, or --criteria-file"],
      [criteriaFile && (other || planId), "--criteria-file goes with no attempt, note, plan or state flag"],
      [input.planOnly && hasAttemptFlag(input), "--plan-only goes with no attempt flag"],
      [changesPlan && !planId, "--plan-strategy, --plan-state and --plan-rejection-reason need --plan-id"],
      [planStrategy && planState, "--plan-strategy creates a plan, so it cannot go with --plan-state"],
      [
        (planState === "rejected") !== !!planRejectionReason,
        "--plan-state rejected and --plan-rejection-reason need each other",
      ],
      [summary && !trim(summary), "--summary is blank"],
      [summary?.includes("\0"), "--summary holds a NUL character"],
      [summary && !(input.subject && input.nextAction), "--summary needs --subject and --next-action"],
      [
        summary && (input.planFile || input.resultFile),
        "--summary cannot go with --plan-file or --result-file",
      ],
      [input.closeAttempt !== !!input.reviewFile, "--close-attempt and --review-file need each other"],
    ),
    "Run `goal checkpoint --help`. For everyday progress, `goal note --message TEXT` is enough",
  );
}
