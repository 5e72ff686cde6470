import type { GoalAttempt } from "../../../gen/types.ts";
import { problemsWhere } from "../base/errors.ts";
import { snapshotPath } from "../record/layout.ts";
import type { GoalRecord } from "../record/record.ts";
import { regressions, termsOf } from "./terms.ts";

export type CommittedGoal = Pick<GoalRecord, "goal" | "snapshots" | "attempts">;

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function attemptChange(earlier: GoalAttempt, today: GoalAttempt | undefined): string | undefined {
  if (!today) return "was removed";
  if (earlier.status.state === "closed") {
    return same(earlier, today) ? undefined : "was changed after it closed";
  }
  const kept = new Set(today.status.artifacts.evidence.map(({ path, digest }) => path + digest));
  return earlier.status.artifacts.evidence.every(({ path, digest }) => kept.has(path + digest))
    ? undefined
    : "lost or changed evidence";
}

/** Every way in which `today` is not a continuation of `earlier`. */
export function rewrittenHistory(earlier: CommittedGoal, today: GoalRecord): string[] {
  const [was, is] = [earlier.goal, today.goal];
  const attempts = new Map(today.attempts.map((attempt) => [attempt.metadata.name, attempt]));
  return [
    ...problemsWhere(
      [
        was.metadata.creationTimestamp !== is.metadata.creationTimestamp,
        "the goal was deleted and created again",
      ],
      [
        was.status.outcome !== "open" && was.status.outcome !== is.status.outcome,
        `the goal is no longer ${was.status.outcome}`,
      ],
      [!was.spec.ledger && was.spec.objective !== is.spec.objective, "the objective was changed"],
    ),
    ...was.spec.ledger ? regressions(termsOf(earlier), today) : [],
    ...earlier.snapshots.flatMap((snapshot, index) =>
      same(snapshot, today.snapshots[index]) ? [] : [`${snapshotPath(index + 1)} was changed or removed`]
    ),
    ...earlier.attempts.flatMap((attempt) => {
      const change = attemptChange(attempt, attempts.get(attempt.metadata.name));
      return change ? [`the attempt "${attempt.metadata.name}" ${change}`] : [];
    }),
  ];
}
