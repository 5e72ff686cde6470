import type { SetRelationshipsInput } from "../../../gen/types.ts";
import { byID, cycleThrough, RELATIONSHIPS } from "../backlog/graph.ts";
import { type GoalSummary, summarize } from "../backlog/summary.ts";
import { GoalError } from "../base/errors.ts";
import { listSome } from "../base/text.ts";
import { goalID, type GoalRecord, withSpec } from "../record/record.ts";
import { requireNoOpenAttempt } from "./guards.ts";

/** Replaces both lists. The goal may stay in a cycle that it was already in, if the cycle does not grow. */
export function setRelationships(
  record: GoalRecord,
  input: SetRelationshipsInput,
  backlog: readonly GoalSummary[],
): GoalRecord {
  const id = goalID(record);
  requireNoOpenAttempt(record, `change the relationships of "${id}"`);
  const kept = input.clearParent ? undefined : record.goal.spec.relationships.parentGoalRef;
  const next = withSpec(record, {
    relationships: {
      parentGoalRef: input.parentGoal ? { name: input.parentGoal } : kept,
      dependsOnGoalRefs: input.dependsOn.map((name) => ({ name })),
      supersedesGoalRefs: input.supersedes.map((name) => ({ name })),
    },
  });

  const goals = byID(backlog);
  for (const [kind, targetsOf] of RELATIONSHIPS) {
    const cycleOf = ({ goal }: GoalRecord) => cycleThrough(goals.set(id, summarize(goal)), id, targetsOf);
    const [before, after] = [new Set(cycleOf(record)), cycleOf(next)];
    if (after.every((member) => before.has(member))) continue;
    throw new GoalError(
      "cycle",
      `Cannot link "${id}": it would form a ${kind.toLowerCase()} cycle among ${listSome(after)}`,
      "See the existing links with `goal graph`",
    );
  }
  return next;
}
