import { GoalError, THE_GOAL } from "../base/errors.ts";
import { goalID, type GoalRecord } from "../record/record.ts";
import { tagsOf } from "../record/tags.ts";

export function requireVersion(record: GoalRecord, expected: string | undefined): void {
  const current = record.goal.metadata.resourceVersion;
  if (expected === undefined || expected === current) return;
  throw new GoalError(
    "stale-resource-version",
    `stale resourceVersion: expected ${expected}, current is ${current}`,
    `See what changed with \`goal show ${THE_GOAL}\`, then repeat with \`--expected-resource-version ${current}\``,
  );
}

export function requireOpen(record: GoalRecord): void {
  const { outcome } = record.goal.status;
  if (outcome === "open") return;
  const { successor } = tagsOf(record.goal);
  throw new GoalError(
    "goal-closed",
    `Cannot change "${goalID(record)}": it is ${outcome}, and a closed goal stays closed`,
    successor
      ? `Go on with its successor, ${successor}`
      : `Take it up again with \`goal reopen ${THE_GOAL} --reason TEXT\``,
  );
}

function notActive(record: GoalRecord): GoalError {
  return new GoalError(
    "goal-not-active",
    `Cannot work on "${goalID(record)}": it is ${record.goal.status.execution}`,
    `Run \`goal unpause ${THE_GOAL}\``,
  );
}

export function requireActive(record: GoalRecord): void {
  requireOpen(record);
  if (record.goal.status.execution !== "active") throw notActive(record);
}

/** Refuses a closed or paused goal. A waiting or blocked one is allowed. */
export function requireUnpaused(record: GoalRecord): void {
  requireOpen(record);
  if (record.goal.status.execution === "paused") throw notActive(record);
}

export function requireNoOpenAttempt(record: GoalRecord, action: string): void {
  const { activeAttemptID } = record.goal.status;
  if (!activeAttemptID) return;
  throw new GoalError(
    "attempt-open",
    `Cannot ${action}: the attempt "${activeAttemptID}" is open`,
    `Close it with \`goal pause ${THE_GOAL} --reason TEXT\`, or with checkpoint's --close-attempt and --review-file`,
  );
}
