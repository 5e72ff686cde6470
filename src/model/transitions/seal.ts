import type { GoalAttempt } from "../../../gen/types.ts";
import { refuseAll, THE_GOAL } from "../base/errors.ts";
import { regressions, withWitness } from "../ledger/terms.ts";
import { sortedRefs } from "../record/digests.ts";
import { type GoalRecord, newestFirst, nextVersion } from "../record/record.ts";

function sealAttempt(before: GoalAttempt | undefined, after: GoalAttempt, now: string): GoalAttempt {
  if (!before || before === after) return after;
  const { metadata } = before;
  const respecified = JSON.stringify(before.spec) !== JSON.stringify(after.spec);
  return {
    ...after,
    metadata: {
      ...metadata,
      resourceVersion: nextVersion(metadata),
      generation: metadata.generation + (respecified ? 1 : 0),
    },
    status: { ...after.status, observedAt: now },
  };
}

/** Turns any number of transitions into one commit: versions advance once, and the ledger may only grow. */
export function seal(before: GoalRecord, after: GoalRecord, now: string): GoalRecord {
  const { metadata, spec, status } = after.goal;
  const earlier = new Map(before.attempts.map((attempt) => [attempt.metadata.name, attempt]));
  const onlySpecChanged = status === before.goal.status && spec !== before.goal.spec;
  const sealed = withWitness({
    ...after,
    goal: {
      ...after.goal,
      metadata: { ...metadata, resourceVersion: nextVersion(metadata) },
      spec: {
        ...spec,
        relationships: {
          ...spec.relationships,
          dependsOnGoalRefs: sortedRefs(spec.relationships.dependsOnGoalRefs),
          supersedesGoalRefs: sortedRefs(spec.relationships.supersedesGoalRefs),
        },
      },
      status: { ...status, plans: status.plans ?? [], observedAt: onlySpecChanged ? status.observedAt : now },
    },
    attempts: newestFirst(after.attempts.map((it) => sealAttempt(earlier.get(it.metadata.name), it, now))),
  });
  refuseAll(
    "ledger-regressed",
    before.witness ? regressions(before.witness.terms, sealed) : [],
    `A ledger goal's promises only grow. To drop an item, run \`goal supersede ${THE_GOAL} --reason TEXT --drop ID\``,
  );
  return sealed;
}
